/** For `k.check`: a copy of each layout tree that a launch reaches, for the device to run on. */
import type { FieldPlot } from '../data/field-plot.ts';
import type { Observation } from '../data/observers.ts';
import { readNow } from '../data/transfers.ts';
import { Part, TreeStore } from '../data/tree-store.ts';
import { codecOfElement } from '../data/types.ts';
import type { Job } from '../device/engine.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import type { Signature } from '../ir/signature.ts';
import { activePositions, gather, isDense } from '../layouts/elements.ts';
import { indicesAt, TreeImage } from '../layouts/image.ts';
import { type Field, listAlong, pathTo, productOf } from '../layouts/plan.ts';
import { plots } from '../layouts/plots.ts';
import { elementsOf } from '../layouts/regions.ts';
import { TreeTwin } from '../layouts/twin.ts';
import { nest } from './mirrors.ts';
import { follow } from './paths.ts';
import type { Operand } from './runner.ts';
import { compare, summarise, type Twin } from './twins.ts';

type Side = Pick<Twin, 'mirrors' | 'observe'>;

/** Starts to read a tree, with the room that a launch would find, and gives the steps that wait for it. */
function download(store: TreeStore): Steps<TreeTwin> {
  const { engine } = store;
  function* job(stream: Stream): Job<TreeTwin> {
    yield* store.makeRoom(stream);
    const { whole, arrangement } = store.block;
    const image = new TreeImage(arrangement, new Uint8Array(arrangement.bytes));
    readNow(stream, whole, 0, image.bytes);
    const epoch = stream.seal(true);
    return (function* () {
      yield* engine.settle(epoch);
      return new TreeTwin(image);
    })();
  }
  return engine.start(job(engine.stream)).result();
}

/** The active elements by their positions. Appends come in any order, so each list is sorted. */
function summariesOf(twin: TreeTwin, field: Field): Map<number, unknown> {
  const { shape, type } = field;
  const positions = [...activePositions(twin.image, field)];
  const values = positions.map((position) =>
    summarise(type, twin.elementAt(field, indicesAt(shape, position))),
  );
  const order = [...positions.keys()];
  const listOf = (n: number): number => Math.floor(positions[n] / shape.at(-1)!);
  if (listAlong(pathTo(field.parent), shape.length - 1))
    order.sort((a, b) => listOf(a) - listOf(b) || compare(values[a], values[b]));
  return new Map(positions.map((position, n) => [position, values[order[n]]]));
}

class CheckedTree {
  readonly members = new Map<object, { name: string; field: Field }>();
  private readonly store: TreeStore;
  private readonly reading: Steps<TreeTwin>;
  private copy: TreeStore | undefined;
  private first!: TreeTwin;
  private last!: TreeTwin;

  constructor(store: TreeStore) {
    this.store = store;
    this.reading = download(store);
  }

  *prepare(): Steps {
    const { arrangement, bytes } = (this.first = yield* this.reading).image;
    this.copy = new TreeStore(this.store.device, this.store.engine, arrangement, bytes);
  }

  standInFor(operand: Operand): Operand | undefined {
    return operand instanceof Part && operand.store === this.store
      ? this.copy!.block.parts[operand.region]
      : undefined;
  }

  *collect(): Steps {
    this.last = yield* download(this.copy!);
  }

  release(): void {
    this.copy?.release();
  }

  /** A cell is compared if it is active on either side. */
  private observe(twin: TreeTwin, name: string, field: Field): Observation[] {
    const { type, shape } = field;
    const tolerance = elementsOf(type).includes('f16') ? 2 ** -10 : 0;
    if (type.kind === 'scalar' && isDense(field)) {
      const [length, codec] = [productOf(shape), codecOfElement(type.element)];
      const bytes = new Uint8Array(length * field.bytes);
      gather(twin.image, field, { offset: 0, length, bytes });
      return [{ name, tolerance, value: nest(codec.decode(bytes), shape) }];
    }
    const summaries = summariesOf(twin, field);
    const either = new Set(
      [this.first, this.last].flatMap(({ image }) => [...activePositions(image, field)]),
    );
    return Array.from(Float64Array.from(either).sort(), (position) => ({
      name: `${name}[${indicesAt(shape, position).join('][')}]`,
      tolerance,
      value: summaries.get(position) ?? 'inactive',
    }));
  }

  private sideOf(twin: TreeTwin): Side {
    const members = [...this.members];
    return {
      mirrors: members.map(([handle, { field }]) => [handle, { value: twin.listFor(field) }]),
      observe: () => members.flatMap(([, { name, field }]) => this.observe(twin, name, field)),
    };
  }

  before(): Side {
    return this.sideOf(this.first);
  }

  after(): Side {
    return this.sideOf(this.last);
  }
}

export function treesOf({ paths }: Signature, args: readonly unknown[]): CheckedTree[] {
  const trees = new Map<TreeStore, CheckedTree>();
  for (const path of paths.filter(({ expectation }) => expectation.kind === 'field')) {
    const handle = follow(path, args) as object;
    const { store, field } = plots.get(handle) as FieldPlot;
    if (!trees.has(store)) trees.set(store, new CheckedTree(store));
    const { members } = trees.get(store)!;
    if (!members.has(handle)) members.set(handle, { name: path.name, field });
  }
  return [...trees.values()];
}

/** For `k.check`: a copy of each layout tree that a launch reaches, for the device to run on. */
import type { FieldPlot } from '../data/field-plot.ts';
import type { Observation } from '../data/observers.ts';
import { read } from '../data/transfers.ts';
import { TreeBlock } from '../data/tree-store.ts';
import { codecOfElement } from '../data/types.ts';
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

/** Starts to read a block, and gives the steps that wait for it. */
function download({ whole, arrangement }: TreeBlock): Steps<TreeTwin> {
  const bytes = new Uint8Array(arrangement.bytes);
  const reading = read(whole, 0, bytes);
  return (function* () {
    yield* reading.result();
    return new TreeTwin(new TreeImage(arrangement, bytes));
  })();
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
  private readonly block: TreeBlock;
  private readonly reading: Steps<TreeTwin>;
  private copy: TreeBlock | undefined;
  private first!: TreeTwin;
  private last!: TreeTwin;

  constructor(block: TreeBlock) {
    this.block = block;
    this.reading = download(block);
  }

  *prepare(): Steps {
    const { arrangement, bytes } = (this.first = yield* this.reading).image;
    this.copy = new TreeBlock(this.block.whole.engine, arrangement, bytes);
  }

  standInFor(operand: Operand): Operand | undefined {
    return this.copy!.parts[this.block.parts.findIndex((part) => part === operand)];
  }

  *collect(): Steps {
    this.last = yield* download(this.copy!);
  }

  release(): void {
    this.copy?.whole.free();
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
  const trees = new Map<TreeBlock, CheckedTree>();
  for (const path of paths.filter(({ expectation }) => expectation.kind === 'field')) {
    const handle = follow(path, args) as object;
    const { block, field } = (plots.get(handle) as FieldPlot).require();
    if (!trees.has(block)) trees.set(block, new CheckedTree(block));
    const { members } = trees.get(block)!;
    if (!members.has(handle)) members.set(handle, { name: path.name, field });
  }
  return [...trees.values()];
}

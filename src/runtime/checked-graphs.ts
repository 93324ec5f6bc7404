/** For `k.check`: a copy of each block of records that a launch reaches, for the device to run on. */
import { tenancyOf } from '../data/record-handle.ts';
import { Block, type Image } from '../data/store.ts';
import type { Steps } from '../device/task.ts';
import type { Signature } from '../ir/signature.ts';
import { censusOf } from '../records/seat.ts';
import type { Fields } from '../records/struct.ts';
import type { DataType } from '../records/types.ts';
import { StagedField } from './instances.ts';
import { follow } from './paths.ts';
import type { Operand } from './runner.ts';
import { type Member, Twin } from './twins.ts';

abstract class CheckedGraph {
  readonly members: Member[] = [];
  protected first!: Image;
  protected last!: Image;

  /** Makes the copy. */
  abstract prepare(): Steps;
  /** The copy's counterpart of one of the launch's operands, if that is of this block. */
  abstract standInFor(operand: Operand): Operand | undefined;
  /** Fetches the copy after the launch. */
  *collect(): Steps {}
  release(): void {}

  before(): Twin {
    return new Twin(this.first, this.members);
  }

  after(): Twin {
    return new Twin(this.last, this.members);
  }
}

function* awaited({ image, tasks }: ReturnType<Block['read']>): Steps<Image> {
  for (const task of tasks) yield* task.result();
  return image;
}

class ResidentGraph extends CheckedGraph {
  private readonly block: Block;
  private readonly reading: ReturnType<Block['read']>;
  private copy: Block | undefined;

  constructor(block: Block) {
    super();
    this.block = block;
    this.reading = block.read();
  }

  *prepare(): Steps {
    const { layout, bytes } = (this.first = yield* awaited(this.reading));
    this.copy = new Block(this.block.whole.engine, layout, 'device', bytes);
  }

  standInFor(operand: Operand): Operand | undefined {
    return this.copy!.parts[this.block.parts.findIndex((part) => part === operand)];
  }

  override *collect(): Steps {
    this.last = yield* awaited(this.copy!.read());
  }

  override release(): void {
    this.copy?.whole.free();
  }
}

/** Gives the first copy of each object wherever that object is. `firsts` has those met so far. */
function shared(type: DataType, original: unknown, copy: unknown, firsts: Map<unknown, unknown>): unknown {
  if (type.kind !== 'struct' && type.kind !== 'array' && type.kind !== 'list') return copy;
  if (firsts.has(original)) return firsts.get(original);
  firsts.set(original, copy);
  const [from, to] = [original, copy] as Fields[];
  const parts = type.kind === 'struct' ? type.fields : Object.keys(to).map((n) => [n, type.item] as const);
  for (const [key, inner] of parts) to[key] = shared(inner, from[key], to[key], firsts);
  return copy;
}

/** The staged fields are copies already. Only their putting back is left out. */
class HostGraph extends CheckedGraph {
  private readonly field: StagedField | undefined;

  constructor(arrays: readonly { name: string; handle: unknown[] }[], field: StagedField | undefined) {
    super();
    const census = field?.graph.census ?? censusOf(arrays.map(({ handle }) => handle));
    const { layout } = census;
    this.field = field;
    this.last = { layout, bytes: field?.graph.bytes ?? census.encode(layout) };
    this.members.push(...arrays.map((array, n) => ({ ...array, range: census.ranges[n] })));
  }

  // oxlint-disable-next-line require-yield
  *prepare(): Steps {
    this.field?.graph.census.encode(this.last.layout, this.last.bytes);
    this.first = { ...this.last, bytes: this.last.bytes.slice() };
  }

  override before(): Twin {
    const twin = super.before();
    if (!this.field?.graph.demand.places.some(({ identity }) => identity !== undefined)) return twin;
    const firsts = new Map<unknown, unknown>();
    twin.mirrors.forEach(([originals, { value }], n) => {
      const item = this.first.layout.schema.tables[this.members[n].range.table].place.type;
      shared({ kind: 'list', name: '', item }, originals, value, firsts);
    });
    return twin;
  }

  standInFor(operand: Operand): Operand | undefined {
    return operand instanceof StagedField ? operand.elements : undefined;
  }
}

export function graphsOf(
  { paths }: Signature,
  operands: readonly Operand[],
  args: readonly unknown[],
): CheckedGraph[] {
  const graphs = new Map<Block, CheckedGraph>();
  const arrays: { name: string; handle: unknown[] }[] = [];
  for (const path of paths) {
    const { name, expectation } = path;
    if (expectation.kind === 'instances')
      arrays[expectation.order] = { name, handle: follow(path, args) as unknown[] };
    if (expectation.kind !== 'records') continue;
    const handle = follow(path, args) as object;
    const { block, range } = tenancyOf(handle)!.require();
    if (!graphs.has(block)) graphs.set(block, new ResidentGraph(block));
    const { members } = graphs.get(block)!;
    if (!members.some((one) => one.handle === handle)) members.push({ name, handle, range });
  }
  const field = operands.find((operand) => operand instanceof StagedField);
  return [...graphs.values(), ...(arrays.length > 0 ? [new HostGraph(arrays, field)] : [])];
}

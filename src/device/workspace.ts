/** What the plans that run on one stream of a GPU share: the status buffer, and scratch buffers. */
import type { Scalar } from '../ir/nodes.ts';
import type { Type } from '../ir/types.ts';
import type { Engine } from './engine.ts';
import { type Plan, STATUS } from './plan.ts';
import type { Allocation } from './pool.ts';
import type { Report, Stream } from './stream.ts';

/** The sites of a loaded artifact. */
export interface Sites {
  typesAt(site: number): readonly Type[];
  faultAt(site: number, values: readonly Scalar[]): Error;
  print(site: number, values: readonly Scalar[]): void;
}

const ZERO = new Uint8Array(4);

/** The values that a kernel left in device memory, two words each. */
export function decode(view: DataView, offset: number, types: readonly Type[]): Scalar[] {
  return types.map((type, n) => {
    const at = offset + 8 * n;
    switch (type) {
      case 'bool':
        return view.getUint32(at, true) !== 0;
      case 'u32':
        return view.getUint32(at, true);
      case 'f32':
        return view.getFloat32(at, true);
      case 'f64':
      case 'number':
        return view.getFloat64(at, true);
      case 'i64':
      case 'bigint':
        return view.getBigInt64(at, true);
      case 'u64':
        return view.getBigUint64(at, true);
      default:
        return view.getInt32(at, true);
    }
  });
}

function report(status: Uint32Array, variants: ReadonlyMap<number, Sites>): Error | undefined {
  const view = new DataView(status.buffer);
  const end = Math.min(STATUS.log + status[STATUS.logged], status.length);
  for (let at = STATUS.log; at + 2 <= end;) {
    const [sites, site] = [variants.get(status[at]), status[at + 1]];
    const types = sites?.typesAt(site);
    if (!types || at + 2 + 2 * types.length > end) break;
    sites!.print(site, decode(view, 4 * (at + 2), types));
    at += 2 + 2 * types.length;
  }
  const dropped = status[STATUS.dropped];
  if (dropped > 0)
    console.log(`[isokernel: ${dropped} more line${dropped === 1 ? '' : 's'} did not fit the device's log]`);
  if (!status[STATUS.claimed]) return undefined;
  const [sites, site] = [variants.get(status[STATUS.variant])!, status[STATUS.site]];
  return sites.faultAt(site, decode(view, 4 * STATUS.values, sites.typesAt(site)));
}

const workspaces = new WeakMap<Stream, Workspace>();

export function workspaceOf(engine: Engine, stream: Stream): Workspace {
  let workspace = workspaces.get(stream);
  if (!workspace) workspaces.set(stream, (workspace = new Workspace(engine, stream)));
  return workspace;
}

export class Workspace {
  readonly stream: Stream;
  status: Allocation | undefined;
  /** The stream runs one launch at a time, so each of these serves them all. */
  readonly scratch: (Allocation | undefined)[] = [];
  /** Changes whenever one of the buffers does. */
  version = 0;
  /** The artifacts that the work of the open epoch may report from, by the number that their dispatches are given. */
  variants = new Map<number, Sites>();
  private readonly engine: Engine;
  private generation: number;
  private serial = 0;
  /** How much of the status buffer the work of the open epoch may write. */
  private words = 0;

  constructor(engine: Engine, stream: Stream) {
    this.engine = engine;
    this.stream = stream;
    this.generation = engine.pool.generation;
    stream.collect = () => this.collect();
    stream.release = () => this.release();
  }

  nextSerial(): number {
    return (this.serial = (this.serial % 0x3fffffff) + 1);
  }

  /** Makes the buffers that a plan needs. `scratch` lists those of its scratch buffers that a dispatch binds. */
  provide(plan: Plan, inputs: Float64Array, scratch: readonly number[], status: boolean): void {
    const { pool } = this.engine;
    if (this.generation !== pool.generation) this.release();
    for (const index of scratch) {
      const size = plan.scratch[index];
      this.reserve(index, typeof size === 'number' ? size : size.each * Math.max(inputs[size.slot], 1));
    }
    if (!status || this.status) return;
    this.status = pool.allocate(4 * STATUS.words, 'device', true);
    this.version++;
    this.stream.use(this.status, true);
    this.stream.queue.fill(this.status.block, 0, 4 * STATUS.words, ZERO);
  }

  /** Makes a scratch buffer at least this large. */
  reserve(index: number, bytes: number): void {
    const { pool } = this.engine;
    const old = this.scratch[index];
    if (old && old.block.bytes >= bytes) return;
    this.scratch[index] = pool.allocate(bytes, 'device', true);
    this.version++;
    if (old) pool.free(old);
  }

  /** Says that the plan's dispatches come next. */
  use(plan: Plan, scratch: readonly number[]): void {
    const { stream, status } = this;
    for (let at = 0; at < scratch.length; at++) stream.use(this.scratch[scratch[at]]!, true);
    if (!status) return;
    stream.use(status, true);
    if (plan.logs) this.words = STATUS.words;
    else if (plan.faults) this.words ||= STATUS.log;
  }

  /** A recording gives its launches the same serial numbers at each replay, so it starts with this. */
  forgetFailure(): void {
    this.stream.queue.fill(this.status!.block, 4 * STATUS.failed, 4, ZERO);
  }

  /** The buffer is cleared straight after it is read, so that each wait hears only of the launches before it. */
  private collect(): Report | undefined {
    if (this.words === 0) return undefined;
    const { queue } = this.stream;
    const { block } = this.status!;
    const copy = new Uint32Array(this.words);
    const { variants } = this;
    this.variants = new Map();
    this.words = 0;
    queue.read(block, 0, new Uint8Array(copy.buffer));
    queue.fill(block, 0, copy.byteLength, ZERO);
    return () => report(copy, variants);
  }

  private release(): void {
    if (this.words > 0) this.stream.seal();
    const { pool } = this.engine;
    for (const allocation of [this.status, ...this.scratch.splice(0)]) if (allocation) pool.free(allocation);
    this.status = undefined;
    this.generation = pool.generation;
    this.version++;
  }
}

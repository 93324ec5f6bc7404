/** Chooses how a device goes through the rows of a softmax or a norm. */
import { f16, f32 } from 'isokernel';
import type { Call } from '../core/call.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { precisionOf } from './operands.ts';
import type { Precision } from './parts.ts';

export interface Rows {
  readonly precision: Precision;
  /**
   * `lanes`: a short row to each lane or thread. `workgroups`: a row in the registers of each. `stages`: `each` rows to a
   * core. The rest go through `work`: with a row to each of the `groups`, to the whole `device`, or to each lane where
   * rows are `interleaved`.
   */
  readonly way: 'lanes' | 'workgroups' | 'stages' | 'groups' | 'device' | 'interleaved';
  readonly count: number;
  readonly width: number;
  /** How far apart a row's elements are, and so how many rows are interleaved. */
  readonly inner: number;
  /** The output, if that is exact enough. */
  readonly work: Flat | undefined;
  /** How many threads hold a row in registers, and how many elements each has. */
  readonly threads: number;
  readonly each: number;
  /** The longest row that a stage could hold. */
  readonly room: number;
}

/** The longest row for a lane. */
const SHORT = 8;
/** A workgroup's threads, the elements that each should have to keep enough loads in flight, and the most that it can hold. */
const GROUP = { fewest: 32, most: 256, wanted: 16, room: 32 };
/** Filling and draining the stages costs a few rows, so elements too few for a second core are not divided. */
const STAGES = {
  fewestRows: 16,
  mostRows: 128,
  mostShortRows: 512,
  fewestShared: 2 ** 14,
  rooms: [256, 1024, 4096, 16384],
};
/** A row this long gets the whole device, if there are too few to keep that busy. */
const LONG = { cpu: 2 ** 14, gpu: 2 ** 18, rowsOnGpu: 32 };

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

type Way = Pick<Rows, 'way'> & Partial<Pick<Rows, 'threads' | 'each' | 'room'>>;

function wayOnGpu(count: number, width: number): Way {
  if (width > GROUP.most * GROUP.room)
    return { way: width >= LONG.gpu && count < LONG.rowsOnGpu ? 'device' : 'groups' };
  const capacity = Math.max(2 ** Math.ceil(Math.log2(width)), GROUP.fewest);
  const threads = clamp(capacity / GROUP.wanted, GROUP.fewest, GROUP.most);
  return { way: 'workgroups', threads, each: capacity / threads };
}

function wayOnCpu(count: number, width: number, threads: number): Way {
  const cores = count * width < STAGES.fewestShared ? 1 : threads;
  const room = STAGES.rooms.find((size) => width <= size);
  if (!room || count < STAGES.fewestRows * cores)
    return { way: width >= LONG.cpu && count < cores ? 'device' : 'groups' };
  const most = room === STAGES.rooms[0] ? STAGES.mostShortRows : STAGES.mostRows;
  const shares = cores * Math.ceil(count / cores / most);
  return { way: 'stages', each: Math.ceil(count / shares), room };
}

/** Sizes come in a few classes, as each is compiled separately. */
function wayOf(call: Call, count: number, width: number, inner: number): Way {
  if (inner > 1) return { way: 'interleaved' };
  if (width <= SHORT) return { way: 'lanes', threads: 1, each: width };
  return call.isGpu ? wayOnGpu(count, width) : wayOnCpu(count, width, call.device.threads);
}

export function rowsOf(call: Call, out: Tensor, width: number, inner = 1): Rows {
  const count = out.size / width / inner;
  const { way, threads = 0, each = 0, room = 0 } = wayOf(call, count, width, inner);
  const work = each > 0 ? undefined : out.type === f16 ? call.scratch(f32, out.size) : out;
  return { precision: precisionOf(out), way, count, width, inner, work: work?.data, threads, each, room };
}

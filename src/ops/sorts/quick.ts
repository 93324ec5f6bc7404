/**
 * Sorts keys with no values on wide vector units. Partitions leave stretches of at most half a window. Sorting each
 * window then leaves only those that cross an edge, and a merge of the half windows beside each edge mends them.
 */
import { i32, type ScalarType } from 'isokernel';
import type { Call } from '../core/call.ts';
import { type Flat, makerOf, type Tensor } from '../core/tensor.ts';
import { BLOCK, BUCKETS, fillBuckets } from './buckets.ts';
import { codingOf } from './codes.ts';
import { sortWindows, WIDEST } from './network.ts';
import { partition, partitionRows } from './partition.ts';

/** A thread is not given fewer codes than this to partition. */
const SHORTEST = 2 ** 12;

/** Buckets repay their extra work from this many bytes of codes, times the threads that would otherwise wait. */
const BUCKETED_BYTES = 2 ** 24;

const powerOfTwo = (count: number, least: number, most: number): number =>
  Math.max(least, 2 ** (32 - Math.clz32(Math.ceil(Math.min(count, most)) - 1)));

const widestFor = (type: ScalarType): number => (WIDEST * 4) / type.bytes;

const newSeed = (): number => (Math.random() * 2 ** 32) | 0;

/** Ends the sort of stretches that are in order among themselves, each all alike or of half a window at most. */
function finishStretches(call: Call, type: ScalarType, codes: Flat, width: number): void {
  call.launch(sortWindows, makerOf(type), codes, 0, width, false);
  call.launch(sortWindows, makerOf(type), codes, width / 2, width, true);
}

/** Vectors of this many lanes have an instruction that packs them, without which a radix sort is quicker. */
export const suitsQuickSort = ({ device }: Call): boolean => device.lanes >= 16;

/** Sorts the codes that `encode` writes, as many as `spare` holds and of its type. Gives the array that they start. */
export function quickSort(call: Call, spare: Tensor, encode: (codes: Flat) => void): Flat {
  const { lanes, threads } = call.device;
  const { size, type } = spare;
  const width = powerOfTwo(size / lanes, 32, widestFor(type));
  const hasBuckets = size * type.bytes * Math.min(threads, 8) >= BUCKETED_BYTES;
  const wanted = threads > 1 ? Math.min(size / SHORTEST, 4 * threads) : 1;
  const parts = powerOfTwo(wanted, hasBuckets ? BUCKETS : 1, Infinity);
  const step = hasBuckets ? parts / BUCKETS : parts;
  const codes = call.scratch(type, Math.ceil(size / width) * width).data;
  const bounds = call.scratch(i32, parts + 1).data;
  const seed = newSeed();
  encode(hasBuckets ? spare.data : codes);
  if (hasBuckets) {
    const places = call.scratch(i32, BUCKETS * Math.ceil(size / BLOCK)).data;
    call.launch(fillBuckets, makerOf(type), spare.data, codes, places, bounds, step, seed);
  }
  call.launch(partition, codes, spare.data, bounds, step, {
    most: codingOf(type, false).most,
    longest: width / 2,
    seed,
  });
  finishStretches(call, type, codes, width);
  return codes;
}

/** The first code of row `n` is at `n * stride + margin`. The least code comes before it, and the greatest after its last. */
export interface Rows {
  readonly count: number;
  readonly length: number;
  readonly stride: number;
  readonly margin: number;
}

/**
 * Sorts each row of the codes that `encode` lays out. A short row is one window. A long one has half a window to spare at
 * each end, so that the merges which cross from row to row move none of its codes.
 */
export function quickSortRows(
  call: Call,
  type: ScalarType,
  count: number,
  length: number,
  encode: (codes: Flat, rows: Rows) => void,
): [codes: Flat, rows: Rows] {
  const isShort = length <= widestFor(type);
  const width = isShort ? powerOfTwo(length, 32, WIDEST) : powerOfTwo(length / 8, 128, widestFor(type));
  const [stride, margin] = isShort ? [width, 0] : [(Math.ceil(length / width) + 1) * width, width / 2];
  const [rows, codes] = [{ count, length, stride, margin }, call.scratch(type, count * stride).data];
  encode(codes, rows);
  if (isShort) call.launch(sortWindows, makerOf(type), codes, 0, width, false);
  else {
    const settings = { most: codingOf(type, false).most, longest: width / 2, seed: newSeed() };
    call.launch(
      partitionRows,
      codes,
      call.scratch(type, count * stride).data,
      margin,
      length,
      stride,
      settings,
    );
    finishStretches(call, type, codes, width);
  }
  return [codes, rows];
}

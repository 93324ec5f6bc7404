/**
 * Sorts keys with no values on wide vector units. Partitions leave stretches of at most half a window. Sorting each
 * window then leaves only those that cross an edge, and a merge of the half windows beside each edge mends them.
 */
import { i32 } from 'isokernel';
import type { Call } from '../core/call.ts';
import { type Flat, makerOf, type Tensor } from '../core/tensor.ts';
import { BLOCK, BUCKETS, fillBuckets } from './buckets.ts';
import { codingOf } from './codes.ts';
import { sortWindows, WIDEST } from './network.ts';
import { partition } from './partition.ts';

/** A thread is not given fewer codes than this to partition. */
const SHORTEST = 2 ** 12;

/** Buckets repay their extra work from this many bytes of codes, times the threads that would otherwise wait. */
const BUCKETED_BYTES = 2 ** 24;

const powerOfTwo = (count: number, least: number, most: number): number =>
  Math.max(least, 2 ** (32 - Math.clz32(Math.ceil(Math.min(count, most)) - 1)));

/** Vectors of this many lanes have an instruction that packs them, without which a radix sort is quicker. */
export const suitsQuickSort = ({ device }: Call): boolean => device.lanes >= 16;

/** Sorts the codes that `encode` writes, as many as `spare` holds and of its type. Gives the array that they start. */
export function quickSort(call: Call, spare: Tensor, encode: (codes: Flat) => void): Flat {
  const { lanes, threads } = call.device;
  const { size, type } = spare;
  const width = powerOfTwo(size / lanes, 32, (WIDEST * 4) / type.bytes);
  const hasBuckets = size * type.bytes * Math.min(threads, 8) >= BUCKETED_BYTES;
  const wanted = threads > 1 ? Math.min(size / SHORTEST, 4 * threads) : 1;
  const parts = powerOfTwo(wanted, hasBuckets ? BUCKETS : 1, Infinity);
  const step = hasBuckets ? parts / BUCKETS : parts;
  const codes = call.scratch(type, Math.ceil(size / width) * width).data;
  const bounds = call.scratch(i32, parts + 1).data;
  const seed = (Math.random() * 2 ** 32) | 0;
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
  call.launch(sortWindows, makerOf(type), codes, 0, width, false);
  call.launch(sortWindows, makerOf(type), codes, width / 2, width, true);
  return codes;
}

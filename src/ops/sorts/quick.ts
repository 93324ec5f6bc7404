/** Sorts keys with no values on vector units: by a network if they are few, and else by a quicksort that ends in one. */
import { i32, type ScalarType } from 'isokernel';
import type { Call } from '../core/call.ts';
import { limitsOf } from '../core/elements.ts';
import { makerOf, type Tensor } from '../core/tensor.ts';
import { BLOCK, BUCKETS, fillBuckets } from './buckets.ts';
import { codeTypeOf, type Coding, decodeAll, encodeAll } from './codes.ts';
import { type Settings, sortLongRows, sortParts } from './partition.ts';
import { SHEET, sortShort } from './sheet.ts';
import { sortWindows, WIDEST } from './windows.ts';

/** A thread is not given fewer codes than this to partition. */
const SHORTEST = 2 ** 12;

/** Buckets repay their extra work from this many bytes of codes, times the threads that would otherwise wait. */
const BUCKETED_BYTES = 2 ** 24;

const powerOfTwo = (count: number, least: number): number =>
  Math.max(least, 2 ** (32 - Math.clz32(Math.ceil(count) - 1)));

const settingsFor = (call: Call, type: ScalarType): Settings => ({
  Codes: makerOf(type),
  lanes: call.device.lanes,
  most: limitsOf(type)[1],
  seed: (Math.random() * 2 ** 32) | 0,
});

/** Vectors of this many lanes can be packed in a step or two, without which a radix sort is quicker. */
export const packsLanes = ({ device }: Call): boolean => device.lanes >= 8;

export const suitsQuickSort = (call: Call, { size, type }: Tensor): boolean =>
  size <= SHEET ? call.device.lanes > 1 : packsLanes(call) && type.bytes >= 4;

/** Sorts in place, by their codes, some bits that suit it. */
export function quickSort(call: Call, coding: Coding, bits: Tensor): void {
  const { lanes, threads } = call.device;
  const { size, data } = bits;
  const type = codeTypeOf(bits.type);
  if (size <= SHEET) return call.launch(sortShort, makerOf(type), lanes, coding, data, limitsOf(type)[1]);
  const hasBuckets = size * type.bytes * Math.min(threads, 8) >= BUCKETED_BYTES;
  const wanted = threads > 1 ? Math.min(size / SHORTEST, 4 * threads) : 1;
  const parts = powerOfTwo(wanted, hasBuckets ? BUCKETS : 1);
  const step = hasBuckets ? parts / BUCKETS : parts;
  const [spare, bounds] = [call.scratch(type, size).data, call.scratch(i32, parts + 1).data];
  const settings = settingsFor(call, type);
  if (hasBuckets || !coding.isPlain) call.launch(encodeAll, coding, data, hasBuckets ? spare : data);
  if (hasBuckets) {
    const places = call.scratch(i32, BUCKETS * Math.ceil(size / BLOCK)).data;
    call.launch(fillBuckets, settings.Codes, spare, data, places, bounds, step, settings.seed);
  }
  call.launch(sortParts, data, spare, bounds, step, settings);
  if (!coding.isPlain) call.launch(decodeAll, coding, data, data);
}

const isWindow = (type: ScalarType, length: number): boolean => length * type.bytes <= 4 * WIDEST;

/** How far apart rows of this length must start. The greatest code fills the gaps. */
export const strideFor = (type: ScalarType, length: number): number =>
  isWindow(type, length) ? powerOfTwo(length, 32) : length;

/** Sorts each `stride` codes. */
export function quickSortRows(call: Call, { type, size, data }: Tensor, stride: number): void {
  if (isWindow(type, stride)) call.launch(sortWindows, makerOf(type), data, stride);
  else call.launch(sortLongRows, data, call.scratch(type, size).data, stride, settingsFor(call, type));
}

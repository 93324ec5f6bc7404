/**
 * Sorts keys with no values on wide vector units. Partitions leave stretches of at most half a window. Sorting each
 * window then leaves only those that cross an edge, and a merge of the half windows beside each edge mends them.
 */
import type { Call } from '../core/call.ts';
import { constructorOf } from '../core/elements.ts';
import type { Tensor } from '../core/tensor.ts';
import { type Coding, decodeAll, encodeAll } from './codes.ts';
import { sortWindows, WIDEST } from './network.ts';
import { MOST_PARTS, partition } from './partition.ts';
import type { FlatConstructor } from '../scans/tiles.ts';

/** A thread is not given fewer codes than this to partition. */
const SHORTEST = 2 ** 12;

const powerOfTwo = (count: number, least: number, most: number): number =>
  Math.max(least, 2 ** (32 - Math.clz32(Math.ceil(Math.min(count, most)) - 1)));

/** Vectors of this many lanes have an instruction that packs them, without which a radix sort is quicker. */
export const suitsQuickSort = ({ device }: Call, { type }: Tensor): boolean =>
  device.lanes >= 16 && type.bytes >= 4;

/** `bits` are the keys, as the integers that their codes are. */
export function quickSort(call: Call, coding: Coding, bits: Tensor): void {
  const { lanes, threads } = call.device;
  const width = powerOfTwo(bits.size / lanes, 32, (WIDEST * 4) / bits.type.bytes);
  const parts = threads > 1 ? powerOfTwo(Math.min(bits.size / SHORTEST, 8 * threads), 1, MOST_PARTS) : 1;
  const codes = call.scratch(bits.type, Math.ceil(bits.size / width) * width).data;
  const Held = constructorOf(bits.type) as unknown as FlatConstructor;
  call.launch(encodeAll, coding, bits.data, codes);
  call.launch(partition, codes, bits.data, parts, {
    most: coding.most,
    longest: width / 2,
    seed: (Math.random() * 2 ** 32) | 0,
  });
  call.launch(sortWindows, Held, codes, 0, width, false);
  call.launch(sortWindows, Held, codes, width / 2, width, true);
  call.launch(decodeAll, coding, codes, bits.data);
}

/**
 * Sorts many short windows of codes, each by the same comparisons whatever they hold, so that a lane can take a window
 * and never part from the others. Sixteen codes at a time are in registers.
 */
import { kernel, library, parallel } from 'isokernel';
import type { Flat, FlatConstructor } from '../core/tensor.ts';
import { greater, lesser } from '../scans/combiners.ts';

export const WIDEST = 512;

/** A list of objects is held in registers, where a list of numbers would be in memory. */
type Held = readonly { code: number }[];

function order(held: Held, a: number, b: number): void {
  const [first, second] = [held[a].code, held[b].code];
  held[a].code = lesser(first, second);
  held[b].code = greater(first, second);
}

/** Sorts a sequence that rises and then falls, or a rotation of one. */
function clean(held: Held, first: number, count: number): void {
  if (count === 1) return;
  for (let k = 0; k < count / 2; k++) order(held, first + k, first + k + count / 2);
  clean(held, first, count / 2);
  clean(held, first + count / 2, count / 2);
}

/** Batcher's merge of the two sorted halves of `count` codes that are `step` apart. */
function merge(held: Held, first: number, count: number, step: number): void {
  if (count === 2) return order(held, first, first + step);
  merge(held, first, count / 2, 2 * step);
  merge(held, first + step, count / 2, 2 * step);
  for (let k = 1; k < count - 1; k += 2) order(held, first + k * step, first + (k + 1) * step);
}

function mergeSort(held: Held, first: number, count: number): void {
  if (count === 1) return;
  mergeSort(held, first, count / 2);
  mergeSort(held, first + count / 2, count / 2);
  merge(held, first, count, 1);
}

const take = (window: Flat, at: number, step: number, count: number): Held =>
  count === 0 ? [] : [{ code: window[at] }, ...take(window, (at + step) | 0, step, count - 1)];

function put(window: Flat, at: number, step: number, held: Held, from: number, to: number): void {
  if (from === to) return;
  window[at] = held[from].code;
  put(window, (at + step) | 0, step, held, from + 1, to);
}

/** Four stages of a bitonic merge, down to codes that are `step` apart. The first of a merge reads the upper half backwards. */
function mergeBlocks(window: Flat, width: number, step: number, isFirst: boolean): void {
  for (let n = 0; n < width >> 4; n++) {
    const column = n & (step - 1);
    const low = ((n - column) << 4) | column;
    const high = (isFirst ? low ^ (step - 1) : low) | (step << 3);
    const upper = take(window, isFirst ? (high + 7 * step) | 0 : high, isFirst ? -step | 0 : step, 8);
    const held = [...take(window, low, step, 8), ...upper];
    clean(held, 0, 16);
    put(window, low, step, held, 0, 8);
    put(window, high, step, held, 8, 16);
  }
}

/** Sorts each window of `width` codes from `start` on. If `hasHalves`, the two halves of each are sorted already. */
function sortWindowsBody(
  Codes: FlatConstructor,
  codes: Flat,
  start: number,
  width: number,
  hasHalves: boolean,
): void {
  for (const n of parallel(Math.floor((codes.length - start) / width))) {
    const window = new Codes(WIDEST);
    for (let k = 0; k < width; k++) window[k] = codes[start + n * width + k];
    // Where keys have few values, the partitions have left most windows in order.
    let isSorted = window[(width >> 1) - 1] <= window[width >> 1];
    for (let k = 1; isSorted && k < (hasHalves ? 0 : width); k++) isSorted = window[k - 1] <= window[k];
    if (isSorted) continue;
    for (let first = 0; first < (hasHalves ? 0 : width); first += 16) {
      const held = take(window, first, 1, 16);
      mergeSort(held, 0, 16);
      put(window, first, 1, held, 0, 16);
    }
    for (let size = hasHalves ? width : 32; size <= width; size <<= 1)
      for (let span = size; span > 1; span >>= 4)
        mergeBlocks(window, width, Math.max(span >> 4, 1), span === size);
    for (let k = 0; k < width; k++) codes[start + n * width + k] = window[k];
  }
}

/** No index depends on the data. `width` must be a power of two from 32 to `WIDEST`. */
export const sortWindows = kernel(sortWindowsBody, { name: 'sortWindows', unchecked: true });

library(() => ({
  parallel,
  WIDEST,
  greater,
  lesser,
  order,
  clean,
  merge,
  mergeSort,
  take,
  put,
  mergeBlocks,
  sortWindowsBody,
}));

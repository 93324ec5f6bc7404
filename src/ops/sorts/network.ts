/** Sorting networks on a few codes that are held in registers. They make the same comparisons whatever the codes are. */
import { library } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { greater, lesser } from '../scans/combiners.ts';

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

const take = (codes: Flat, at: number, step: number, count: number): Held =>
  count === 0 ? [] : [{ code: codes[at] }, ...take(codes, (at + step) | 0, step, count - 1)];

function put(codes: Flat, at: number, step: number, held: Held, from: number, to: number): void {
  if (from === to) return;
  codes[at] = held[from].code;
  put(codes, (at + step) | 0, step, held, from + 1, to);
}

/** What is constant about a column: how far apart its codes are, how many are held at once, and the most that it has. */
interface Build {
  readonly pitch: number;
  readonly held: number;
  readonly longest: number;
}

/** A power of two of codes, which are no fewer than are held at once. */
export class Column {
  readonly codes: Flat;
  readonly first: number;
  readonly length: number;
  readonly build: Build;

  constructor(codes: Flat, first: number, length: number, build: Build) {
    this.codes = codes;
    this.first = first;
    this.length = length;
    this.build = build;
  }

  placeOf(row: number): number {
    return (this.first + Math.imul(row, this.build.pitch)) | 0;
  }

  /** Sorts each run of as many codes as are held at once. */
  sortRuns(): void {
    const { pitch, held: count } = this.build;
    for (let row = 0; row < this.length; row += count) {
      const held = take(this.codes, this.placeOf(row), pitch, count);
      mergeSort(held, 0, count);
      put(this.codes, this.placeOf(row), pitch, held, 0, count);
    }
  }

  /** The stages of a merge among each `count` codes that are `step` apart. The first of all reads the upper half backwards. */
  pass(count: number, step: number, isFirst: boolean): void {
    const { codes } = this;
    const [half, stride] = [count / 2, step * this.build.pitch];
    for (let row = 0; row < this.length; row += count * step) {
      for (let offset = 0; offset < step; offset++) {
        const low = this.placeOf((row + offset) | 0);
        const high = this.placeOf((row + half * step + (isFirst ? step - 1 - offset : offset)) | 0);
        const top = isFirst ? (high + (half - 1) * stride) | 0 : high;
        const held = [
          ...take(codes, low, stride, half),
          ...take(codes, top, isFirst ? -stride : stride, half),
        ];
        clean(held, 0, count);
        put(codes, low, stride, held, 0, half);
        put(codes, high, stride, held, half, count);
      }
    }
  }

  /**
   * A bitonic merge of each `size` codes. With `hasHalves` those are two sorted halves. Otherwise they rise and then fall,
   * or are a rotation of that. Each pass is written out for its own step, as finding places would cost more than comparing.
   */
  merge(size: number, hasHalves: boolean): void {
    const { held, longest } = this.build;
    for (const step of [held * held, held]) {
      for (const count of [2, 4, 8, 16]) {
        const span = count * step;
        if (count > held || span > longest) continue;
        if (hasHalves && size === span) this.pass(count, step, true);
        else if ((!hasHalves && size === span) || (count === held && size > span))
          this.pass(count, step, false);
      }
    }
    this.pass(held, 1, false);
  }
}

library(() => ({ greater, lesser, order, clean, merge, mergeSort, take, put, Column }));

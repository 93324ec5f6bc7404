/** A scan on a CPU: the totals of some blocks, then their scans, while they are still in the cache. */
import { library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import type { Combine } from './combiners.ts';

/** What comes before the first element, and whether an element's own value is left out of its result. */
export interface Start {
  readonly initial: number;
  readonly hasInitial: boolean;
  readonly exclusive: boolean;
}

/** The elements after the first fill whole vectors. */
export const BLOCK = 4097;

function totalOf(combine: Combine, x: Flat, from: number): number {
  let total = x[from];
  for (let k = 1; k < BLOCK; k++) total = combine(total, x[from + k]);
  return total;
}

/**
 * It adds up from the block's own start, where a float sum is small and so rounds less. It also gives the total of the
 * block at `next`, so that memory is read while it is written.
 */
function scanBlock(
  combine: Combine,
  x: Flat,
  out: Flat,
  from: number,
  count: number,
  before: number,
  exclusive: boolean,
  next: number,
): number {
  let running = x[from];
  let total = x[next];
  out[from] = exclusive ? before : combine(before, running);
  for (let k = 1; k < count; k++) {
    total = combine(total, x[next + k]);
    const earlier = running;
    running = combine(running, x[from + k]);
    out[from + k] = combine(before, exclusive ? earlier : running);
  }
  return total;
}

/** `x` is not empty. `totals` has room for the whole blocks that are taken at once, whose number does not change the result. */
export function scanInBlocks(
  combine: Combine,
  x: Flat,
  out: Flat,
  totals: Flat | null,
  { initial, hasInitial, exclusive }: Start,
): void {
  // `initial` may be more than `totals` can hold, until it has met an element.
  let carry = hasInitial ? combine(initial, x[0]) : x[0];
  out[0] = exclusive ? initial : carry;
  const blocks = totals ? Math.floor((x.length - 1) / BLOCK) : 0;
  if (totals) {
    for (const n of parallel(Math.min(totals.length, blocks))) totals[n] = totalOf(combine, x, 1 + n * BLOCK);
    for (let done = 0; done < blocks; done += totals.length) {
      const count = Math.min(totals.length, blocks - done);
      for (let n = 0; n < count; n++) {
        const total = totals[n];
        totals[n] = carry;
        carry = combine(carry, total);
      }
      // The `min`s change nothing, and let the compiler prove the indices.
      for (const n of parallel(count)) {
        const from = 1 + Math.min(done + n, blocks - 1) * BLOCK;
        const later = done + n + totals.length;
        const next = later < blocks ? 1 + Math.min(later, blocks - 1) * BLOCK : from;
        totals[n] = scanBlock(combine, x, out, from, BLOCK, totals[n], exclusive, next);
      }
    }
  }
  const rest = 1 + blocks * BLOCK;
  if (rest < x.length) scanBlock(combine, x, out, rest, x.length - rest, carry, exclusive, rest);
}

library(() => ({ parallel, BLOCK, totalOf, scanBlock, scanInBlocks }));

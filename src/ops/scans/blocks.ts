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

export const BLOCK = 8192;

/** It adds up from the block's own start, where a float sum is small and so rounds less. */
function scanBlock(
  combine: Combine,
  x: Flat,
  out: Flat,
  from: number,
  to: number,
  before: number,
  exclusive: boolean,
): void {
  let running = x[from];
  out[from] = exclusive ? before : combine(before, running);
  for (let i = from + 1; i < to; i++) {
    const earlier = running;
    running = combine(running, x[i]);
    out[i] = combine(before, exclusive ? earlier : running);
  }
}

/** `x` is not empty. `totals` has room for the blocks that are taken at once, whose number does not change the result. */
export function scanInBlocks(
  combine: Combine,
  x: Flat,
  out: Flat,
  totals: Flat | null,
  { initial, hasInitial, exclusive }: Start,
): void {
  let carry = hasInitial ? initial : x[0];
  if (!hasInitial) out[0] = carry;
  const start = hasInitial ? 0 : 1;
  if (!totals) {
    if (start < x.length) scanBlock(combine, x, out, start, x.length, carry, exclusive);
    return;
  }
  for (let first = start; first < x.length; first += BLOCK * totals.length) {
    const count = Math.min(totals.length, Math.ceil((x.length - first) / BLOCK));
    for (const block of parallel(count)) {
      const from = first + block * BLOCK;
      const to = Math.min(from + BLOCK, x.length);
      let total = x[from];
      for (let i = from + 1; i < to; i++) total = combine(total, x[i]);
      totals[block] = total;
    }
    for (let block = 0; block < count; block++) {
      const total = totals[block];
      totals[block] = carry;
      carry = combine(carry, total);
    }
    for (const block of parallel(count)) {
      const from = first + block * BLOCK;
      scanBlock(combine, x, out, from, Math.min(from + BLOCK, x.length), totals[block], exclusive);
    }
  }
}

library(() => ({ parallel, BLOCK, scanBlock, scanInBlocks }));

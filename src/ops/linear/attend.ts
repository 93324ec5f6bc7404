/**
 * The kernel of attention. Each query goes through the keys a block at a time, and keeps only that block's scores. When
 * a greater score turns up, it scales down what it has summed so far. Queries are the lanes or the threads, so a softmax
 * needs no exchange between them, and each key and value that is loaded serves them all.
 */
import { library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { dots, fixed, floats, lowest, type Precision } from './parts.ts';

export interface Mask {
  readonly data: Flat;
  /** `add` is added to the scores. With `keep`, a zero hides its key. */
  readonly kind: 'add' | 'keep';
  /** The steps along the batch, the heads, the queries and the keys. There is none for queries that are all alike. */
  readonly batch: number;
  readonly head: number;
  readonly query: number | undefined;
  readonly key: number;
}

export interface Heads {
  readonly precision: Precision;
  /** `[batch, length, 3, heads, size]`. */
  readonly packed: Flat;
  /** `[batch, length, heads, size]`. */
  readonly out: Flat;
  readonly batch: number;
  readonly length: number;
  readonly heads: number;
  readonly size: number;
  readonly scale: number;
  readonly mask: Mask | undefined;
  readonly keyMask: Mask | undefined;
  readonly reach: 'all' | 'earlier';
}

/** The keys of a block, and how many sums are in registers at once. */
const KEYS = 64;
const SUMS = 8;

function masked(
  score: number,
  mask: Mask | undefined,
  z: number,
  head: number,
  i: number,
  j: number,
): number {
  if (!mask) return score;
  const value =
    mask.data[
      z * mask.batch + head * mask.head + (mask.query === undefined ? 0 : i * mask.query) + j * mask.key
    ];
  return mask.kind === 'add' ? score + value : value ? score : -Infinity;
}

export function attend({
  precision,
  packed,
  out,
  batch,
  length,
  heads,
  size: given,
  scale,
  mask,
  keyMask,
  reach,
}: Heads): void {
  const size = fixed(given);
  const width = heads * size;
  for (const [z, head, i] of parallel(batch, heads, length)) {
    const start = z * length * 3 * width + head * size;
    const keys = start + width;
    const [query, weights] = [floats(precision, size), floats(precision, KEYS)];
    const sums = floats(precision, SUMS * Math.ceil(size / SUMS));
    for (let c = 0; c < size; c++) query[c] = scale * packed[start + i * 3 * width + c];
    let [most, total] = [lowest(precision), 0];
    for (let first = 0; first < (reach === 'all' ? length : i + 1); first += KEYS) {
      const count = Math.min(KEYS, length - first);
      for (let part = 0; part < Math.ceil(count / SUMS); part++) {
        const j = part * SUMS;
        const rows = Array.from(
          { length: SUMS },
          (_, n) => keys + Math.min(first + j + n, length - 1) * 3 * width,
        );
        const scores = dots(
          SUMS,
          size,
          (n, c) => packed[rows[n] + c],
          (c) => query[c],
        );
        for (let n = 0; n < SUMS; n++) weights[j + n] = scores[n];
      }
      const before = most;
      for (let j = 0; j < count; j++) {
        const key = first + j;
        const score = masked(masked(weights[j], mask, z, head, i, key), keyMask, z, head, i, key);
        const seen = (weights[j] = reach === 'all' || key <= i ? score : -Infinity);
        if (seen > most) most = seen;
      }
      const shrink = Math.exp(before - most);
      total *= shrink;
      for (let j = 0; j < count; j++) total += weights[j] = Math.exp(weights[j] - most);
      for (let part = 0; part < Math.ceil(size / SUMS); part++) {
        const c = part * SUMS;
        const parts = dots(
          SUMS,
          count,
          (n, j) =>
            packed[
              keys + width + (first + j) * 3 * width + (size % SUMS === 0 ? c + n : Math.min(c + n, size - 1))
            ],
          (j) => weights[j],
        );
        for (let n = 0; n < SUMS; n++) sums[c + n] = sums[c + n] * shrink + parts[n];
      }
    }
    // A query that sees no key gives zeros.
    const factor = total === 0 ? 0 : 1 / total;
    for (let c = 0; c < size; c++) out[(z * length + i) * width + head * size + c] = sums[c] * factor;
  }
}

library(() => ({ parallel, dots, fixed, floats, lowest, KEYS, SUMS, masked, attend }));

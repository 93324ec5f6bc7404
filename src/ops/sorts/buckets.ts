/** The first splits of a long quicksort, all at once and on every thread, with one trip through memory. */
import { library, parallel } from 'isokernel';
import type { Flat, FlatConstructor } from '../core/tensor.ts';

export const BUCKETS = 8;

/** It stays in the first cache while each bucket takes its share. */
export const BLOCK = 2048;

/** How many samples stand for each bucket. */
const EACH = 8;
const SAMPLES = EACH * BUCKETS;

function isIn(code: number, bucket: number, low: number, high: number): boolean {
  const [isAbove, isBelow] = [code >= low, code < high];
  return (bucket === 0 || isAbove) && (bucket === BUCKETS - 1 || isBelow);
}

/**
 * Copies `from` into `codes`, in buckets that are in order among themselves. `places` has room for a count of each
 * bucket in each block. `bounds` gets the start of a bucket at every `step`.
 */
export function fillBuckets(
  Codes: FlatConstructor,
  from: Flat,
  codes: Flat,
  places: Flat,
  bounds: Flat,
  step: number,
  seed: number,
): void {
  const blocks = Math.ceil(from.length / BLOCK);
  const stretch = Math.floor(from.length / SAMPLES);
  const samples = new Codes(SAMPLES + 1);
  for (let n = 0; n < SAMPLES; n++)
    samples[n] = from[n * stretch + ((Math.imul(seed, 2 * n + 1) >>> 8) % stretch)];
  samples.subarray(0, SAMPLES).sort();
  for (const block of parallel(blocks)) {
    const end = Math.min(block * BLOCK + BLOCK, from.length);
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const [low, high] = [samples[EACH * bucket], samples[EACH * (bucket + 1)]];
      let count = 0;
      for (let i = block * BLOCK; i < end; i++) count += isIn(from[i], bucket, low, high) ? 1 : 0;
      places[block * BUCKETS + bucket] = count;
    }
  }
  for (let bucket = 0, place = 0; bucket < BUCKETS; bucket++) {
    bounds[bucket * step] = place;
    for (let block = 0; block < blocks; block++) {
      const count = places[block * BUCKETS + bucket];
      places[block * BUCKETS + bucket] = place;
      place = (place + count) | 0;
    }
  }
  for (const block of parallel(blocks)) {
    const end = Math.min(block * BLOCK + BLOCK, from.length);
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const [low, high] = [samples[EACH * bucket], samples[EACH * (bucket + 1)]];
      let place = places[block * BUCKETS + bucket];
      for (let i = block * BLOCK; i < end; i++)
        if (isIn(from[i], bucket, low, high)) codes[place++] = from[i];
    }
  }
}

library(() => ({ parallel, BLOCK, BUCKETS, EACH, SAMPLES, isIn, fillBuckets }));

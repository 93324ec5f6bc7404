/** Seeded inputs, so that every run times the same bytes. */
import type { NumberArray } from './case.ts';

/** Values spread evenly over `[low, high)`. An integer array truncates them. */
export function uniform<Result extends NumberArray>(
  Type: new (length: number) => Result,
  length: number,
  [low, high]: readonly [number, number],
  seed: number,
): Result {
  const values = new Type(length);
  let state = Math.imul(seed, 0x9e3779b9);
  for (let i = 0; i < length; i++) {
    // Mulberry32: its low bits are as good as its high ones, so indices have no pattern for a cache to like.
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    values[i] = low + (((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * (high - low);
  }
  return values;
}

export const floats = (length: number, seed: number, low = 0, high = 1): Float32Array =>
  uniform(Float32Array, length, [low, high], seed);

export const doubles = (length: number, seed: number, low = 0, high = 1): Float64Array =>
  uniform(Float64Array, length, [low, high], seed);

export const bytes = (length: number, seed: number): Uint8Array =>
  uniform(Uint8Array, length, [0, 256], seed);

/** Where each of a run of ragged records starts, and where the last one ends. */
export function offsetsOf(lengths: Int32Array): Int32Array {
  const offsets = new Int32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) offsets[i + 1] = offsets[i] + lengths[i];
  return offsets;
}

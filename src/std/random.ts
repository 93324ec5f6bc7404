/** Counter-based random numbers: pure functions of a seed and an index, so iterations need no shared state. */
import { library } from './library.ts';

// Multipliers, picked among random odd numbers for how evenly one flipped input bit flips each bit of the output.
const FIRST = 0x43041bd7;
const SECOND = 0x2a512f65;
const THIRD = 0x0a12ca97;

/** A one-to-one scramble of 32 bits. `tweak` enters halfway, so that no change of `x` can make up for it. */
function scramble(x: number, tweak: number): number {
  const a = Math.imul(x, FIRST);
  const b = Math.imul(a ^ (a >>> 16) ^ tweak, SECOND);
  return Math.imul(b ^ (b >>> 15), THIRD);
}

/** A product carries bits only upwards; this brings the high ones down. */
function foldDown(x: number): number {
  return x ^ (x >>> 16);
}

/** What a whole number holds above its low 32 bits. */
function upperBits(x: number): number {
  return Math.floor(x / 4294967296) | 0;
}

/** 32 bits whose upper 24 are random. The keys depend on the seed alone, so a loop computes them once. */
function hash(seed: number, index: number): number {
  const outerKey = foldDown(scramble(seed ^ THIRD, upperBits(seed) ^ FIRST));
  const innerKey = foldDown(scramble(seed ^ SECOND, upperBits(seed) ^ THIRD));
  return scramble(foldDown(index | 0) ^ outerKey, (innerKey + Math.imul(upperBits(index), SECOND)) | 0);
}

/** 32 random bits as an i32, for a whole `key` and `counter`. */
export function randomBits(key: number, counter: number): number {
  return foldDown(hash(key, counter));
}

/**
 * Number `index` of the random stream `seed`, in [0, 1). Both arguments are whole, up to 2^53. The result is a multiple
 * of 2^-24, and the same on the host and on every device, at either precision. It is not for cryptography.
 *
 * @example
 * for (const i of parallel(n)) {
 *   const x = random(seed, 2 * i);
 *   const y = random(seed, 2 * i + 1);
 *   if (x * x + y * y < 1) hits++;
 * }
 */
export function random(seed: number, index: number): number {
  return (hash(seed, index) >>> 8) * (1 / 16777216);
}

library(() => ({ FIRST, SECOND, THIRD, scramble, foldDown, upperBits, hash, randomBits, random }));

/** Small steps that the routines share. */
import { library } from '../library.ts';
import { roundEven } from './primitives.ts';

export type Unary = (x: number) => number;
export type Pair = readonly [number, number];

/**
 * Adding one of these to a small float rounds it to a whole number, which the low bits of the sum then hold. After a
 * product that takes one fused operation and a subtraction, which is less than a rounding instruction costs.
 */
export const ROUNDER_F32 = 1.5 * 2 ** 23;
export const ROUNDER_F64 = 1.5 * 2 ** 52;

/** A polynomial in `x` by Horner's rule, highest power first. */
export function polynomial(x: number, leading: number, ...coefficients: number[]): number {
  let sum = leading;
  for (const coefficient of coefficients) sum = sum * x + coefficient;
  return sum;
}

/** NaN passes through. */
export function clamp(x: number, least: number, greatest: number): number {
  return Math.min(Math.max(x, least), greatest);
}

/** For a whole-valued float of any size. */
export function isOdd(n: number): boolean {
  const half = n * 0.5;
  return roundEven(half) !== half;
}

/**
 * An f64 rounded to `53 - k` bits, where `factor` is `2 ** k`, so that products of it are exact. The product here is
 * exact too, so fusing it changes nothing.
 */
export function shorten(x: number, factor: number): number {
  const large = x * factor;
  return x + large - large;
}

library(() => ({ roundEven, ROUNDER_F32, ROUNDER_F64, polynomial, clamp, isOdd, shorten }));

/**
 * Reduces large angles. Each function here is a `Fold`; the routines do the common case of a small angle themselves.
 */
import { library } from '../library.ts';
import { isOdd } from './arithmetic.ts';
import { exponent, rarely, roundEven, scale, toInt, wide } from './primitives.ts';

/** Gives `r` in about [-pi / 2, pi / 2] with `sin r = sin(x + phase * pi)`, for a `phase` of 0 or 0.5. */
export type Fold = (x: number, phase: number) => number;

/** A digit of `1 / pi` in base `2 ** 24`, counted from the point. A list compiles to a branch an item, hence the pairs. */
function inversePiDigit(place: number): number {
  // prettier-ignore
  const pairs = [
    0x517cc1b72722, 0x0a94fe13abe8, 0xfa9a6ee06db1, 0x4acc9e21c820, 0xff28b1d5ef5d, 0xe2b0db92371d,
    0x2126e9700324, 0x977504e8c90e, 0x7f0ef58e5894, 0xd39f74411afa, 0x975da24274ce, 0x38135a2fbf20,
    0x9cc8eb1cc1a9, 0x9cfa4e422fc5, 0xdefc941d8ffc, 0x4bffef02cc07, 0xf79788c5ad05, 0x368fb69b3f67,
    0x93e584dba7a3, 0x1fb34f2ff516, 0xba93dd63f5f2, 0xf8bd9e839cfb, 0xc529497535fd, 0xafd88fc6ae84,
    0x2b0198000000,
  ];
  const index = roundEven(place * 0.5 - 0.25);
  const pair = wide(pairs[toInt(Math.max(index, 0))]) * 2 ** -24;
  const high = roundEven(pair - (0.5 - 2 ** -25));
  return place < 0 ? 0 : place === 2 * index ? high : (pair - high) * 2 ** 24;
}

/**
 * For any `|x| >= 1`, by the method of Payne and Hanek: long multiplication by `1 / pi` that leaves out the columns
 * worth whole turns. No f64 is within `2 ** -62` of a multiple of `pi / 2`, so eight columns are enough.
 */
export const foldHuge = rarely('foldHuge', (x: number, phase: number): number => {
  if (!(Math.abs(x) < Infinity)) return NaN;
  // The digits of `x` in base `2 ** 24` are rounded, and so have signs.
  const top = roundEven((exponent(x) - 11.5) / 24);
  const rest0 = scale(x, -24 * top);
  const x0 = roundEven(rest0);
  const rest1 = (rest0 - x0) * 2 ** 24;
  const x1 = roundEven(rest1);
  const rest2 = (rest1 - x1) * 2 ** 24;
  const x2 = roundEven(rest2);
  const x3 = (rest2 - x2) * 2 ** 24;
  let d1 = 0;
  let d2 = 0;
  let d3 = 0;
  let fraction = phase;
  let lost = 0;
  let halfTurns = 0;
  let place = top - 4;
  let weight = 2 ** 72;
  while (weight > 2 ** -192) {
    const d0 = inversePiDigit(place++);
    // The first three rounds only fill the window of digits.
    const term = (x0 * d0 + x1 * d1 + x2 * d2 + x3 * d3) * (weight > 1 ? 0 : weight);
    const sum = fraction + term;
    const whole = roundEven(sum);
    lost += fraction - sum + term;
    fraction = sum - whole;
    halfTurns += whole;
    weight *= 2 ** -24;
    d3 = d2;
    d2 = d1;
    d1 = d0;
  }
  const r = fraction * Math.PI + (lost * Math.PI + fraction * 1.2246467991473532e-16);
  return isOdd(halfTurns) ? -r : r;
});

/** For any f32 with `|x| >= 1`. It works in f64 with pieces of `pi` and `1 / pi` that are each an f32. */
export function foldLargeF32(x: number, phase: number): number {
  if (Math.abs(x) > 2 ** 28) return Math.fround(foldHuge(wide(x), wide(phase)));
  const angle = wide(x);
  const halfTurns = roundEven(angle * 0.31830987334251404 + (angle * 1.2841276486597053e-8 + phase));
  const n = halfTurns - phase;
  const r =
    angle -
    n * 3.141592502593994 -
    n * 1.5099578831723193e-7 -
    n * 1.078060505991553e-14 -
    n * 6.564007336486805e-22;
  return Math.fround(isOdd(halfTurns) ? -r : r);
}

// prettier-ignore
library(() => ({
  isOdd, exponent, roundEven, scale, toInt, wide, inversePiDigit, foldHuge, foldLargeF32,
}));

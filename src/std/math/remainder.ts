/** `%` on floats, which is exact. */
import { library } from '../library.ts';
import {
  copySign,
  exponent,
  fromWords,
  highWord,
  lowWord,
  mantissa,
  rarely,
  roundEven,
  scale,
  wide,
} from './primitives.ts';

/** The largest quotient that one step takes. */
const STEP_BITS = 22;
const STEP = 2 ** STEP_BITS;

/** `a % b` for positive f64, given a `quotient` of at most `2 * STEP` that is within 1 of `a / b`. */
function stepF64(a: number, b: number, quotient: number): number {
  const bHigh = fromWords(highWord(b), lowWord(b) & -0x4000000);
  const rest = a - quotient * bHigh - quotient * (b - bHigh);
  return rest < 0 ? rest + b : rest;
}

/** `a % b` for any sizes, by long division of the mantissas. */
const longRemainder = rarely('longRemainder', (a: number, b: number): number => {
  if (!(a < Infinity && b > 0)) return NaN;
  if (a < b) return a;
  const divisor = mantissa(b);
  let rest = mantissa(a);
  let gap = exponent(a) - exponent(b);
  do {
    const shift = Math.min(gap, STEP_BITS);
    const dividend = scale(rest, shift);
    rest = stepF64(dividend, divisor, roundEven(dividend / divisor));
    gap -= shift;
  } while (gap > 0);
  return scale(rest, exponent(b));
});

export function remF32(x: number, y: number): number {
  const a = Math.abs(x);
  const b = Math.abs(y);
  const quotient = roundEven(a / b);
  const signed = Math.fround(wide(a) - wide(quotient) * wide(b));
  let rest = signed < 0 ? signed + b : signed;
  if (!(quotient < STEP && b < Infinity)) rest = Math.fround(longRemainder(wide(a), wide(b)));
  return copySign(rest, x);
}

export function remF64(x: number, y: number): number {
  const a = Math.abs(x);
  const b = Math.abs(y);
  // Wrapping round an edge needs no division.
  if (a < b + b) return copySign(a < b ? a : a - b, x);
  let dividend = a;
  let quotient = a / b;
  // Near the top of the range the products of a step overflow.
  if (!(quotient < STEP * STEP && a + b < 1e300)) return copySign(longRemainder(a, b), x);
  // Hashes and generators such as `(h * 2654435761) % 2 ** 32` need two steps.
  if (quotient > STEP) {
    dividend = stepF64(a, b * STEP, roundEven(quotient / STEP));
    quotient = dividend / b;
  }
  return copySign(stepF64(dividend, b, roundEven(quotient)), x);
}

// prettier-ignore
library(() => ({
  copySign, exponent, fromWords, highWord, lowWord, mantissa, roundEven, scale, wide, STEP_BITS, STEP,
  stepF64, longRemainder, remF32, remF64,
}));

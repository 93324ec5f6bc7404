/** For a device with no f64: the f32 routines that would otherwise use it, in 32-bit arithmetic alone. */
import { library } from '../library.ts';
import { clamp, polynomial, type Pair } from './arithmetic.ts';
import { splitFinite } from './logarithm.ts';
import { binaryExponentialF32, isSmallPowerF32, smallPowerF32, withSpecialCases } from './power.ts';
import {
  copySign,
  exponent,
  floatBits,
  fromFloatBits,
  mantissa,
  roundEven,
  scale,
  toInt,
} from './primitives.ts';
import { cosFoldedF32, sinFoldedF32, tanFoldedF32 } from './trigonometric.ts';

const INFINITY_BITS = 0x7f800000;

/** `[digits, place]`, both whole, with `|x| = digits * 2 ** place`. */
function wholeParts(x: number): Pair {
  const biased = (floatBits(x) >> 23) & 0xff;
  return [(floatBits(x) & 0x7fffff) | (biased > 0 ? 0x800000 : 0), Math.max(biased, 1) - 150];
}

/** By long division of the digits. */
export function remSingle(x: number, y: number): number {
  const a = floatBits(x) & 0x7fffffff;
  const b = floatBits(y) & 0x7fffffff;
  if (a >= INFINITY_BITS || b > INFINITY_BITS || b === 0) return NaN;
  if (a < b) return x;
  const [dividend, from] = wholeParts(x);
  const [divisor, to] = wholeParts(y);
  let rest = dividend;
  let gap = from - to;
  do {
    rest = (((rest << Math.min(gap, 8)) >>> 0) % divisor) & 0xffffff;
    gap = (gap - 8) | 0;
  } while (gap > 0);
  return copySign(scale(Math.fround(rest), Math.fround(to)), x);
}

/** Word `index` of `1 / pi`, where the point follows word 0. */
function inversePiWord(index: number): number {
  const words = [0x517cc1b7, 0x27220a94, 0xfe13abe8, 0xfa9a6ee0, 0x6db14acc, 0x9e21c820, 0xff28b1d5];
  let found = 0;
  for (let n = 0; n < 7; n++) found = index === n + 1 ? words[n] | 0 : found;
  return found;
}

/** The 32 bits of `1 / pi` that end with the one worth `2 ** -position`. */
function inversePiBits(position: number): number {
  const index = position >> 5;
  return (inversePiWord(index) << position) | ((inversePiWord(index + 1) >>> 1) >>> ~position);
}

/** The upper word of a product of unsigned words, of which the first has 24 bits. */
function upperProduct(digits: number, word: number): number {
  const low = (Math.imul(digits, word & 0xff) >>> 8) + Math.imul(digits, (word >>> 8) & 0xff);
  const middle = (low >>> 8) + Math.imul(digits, (word >>> 16) & 0xff);
  return ((middle >>> 8) + Math.imul(digits, word >>> 24)) >>> 8;
}

/** A `Fold` for `|x| >= 1`, by the method of Payne and Hanek: the half turns modulo 2, to 63 binary places. */
function foldSingle(x: number, phase: number): number {
  const [digits, place] = wholeParts(x);
  const middle = inversePiBits(place + 63);
  const part = Math.imul(digits, middle) >>> 0;
  const low = (part + upperProduct(digits, inversePiBits(place + 95))) >>> 0;
  const turns =
    Math.imul(digits, inversePiBits(place + 31)) + upperProduct(digits, middle) + (low < part ? 1 : 0);
  const high = (turns + toInt(copySign(phase, x) * 2 ** 31)) | 0;
  const fraction = Math.fround((high << 1) | (low >>> 31)) + Math.fround((low << 1) >>> 8) * 2 ** -24;
  const r = fraction * (Math.PI * 2 ** -32);
  return Math.abs(x) < Infinity ? (((high + 2 ** 30) ^ floatBits(x)) < 0 ? -r : r) : NaN;
}

export const sinSingle = (x: number): number => sinFoldedF32(x, foldSingle);
export const cosSingle = (x: number): number => cosFoldedF32(x, foldSingle);
export const tanSingle = (x: number): number => tanFoldedF32(x, foldSingle);

/** `x` rounded to its first `bits` bits, so that products of it are exact. */
function leading(x: number, bits: number): number {
  return fromFloatBits((floatBits(x) + (1 << (23 - bits))) & (-1 << (24 - bits)));
}

/** `log2 |x|` to about 31 bits, as a sum whose first term has 12. The method is that of the f64 `pow`. */
function longLogarithmSingle(x: number): Pair {
  const [e, f] = splitFinite(x);
  const s = leading(f / (2 + f), 8);
  const fHigh = leading(f, 12);
  const d = (f - 2 * s - s * fHigh - s * (f - fHigh)) / (2 + (f - f * s));
  const z = s * s;
  const tail = z * z * s * polynomial(z, 3 / 11, 1 / 3, 3 / 7, 3 / 5) + d * (3 + d * d);
  const high = leading(3 * s + z * s + tail, 12);
  // `1 / (1.5 ln 2)`, in two pieces.
  const main = high * 0.961669921875;
  const rest = high * 0.00012677205 + (3 * s - high + z * s + tail) * 0.9617967;
  const total = leading(e + main + rest, 12);
  return [total, e - total + main + rest];
}

function longPowerSingle(x: number, y: number): number {
  const [high, low] = longLogarithmSingle(x);
  // The bounds only bite where the result is zero or infinite.
  const bounded = clamp(y, -(2 ** 40), 2 ** 40);
  const yHigh = leading(bounded, 12);
  const exact = yHigh * high;
  const rest = (bounded - yHigh) * high + bounded * low;
  const n = roundEven(clamp(exact + rest, -300, 300));
  return scale(binaryExponentialF32(clamp(exact - n + rest, -1, 1)), n);
}

/** `|x| ** y`. If `y` is whole and f32 has room for every digit, it comes exactly from products. */
function sizeOfPower(x: number, y: number): number {
  const count = toInt(Math.abs(y)) & 15;
  if (Math.fround(count) === y) {
    let square = mantissa(x);
    const digits = floatBits(square) | 0x800000;
    let product = Math.fround(1);
    for (let bit = 1; bit < 16; bit *= 2) {
      product *= count & bit ? square : 1;
      square *= square;
    }
    const places = Math.fround((Math.clz32(digits & -digits) - 8) * count);
    if (places + exponent(product) < 24) return scale(product, clamp(exponent(x) * y, -300, 300));
  }
  return y === 0.5 ? Math.sqrt(Math.abs(x)) : longPowerSingle(x, y);
}

export function powSingle(x: number, y: number): number {
  return isSmallPowerF32(x, y) ? smallPowerF32(x, y) : withSpecialCases(x, y, sizeOfPower(x, y));
}

// prettier-ignore
library(() => ({
  clamp, polynomial, splitFinite, binaryExponentialF32, isSmallPowerF32, smallPowerF32, withSpecialCases, copySign,
  exponent, floatBits, fromFloatBits, mantissa, roundEven, scale, toInt, cosFoldedF32, sinFoldedF32, tanFoldedF32,
  INFINITY_BITS, wholeParts, remSingle, inversePiWord, inversePiBits, upperProduct, foldSingle, sinSingle, cosSingle,
  tanSingle, leading, longLogarithmSingle, longPowerSingle, sizeOfPower, powSingle,
}));

/** What replaces the usual f32 routines on a device with no f64. */
export const SINGLE_ROUTINES = {
  cos: cosSingle,
  pow: powSingle,
  rem: remSingle,
  sin: sinSingle,
  tan: tanSingle,
};

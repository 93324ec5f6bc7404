/** The logarithms and the inverse hyperbolic functions. */
import { library } from '../library.ts';
import { polynomial, type Pair, type Unary } from './arithmetic.ts';
import { copySign, exponent, floatBits, fromFloatBits, mantissa } from './primitives.ts';

/** The bits of the f32 nearest to `sqrt(1 / 2)`. */
const ROOT_HALF_BITS = 0x3f3504f3;

export function isPositiveNormalF32(x: number): boolean {
  // The sum moves those floats to the bottom of the signed range, where one comparison finds them.
  return ((floatBits(x) + 0x7f800000) | 0) < -0x1000000;
}

/** `[e, f]` with `x = 2 ** e * (1 + f)` and `1 + f` within a factor `sqrt 2` of 1. `f` is finite for any `x`. */
export function splitNormalF32(x: number): Pair {
  const offset = (floatBits(x) - ROOT_HALF_BITS) | 0;
  return [offset >> 23, fromFloatBits(((offset & 0x7fffff) + ROOT_HALF_BITS) | 0) - 1];
}

/** The same for finite `x` other than zero, whose sign is ignored. */
export function splitFinite(x: number): Pair {
  const m = mantissa(x);
  const e = exponent(x);
  const above = m > Math.SQRT2;
  return [above ? e + 1 : e, (above ? m * 0.5 : m) - 1];
}

/** The logarithm of what is not positive and finite. */
function specialLogarithm(x: number): number {
  return x === 0 ? -Infinity : x > 0 ? x : NaN;
}

/** Splits any `x`. Where the logarithm is not finite, `e` holds it. */
function splitF32(x: number): Pair {
  let [e, f] = splitNormalF32(x);
  if (!isPositiveNormalF32(x)) {
    const [liftedE, liftedF] = splitNormalF32(x * 2 ** 23);
    e = x > 0 && x < 2 ** -126 ? liftedE - 23 : specialLogarithm(x);
    f = liftedF;
  }
  return [e, f];
}

function splitF64(x: number): Pair {
  let [e, f] = splitFinite(x);
  if (!(x > 0 && x < Infinity)) {
    e = specialLogarithm(x);
    f = 0;
  }
  return [e, f];
}

/** `log(1 + f) - f`, for `f` from a split. */
function excessF32(f: number): number {
  return (
    f *
    f *
    polynomial(
      f,
      0.087394305,
      -0.1430936,
      0.14916925,
      -0.16570109,
      0.19962151,
      -0.25001782,
      0.33333948,
      -0.4999999,
    )
  );
}

/** From `log(1 + f) = 2 atanh s` and `2s = f - s f`, for `s = f / (2 + f)`. */
function excessF64(f: number): number {
  const s = f / (2 + f);
  const z = s * s;
  return (
    s *
    (z *
      polynomial(
        z,
        0.1479774637803386,
        0.15313877800907938,
        0.18183570811975214,
        0.222221984534245,
        0.28571428743508187,
        0.3999999999940982,
        0.6666666666666735,
      ) -
      f)
  );
}

/** `log2(1 + f)`, for `f` from a split. */
export function binaryLogarithmF32(f: number): number {
  return (
    f *
      polynomial(
        f,
        0.118911095,
        -0.20559892,
        0.21735221,
        -0.23924989,
        0.2877939,
        -0.36068884,
        0.48091364,
        -0.7213475,
        0.442695,
      ) +
    f
  );
}

export function logF32(x: number): number {
  const [e, f] = splitF32(x);
  return (
    f *
      f *
      polynomial(f, -0.100835145, 0.16180107, -0.17242661, 0.1990692, -0.24971287, 0.33334714, -0.5000032) +
    (e * Math.LN2 + f)
  );
}

export function logF64(x: number): number {
  const [e, f] = splitF64(x);
  return e * 0.693147180559663 + (f + (e * 2.8235290563031577e-13 + excessF64(f)));
}

export function log2F32(x: number): number {
  const [e, f] = splitF32(x);
  return e + binaryLogarithmF32(f);
}

export function log2F64(x: number): number {
  const [e, f] = splitF64(x);
  return (f + excessF64(f)) * Math.LOG2E + e;
}

// The first piece of log10(2) is short, so its product is exact and powers of ten come out whole.

export function log10F32(x: number): number {
  const [e, f] = splitF32(x);
  return e * 0.301025390625 + (e * 4.605039e-6 + (f + excessF32(f)) * Math.LOG10E);
}

export function log10F64(x: number): number {
  const [e, f] = splitF64(x);
  return e * 0.30102999566383914 + (e * 1.42050232272661e-13 + (f + excessF64(f)) * Math.LOG10E);
}

/** Gives `log(1 + x) + doublings * ln 2`. */
type ShiftedLogarithm = (x: number, doublings: number) => number;

function shiftedLogarithm(x: number, doublings: number, split: (x: number) => Pair, excess: Unary): number {
  const sum = 1 + x;
  const [e, f] = split(sum);
  // What the sum rounded away, to first order. It is NaN when the sum is zero or infinite.
  const lost = (x - (sum - 1)) / sum;
  return (e + doublings) * Math.LN2 + (f + (excess(f) + (lost < 1 ? lost : 0)));
}

function shiftedLogarithmF32(x: number, doublings: number): number {
  return shiftedLogarithm(x, doublings, splitF32, excessF32);
}

function shiftedLogarithmF64(x: number, doublings: number): number {
  return shiftedLogarithm(x, doublings, splitF64, excessF64);
}

export function log1pF32(x: number): number {
  return copySign(shiftedLogarithmF32(x, 0), x);
}

export function log1pF64(x: number): number {
  return copySign(shiftedLogarithmF64(x, 0), x);
}

/** Past this, `asinh x` and `acosh x` are `log(2x)` and adding 1 changes nothing. Below it, squares fit an f32. */
const LARGE = 1e18;

function asinh(x: number, logarithm: ShiftedLogarithm): number {
  const size = Math.abs(x);
  const square = size * size;
  const isLarge = size > LARGE;
  return copySign(
    logarithm(isLarge ? size : size + square / (1 + Math.sqrt(1 + square)), isLarge ? 1 : 0),
    x,
  );
}

export function asinhF32(x: number): number {
  return asinh(x, shiftedLogarithmF32);
}

export function asinhF64(x: number): number {
  return asinh(x, shiftedLogarithmF64);
}

function acosh(x: number, logarithm: ShiftedLogarithm): number {
  const t = x < 1 ? NaN : x - 1;
  const isLarge = x > LARGE;
  return logarithm(isLarge ? x : t + Math.sqrt(t * t + (t + t)), isLarge ? 1 : 0);
}

export function acoshF32(x: number): number {
  return acosh(x, shiftedLogarithmF32);
}

export function acoshF64(x: number): number {
  return acosh(x, shiftedLogarithmF64);
}

function atanh(x: number, logarithm: ShiftedLogarithm): number {
  const size = Math.abs(x);
  return copySign(0.5 * logarithm((size + size) / (1 - size), 0), x);
}

export function atanhF32(x: number): number {
  return atanh(x, shiftedLogarithmF32);
}

export function atanhF64(x: number): number {
  return atanh(x, shiftedLogarithmF64);
}

// prettier-ignore
library(() => ({
  polynomial, copySign, exponent, floatBits, fromFloatBits, mantissa, ROOT_HALF_BITS, isPositiveNormalF32,
  splitNormalF32, splitFinite, specialLogarithm, splitF32, splitF64, excessF32, excessF64,
  binaryLogarithmF32, logF32, logF64, log2F32, log2F64, log10F32, log10F64, shiftedLogarithm,
  shiftedLogarithmF32, shiftedLogarithmF64, log1pF32, log1pF64, LARGE, asinh, asinhF32, asinhF64, acosh,
  acoshF32, acoshF64, atanh, atanhF32, atanhF64,
}));

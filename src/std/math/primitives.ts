/**
 * What the maths routines are built from. The compiler recognises each by value and emits an instruction or two for
 * it; the bodies here give the meaning.
 */
import type { Primitive } from '../../ir/ops.ts';

const bytes = new DataView(new ArrayBuffer(8));

/** The bits of an f32, as an i32. */
export function floatBits(x: number): number {
  bytes.setFloat32(0, x);
  return bytes.getInt32(0);
}

/** The f32 with the bits of an i32. */
export function fromFloatBits(bits: number): number {
  bytes.setInt32(0, bits);
  return bytes.getFloat32(0);
}

/** The upper 32 bits of an f64, as an i32. */
export function highWord(x: number): number {
  bytes.setFloat64(0, x);
  return bytes.getInt32(0);
}

/** The lower 32 bits of an f64, as an i32. */
export function lowWord(x: number): number {
  bytes.setFloat64(0, x);
  return bytes.getInt32(4);
}

/** The f64 with the bits of two i32. */
export function fromWords(high: number, low: number): number {
  bytes.setInt32(0, high);
  bytes.setInt32(4, low);
  return bytes.getFloat64(0);
}

/** The nearest whole value as a float, with ties to even. */
export function roundEven(x: number): number {
  const up = Math.round(x);
  return up - x === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

/** A float truncated to an i32. Any i32 may come of NaN, or of a value out of range. */
export function toInt(x: number): number {
  return x | 0;
}

/** The same value as an f64, which makes f64 of every operation on it. */
export function wide(x: number): number {
  return x;
}

/** The size of `magnitude` with the sign bit of `sign`. */
export function copySign(magnitude: number, sign: number): number {
  return highWord(sign) < 0 ? -Math.abs(magnitude) : Math.abs(magnitude);
}

/** `-x` if the lowest bit of the float `sum` is set, else `x`. The body is that for f64. */
export function negateIfOdd(x: number, sum: number): number {
  return lowWord(sum) & 1 ? -x : x;
}

/** `x * 2 ** n`, rounded once, for a whole-valued float `n` within 300 of zero for f32, and 2200 for f64. */
export function scale(x: number, n: number): number {
  const last = Math.min(Math.max(n, -1022), 1023);
  const rest = last === n || Number.isNaN(n) ? x : scale(x, n - last);
  return rest * fromWords((last + 1023) << 20, 0);
}

/** `floor(log2 |x|)` as a float, for finite `x` other than zero. */
export function exponent(x: number): number {
  const shift = Math.abs(x) < 1 ? 64 : 0;
  return ((highWord(scale(x, shift)) >> 20) & 0x7ff) - 1023 - shift;
}

/** `|x| / 2 ** exponent(x)`, in [1, 2), for finite `x` other than zero. */
export function mantissa(x: number): number {
  return scale(Math.abs(x), -exponent(x));
}

/**
 * One channel of what a card's texture hardware gives at (`x`, `y`), for the sampler with these two words. `band` is
 * the constant -1 if it has no bands. `anchor` is a load from the image, whose value is ignored. Only the CUDA dialect has it.
 */
export function texel(
  _low: number,
  _high: number,
  _x: number,
  _y: number,
  _channel: number,
  _band: number,
  _anchor: number,
): number {
  throw new TypeError('Only a kernel can use the texture hardware.');
}

/** 1 if the dispatch that it is in stores nothing to the array that `loaded` comes from. 0 is always a right answer. */
export function isUnwritten(_loaded: number): number {
  return 0;
}

/** `whole` if `isWhole` is 1, and `float` if it is 0. A conditional would round the whole number to the kernel's precision. */
export function mixed(isWhole: number, whole: number, float: number): number {
  return isWhole ? whole : float;
}

export const PRIMITIVE_FUNCTIONS: Readonly<Record<Primitive, (...args: number[]) => number>> = {
  floatBits,
  fromFloatBits,
  highWord,
  lowWord,
  fromWords,
  roundEven,
  toInt,
  wide,
  copySign,
  negateIfOdd,
  scale,
  exponent,
  mantissa,
  texel,
  isUnwritten,
  mixed,
};

const rare = new WeakMap<object, string>();

/**
 * Marks a large function that almost never runs. It is compiled once, out of line, as scalar code at f64 precision,
 * and called for each active lane. Its arguments and its one result are f64. Calls find it by `name`, which must be its own.
 */
export function rarely<Fn extends (...args: number[]) => number>(name: string, fn: Fn): Fn {
  rare.set(fn, name);
  return fn;
}

export const rareName = (fn: object): string | undefined => rare.get(fn);

/** `cbrt` and `hypot`. */
import { library } from '../library.ts';
import { polynomial, type Unary } from './arithmetic.ts';
import { copySign, exponent, mantissa, roundEven, scale } from './primitives.ts';

/**
 * Rounds an estimate of `cbrt(v)` to a multiple of `step` and corrects it by a series. The rounded cube is exact, so
 * the root of a perfect cube is too.
 */
function refine(v: number, estimate: number, step: number): number {
  const root = roundEven(estimate * (1 / step)) * step;
  const cube = root * root * root;
  const d = (v - cube) / cube;
  return root * d * polynomial(d, 5 / 81, -1 / 9, 1 / 3) + root;
}

/** For `v` in [1, 8). */
function reducedRootF32(v: number): number {
  return refine(v, polynomial(v, -0.0003813771, 0.00869649, -0.07858334, 0.43764952, 0.6351371), 1 / 128);
}

function reducedRootF64(v: number): number {
  return refine(v, reducedRootF32(v), 1 / 131072);
}

function cbrt(x: number, reducedRoot: Unary): number {
  const size = Math.abs(x);
  const e = exponent(x);
  const third = roundEven((e - 1) * (1 / 3));
  const root = scale(reducedRoot(scale(mantissa(x), e - 3 * third)), third);
  return size > 0 && size < Infinity ? copySign(root, x) : x;
}

export function cbrtF32(x: number): number {
  return cbrt(x, reducedRootF32);
}

export function cbrtF64(x: number): number {
  return cbrt(x, reducedRootF64);
}

/** Where the sum of squares overflows or is below `tiny`, a power of two, scales by `tiny` and tries again. */
function hypot(x: number, y: number, tiny: number): number {
  const sum = x * x + y * y;
  if (sum > tiny && sum < Infinity) return Math.sqrt(sum);
  const factor = sum > 1 ? tiny : 1 / tiny;
  const a = x * factor;
  const b = y * factor;
  return Math.abs(x) === Infinity || Math.abs(y) === Infinity ? Infinity : Math.sqrt(a * a + b * b) / factor;
}

export function hypotF32(x: number, y: number): number {
  return hypot(x, y, 2 ** -90);
}

export function hypotF64(x: number, y: number): number {
  return hypot(x, y, 2 ** -600);
}

// prettier-ignore
library(() => ({
  polynomial, copySign, exponent, mantissa, roundEven, scale, refine, reducedRootF32, reducedRootF64, cbrt,
  cbrtF32, cbrtF64, hypot, hypotF32, hypotF64,
}));

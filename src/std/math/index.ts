/**
 * `Math` in the kernel language, for targets that have none of their own in vector form.
 *
 * Each routine is within 4 ulp over its whole domain, whether or not `a * b + c` is fused, and treats NaN, the
 * infinities and signed zeros as JavaScript does. The order of operations matters, so they must not be reassociated.
 * An f32 routine computes in f32, which means that it does not work when called as plain JavaScript.
 *
 * Polynomials are minimax fits of the result's relative error on the reduced range. Their coefficients are rounded one
 * at a time, lowest power first, and the rest fitted again. `bench/ulp.ts` measures the outcome.
 */
import type { MathFunction } from '../../ir/ops.ts';
import type { Precision } from '../../ir/types.ts';
import * as exponential from './exponential.ts';
import * as inverse from './inverse-trigonometric.ts';
import * as logarithm from './logarithm.ts';
import * as portable from './portable.ts';
import * as power from './power.ts';
import * as remainder from './remainder.ts';
import * as roots from './roots.ts';
import * as trigonometric from './trigonometric.ts';

export type RoutineName = MathFunction | 'rem' | 'scale' | 'exponent' | 'mantissa';

export const ROUTINES: Record<Precision, Record<RoutineName, (...args: number[]) => number>> = {
  f32: {
    acos: inverse.acosF32,
    acosh: logarithm.acoshF32,
    asin: inverse.asinF32,
    asinh: logarithm.asinhF32,
    atan: inverse.atanF32,
    atan2: inverse.atan2F32,
    atanh: logarithm.atanhF32,
    cbrt: roots.cbrtF32,
    cos: trigonometric.cosF32,
    cosh: exponential.coshF32,
    exp: exponential.expF32,
    expm1: exponential.expm1F32,
    hypot: roots.hypotF32,
    log: logarithm.logF32,
    log10: logarithm.log10F32,
    log1p: logarithm.log1pF32,
    log2: logarithm.log2F32,
    pow: power.powF32,
    sin: trigonometric.sinF32,
    sinh: exponential.sinhF32,
    tan: trigonometric.tanF32,
    tanh: exponential.tanhF32,
    rem: remainder.remF32,
    scale: portable.scaleF32,
    exponent: portable.exponentF32,
    mantissa: portable.mantissaF32,
  },
  f64: {
    acos: inverse.acosF64,
    acosh: logarithm.acoshF64,
    asin: inverse.asinF64,
    asinh: logarithm.asinhF64,
    atan: inverse.atanF64,
    atan2: inverse.atan2F64,
    atanh: logarithm.atanhF64,
    cbrt: roots.cbrtF64,
    cos: trigonometric.cosF64,
    cosh: exponential.coshF64,
    exp: exponential.expF64,
    expm1: exponential.expm1F64,
    hypot: roots.hypotF64,
    log: logarithm.logF64,
    log10: logarithm.log10F64,
    log1p: logarithm.log1pF64,
    log2: logarithm.log2F64,
    pow: power.powF64,
    sin: trigonometric.sinF64,
    sinh: exponential.sinhF64,
    tan: trigonometric.tanF64,
    tanh: exponential.tanhF64,
    rem: remainder.remF64,
    scale: portable.scaleF64,
    exponent: portable.exponentF64,
    mantissa: portable.mantissaF64,
  },
};

/** For vector units with no instruction for `scale`. */
export const PORTABLE_ROUTINES: typeof ROUTINES = {
  f32: { ...ROUTINES.f32, exp: exponential.portableExpF32 },
  f64: { ...ROUTINES.f64, exp: exponential.portableExpF64 },
};

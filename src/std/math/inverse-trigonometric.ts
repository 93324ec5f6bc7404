/** `asin`, `acos`, `atan` and `atan2`. */
import { library } from '../library.ts';
import { polynomial, type Unary } from './arithmetic.ts';
import { copySign, floatBits } from './primitives.ts';

/** Gives `asin s` for `|s| <= 1 / 2`, where `z` is the square of `s`. */
type Arcsine = (s: number, z: number) => number;

function arcsineF32(s: number, z: number): number {
  return s * z * polynomial(z, 0.042211797, 0.024152093, 0.04547604, 0.07495252, 0.16666754) + s;
}

function arcsineF64(s: number, z: number): number {
  return (
    s *
      z *
      polynomial(
        z,
        0.03195854201150642,
        -0.0162934243199912,
        0.019573469596704363,
        0.006511022457527433,
        0.012173237643569666,
        0.013884605268653188,
        0.01735977036460824,
        0.02237175357707471,
        0.030381959328744167,
        0.044642856823553345,
        0.07500000000342938,
        0.16666666666665383,
      ) +
    s
  );
}

/** `asin x` up to a size of 1 / 2, and beyond that `acos |x| / 2`, which is `asin(sqrt((1 - |x|) / 2))`. */
function reducedAngle(x: number, isSteep: boolean, arcsine: Arcsine): number {
  const z = isSteep ? 0.5 - 0.5 * Math.abs(x) : x * x;
  return arcsine(isSteep ? Math.sqrt(z) : x, z);
}

function asin(x: number, arcsine: Arcsine): number {
  const isSteep = Math.abs(x) > 0.5;
  const angle = reducedAngle(x, isSteep, arcsine);
  return isSteep ? copySign(Math.PI / 2 - 2 * angle, x) : angle;
}

export function asinF32(x: number): number {
  return asin(x, arcsineF32);
}

export function asinF64(x: number): number {
  return asin(x, arcsineF64);
}

function acos(x: number, arcsine: Arcsine): number {
  const isSteep = Math.abs(x) > 0.5;
  const angle = reducedAngle(x, isSteep, arcsine);
  const twice = angle + angle;
  return isSteep ? (x < 0 ? Math.PI - twice : twice) : Math.PI / 2 - angle;
}

export function acosF32(x: number): number {
  return acos(x, arcsineF32);
}

export function acosF64(x: number): number {
  return acos(x, arcsineF64);
}

/** For `t` in [0, 1]. */
function arctangentF32(t: number): number {
  const z = t * t;
  return (
    t *
      z *
      polynomial(
        z,
        0.0029203598,
        -0.01636652,
        0.043209426,
        -0.075519934,
        0.10665893,
        -0.14211024,
        0.19993769,
        -0.33333153,
      ) +
    t
  );
}

function arctangentF64(t: number): number {
  const z = t * t;
  return (
    t *
      z *
      polynomial(
        z,
        -2.0258259580343025e-5,
        0.00022302016020983288,
        -0.001164064545895231,
        0.0038559631118627747,
        -0.009184552547512707,
        0.01697804853674369,
        -0.02582683261640332,
        0.034067857240359205,
        -0.04092642140805322,
        0.04673951968246527,
        -0.052392340444581076,
        0.05877308112411868,
        -0.06665860445316632,
        0.07692212944855427,
        -0.09090901237139086,
        0.11111110678890188,
        -0.1428571427134176,
        0.19999999999755197,
        -0.3333333333333186,
      ) +
    t
  );
}

function atan(x: number, arctangent: Unary): number {
  const size = Math.abs(x);
  const isSteep = size > 1;
  const angle = arctangent(isSteep ? 1 / size : size);
  return copySign(isSteep ? Math.PI / 2 - angle : angle, x);
}

export function atanF32(x: number): number {
  return atan(x, arctangentF32);
}

export function atanF64(x: number): number {
  return atan(x, arctangentF64);
}

/** `isLeft` is the sign bit of `x`, and `least` the smallest positive float. */
function atan2(y: number, x: number, isLeft: boolean, least: number, arctangent: Unary): number {
  const rise = Math.abs(y);
  const run = Math.abs(x);
  const isSteep = rise > run;
  const smaller = isSteep ? run : rise;
  // Two zeros give a ratio of 0, and two infinities a ratio of 1.
  const larger = Math.max(isSteep ? rise : run, least);
  const octant = arctangent(smaller === larger ? 1 : smaller / larger);
  const quadrant = isSteep ? Math.PI / 2 - octant : octant;
  return copySign(isLeft ? Math.PI - quadrant : quadrant, y);
}

export function atan2F32(y: number, x: number): number {
  return atan2(y, x, floatBits(x) < 0, 1.401298464324817e-45, arctangentF32);
}

export function atan2F64(y: number, x: number): number {
  return atan2(y, x, copySign(1, x) < 0, 5e-324, arctangentF64);
}

// prettier-ignore
library(() => ({
  polynomial, copySign, floatBits, arcsineF32, arcsineF64, reducedAngle, asin, asinF32, asinF64, acos,
  acosF32, acosF64, arctangentF32, arctangentF64, atan, atanF32, atanF64, atan2, atan2F32, atan2F64,
}));

/** Intervals of bigints, and what each operation makes of them. */
import { InternalError } from '../../diagnostics/errors.ts';
import type { Combiner } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';

/** Holds the value that JavaScript would have, whatever the machine keeps of it. Both ends are included. */
export interface Range {
  readonly least: bigint;
  readonly most: bigint;
}

/** An end beyond this is no end at all. */
const LAST_END = 1n << 128n;
/** Stands for no end. It is so far out that adding an end to it, or multiplying by one, cannot bring it back. */
const ENDLESS_BITS = 256n;
const ENDLESS = 1n << ENDLESS_BITS;

const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const larger = (a: bigint, b: bigint): bigint => (a < b ? b : a);
const limit = (value: bigint, { least, most }: Range): bigint => larger(least, smaller(value, most));

/** The least range that holds all of these. */
export function spanning(...values: bigint[]): Range {
  const [least, most] = [values.reduce(smaller), values.reduce(larger)];
  return {
    least: least < -LAST_END ? -ENDLESS : smaller(least, LAST_END),
    most: most > LAST_END ? ENDLESS : larger(most, -LAST_END),
  };
}

const unsignedRange = (bits: bigint): Range => spanning(0n, (1n << bits) - 1n);
export const signedRange = (bits: bigint): Range =>
  bits === 0n ? spanning(0n) : spanning(-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n);

export const ANY = spanning(-ENDLESS, ENDLESS);
export const NATURAL = spanning(0n, ENDLESS);
export const MACHINE = {
  i32: signedRange(32n),
  u32: unsignedRange(32n),
  i64: signedRange(64n),
  u64: unsignedRange(64n),
} as const;

export const contains = (outer: Range, inner: Range): boolean =>
  outer.least <= inner.least && inner.most <= outer.most;
export const join = (a: Range, b: Range): Range => spanning(a.least, a.most, b.least, b.most);
/** The intersection. Where there is none the code cannot be reached, and any range will do. */
export const meet = (a: Range, b: Range): Range => spanning(limit(a.least, b), limit(a.most, b));

export const isSigned = (range: Range): boolean => range.least < 0n;
/** The type of one word for these values, whether or not they all fit it. */
export const wordType = (range: Range): 'i64' | 'u64' => (isSigned(range) ? 'i64' : 'u64');
export const fitsWord = (range: Range): boolean => contains(MACHINE[wordType(range)], range);
/** What two words can hold, with a sign only if the range needs one. */
export const pairRange = (range: Range): Range => (isSigned(range) ? signedRange(128n) : unsignedRange(128n));
/** What is left of a range once its value has passed the check for overflow. */
export const checked = (range: Range): Range => meet(range, pairRange(range));

const magnitudeOf = ({ least, most }: Range): bigint => larger(-least, most);
export const bitLength = (value: bigint): bigint => (value <= 0n ? 0n : BigInt(value.toString(2).length));

/** The ends at which a variable of a loop is tried before it is taken to have none. */
const STEPS = [0n, 31n, 32n, 63n, 64n].map((bits) => 1n << bits);

/** A range that holds both, chosen from few enough that a loop's ranges settle. */
export function widen(before: Range, after: Range): Range {
  const lower = [0n, ...STEPS.map((step) => -step)].find((end) => end <= after.least) ?? -ENDLESS;
  const upper = STEPS.map((step) => step - 1n).find((end) => end >= after.most) ?? ENDLESS;
  return spanning(
    after.least < before.least ? lower : before.least,
    after.most > before.most ? upper : before.most,
  );
}

const corners = (a: Range, b: Range, apply: (x: bigint, y: bigint) => bigint): Range =>
  spanning(...[a.least, a.most].flatMap((x) => [apply(x, b.least), apply(x, b.most)]));

/** Every value with no more bits than these have. */
function sameWidth(range: Range): Range {
  const bits = bitLength(larger(~range.least, range.most));
  return isSigned(range) ? signedRange(bits + 1n) : unsignedRange(bits);
}

function shiftedLeft(value: Range, count: Range): Range {
  const counts = meet(count, spanning(-ENDLESS_BITS, ENDLESS_BITS));
  return corners(count.most < 0n ? checked(value) : value, counts, (x, n) =>
    x === ENDLESS || x === -ENDLESS ? x : x << n,
  );
}

function quotients(dividend: Range, divisor: Range): Range {
  const divisors = [divisor.least, divisor.most, -1n, 1n].filter((one) => one && limit(one, divisor) === one);
  return spanning(0n, ...divisors.flatMap((one) => [dividend.least / one, dividend.most / one]));
}

function remainders(dividend: Range, divisor: Range): Range {
  const bound = larger(magnitudeOf(divisor) - 1n, 0n);
  return meet(join(dividend, spanning(0n)), spanning(-bound, bound));
}

function powers(base: Range, exponent: Range): Range {
  const most = larger(magnitudeOf(base), 1n) ** limit(exponent.most, spanning(0n, ENDLESS_BITS));
  return spanning(isSigned(base) ? -most : 0n, most);
}

/** The range of a result, from those of the arguments. A width is given as a range of one value. */
export function rangeOfResult(op: Op, a: Range, b: Range = a): Range {
  switch (op) {
    case 'add':
      return spanning(a.least + b.least, a.most + b.most);
    case 'sub':
      return spanning(a.least - b.most, a.most - b.least);
    case 'neg':
      return spanning(-a.least, -a.most);
    case 'mul':
      return corners(a, b, (x, y) => x * y);
    case 'div':
      return quotients(checked(a), b);
    case 'rem':
      return remainders(a, b);
    case 'pow':
      return powers(a, b);
    case 'shl':
      return shiftedLeft(a, b);
    case 'shr':
      return shiftedLeft(a, rangeOfResult('neg', b));
    case 'and': {
      const masks = [a, b].filter((one) => !isSigned(one)).map((one) => one.most);
      return masks.length > 0 ? spanning(0n, masks.reduce(smaller)) : sameWidth(join(a, b));
    }
    case 'or':
    case 'xor':
      return sameWidth(join(a, b));
    case 'asIntN':
    case 'asUintN': {
      const all = op === 'asIntN' ? signedRange(a.most) : unsignedRange(a.most);
      return contains(all, b) ? b : all;
    }
    default:
      throw new InternalError(`\`${op}\` does not apply to bigints.`);
  }
}

export const identityOf = (op: Combiner): bigint => (op === 'mul' ? 1n : op === 'and' ? -1n : 0n);

/** The range of up to `count` terms put together. */
export function rangeOfTotal(op: Combiner, term: Range, count: bigint): Range {
  if (op === 'add') return rangeOfResult('mul', term, spanning(0n, count));
  if (op === 'mul') return powers(term, spanning(count));
  return sameWidth(join(term, spanning(identityOf(op))));
}

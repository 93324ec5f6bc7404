/** The table of pure operations: one record each, with its meaning in JavaScript. */
import type { Scalar } from './nodes.ts';

/** The functions of `Math` that a target takes from `std` unless it has its own. */
export const MATH_FUNCTIONS = [
  'acos', 'acosh', 'asin', 'asinh', 'atan', 'atan2', 'atanh', 'cbrt', 'cos', 'cosh', 'exp', 'expm1', 'hypot',
  'log', 'log10', 'log1p', 'log2', 'pow', 'sin', 'sinh', 'tan', 'tanh',
] as const; // prettier-ignore
export type MathFunction = (typeof MATH_FUNCTIONS)[number];

const PLAIN_MATH = ['abs', 'ceil', 'clz32', 'floor', 'fround', 'imul', 'max', 'min', 'round', 'sign', 'sqrt', 'trunc'] as const; // prettier-ignore

export interface Meaning {
  /** JavaScript for the operation, with `$0`, `$1` and `$2` for its arguments. */
  readonly js: string;
  readonly evaluate: (...args: never[]) => Scalar;
  /** The type of the result, where it is not that of the last argument. */
  readonly result?: 'bool' | 'number' | 'bigint';
  readonly commutes?: boolean;
}

function fromMath<Name extends MathFunction | (typeof PLAIN_MATH)[number]>(
  names: readonly Name[],
): Record<Name, Meaning> {
  const meaning = (name: Name): Meaning => ({
    js: `Math.${name}(${Math[name].length === 2 ? '$0, $1' : '$0'})`,
    evaluate: Math[name],
    commutes: name === 'min' || name === 'max' || name === 'imul',
  });
  return Object.fromEntries(names.map((name) => [name, meaning(name)])) as Record<Name, Meaning>;
}

// The operators below are typed for numbers. They mean the same for bigints, and `eq` and `select` for booleans.
type N = number;

const SOURCE = {
  ...fromMath(MATH_FUNCTIONS),
  ...fromMath(PLAIN_MATH),
  add: { js: '$0 + $1', evaluate: (a: N, b: N) => a + b, commutes: true },
  sub: { js: '$0 - $1', evaluate: (a: N, b: N) => a - b },
  mul: { js: '$0 * $1', evaluate: (a: N, b: N) => a * b, commutes: true },
  /** Truncates on bigints and machine integers, where a divisor of zero gives any value. */
  div: { js: '$0 / $1', evaluate: (a: N, b: N) => a / b },
  /** Division of whole numbers whose user needs it exact, whatever the precision. */
  quotient: { js: '$0 / $1', evaluate: (a: N, b: N) => a / b },
  rem: { js: '$0 % $1', evaluate: (a: N, b: N) => a % b },
  neg: { js: '-$0', evaluate: (a: N) => -a },
  and: { js: '$0 & $1', evaluate: (a: N, b: N) => a & b, commutes: true },
  or: { js: '$0 | $1', evaluate: (a: N, b: N) => a | b, commutes: true },
  xor: { js: '$0 ^ $1', evaluate: (a: N, b: N) => a ^ b, commutes: true },
  /** On machine integers the count must be below the width, and `shr` follows the type's sign. */
  shl: { js: '$0 << $1', evaluate: (a: N, b: N) => a << b },
  shr: { js: '$0 >> $1', evaluate: (a: N, b: N) => a >> b },
  ushr: { js: '$0 >>> $1', evaluate: (a: N, b: N) => a >>> b },
  eq: { js: '$0 === $1', evaluate: (a: N, b: N) => a === b, result: 'bool', commutes: true },
  lt: { js: '$0 < $1', evaluate: (a: N, b: N) => a < b, result: 'bool' },
  le: { js: '$0 <= $1', evaluate: (a: N, b: N) => a <= b, result: 'bool' },
  not: { js: '!$0', evaluate: (a: boolean) => !a },
  both: { js: '$0 && $1', evaluate: (a: boolean, b: boolean) => a && b, commutes: true },
  either: { js: '$0 || $1', evaluate: (a: boolean, b: boolean) => a || b, commutes: true },
  select: { js: '$0 ? $1 : $2', evaluate: (c: boolean, a: N, b: N) => (c ? a : b) },
  toNumber: { js: 'Number($0)', evaluate: (a: bigint) => Number(a), result: 'number' },
  /** The frontend checks first that the number is whole. */
  toBigInt: {
    js: 'Number.isInteger($0) ? BigInt($0) : 0n',
    evaluate: (a: N) => (Number.isInteger(a) ? BigInt(a) : 0n),
    result: 'bigint',
  },
  /** The width is a constant. */
  asIntN: { js: 'BigInt.asIntN($0, $1)', evaluate: BigInt.asIntN },
  asUintN: { js: 'BigInt.asUintN($0, $1)', evaluate: BigInt.asUintN },
  /** A float in [0, 1) from two words of random bits, as many as the precision holds. */
  unit: {
    js: '(($0 >>> 0) * 2097152 + ($1 >>> 11)) / 9007199254740992',
    evaluate: (a: N, b: N) => ((a >>> 0) * 2 ** 21 + (b >>> 11)) / 2 ** 53,
  },
} satisfies Record<string, Meaning>;

/** The operations that see only the low 32 bits of their arguments. */
export const BITWISE = ['and', 'or', 'xor', 'shl', 'shr', 'ushr', 'imul', 'clz32'] as const;
export const ROUNDINGS = ['floor', 'ceil', 'trunc', 'round'] as const;

export type SourceOp = keyof typeof SOURCE;
export const MEANINGS: Readonly<Record<SourceOp, Meaning>> = SOURCE;

/** What the maths routines of `std` are built from. `std/math/primitives.ts` gives each its meaning. */
export const PRIMITIVES = [
  'floatBits', 'fromFloatBits', 'highWord', 'lowWord', 'fromWords', 'roundEven', 'toInt', 'wide', 'copySign', 'negateIfOdd',
  'scale', 'exponent', 'mantissa', 'texel', 'isUnwritten', 'mixed',
] as const; // prettier-ignore
export type Primitive = (typeof PRIMITIVES)[number];

type MachineOp =
  /** To the result's type. A float is truncated; one that `i32` cannot hold gives -2^31. Integers wrap. */
  | 'convert'
  /** The same bits as another type of the same width. */
  | 'reinterpret'
  /** `$0 * $1 + $2`, rounded once or twice. */
  | 'fma'
  /** `1 / sqrt($0)` within 2 ulp. */
  | 'rsqrt';

type VectorOp =
  | 'splat'
  /** Lane n holds n. */
  | 'iota'
  /** A mask of the lanes below `$0`, which is at least 1. */
  | 'firstLanes'
  /** Lane `$1` of `$0`. */
  | 'extract'
  | 'any'
  | 'all'
  /** The number of the first active lane; there must be one. */
  | 'firstActive'
  /** Until a loop has lanes: the least value that those which are active will have. */
  | 'lowest'
  /** How many lanes are active: in all, and for each active lane, before it. */
  | 'activeCount'
  | 'activeBelow'
  | 'lowHalf'
  | 'highHalf'
  /** Lane n takes lane `n ^ $1`, for a constant. */
  | 'butterfly'
  /** Lane n takes lane `n - $2` of `$0`, for a constant. Those before the first come from the end of `$1`. */
  | 'slide'
  /** The lanes of the low or the high halves of `$0` and `$1`, in turn. */
  | 'interleaveLow'
  | 'interleaveHigh'
  /** For narrow lanes: all ones where `$0 === $1`, or `$0 < $1`, and else zero. */
  | 'equalBits'
  | 'lessBits'
  /** The high half of a product of `u16` lanes. */
  | 'mulHigh'
  /** `i32` lanes with the same total as these `u8` lanes, or as the products of these `i16` lanes. */
  | 'sumBytes'
  | 'sumProducts'
  /** Bytes as 16-bit lanes, with the even bytes of each register before its odd ones; and the low bytes of those. */
  | 'unzip'
  | 'zip'
  /** `unzip`, but each even lane also holds 256 times its odd neighbour; and what takes that away again. */
  | 'unzipLoosely'
  | 'tighten';

export type Op = SourceOp | Primitive | MachineOp | VectorOp;

export const isSourceOp = (op: Op): op is SourceOp => op in MEANINGS;

export function evaluate(op: SourceOp, args: readonly Scalar[]): Scalar {
  return MEANINGS[op].evaluate(...(args as never[]));
}

/** JavaScript for an operation on arguments that are names or bracketed. */
export function spell(op: SourceOp, args: readonly string[]): string {
  return MEANINGS[op].js.replace(/\$(\d)/g, (_, n: string) => args[Number(n)]);
}

/** JavaScript for a constant, safe beside any operator. */
export function spellScalar(value: Scalar): string {
  const text = Object.is(value, -0) ? '-0' : typeof value === 'bigint' ? `${value}n` : String(value);
  return text.startsWith('-') ? `(${text})` : text;
}

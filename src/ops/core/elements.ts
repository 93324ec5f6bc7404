/** What operators need to know about each type of element. */
import { f16, f32, f64, i8, i16, i32, i64, type ScalarType, u8, u8c, u16, u32, u64 } from 'isokernel';
import type { Typed } from './types.ts';

const ARRAYS = new Map<ScalarType, string>([
  [f16, 'Float16Array'],
  [f32, 'Float32Array'],
  [f64, 'Float64Array'],
  [i8, 'Int8Array'],
  [u8, 'Uint8Array'],
  [u8c, 'Uint8ClampedArray'],
  [i16, 'Int16Array'],
  [u16, 'Uint16Array'],
  [i32, 'Int32Array'],
  [u32, 'Uint32Array'],
  [i64, 'BigInt64Array'],
  [u64, 'BigUint64Array'],
]);

const TYPES = new Map<unknown, ScalarType>(Array.from(ARRAYS, ([type, name]) => [name, type]));

export const SCALAR_TYPES: readonly ScalarType[] = [...ARRAYS.keys()];

export const isScalar = (type: unknown): type is ScalarType => ARRAYS.has(type as ScalarType);
export const isFloat = (type: ScalarType): boolean => type === f32 || type === f64 || type === f16;
export const isBig = (type: ScalarType): boolean => type === i64 || type === u64;
export const isSigned = (type: ScalarType): boolean => !type.name.startsWith('u');

/** The name of a typed array's kind, across realms and subclasses such as `Buffer`. */
const kindOf = Object.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Int8Array.prototype),
  Symbol.toStringTag,
)!.get!;

/** Undefined for anything but a typed array. */
export const typeOfArray = (value: unknown): ScalarType | undefined => TYPES.get(kindOf.call(value));

interface TypedConstructor {
  new (length: number): Typed;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): Typed;
}

/** Only `Float16Array` can be missing, and f32 holds every f16. */
const CONSTRUCTORS = new Map<ScalarType, TypedConstructor>(
  Array.from(ARRAYS, ([type, name]) => [type, Reflect.get(globalThis, name) ?? Float32Array]),
);

export const constructorOf = (type: ScalarType): TypedConstructor => CONSTRUCTORS.get(type)!;

/** The integers that are as wide as a type, for moving its bits untouched. */
export const bitsOf = ({ bytes }: ScalarType): ScalarType =>
  bytes === 4 ? i32 : bytes === 8 ? i64 : bytes === 2 ? i16 : i8;

type Limits = readonly [least: number, most: number];

function findLimits(type: ScalarType): Limits {
  if (isFloat(type)) return [-Infinity, Infinity];
  const count = 1n << BigInt(8 * type.bytes);
  const ends = isSigned(type) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
  return (isBig(type) ? ends : ends.map(Number)) as [number, number];
}

const LIMITS = new Map(SCALAR_TYPES.map((type) => [type, findLimits(type)]));

/** The least and the greatest element of a type, as bigints for a 64-bit integer. */
export const limitsOf = (type: ScalarType): Limits => LIMITS.get(type)!;

export const FLOAT_TYPES: readonly ScalarType[] = [f16, f32, f64];

export const NUMBER_TYPES: readonly ScalarType[] = SCALAR_TYPES.filter((type) => !isBig(type));

const BIG_TYPES = [i64, u64];

/** The types whose arrays can be given the elements of this one. */
export const kinOf = (type: ScalarType): readonly ScalarType[] => (isBig(type) ? BIG_TYPES : NUMBER_TYPES);

/** What indices are given as: the first, unless `out` is the other. */
export const INDEX_TYPES: readonly ScalarType[] = [i32, u32];

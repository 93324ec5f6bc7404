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

export const isScalar = (type: unknown): type is ScalarType => ARRAYS.has(type as ScalarType);
export const isFloat = (type: ScalarType): boolean => type === f32 || type === f64 || type === f16;
export const isBig = (type: ScalarType): boolean => type === i64 || type === u64;
export const isSigned = (type: ScalarType): boolean => !type.name.startsWith('u');

/** Undefined for anything but a typed array. */
export const typeOfArray = (value: unknown): ScalarType | undefined =>
  ArrayBuffer.isView(value) ? TYPES.get(Reflect.get(value, Symbol.toStringTag)) : undefined;

interface TypedConstructor {
  new (length: number): Typed;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): Typed;
}

/** Only `Float16Array` can be missing, and f32 holds every f16. */
export const constructorOf = (type: ScalarType): TypedConstructor =>
  Reflect.get(globalThis, ARRAYS.get(type)!) ?? Float32Array;

/** The integers that are as wide as a type, for moving its bits untouched. */
export const bitsOf = ({ bytes }: ScalarType): ScalarType =>
  bytes === 4 ? i32 : bytes === 8 ? i64 : bytes === 2 ? i16 : i8;

/** What a device array can hold, and how that lies in memory. */
import { fromHalf, halfView, toHalf } from '../device/half.ts';
import { type Element, ELEMENTS, isBig } from '../ir/types.ts';
import { constructorOf, elementOf, type ItemType, type TypedArray } from '../ir/views.ts';
import type { FieldType, ValueOf } from '../records/api.ts';
import { declareType } from '../records/declared.ts';
import { type Vec2, vec2, type Vec3, vec3, type Vec4, vec4, Vector } from '../std/vectors.ts';

declare const data: unique symbol;

/** A type of number that a device array can hold. `Data` is the typed array that it is read into. */
export interface ScalarType<Data = unknown> {
  readonly name: string;
  /** The size of one element. */
  readonly bytes: number;
  readonly [data]?: Data;
}

/** The type of a device array's elements: `f32`, `i32` and the like, `vec3`, `mat3`, or the class of a struct. */
export type ElementType = FieldType;

/** What an array of a type is read into. */
export type DataOf<Type> = Type extends ScalarType<infer Data> ? Data : ValueOf<Type>[];

/** One type's layout, and the conversions between that and the host's values. */
export abstract class Codec implements ItemType {
  readonly name: string;
  readonly element: Element;
  readonly components: number;
  readonly bytes: number;

  constructor(name: string, element: Element, components: number) {
    this.name = name;
    this.element = element;
    this.components = components;
    this.bytes = components * ELEMENTS[element].bytes;
  }

  /** What the user knows it by. */
  abstract get type(): ElementType;
  /** Whether `decode` gives a view of the bytes and not a copy. */
  abstract get direct(): boolean;
  /** Puts elements at a position, counted in elements. Throws a `TypeError` for one of another type. */
  abstract encode(bytes: Uint8Array, at: number, items: ArrayLike<unknown>): void;
  abstract decode(bytes: Uint8Array): TypedArray | unknown[];

  /** The bytes as their scalars. For f16 in an engine with no `Float16Array`, as their bits. */
  scalarsOf({ buffer, byteOffset, byteLength }: Uint8Array): TypedArray {
    const element = this.element === 'f16' && !HAS_HALVES ? 'u16' : this.element;
    return Reflect.construct(constructorOf(element), [
      buffer,
      byteOffset,
      byteLength / ELEMENTS[element].bytes,
    ]);
  }

  /** The bytes as JavaScript code can read and write them in place. */
  viewOf(bytes: Uint8Array): TypedArray {
    const scalars = this.scalarsOf(bytes);
    return this.element === 'f16' && !HAS_HALVES ? halfView(scalars as Uint16Array) : scalars;
  }

  protected mismatch(item: unknown): TypeError {
    const what =
      item === null || item === undefined ? item : Array.isArray(item) ? 'a list' : `a ${typeof item}`;
    return new TypeError(`An array of ${this.name} cannot hold ${String(what).replace('a o', 'an o')}.`);
  }
}

const HAS_HALVES = 'Float16Array' in globalThis;

class ScalarCodec extends Codec {
  constructor(element: Element) {
    super(element, element, 1);
    Object.freeze(this);
  }

  get type(): ElementType {
    return this;
  }

  get direct(): boolean {
    return this.element !== 'f16' || HAS_HALVES;
  }

  encode(bytes: Uint8Array, at: number, items: ArrayLike<unknown>): void {
    const expected = isBig(this.element) ? 'bigint' : 'number';
    const checked = elementOf(items) ? Math.min(1, items.length) : items.length;
    for (let n = 0; n < checked; n++) if (typeof items[n] !== expected) throw this.mismatch(items[n]);
    const scalars = this.scalarsOf(bytes) as Float64Array;
    if (this.direct) scalars.set(items as number[], at);
    else for (let n = 0; n < items.length; n++) scalars[at + n] = toHalf(items[n] as number);
  }

  decode(bytes: Uint8Array): TypedArray {
    const scalars = this.scalarsOf(bytes);
    if (this.direct) return scalars;
    const floats = new Float32Array(scalars.length);
    for (let n = 0; n < floats.length; n++) floats[n] = fromHalf(scalars[n] as number);
    return floats;
  }
}

type VectorMaker = typeof vec2 | typeof vec3 | typeof vec4;

/** Vectors are their f32 components end to end, with no padding. */
class VectorCodec extends Codec {
  readonly vector: VectorMaker;
  readonly direct = false;

  constructor(name: string, vector: VectorMaker, components: number) {
    super(name, 'f32', components);
    this.vector = vector;
  }

  get type(): ElementType {
    return this.vector;
  }

  encode(bytes: Uint8Array, at: number, items: ArrayLike<unknown>): void {
    const scalars = this.scalarsOf(bytes) as Float32Array;
    for (let n = 0; n < items.length; n++) {
      const item = items[n];
      if (codecOfItem(item) !== this) throw this.mismatch(item);
      (item as Vec2 | Vec3 | Vec4).store(scalars, (at + n) * this.components);
    }
  }

  decode(bytes: Uint8Array): unknown[] {
    const scalars = this.scalarsOf(bytes) as Float32Array;
    return Array.from({ length: bytes.length / this.bytes }, (_, n) =>
      this.vector.load(scalars, n * this.components),
    );
  }
}

const SCALARS = new Map<Element, Codec>();

function scalar<Data>(element: Element): ScalarType<Data> {
  SCALARS.set(element, new ScalarCodec(element));
  return declareType(SCALARS.get(element)!, { kind: 'scalar', name: element, element });
}

/** `Float16Array` where the engine has it, and `Float32Array` elsewhere. */
export type HalfArray = typeof globalThis extends { Float16Array: new (length: number) => infer Halves }
  ? Halves
  : Float32Array<ArrayBuffer>;

/**
 * 16-bit floats, which kernels compute with as f32.
 *
 * @example
 * const weights = device.from([0.5, 0.25], { type: f16 });
 */
export const f16 = scalar<HalfArray>('f16');
/**
 * 32-bit floats. Each element type holds what its typed array does, and converts as that does.
 *
 * @example
 * const heights = device.array(f32, [512, 512]);
 */
export const f32 = scalar<Float32Array<ArrayBuffer>>('f32');
/** The elements of a `Float64Array`, as in `device.array(f64, n)`. */
export const f64 = scalar<Float64Array<ArrayBuffer>>('f64');
/** The elements of an `Int8Array`, as in `device.array(i8, n)`. */
export const i8 = scalar<Int8Array<ArrayBuffer>>('i8');
/** The elements of a `Uint8Array`, as in `device.array(u8, n)`. */
export const u8 = scalar<Uint8Array<ArrayBuffer>>('u8');
/** The elements of a `Uint8ClampedArray`, as in `device.array(u8c, n)`. */
export const u8c = scalar<Uint8ClampedArray<ArrayBuffer>>('u8c');
/** The elements of an `Int16Array`, as in `device.array(i16, n)`. */
export const i16 = scalar<Int16Array<ArrayBuffer>>('i16');
/** The elements of a `Uint16Array`, as in `device.array(u16, n)`. */
export const u16 = scalar<Uint16Array<ArrayBuffer>>('u16');
/** The elements of an `Int32Array`, as in `device.array(i32, n)`. */
export const i32 = scalar<Int32Array<ArrayBuffer>>('i32');
/** The elements of a `Uint32Array`, as in `device.array(u32, n)`. */
export const u32 = scalar<Uint32Array<ArrayBuffer>>('u32');
/** The bigints of a `BigInt64Array`, as in `device.array(i64, n)`. */
export const i64 = scalar<BigInt64Array<ArrayBuffer>>('i64');
/** The bigints of a `BigUint64Array`, as in `device.array(u64, n)`. */
export const u64 = scalar<BigUint64Array<ArrayBuffer>>('u64');

const VECTORS = [vec2, vec3, vec4].map((vector, n) => new VectorCodec(`vec${n + 2}`, vector, n + 2));

export const codecOfElement = (element: Element): Codec => SCALARS.get(element)!;

/** The type that holds a host value as it is. */
export function codecOfItem(item: unknown): Codec | undefined {
  if (item instanceof Vector) return VECTORS[item.toArray().length - 2];
  return typeof item === 'number'
    ? SCALARS.get('f64')
    : typeof item === 'bigint'
      ? SCALARS.get('i64')
      : undefined;
}

const findCodec = (type: unknown): Codec | undefined =>
  type instanceof Codec ? type : VECTORS.find(({ vector }) => vector === type);

/** `f32`, `vec3` and the like. */
export const findCodecNamed = (name: string): Codec | undefined =>
  [...SCALARS.values(), ...VECTORS].find((codec) => codec.name === name);

/** True for the types whose arrays are their numbers end to end. */
export const isPacked = (type: unknown): boolean => !!findCodec(type);

export function codecOf(type: unknown): Codec {
  const codec = findCodec(type);
  if (codec) return codec;
  const names = [...SCALARS.values(), ...VECTORS].map(({ name }) => name).join(', ');
  throw new TypeError(
    `This is not a type of element. Import one from 'isokernel': ${names}. A matrix or a \`struct\` class will do too.`,
  );
}

/** What a field of a struct can hold, as the compiler and the runtime see it. */
import { type Element, ELEMENTS } from '../ir/types.ts';
import { mat2, mat3, mat4 } from '../std/matrices.ts';
import { quat } from '../std/quaternions.ts';
import { mat, MATRIX_SIZES } from '../std/rectangular.ts';
import { vec2, vec3, vec4 } from '../std/vectors.ts';
import { declareType, types } from './declared.ts';

export type StructClass = new (fields?: unknown) => object;
type Maker = (...components: number[]) => object;

export interface StructType {
  readonly kind: 'struct';
  readonly name: string;
  readonly owner: StructClass;
  readonly fields: ReadonlyMap<string, DataType>;
}

/** An immutable value made of f32, such as a vector. */
export interface ValueType {
  readonly kind: 'value';
  readonly name: string;
  readonly make: Maker;
  readonly prototype: object;
  /** The keys that lead to each component. */
  readonly paths: readonly (readonly string[])[];
}

/** The handle of an image. Memory holds the two words of its entry in its device's listing. */
export interface HandleType {
  readonly kind: 'handle';
  readonly name: string;
  readonly owner: abstract new (...args: never[]) => object;
  /** Zeros for a handle that is not valid. `isNew` is set if it had no entry until now. */
  enter(handle: object): { readonly slot: number; readonly stamp: number; readonly isNew?: boolean };
  /** `mode` is the handle's mixture. */
  find(stamp: number): { readonly mode: string };
  /** The narrowest mixture that covers two. */
  mix(first: string, second: string): string;
  listingOf(handle: object): object | undefined;
  /** What a kernel calls with a slot, a stamp, a mixture and the listing. */
  readonly make: (...args: never[]) => object;
}

export type DataType =
  | StructType
  | ValueType
  | HandleType
  | { readonly kind: 'scalar'; readonly name: string; readonly element: Element }
  | { readonly kind: 'bool'; readonly name: string }
  | { readonly kind: 'array'; readonly name: string; readonly item: DataType; readonly length: number }
  | { readonly kind: 'list'; readonly name: string; readonly item: DataType }
  | { readonly kind: 'ref'; readonly name: string; readonly target: () => StructType };

/** The fields of each class that `struct` has made. */
const bases = new WeakMap<object, StructType['fields']>();

export { declareType };

export const declareBase = (base: object, fields: StructType['fields']): void => void bases.set(base, fields);
export const isBase = (value: object): boolean => bases.has(value);

const pathsIn = (value: unknown): string[][] =>
  typeof value === 'object'
    ? Object.entries(value!).flatMap(([key, part]) => pathsIn(part).map((path) => [key, ...path]))
    : [[]];

/** `make` takes the components in the order of their fields. */
function valueType(name: string, make: Maker): ValueType {
  const sample = make();
  return { kind: 'value', name, make, prototype: Object.getPrototypeOf(sample), paths: pathsIn(sample) };
}

const VALUES = { vec2, vec3, vec4, mat2, mat3, mat4, quat };
for (const [name, make] of Object.entries(VALUES)) types.set(make, valueType(name, make as Maker));

function discover(key: object): DataType | undefined {
  const size = MATRIX_SIZES.get(key);
  if (size) return valueType(`mat(${size.join(', ')})`, key as Maker);
  if (typeof key !== 'function') return undefined;
  for (let base = key; base; base = Object.getPrototypeOf(base)) {
    const fields = bases.get(base);
    if (fields) return { kind: 'struct', name: key.name || 'struct', owner: key as StructClass, fields };
  }
  return undefined;
}

export function findType(key: unknown): DataType | undefined {
  if (Object(key) !== key) return undefined;
  const type = types.get(key as object) ?? discover(key as object);
  if (type) types.set(key as object, type);
  return type;
}

/** `what` starts the message. */
export function typeOf(key: unknown, what: string): DataType {
  const type = findType(key);
  if (type) return type;
  throw new TypeError(
    `${what} is not a type. Use a struct's class, or one from 'isokernel': f32, u32 and the like, bool, ` +
      `${Object.keys(VALUES).join(', ')}, mat(rows, columns), array(type, length), list(type) or ref(() => Class).`,
  );
}

/** The struct whose instances have this prototype. */
export function structOf(prototype: object | null): StructType | undefined {
  const type = prototype && findType(Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value);
  return type?.kind === 'struct' ? type : undefined;
}

export function handleTypeOf(value: unknown): HandleType | undefined {
  const type = findType(Object.getPrototypeOf(value ?? 0)?.constructor);
  return type?.kind === 'handle' ? type : undefined;
}

/** The struct, vector, matrix or handle that a host value is. */
export function typeOfValue(value: unknown): DataType | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const prototype = Object.getPrototypeOf(value);
  const known = [...Object.values(VALUES), ...MATRIX_SIZES.keys()].map((make) => findType(make) as ValueType);
  const count = (): string => `${pathsIn(value)}`;
  return (
    structOf(prototype) ??
    handleTypeOf(value) ??
    known.find((one) => one.prototype === prototype && `${one.paths}` === count())
  );
}

/** The maker of the vector or matrix with this name, as in `mat3` or `mat(2, 3)`. */
export function valueNamed(name: string): Maker | undefined {
  const [, rows, columns] = /^mat\((\d+), (\d+)\)$/.exec(name) ?? [];
  if (rows) return mat(Number(rows), Number(columns)) as Maker;
  return Object.hasOwn(VALUES, name) ? (VALUES[name as 'vec2'] as Maker) : undefined;
}

/** The scalars that a type holds itself. A reference is a row, and a list is a first row and a length. */
export function scalarsIn(type: DataType): readonly Element[] {
  switch (type.kind) {
    case 'scalar':
      return [type.element];
    case 'bool':
      return ['u8'];
    case 'value':
      return type.paths.map(() => 'f32');
    case 'ref':
      return ['i32'];
    case 'list':
    case 'handle':
      return ['i32', 'i32'];
    default:
      return [];
  }
}

/** How a C compiler would lay a type out. */
export interface Measure {
  readonly stride: number;
  readonly alignment: number;
  /** Of each field of a struct. */
  readonly offsets: readonly number[];
}

export const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

export function measure(type: DataType): Measure {
  if (type.kind === 'array') {
    const { stride, alignment } = measure(type.item);
    return { stride: stride * type.length, alignment, offsets: [] };
  }
  if (type.kind !== 'struct') {
    const scalars = scalarsIn(type);
    const { bytes } = ELEMENTS[scalars[0]];
    return { stride: bytes * scalars.length, alignment: bytes, offsets: [] };
  }
  let [end, alignment] = [0, 1];
  const offsets = [...type.fields.values()].map(measure).map((field) => {
    alignment = Math.max(alignment, field.alignment);
    end = roundUp(end, field.alignment) + field.stride;
    return end - field.stride;
  });
  return { stride: roundUp(end, alignment), alignment, offsets };
}

/** True if a type holds references or lists, so that its bytes mean nothing alone. */
export function isLinked(type: DataType): boolean {
  if (type.kind === 'struct') return [...type.fields.values()].some(isLinked);
  return type.kind === 'array' ? isLinked(type.item) : type.kind === 'ref' || type.kind === 'list';
}

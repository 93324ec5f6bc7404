/** Questions about typed arrays that the compiler and the launch path must answer alike. */
import { type Element, ELEMENTS } from './types.ts';

export type TypedArray = ArrayBufferView & { readonly length: number; [index: number]: number | bigint };

const getter = (name: PropertyKey): unknown =>
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), name)!.get;

/** The name of a typed array's kind, across realms and subclasses such as `Buffer`; else undefined. */
export const kindOfView = getter(Symbol.toStringTag) as (this: unknown) => string | undefined;

/** A typed array's true length, whatever a subclass says. */
export const lengthOfView = getter('length') as (this: unknown) => number;

const BY_NAME = new Map(Object.entries(ELEMENTS).map(([element, { array }]) => [array, element as Element]));

export const elementOfName = (name: string): Element | undefined => BY_NAME.get(name);

export function elementOf(value: unknown): Element | undefined {
  return BY_NAME.get(kindOfView.call(value) ?? '');
}

export function constructorOf(element: Element): new (length: number) => TypedArray {
  // Only `Float16Array` can be missing, and f32 holds every f16.
  return Reflect.get(globalThis, ELEMENTS[element === 'number' ? 'f64' : element].array) ?? Float32Array;
}

export const isTypedAs = (value: unknown, element: Element): value is TypedArray =>
  elementOf(value) === element;

/** What each element of a device array is: one scalar, or a vector of several. */
export interface ItemType {
  readonly name: string;
  readonly element: Element;
  readonly components: number;
  /** Makes a vector of its components. */
  readonly vector?: (...components: never[]) => unknown;
}

/** A device array, as far as the compiler looks. */
export abstract class Resident {
  abstract get itemType(): ItemType;
  abstract get shape(): readonly number[];
  /** Whether it is in external memory. */
  abstract get isShared(): boolean;
}

/** The device arrays that images lie in. */
export const texelArrays = new WeakSet<Resident>();

/** Whether other threads or processes can reach a typed array, or the contents of a device array. */
export const isShared = (array: ArrayBufferView | { readonly isShared: boolean }): boolean =>
  ArrayBuffer.isView(array) ? array.buffer[Symbol.toStringTag] === 'SharedArrayBuffer' : array.isShared;

export function overlap(a: ArrayBufferView, b: ArrayBufferView): boolean {
  return (
    a.buffer === b.buffer &&
    Math.max(a.byteOffset, b.byteOffset) < Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength)
  );
}

/** True for one object, or for two typed arrays of one kind over the same bytes. */
export function sameView(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!ArrayBuffer.isView(a) || !ArrayBuffer.isView(b) || kindOfView.call(a) !== kindOfView.call(b))
    return false;
  return a.buffer === b.buffer && a.byteOffset === b.byteOffset && a.byteLength === b.byteLength;
}

/** What the rows of a list hold, if they are all arrays of one kind. */
export function elementOfRows(rows: readonly unknown[]): Element | 'plain' | undefined {
  const of = (row: unknown): Element | 'plain' | undefined => (isNumbers(row) ? 'plain' : elementOf(row));
  const first = of(rows[0]);
  for (const row of rows) if (of(row) !== first) return undefined;
  return first;
}

export const areEven = (rows: readonly ArrayLike<unknown>[]): boolean =>
  rows.every(({ length }) => length === rows[0].length);

export function isNumbers(value: unknown): value is number[] {
  // If the loop also met lists of rows, V8 would box every number of the lists that it met afterwards, for good.
  if (!Array.isArray(value) || typeof value.at(0) === 'object') return false;
  for (let at = 0; at < value.length; at++) if (typeof value[at] !== 'number') return false;
  return true;
}

/** True for an array of numbers in which some elements were never set. */
export function isSparse(value: unknown): value is (number | undefined)[] {
  if (!Array.isArray(value) || !value.includes(undefined)) return false;
  return value.every((item) => item === undefined || typeof item === 'number');
}

export const LOST_MEMORY =
  'has lost its memory: its buffer was transferred, or shrunk to end before it does.';

export function hasLostMemory(value: unknown): boolean {
  if (!kindOfView.call(value) || lengthOfView.call(value) > 0) return false;
  try {
    // Each method of a typed array starts with this very check.
    Uint8Array.prototype.keys.call(value as Uint8Array);
    return false;
  } catch {
    return true;
  }
}

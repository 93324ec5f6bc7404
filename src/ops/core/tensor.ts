/** An array as an operator sees it: flat for its kernels, with the shape beside it. */
import type { DeviceArray, ScalarType } from 'isokernel';
import { hostArrayOf } from './arguments.ts';
import { constructorOf } from './elements.ts';
import type { Typed } from './types.ts';

/** How kernels type an array of any element. One of bigints passes through the same code. */
export type Flat = Float64Array;

/** What a kernel makes an array of its own with, when the type of its elements is not fixed. */
export type FlatConstructor = new (length: number) => Flat;

export const makerOf = (type: ScalarType): FlatConstructor => constructorOf(type) as never;

/** How many elements the axes `[from, to)` of a shape have. */
export function sizeOf(shape: readonly number[], from = 0, to = shape.length): number {
  let size = 1;
  for (let axis = from; axis < to; axis++) size *= shape[axis];
  return size;
}

export function isSameShape(a: readonly number[], b: readonly number[]): boolean {
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return a.length === b.length;
}

export const showShape = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

export const isDeviceArray = (value: unknown): value is DeviceArray =>
  typeof value === 'object' && value !== null && 'device' in value && 'readSync' in value;

export class Tensor {
  /** What messages call it. */
  readonly name: string;
  readonly type: ScalarType;
  readonly shape: readonly number[];
  readonly size: number;
  /** What to pass to a kernel: a typed array, or a device array with one extent. */
  readonly data: Flat;
  /** What the user gave for it, or is to get. Scratch memory has none. */
  readonly own: unknown;
  /** Asking a typed array for its buffer is slow, and a call may compare many pairs. */
  #memory: unknown;

  constructor(
    name: string,
    type: ScalarType,
    shape: readonly number[],
    data: Typed | DeviceArray,
    own?: unknown,
  ) {
    this.name = name;
    this.type = type;
    this.shape = shape;
    this.size = sizeOf(shape);
    this.data = data as Flat;
    this.own = own;
  }

  /** The same bytes as another type, or only the first `length` of those. One launch cannot write both. */
  as(type: ScalarType, length = (this.size * this.type.bytes) / type.bytes): Tensor {
    if (type === this.type && length === this.size) return this;
    const data: Typed | DeviceArray = this.data as Typed | DeviceArray;
    const view = ArrayBuffer.isView(data)
      ? new (constructorOf(type))(data.buffer, data.byteOffset, length)
      : (data.view({ type, shape: length }) as DeviceArray);
    return new Tensor(this.name, type, [length], view, this.own);
  }

  /** Whether the two share bytes. The views of a device array all begin where it does. */
  overlaps(other: Tensor): boolean {
    if (this.#memoryOf() !== other.#memoryOf()) return false;
    const [own, data] = [this.#origin(), other.#origin()];
    if (!ArrayBuffer.isView(own) || !ArrayBuffer.isView(data))
      return isDeviceArray(own) && isDeviceArray(data);
    return (
      own.byteOffset < data.byteOffset + data.byteLength && data.byteOffset < own.byteOffset + own.byteLength
    );
  }

  /** Whether the two are the very same elements. */
  coincides(other: Tensor): boolean {
    if (this.type !== other.type || this.size !== other.size || !this.overlaps(other)) return false;
    const [own, data] = [this.#origin(), other.#origin()];
    return isDeviceArray(own) || own.byteOffset === data.byteOffset;
  }

  #memoryOf(): unknown {
    if (this.#memory !== undefined) return this.#memory;
    const origin: unknown = this.#origin();
    return (this.#memory = ArrayBuffer.isView(origin) ? origin.buffer : (origin as DeviceArray).native);
  }

  /** The host array, if `data` is a device's copy of one, so that every device refuses the same calls. */
  #origin(): ArrayBufferView {
    return (!ArrayBuffer.isView(this.data) && hostArrayOf(this.own)) || this.data;
  }
}

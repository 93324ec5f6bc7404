/** The public face of device arrays. */
import type { ImageHandle } from '../images/api.ts';
import type { StructInstance } from '../records/api.ts';
import type { RankOf } from '../runtime/arguments.ts';
import type { Device } from '../runtime/device.ts';
import type { Mat2, Mat3, Mat4 } from '../std/matrices.ts';
import type { Quat } from '../std/quaternions.ts';
import type { Mat } from '../std/rectangular.ts';
import type { Vec2, Vec3, Vec4 } from '../std/vectors.ts';
import type { ArrayRange } from './options.ts';
import type { DataOf, ElementType } from './types.ts';

/** `Symbol.dispose`, where the user's TypeScript knows of it. */
export type DisposeKey = SymbolConstructor extends { readonly dispose: infer Key extends symbol }
  ? Key
  : never;

/** Something that `using` releases. */
export type Disposes = { [Key in DisposeKey]: () => void };

export const DISPOSE = ((Symbol as { dispose?: symbol }).dispose ?? Symbol.for('Symbol.dispose')) as symbol;

/** The objects that a device array can hold. */
export type Compound = Vec2 | Vec3 | Vec4 | Mat2 | Mat3 | Mat4 | Mat | Quat | StructInstance | ImageHandle;

export type Item = number | bigint | boolean | null | Compound;

/** What any device array is read into: a typed array, or a list of objects. */
export type ArrayData = ArrayLike<Item>;

/** Elements, or lists of them nested to any depth. */
export type Nested<Element> = ArrayLike<Element> | readonly Nested<Element>[];

/** What can be written to an array that is read into `Data`. Vectors may also come as their components, and structs as raw bytes. */
export type Writable<Data extends ArrayData> =
  | Nested<Data[number] extends number | bigint | StructInstance ? Data[number] : Data[number] | number>
  | (Data[number] extends StructInstance ? ArrayBufferLike | ArrayBufferView : never);

export interface CopyOptions extends ArrayRange {
  /** Where in the target the first element goes. By default 0. */
  readonly targetOffset?: number | undefined;
}

export declare const rank: unique symbol;

/**
 * An array in a device's memory, made by `device.array` or `device.from`. `Data` is what it is read into, and `Rank`
 * is the number of its extents. Its operations run in order with the launches on its device.
 *
 * @example
 * using heights = device.array(f32, [512, 512]);
 * smooth.enqueue(heights);
 * const values = await heights.read();
 */
export interface DeviceArray<
  Data extends ArrayData = ArrayData,
  Rank extends number = number,
> extends Disposes {
  readonly device: Device;
  readonly type: ElementType;
  readonly shape: readonly number[];
  /** The first extent, as in a kernel. */
  readonly length: number;
  /** The number of elements in all. */
  readonly size: number;
  readonly byteLength: number;
  /** What other libraries know its memory by, until it is resized or freed. Wait for queued work before they use it. */
  readonly native: unknown;
  /** Waits for earlier work, and gives the elements in one flat array: a new one, or `into`. */
  read<Into extends { [index: number]: Item; readonly length: number }>(
    options: ArrayRange & { readonly into: Into },
  ): Promise<Into>;
  read(options?: ArrayRange): Promise<Data>;
  /** The same without a promise, on a device that can block. */
  readSync<Into extends { [index: number]: Item; readonly length: number }>(
    options: ArrayRange & { readonly into: Into },
  ): Into;
  readSync(options?: ArrayRange): Data;
  /** Queues a write, converting as a typed array does. The data may be changed as soon as this returns. */
  write(data: Writable<Data>, options?: Pick<ArrayRange, 'offset'>): void;
  /** Queues the setting of every element, or of a range. */
  fill(value: Data[number], range?: ArrayRange): void;
  /** Queues a copy to an array of the same type on any device, or to this one. Later work sees it, awaited or not. */
  copyTo(target: DeviceArray<Data>, options?: CopyOptions): Promise<void>;
  /**
   * The same memory with another shape or type, until the array is resized or freed. A smaller shape shows its start.
   *
   * @example
   * const bits = heights.view({ type: u32, shape: heights.size });
   */
  view<Type extends ElementType = never, const Extents extends number | readonly number[] = never>(options?: {
    readonly type?: Type | undefined;
    readonly shape?: Extents | undefined;
  }): DeviceArray<
    [Type] extends [never] ? Data : Extract<DataOf<Type>, ArrayData>,
    [Extents] extends [never] ? Rank : RankOf<Extents>
  >;
  /** Changes the first extent, or all of them. Elements keep their indices, and new ones are zero. */
  resize(shape: number | readonly number[]): void;
  /** Waits for earlier work, and lends the elements to the host until `unmap`. With no copy, if the host can reach them. */
  map(): Promise<Data>;
  /** Hands the elements back to the device. What `map` gave must not be used again. With no `map` to end, it frees an array in external memory. */
  unmap(): void;
  /** Gives the memory back once queued work is done with it. Any later use is an error, but for another `free`. */
  free(): void;
  /** Only for the type checker. As a method's parameter, an unknown rank fits every known one. */
  [rank]?(rank: Rank): void;
}

/**
 * A list in a device's memory, made by `device.list`. To a kernel it is an array that takes `push`, from any number of
 * iterations at once. `Data` is what it is read into.
 *
 * @example
 * const keep = kernel((x: Float32Array, kept: number[]) => {
 *   for (const i of parallel(x.length)) if (x[i] > 0) kept.push(x[i]);
 * });
 * using kept = device.list(f32, 1000);
 * await keep(x, kept);
 * const values = await kept.read();
 */
export interface DeviceList<Data extends ArrayData = ArrayData> extends Disposes {
  readonly device: Device;
  readonly type: ElementType;
  /** The most that it can hold. A `push` past that is a `KernelError`. */
  readonly capacity: number;
  readonly byteLength: number;
  /** The same as `count`, without a promise, on a device that can block. */
  readonly length: number;
  /** Waits for earlier work, and gives the number of items. */
  count(): Promise<number>;
  /** Waits for earlier work, and gives the items. */
  read(): Promise<Data>;
  /** The same without a promise, on a device that can block. */
  readSync(): Data;
  /** Queues the replacing of all its items. */
  write(data: Writable<Data>): void;
  /** Queues its emptying. */
  clear(): void;
  /** Raises the capacity, and keeps the items. */
  resize(capacity: number): void;
  free(): void;
}

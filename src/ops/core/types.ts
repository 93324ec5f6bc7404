/** The types that operators take and give. */
import type { Device, DeviceArray } from 'isokernel';

/** Any typed array. */
export type Typed = ArrayBufferView & ArrayLike<number | bigint>;

/**
 * A typed array with a shape. An operator that is given one gives one.
 *
 * @example
 * const { data, shape } = await transpose({ data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] });
 */
export interface HostTensor<Data extends Typed = Typed> {
  readonly data: Data;
  readonly shape: readonly number[];
}

/** An array that an operator can write. */
export type Output = Typed | HostTensor | DeviceArray;

/** An array that an operator can read. A plain list counts as f64, or as i64 if it holds bigints. */
export type Input = Output | readonly number[] | readonly bigint[];

/** The typed array that holds the elements of an input. */
export type DataOf<Array> =
  Array extends DeviceArray<infer Data>
    ? Data
    : Array extends HostTensor<infer Data>
      ? Data
      : Array extends readonly number[]
        ? Float64Array
        : Array extends readonly bigint[]
          ? BigInt64Array
          : Array;

/** `number` or `bigint`. */
export type ItemOf<Array> = DataOf<Array> extends ArrayLike<bigint> ? bigint : number;

/** An array of the same kind as an input, with its elements or with those of `Data`. */
export type Like<Array, Data = DataOf<Array>> = Array extends DeviceArray
  ? DeviceArray<Extract<Data, ArrayLike<number | bigint>>>
  : Array extends HostTensor
    ? HostTensor<Extract<Data, Typed>>
    : Data;

/** How an operator is called: `op(...)`, `op.sync(...)` or `op.enqueue(...)`. */
export type Mode = 'await' | 'sync' | 'enqueue';

/** What such a call gives for a result. */
export type Gives<How extends Mode, Result> = How extends 'await' ? Promise<Result> : Result;

/** The same for a single value, which `enqueue` leaves on the device as an array of one. */
export type GivesOne<How extends Mode, Result> = How extends 'enqueue' ? DeviceArray : Gives<How, Result>;

/**
 * A function on arrays that is called as a kernel is.
 *
 * @example
 * await sort(keys);
 * sort.on(gpu).sync(keys);
 * const step = gpu.graph(() => sort.enqueue(keysOnGpu));
 */
export type Operator<Awaited, Blocking, Queued = Blocking> = Awaited & {
  /** The same without a promise, on a device that can block. */
  readonly sync: Blocking;
  /** Queues the work on device arrays, or records it in a graph, and gives at once the arrays that it will write. */
  readonly enqueue: Queued;
  /** This operator, pinned to a device. */
  on(device: Device): Operator<Awaited, Blocking, Queued>;
};

/** The options of an operator that gives one array. */
export interface OutOptions {
  /** Where the result goes, in place of a new array. It is also what the call gives. */
  readonly out?: Output | undefined;
}

/** The options of an operator that has a use for the shape of its first argument. */
export interface ShapeOptions {
  /** The shape of the first array, if it is flat. */
  readonly shape?: readonly number[] | undefined;
}

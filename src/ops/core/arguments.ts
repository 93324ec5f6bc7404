/** Tells apart the kinds of array that users pass. */
import type { DeviceArray } from 'isokernel';
import type { HostTensor, Typed } from './types.ts';

/** Launches take views, so that a graph whose array was resized throws and does not run with the old extents. */
const flatViews = new WeakMap<
  DeviceArray,
  { readonly shape: readonly number[]; readonly view: DeviceArray }
>();

export function flatViewOf(array: DeviceArray): DeviceArray {
  const { shape } = array;
  if (flatViews.get(array)?.shape !== shape)
    flatViews.set(array, { shape, view: array.view({ shape: array.size }) });
  return flatViews.get(array)!.view;
}

export const isHostTensor = (value: unknown): value is HostTensor =>
  typeof value === 'object' && value !== null && 'data' in value && 'shape' in value;

/** The typed array that an argument is, or has. */
export function hostArrayOf(value: unknown): ArrayBufferView | undefined {
  const array = isHostTensor(value) ? value.data : value;
  return ArrayBuffer.isView(array) ? array : undefined;
}

export function copyOfList(list: readonly unknown[]): Typed | undefined {
  if (list.every((item) => typeof item === 'number')) return Float64Array.from(list);
  if (list.every((item) => typeof item === 'boolean')) return Uint8Array.from(list, Number);
  return list.every((item) => typeof item === 'bigint') ? BigInt64Array.from(list) : undefined;
}

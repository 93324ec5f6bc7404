/** What a stored graph needs if it calls operators: their views and objects, and the shapes that they were chosen for. */
import type { DeviceArray } from '../data/api.ts';
import { findCodecNamed } from '../data/types.ts';
import type { StoredGraph, StoredShaped } from './manifest.ts';

function builtIn(): void {}

/** Makes an object seem to inherit the methods that its kernel has built in. */
export const withMethods = (fields: object, methods: readonly string[]): object =>
  Object.setPrototypeOf(fields, Object.fromEntries(methods.map((name) => [name, builtIn])));

/** A kernel takes two views of one array for one only if they are the same object. */
const views = new WeakMap<
  DeviceArray,
  { readonly of: object; readonly known: Record<string, DeviceArray> }
>();

export function storedView(
  array: DeviceArray,
  { type, shape }: { type: string; shape: readonly number[] },
): DeviceArray {
  // An array has a new `shape` once it is resized, which ends its views.
  if (views.get(array)?.of !== array.shape) views.set(array, { of: array.shape, known: {} });
  const { known } = views.get(array)!;
  return (known[`${type} ${shape}`] ??= array.view({ type: findCodecNamed(type)!.type, shape }));
}

export function looksOfArray(array: unknown): string {
  const { type, shape } = Object(array) as Partial<DeviceArray>;
  return type && shape ? `${(type as { name: string }).name} [${shape.join(', ')}]` : 'no device array';
}

export function requireFixed({ name, fixed = [] }: StoredGraph, find: (one: StoredShaped) => unknown): void {
  const arrays = fixed.map(find) as DeviceArray[];
  fixed.forEach(({ parameter, keys, looks, first }, n) => {
    const found = looksOfArray(arrays[n]);
    if (found === looks && first === arrays.findIndex((other) => other.native === arrays[n].native)) return;
    const wanted =
      found === looks ? 'share memory just as the samples do' : `be ${looks}, but it is ${found}`;
    throw new RangeError(
      `The graph \`${name}\` was built for its parameter ${[parameter + 1, ...keys].join('.')} to ${wanted}.\n` +
        '  Operators choose their kernels by that. Build a graph for each case.',
    );
  });
}

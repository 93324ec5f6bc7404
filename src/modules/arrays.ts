/** Makes the arrays that a module owns. */
import type { DeviceArray } from '../data/api.ts';
import { findCodecNamed, u8 } from '../data/types.ts';
import { bytesOf } from '../device/bytes.ts';
import { constructorOf, type TypedArray } from '../ir/views.ts';
import type { Device } from '../runtime/device.ts';
import type { Container } from './container.ts';
import type { StoredArray } from './manifest.ts';
import { demand } from './soundness.ts';

export function arrayOf(
  { kind, type, shape, rows, part, viewOf }: StoredArray,
  file: Container,
  device: Device,
  earlier: readonly object[],
): object {
  const bytes = part === undefined ? undefined : file.part(part);
  const codec = findCodecNamed(type)!;
  const size = shape.reduce((all, extent) => all * extent, 1);
  // Before anything is allocated. Zeros cost nothing until they are used, except in a list.
  demand(
    (bytes ? bytes.length === size * codec.bytes : kind !== 'list' || size === 0) &&
      (!rows ||
        (rows.every((length) => length >= 0) && rows.reduce((all, length) => all + length, 0) === size)),
    'the size of an array',
  );
  if (viewOf !== undefined) return (earlier[viewOf] as DeviceArray).view({ type: codec.type, shape });
  if (kind === 'device') {
    const array = device.array(codec.type, shape);
    if (bytes) array.view({ type: u8, shape: bytes.length }).write(bytes);
    return array;
  }
  const elements = new (constructorOf(codec.element))(shape[0]) as Float64Array;
  if (bytes) bytesOf(elements).set(bytes);
  const finish = (row: Float64Array): TypedArray | number[] => (kind === 'list' ? [...row] : row);
  let end = 0;
  return rows?.map((length) => finish(elements.slice(end, (end += length)))) ?? finish(elements);
}

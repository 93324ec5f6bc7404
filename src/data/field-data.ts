/** Between what users hand over or get back, and the elements of a field end to end. */
import type { Field } from '../layouts/plan.ts';
import { Schema } from '../records/schema.ts';
import { hostData, sizeOf } from './host-data.ts';
import { checkOptions, checkRange } from './options.ts';
import { planRead, type ReadOptions, type ReadPlan } from './reading.ts';
import { deliveryTo } from './record-array.ts';
import { imageOf, type Items, itemsOf, rawOf } from './record-data.ts';
import type { Image, Run } from './store.ts';
import { codecOf, isPacked } from './types.ts';

function recordsOf({ type }: Field, values: Items['values'], count: number): [Image, Run] {
  const schema = Schema.of('aos', [type]);
  return [imageOf(schema, type, values), { table: schema.tableOf(type), position: 0, count }];
}

/** The bytes may be the user's own. */
export function encodeData(field: Field, data: unknown): { shape: readonly number[]; bytes: Uint8Array } {
  if (isPacked(field.key)) {
    const { shape, encode } = hostData(data, codecOf(field.key));
    return { shape, bytes: encode() };
  }
  const { shape, values } = itemsOf(data, field.type);
  return { shape, bytes: rawOf(...recordsOf(field, values, sizeOf(shape))) };
}

export function encodeItem(field: Field, item: unknown): Uint8Array {
  if (!isPacked(field.key)) return rawOf(...recordsOf(field, [item], 1));
  const bytes = new Uint8Array(field.bytes);
  codecOf(field.key).encode(bytes, 0, [item]);
  return bytes;
}

/** `size` is how many elements there are to read from. */
export function planFieldRead(field: Field, size: number, options: ReadOptions): ReadPlan {
  if (isPacked(field.key)) return planRead({ codec: codecOf(field.key), size }, options);
  const { into } = checkOptions('read', options, ['offset', 'length', 'into']);
  const { offset, length } = checkRange(options, size);
  const [deliver, bytes] = [deliveryTo(into, field, length), new Uint8Array(length * field.bytes)];
  return { offset, bytes, finish: () => deliver(...recordsOf(field, { raw: bytes }, length)) };
}

/** Between what users hand over or get back, and images of records. */
import { bytesOf } from '../device/bytes.ts';
import { elementOf } from '../ir/views.ts';
import { Decoder } from '../records/decode.ts';
import { Census } from '../records/encode.ts';
import { Layout } from '../records/layout.ts';
import { Schema } from '../records/schema.ts';
import { type DataType, isLinked, measure } from '../records/types.ts';
import { survey } from './host-data.ts';
import type { Image, Run } from './store.ts';
import { codecOfElement } from './types.ts';

export interface Items {
  readonly shape: readonly number[];
  /** The values, or their bytes as the layout `'aos'` has them. */
  readonly values: ArrayLike<unknown> | { readonly raw: Uint8Array };
}

export const isBytes = (value: unknown): value is ArrayBufferLike | ArrayBufferView =>
  ArrayBuffer.isView(value) || /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));

export function requireFlat(type: DataType): void {
  if (isLinked(type))
    throw new TypeError(
      `${type.name} holds references or lists, so it has no form as raw bytes. Use its instances.`,
    );
}

function rawItems(data: ArrayBufferLike | ArrayBufferView, type: DataType): Items {
  requireFlat(type);
  const numbers = type.kind === 'value' && elementOf(data) ? Float32Array.from(data as Float32Array) : data;
  const raw = ArrayBuffer.isView(numbers) ? bytesOf(numbers) : new Uint8Array(numbers);
  const { stride } = measure(type);
  if (raw.length % stride !== 0)
    throw new RangeError(
      `${raw.length} bytes do not make a whole number of ${type.name}, whose stride is ${stride}.`,
    );
  return { shape: [raw.length / stride], values: { raw } };
}

export function itemsOf(data: unknown, type: DataType): Items {
  if (isBytes(data) && type.kind !== 'scalar') return rawItems(data, type);
  if (Array.isArray(data) && (type.kind === 'array' || type.kind === 'list'))
    return { shape: [data.length], values: data };
  const { rows, shape } = survey(data);
  return { shape, values: rows.length === 1 ? rows[0] : rows.flatMap((row) => Array.from(row)) };
}

function layoutFor(schema: Schema, table: number, listed: number): Layout {
  return new Layout(
    schema,
    schema.tables.map((_, n) => ({ listed: n === table ? listed : 0, unlisted: 0 })),
  );
}

/** An image with these values, which hold no links, from position 0 of their table. */
export function imageOf(schema: Schema, type: DataType, values: Items['values']): Image {
  const table = schema.tableOf(type);
  if (!('raw' in values)) {
    const census = new Census(schema, [{ table, items: values }]);
    const { layout } = census;
    return { layout, bytes: census.encode(layout) };
  }
  const count = values.raw.length / measure(type).stride;
  const rows = schema.arrangement === 'aos' ? schema : Schema.of('aos', [type]);
  const layout = layoutFor(rows, rows.tableOf(type), count);
  const bytes = new Uint8Array(layout.bytes);
  bytes.set(values.raw, layout.spansOf(rows.tableOf(type), 0)[0].start);
  if (rows === schema) return { layout, bytes };
  return imageOf(schema, type, new Decoder(layout, bytes).items(rows.tableOf(type), 0, count));
}

/** The rows of a run as the layout `'aos'` has them. */
export function rawOf(image: Image, run: Run): Uint8Array {
  const { schema } = image.layout;
  const { type } = schema.tables[run.table].place;
  const spans = image.layout.spansOf(run.table, run.position);
  if (spans.length === 1)
    return image.bytes.subarray(spans[0].start, spans[0].start + run.count * spans[0].rowBytes);
  const rows = Schema.of('aos', [type]);
  return rawOf(imageOf(rows, type, valuesOf(image, run)), { ...run, table: rows.tableOf(type), position: 0 });
}

/** Numbers come in a typed array. */
export function valuesOf(image: Image, run: Run): ArrayLike<unknown> {
  const { type } = image.layout.schema.tables[run.table].place;
  if (type.kind === 'scalar') return codecOfElement(type.element).decode(rawOf(image, run).slice());
  return new Decoder(image.layout, image.bytes).items(run.table, run.position, run.count);
}

/** C structs as data, which the tests compare with the vendors' headers. */
import type { Handle } from './signatures.ts';

/** For each field that is set, by its C name: its offset, and its size in bytes. */
export interface Struct<Field extends string = string> {
  /** No less than any release's, as the rest must be zero. */
  readonly bytes: number;
  readonly fields: Readonly<Record<Field, readonly [offset: number, bytes: 4 | 8]>>;
}

export const struct = <Field extends string>(
  bytes: number,
  fields: Struct<Field>['fields'],
): Struct<Field> => ({ bytes, fields });

export function pack<Field extends string>(
  { bytes, fields }: Struct<Field>,
  values: Record<Field, Handle | number>,
): DataView {
  const view = new DataView(new ArrayBuffer(bytes));
  for (const name of Object.keys(fields) as Field[]) {
    const [offset, size] = fields[name];
    if (size === 8) view.setBigUint64(offset, BigInt(values[name]), true);
    else view.setUint32(offset, Number(values[name]), true);
  }
  return view;
}

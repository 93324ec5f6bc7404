/** Reads the data that users hand over: typed arrays, lists, and lists of those to any depth. */
import { bytesOf } from '../device/bytes.ts';
import { elementOf, hasLostMemory, isTypedAs, LOST_MEMORY, Resident } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { Seated } from '../records/seat.ts';
import { type Codec, codecOfElement, codecOfItem } from './types.ts';

export interface HostData {
  readonly codec: Codec;
  /** In elements. */
  readonly shape: readonly number[];
  readonly size: number;
  /** The elements in the device's layout. These may be the user's own bytes, which it can change afterwards. */
  encode(): Uint8Array;
}

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || !!elementOf(value);

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, extent) => size * extent, 1);

/** The innermost lists in order, and the extent at each depth. */
export function survey(data: unknown): { rows: ArrayLike<unknown>[]; shape: number[] } {
  if (data instanceof Resident || data instanceof Seated || plots.has(data as object))
    throw new TypeError('The data is a device array. To copy one, use `copyTo`.');
  if (!isList(data)) {
    const hint =
      data instanceof ArrayBuffer || ArrayBuffer.isView(data) ? ' Wrap its bytes in a typed array.' : '';
    const what =
      data === null
        ? 'null'
        : typeof data === 'object'
          ? `a ${data.constructor?.name ?? 'bare object'}`
          : typeof data;
    throw new TypeError(`The data must be a typed array or a list, but it is ${what}.${hint}`);
  }
  if (hasLostMemory(data)) throw new TypeError(`The data ${LOST_MEMORY}`);
  const shape = [data.length];
  let rows = [data];
  while (isList(rows[0][0])) {
    const { length } = rows[0][0];
    rows = rows.flatMap((row) => Array.from(row)) as ArrayLike<unknown>[];
    if (shape.length === MOST_AXES || rows.some((row) => !isList(row) || row.length !== length))
      throw new TypeError(`The rows of the data must all be lists of one length, at most ${MOST_AXES} deep.`);
    shape.push(length);
  }
  return { rows, shape };
}

export const MOST_AXES = 8;

/** With no `codec`, it is the one that holds the data as it is. */
export function hostData(data: unknown, given?: Codec): HostData {
  const { rows, shape } = survey(data);
  const element = elementOf(rows[0]);
  const own = element ? codecOfElement(element) : codecOfItem(rows[0].length > 0 ? rows[0][0] : 0);
  if (!given && rows.some((row) => elementOf(row) !== element))
    throw new TypeError(
      'The rows of the data are of different types. Say which to convert them to, with `type`.',
    );
  const codec = given ?? own;
  if (!codec)
    throw new TypeError(
      'A device array holds numbers, bigints, vectors, matrices or instances of a `struct` class.',
    );
  // Vectors may come as their components: end to end, or as the innermost lists.
  const spread = codec.components > 1 && own?.components === 1;
  const source = spread ? codecOfElement(codec.element) : codec;
  const count = sizeOf(shape);
  if (spread) {
    const last = shape.pop()!;
    if (last % codec.components !== 0)
      throw new RangeError(`${last} numbers do not make a whole number of ${codec.name}.`);
    if (shape.length === 0 || last !== codec.components) shape.push(last / codec.components);
  }
  function encode(): Uint8Array {
    const [first] = rows;
    if (rows.length === 1 && isTypedAs(first, source.element)) return bytesOf(first);
    const bytes = new Uint8Array(count * source.bytes);
    rows.forEach((row, n) => source.encode(bytes, n * first.length, row));
    return bytes;
  }
  return { codec, shape, size: sizeOf(shape), encode };
}

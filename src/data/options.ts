/** Checks of what users pass to devices and their arrays. */
import { MAX_LENGTH } from '../ir/types.ts';
import { Resident } from '../ir/views.ts';
import { Seated } from '../records/seat.ts';
import { findType } from '../records/types.ts';
import { MOST_AXES, sizeOf } from './host-data.ts';
import type { Codec } from './types.ts';

const show = (value: unknown): string =>
  typeof value === 'number' ? String(value) : `of type ${typeof value}`;

/** A misspelt option would otherwise be ignored. */
export function checkOptions<Options extends object>(
  caller: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): Options {
  const list = `The options are: ${known.join(', ')}.`;
  if (
    typeof options !== 'object' ||
    options === null ||
    Array.isArray(options) ||
    ArrayBuffer.isView(options)
  )
    throw new TypeError(`The options of \`${caller}\` must be an object. ${list}`);
  const unknown = Object.keys(options).find((name) => !(known as readonly string[]).includes(name));
  if (unknown !== undefined) throw new TypeError(`\`${caller}\` has no option \`${unknown}\`. ${list}`);
  return options;
}

export function checkCount(what: string, value: unknown): number {
  if (Number.isSafeInteger(value) && (value as number) >= 0) return (value as number) + 0;
  const Kind = typeof value === 'number' ? RangeError : TypeError;
  throw new Kind(`${what} must be a whole number, zero or more, but it is ${show(value)}.`);
}

/** `components` is how many scalars an element has. */
export function checkShape(shape: unknown, components: number): readonly number[] {
  const extents = Array.from(Array.isArray(shape) ? shape : [shape], (one) => checkCount('An extent', one));
  if (extents.length === 0 || extents.length > MOST_AXES)
    throw new RangeError(`A shape has from 1 to ${MOST_AXES} extents, but this has ${extents.length}.`);
  if (sizeOf(extents.map((extent) => extent || 1)) * components >= MAX_LENGTH)
    throw new RangeError(
      `The shape [${extents.join(', ')}] is too large: an array holds fewer than 2^31 numbers.`,
    );
  return Object.freeze(extents);
}

/** A stretch of an array, in elements, counted in the order that they lie: the last index fastest. */
export interface ArrayRange {
  /** The first element. By default 0. */
  readonly offset?: number | undefined;
  /** How many there are. By default, all from `offset` on. */
  readonly length?: number | undefined;
}

export interface Stretch {
  readonly offset: number;
  readonly length: number;
}

export function checkRange({ offset = 0, length }: ArrayRange, size: number, what = 'the array'): Stretch {
  const from = checkCount('`offset`', offset);
  const count = length === undefined ? Math.max(0, size - from) : checkCount('`length`', length);
  if (from + count > size)
    throw new RangeError(`${count} elements from offset ${from} do not fit ${what}, which has ${size}.`);
  return { offset: from, length: count };
}

/** The shape that `resize` is asked for. */
export function checkResize(shape: unknown, old: readonly number[], components: number): readonly number[] {
  const wanted = checkShape(Array.isArray(shape) ? shape : [shape, ...old.slice(1)], components);
  if (wanted.length === old.length) return wanted;
  throw new RangeError(
    `An array of shape [${old.join(', ')}] cannot change its number of extents to ${wanted.length}.`,
  );
}

export function checkSize(shape: readonly number[], size: number): readonly number[] {
  if (sizeOf(shape) === size) return shape;
  throw new RangeError(
    `The shape [${shape.join(', ')}] has ${sizeOf(shape)} elements, but the data has ${size}.`,
  );
}

/** The shape of a view. With none given, it is the array's, with the last extent counted in the view's elements. */
export function checkView(
  shape: unknown,
  codec: Codec,
  old: readonly number[],
  from: Codec,
): readonly number[] {
  const last = Math.floor((old.at(-1)! * from.bytes) / codec.bytes);
  const wanted = checkShape(shape ?? [...old.slice(0, -1), last], codec.components);
  const spare = sizeOf(old) * from.bytes - sizeOf(wanted) * codec.bytes;
  if (spare === 0 || (spare > 0 && shape !== undefined)) return wanted;
  throw new RangeError(
    `A view of ${codec.name} [${wanted.join(', ')}] does not fit an array of ${from.name} [${old.join(', ')}].`,
  );
}

/** Nested data that is written to an array must have its rows. */
export function checkRows(data: readonly number[], array: readonly number[]): void {
  if (data.length > 1 && array.length > 1 && `${data.slice(1)}` !== `${array.slice(1)}`)
    throw new RangeError(
      `Data of shape [${data.join(', ')}] does not fit an array of shape [${array.join(', ')}].`,
    );
}

/** The target of a copy must be a device array of the source's type, and held in the same way. */
export function checkCopy<Handle extends { readonly type: unknown }>(
  source: Handle,
  target: unknown,
): asserts target is Handle {
  if (!(target instanceof Resident || target instanceof Seated) || !('shape' in target))
    throw new TypeError('`copyTo` needs a device array. For a host array, write `read({ into })`.');
  const [from, to] = [source, target as unknown as Handle].map((one) =>
    one instanceof Resident ? one.itemType : findType(one.type)!,
  );
  if (source.type !== (target as unknown as Handle).type)
    throw new TypeError(`An array of ${from.name} cannot be copied to one of ${to.name}.`);
  if (target.constructor !== source.constructor)
    throw new TypeError(`Arrays of ${from.name} can be copied only if they were made with the same options.`);
}

/** Code that takes a device array for a host one nearly always reads element 0, and would go on with `undefined`. */
export const notOnHost = (): TypeError =>
  new TypeError('Only a kernel can index a device array. On the host, use `await array.read()` and `write`.');

/** `sort`, `sortByKey` and `argsort`. */
import { library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { INDEX_TYPES } from '../core/elements.ts';
import { copy } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, Output, ShapeOptions } from '../core/types.ts';
import { orderFlat, sortFlat } from './flat.ts';
import { orderRows, rearrange, rowLengthOf, sortRows } from './rows.ts';

interface OrderOptions extends ShapeOptions {
  /** Puts the greatest first, after any NaN. Equal keys still keep their order. */
  readonly descending?: boolean | undefined;
}

export interface SortOptions extends OrderOptions, OutOptions {}

export interface SortByKeyOptions extends OrderOptions {
  /** Where the sorted keys and values go. What has a place here is itself left as it is. */
  readonly out?: { readonly keys?: Output | undefined; readonly values?: Output | undefined } | undefined;
}

export interface Sort<How extends Mode> {
  <Out extends Output>(keys: Input, options: SortOptions & { readonly out: Out }): Gives<How, Out>;
  <Keys extends Output>(keys: Keys, options?: SortOptions): Gives<How, Keys>;
}

export interface SortByKey<How extends Mode> {
  <Keys extends Output, Values extends Output>(
    keys: Keys,
    values: Values,
    options?: SortByKeyOptions,
  ): Gives<How, { keys: Keys; values: Values }>;
}

export interface Argsort<How extends Mode> {
  <Out extends Output>(keys: Input, options: SortOptions & { readonly out: Out }): Gives<How, Out>;
  <Keys extends Input>(keys: Keys, options?: SortOptions): Gives<How, Like<Keys, Int32Array>>;
}

function numberColumns(order: Flat, out: Flat, length: number): void {
  for (const i of parallel(order.length)) out[i] = order[i] % length;
}

/** An array to sort, and where that is done: in the array itself, or in `target`. */
function subjectOf(
  call: Call,
  name: string,
  given: Input,
  target: Output | undefined,
  shape?: readonly number[],
): [source: Tensor, subject: Tensor] {
  if (target === undefined) {
    const own = call.inout(name, given, shape);
    return [own, own];
  }
  const source = call.input(name, given, shape);
  const out = call.output(target, source.type, source.shape);
  return [call.sourceFor(out, source), out];
}

function bring(call: Call, source: Tensor, subject: Tensor): void {
  if (source.data !== subject.data) copy(call, source, subject);
}

const isOneRow = (keys: Tensor): boolean => rowLengthOf(keys) >= keys.size;

function planSort(call: Call, given: Input, options?: SortOptions): Tensor {
  const { descending, shape, out } = call.options(options, ['descending', 'shape', 'out']);
  const [source, keys] = subjectOf(call, 'keys', given, out, shape);
  bring(call, source, keys);
  if (isOneRow(keys)) sortFlat(call, keys, undefined, !!descending);
  else sortRows(call, keys, !!descending);
  return keys;
}

function planByKey(call: Call, givenKeys: Input, givenValues: Input, options?: SortByKeyOptions): object {
  const { descending, shape, out } = call.options(options, ['descending', 'shape', 'out']);
  const targets = call.options(out, ['keys', 'values']);
  const [sourceKeys, keys] = subjectOf(call, 'keys', givenKeys, targets.keys, shape);
  const [sourceValues, values] = subjectOf(call, 'values', givenValues, targets.values);
  const hasRows = keys.shape.every((extent, n) => extent === values.shape[n]);
  call.requireShapes(
    hasRows || `${values.shape}` === `${keys.size}`,
    'a value, or a row of values, for each key',
    sourceKeys,
    sourceValues,
  );
  call.requireApart(values, keys);
  call.requireApart(keys, sourceValues);
  call.requireApart(values, sourceKeys);
  bring(call, sourceKeys, keys);
  bring(call, sourceValues, values);
  if (isOneRow(keys) && values.size === keys.size) sortFlat(call, keys, values, !!descending);
  else {
    const order = orderRows(call, keys, !!descending);
    for (const one of [keys, values]) rearrange(call, one, order);
  }
  return { keys, values };
}

function planArgsort(call: Call, given: Input, options?: SortOptions): Tensor {
  const { descending, shape, out: target } = call.options(options, ['descending', 'shape', 'out']);
  const keys = call.input('keys', given, shape);
  const out = call.output(target, INDEX_TYPES, keys.shape);
  if (isOneRow(keys)) orderFlat(call, keys, out, !!descending);
  else call.launch(numberColumns, orderRows(call, keys, !!descending).data, out.data, rowLengthOf(keys));
  return out;
}

/**
 * Sorts in place, as `TypedArray.prototype.sort` does: -0 before 0, and NaN last. Each row of an array that has rows.
 *
 * @example
 * await sort(depths);
 * const ranked = await sort(scores, { descending: true, out: new Float32Array(scores.length) });
 */
export const sort: Operator<Sort<'await'>, Sort<'sync'>> = operator('sort', planSort);

/**
 * Sorts keys in place, and moves each one's value, or row of values, with it. Equal keys keep their order.
 *
 * @example
 * await sortByKey(cells, indices);
 */
export const sortByKey: Operator<SortByKey<'await'>, SortByKey<'sync'>> = operator('sortByKey', planByKey);

/**
 * The indices that would sort the keys. Equal keys keep their order.
 *
 * @example
 * await argsort(Float32Array.of(5, 1, 5)); // Int32Array [1, 0, 2]
 */
export const argsort: Operator<Argsort<'await'>, Argsort<'sync'>> = operator('argsort', planArgsort);

library(() => ({ parallel, numberColumns }));

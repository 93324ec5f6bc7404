/** Many binary searches at once. */
import { library, parallel } from 'isokernel';
import { requireChoice } from './core/axes.ts';
import type { Call } from './core/call.ts';
import { INDEX_TYPES, kinOf } from './core/elements.ts';
import { operator } from './core/operator.ts';
import { type Flat, isSameShape, sizeOf, type Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from './core/types.ts';
import { lowerBound, upperBound } from './searches.ts';

export interface SearchSortedOptions extends OutOptions, ShapeOptions {
  /** `'left'`, the default, gives each value's `lowerBound`, and `'right'` its `upperBound`. */
  readonly side?: 'left' | 'right' | undefined;
}

export interface SearchSorted<How extends Mode> {
  <Values extends Input>(
    sorted: Input,
    values: Values,
    options?: SearchSortedOptions,
  ): Gives<How, Like<Values, Int32Array>>;
}

type Search = typeof lowerBound;

function searchAll(search: Search, sorted: Flat, values: Flat, out: Flat): void {
  for (const i of parallel(values.length)) out[i] = search(sorted, values[i]);
}

function searchRows(
  search: Search,
  sorted: Flat,
  values: Flat,
  out: Flat,
  rows: number,
  length: number,
  each: number,
): void {
  for (const [row, k] of parallel(rows, each))
    out[row * each + k] = search(
      sorted.subarray(row * length, row * length + length),
      values[row * each + k],
    );
}

const SIDES = { left: lowerBound, right: upperBound };

function plan(call: Call, haystack: Input, needles: Input, options?: SearchSortedOptions): Tensor {
  const { side = 'left', shape, out: target } = call.options(options, ['side', 'shape', 'out']);
  const search = requireChoice(call, 'side', side, SIDES);
  const [values, sorted] = [call.input('values', needles), call.input('sorted', haystack, shape)];
  call.requireType(values, kinOf(sorted.type));
  const batch = sorted.shape.slice(0, -1);
  call.requireShapes(
    batch.length === 0 || isSameShape(batch, values.shape.slice(0, -1)),
    'a row of values for each sorted row',
    sorted,
    values,
  );
  const out = call.output(target, INDEX_TYPES, values.shape);
  call.requireApart(out, sorted);
  const [length, each] = [sorted.shape.at(-1) ?? 1, values.shape.at(-1) ?? 1];
  const sought = call.sourceFor(out, values).data;
  if (batch.length === 0) call.launch(searchAll, search, sorted.data, sought, out.data);
  else call.launch(searchRows, search, sorted.data, sought, out.data, sizeOf(batch), length, each);
  return out;
}

/**
 * For each of `values`, where it would go in an ascending array. If that has rows, each has its own row of values.
 *
 * @example
 * await searchSorted(Float32Array.of(1, 2, 4), Float32Array.of(3, 0)); // Int32Array [2, 0]
 */
export const searchSorted: Operator<SearchSorted<'await'>, SearchSorted<'sync'>> = operator(
  'searchSorted',
  plan,
);

library(() => ({ parallel, searchAll, searchRows }));

/** Many binary searches at once. */
import { f32, library, parallel, type ScalarType } from 'isokernel';
import { requireChoice } from './core/axes.ts';
import type { Call } from './core/call.ts';
import { INDEX_TYPES, kinOf } from './core/elements.ts';
import { operator } from './core/operator.ts';
import { type Flat, type FlatConstructor, isSameShape, makerOf, sizeOf, type Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from './core/types.ts';
import { boundOf, isAtMost, isBelow, type Precedes } from './searches.ts';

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

function searchAll(precedes: Precedes, sorted: Flat, values: Flat, out: Flat): void {
  for (const i of parallel(values.length)) out[i] = boundOf(sorted, values[i], precedes);
}

/** A table this long is read from registers, with AVX-512. So many values repay its making. */
const [TABLE, MANY] = [64, 256];

/**
 * All searches make their first seven probes among the same few elements. Those are copied out as a tree, with the
 * children of node `n` at `2 n` and `2 n + 1`. `sorted` has `2 * TABLE` elements at least.
 */
function searchFromTree(
  precedes: Precedes,
  Items: FlatConstructor,
  sorted: Flat,
  values: Flat,
  out: Flat,
): void {
  const [branches, leaves, firsts] = [new Items(TABLE), new Items(TABLE), new Int32Array(2 * TABLE)];
  for (let level = 0; level < 6; level++) {
    const count = sorted.length >> level;
    for (let node = 1 << level; node < 2 << level; node++) {
      branches[node] = sorted[firsts[node] + (count >> 1)];
      firsts[2 * node] = firsts[node];
      firsts[2 * node + 1] = firsts[node] + ((count + 1) >> 1);
    }
  }
  for (let n = 0; n < TABLE; n++) leaves[n] = sorted[firsts[TABLE + n] + (sorted.length >> 7)];
  for (const i of parallel(values.length)) {
    const value = values[i];
    let [node, first] = [1, 0];
    for (const level of [0, 1, 2, 3, 4, 5, 6]) {
      const isPast = precedes((level < 6 ? branches : leaves)[node & (TABLE - 1)], value);
      node = 2 * node + (isPast ? 1 : 0);
      first += isPast ? ((sorted.length >> level) + 1) >> 1 : 0;
    }
    out[i] = boundOf(sorted, value, precedes, 7, first);
  }
}

function searchRows(
  precedes: Precedes,
  sorted: Flat,
  values: Flat,
  out: Flat,
  rows: number,
  length: number,
  each: number,
): void {
  for (const [row, k] of parallel(rows, each))
    out[row * each + k] = boundOf(
      sorted.subarray(row * length, row * length + length),
      values[row * each + k],
      precedes,
    );
}

/** A kernel rounds an integer to compare it with an f32. That keeps their order, but may make them tie. */
const isExactlyBelow: Precedes = (item, value) =>
  item === value ? BigInt(item) < BigInt(value) : isBelow(item, value);

const isExactlyAtMost: Precedes = (item, value) =>
  item === value ? BigInt(item) <= BigInt(value) : isAtMost(item, value);

const SIDES = {
  left: { plain: isBelow, exact: isExactlyBelow },
  right: { plain: isAtMost, exact: isExactlyAtMost },
};

const isWordAndFloat = (a: ScalarType, b: ScalarType): boolean =>
  a !== b && a.bytes === 4 && b.bytes === 4 && (a === f32 || b === f32);

function plan(call: Call, haystack: Input, needles: Input, options?: SearchSortedOptions): Tensor {
  const { side = 'left', shape, out: target } = call.options(options, ['side', 'shape', 'out']);
  const { plain, exact } = requireChoice(call, 'side', side, SIDES);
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
  const precedes = isWordAndFloat(sorted.type, values.type) ? exact : plain;
  if (batch.length > 0)
    call.launch(searchRows, precedes, sorted.data, sought, out.data, sizeOf(batch), length, each);
  else if (call.device.lanes >= 16 && sorted.type.bytes === 4 && length >= 2 * TABLE && values.size >= MANY)
    call.launch(searchFromTree, precedes, makerOf(sorted.type), sorted.data, sought, out.data);
  else call.launch(searchAll, precedes, sorted.data, sought, out.data);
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

library(() => ({
  parallel,
  TABLE,
  boundOf,
  isBelow,
  isAtMost,
  isExactlyBelow,
  isExactlyAtMost,
  searchAll,
  searchFromTree,
  searchRows,
}));

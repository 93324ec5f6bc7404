/** Operators on runs of equal elements. NaN equals NaN, and -0 equals 0. */
// oxlint-disable no-self-compare
import { i32, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { kinOf } from '../core/elements.ts';
import { copyOf } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import type { Flat } from '../core/tensor.ts';
import type {
  DataOf,
  Gives,
  Input,
  ItemOf,
  Like,
  Mode,
  Operator,
  OutOptions,
  Output,
} from '../core/types.ts';
import type { Combiner } from '../scans/combiners.ts';
import { FAN, type Pyramid, pyramidOf, resultTypeOf } from '../scans/pyramid.ts';
import { sortFlat } from '../sorts/flat.ts';
import { Counted, type CountOptions } from './counted.ts';
import { select, type Selection } from './select.ts';

export interface UniqueOptions extends OutOptions, CountOptions {
  /** Drops only an element that equals the one before it, and so needs no sort. */
  readonly consecutive?: boolean | undefined;
}

export interface Unique<How extends Mode> {
  <X extends Input>(x: X, options?: UniqueOptions): Gives<How, Like<X>>;
}

export interface ReduceByKeyOptions<Item = number> extends CountOptions {
  /** By default `'sum'`. */
  readonly op?: Combiner<Item> | undefined;
  /** Sorts copies of the pairs by key first, so that each key gives one result wherever its values are. */
  readonly sort?: boolean | undefined;
  readonly out?: { readonly keys?: Output | undefined; readonly values?: Output | undefined } | undefined;
}

export interface ReduceByKey<How extends Mode> {
  <Keys extends Input, Values extends Input>(
    keys: Keys,
    values: Values,
    options?: ReduceByKeyOptions<ItemOf<Values>> | Combiner<ItemOf<Values>>,
  ): Gives<
    How,
    {
      keys: Like<Keys>;
      values: Like<
        Keys,
        DataOf<Values> extends Float32Array | ArrayLike<bigint>
          ? DataOf<Values>
          : DataOf<Values> | Float64Array
      >;
    }
  >;
}

/** The first element of each run, and where it is. */
class Heads implements Selection {
  readonly x: Flat;
  readonly out: Flat;
  readonly starts: Flat | null;

  constructor(x: Flat, out: Flat, starts: Flat | null) {
    this.x = x;
    this.out = out;
    this.starts = starts;
  }

  keeps(index: number): boolean {
    const item = this.x[index];
    const earlier = this.x[Math.max(index - 1, 0)];
    const [isNumber, wasNumber] = [item === item, earlier === earlier];
    return index === 0 || isNumber !== wasNumber || (isNumber && item !== earlier);
  }

  put(index: number, place: number): void {
    const { out, starts } = this;
    out[place] = this.x[index];
    if (starts) starts[place] = index;
  }
}

function foldRuns(pyramid: Pyramid, starts: Flat, count: Flat, out: Flat): void {
  pyramid.build(FAN);
  for (const run of parallel(starts.length))
    if (run < count[0])
      out[run] = pyramid.fold(starts[run], run + 1 < count[0] ? starts[run + 1] : starts.length);
}

function planUnique(call: Call, given: Input, settings?: UniqueOptions): unknown {
  const options = call.options(settings, ['consecutive', 'out', 'count']);
  let x = call.input('x', given);
  const counted = new Counted(call, options.count, x.size);
  const out = counted.output(options.out, [x.type]);
  call.requireApart(counted.count, x);
  if (options.consecutive) call.requireApart(out, x);
  else sortFlat(call, (x = copyOf(call, x)), undefined, false);
  select(call, new Heads(x.data, out.data, null), x.size, counted.count);
  return counted.result(out);
}

function planByKey(
  call: Call,
  givenKeys: Input,
  givenValues: Input,
  settings?: ReduceByKeyOptions<never> | Combiner<never>,
): unknown {
  const isOp = typeof settings === 'function' || typeof settings === 'string';
  const {
    op = 'sum',
    sort,
    out,
    count,
  } = call.options(isOp ? { op: settings } : settings, ['op', 'sort', 'out', 'count']);
  const targets = call.options(out, ['keys', 'values']);
  let [keys, values] = [call.input('keys', givenKeys), call.input('values', givenValues)];
  call.requireShapes(keys.size === values.size, 'a value for each key', keys, values);
  const counted = new Counted(call, count, keys.size);
  const heads = counted.output(targets.keys, [keys.type], 'out.keys');
  const totals = counted.output(
    targets.values,
    [resultTypeOf(op, values.type), ...kinOf(values.type)],
    'out.values',
  );
  call.requireApart(counted.count, keys, values);
  if (sort) sortFlat(call, (keys = copyOf(call, keys)), (values = copyOf(call, values)), false);
  call.requireApart(heads, keys, values, totals);
  call.requireApart(totals, values);
  const [starts, pyramid] = [call.scratch(i32, keys.size), pyramidOf(call, op, values, FAN)];
  select(call, new Heads(keys.data, heads.data, starts.data), keys.size, counted.count);
  if (keys.size > 0) call.launch(foldRuns, pyramid, starts.data, counted.count.data, totals.data);
  return { keys: counted.result(heads), values: counted.result(totals) };
}

/**
 * The distinct elements, in ascending order.
 *
 * @example
 * await unique(Int32Array.of(3, 1, 3, 3)); // [1, 3]
 * await unique(Int32Array.of(3, 1, 3, 3), { consecutive: true }); // [3, 1, 3]
 */
export const unique: Operator<Unique<'await'>, Unique<'sync'>> = operator('unique', planUnique);

/**
 * For each run of equal keys: the key, and the sum of its values or the result of another `op`. Floats are added in a
 * fixed tree, so a long run stays accurate and every call gives the same bits.
 *
 * @example
 * const { keys, values } = await reduceByKey(Int32Array.of(7, 7, 9), Float32Array.of(1, 2, 4)); // [7, 9], [3, 4]
 */
export const reduceByKey: Operator<ReduceByKey<'await'>, ReduceByKey<'sync'>> = operator(
  'reduceByKey',
  planByKey,
);

library(() => ({ parallel, FAN, Heads, foldRuns }));

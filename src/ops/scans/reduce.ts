/** Combines all the elements with a user's function. */
import { f64, library } from 'isokernel';
import type { Call } from '../core/call.ts';
import { isBig, isFloat, kinOf } from '../core/elements.ts';
import { fill, heldAs, itemFor } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import type { Gives, GivesOne, Input, ItemOf, Mode, Operator, OutOptions, Output } from '../core/types.ts';
import { type Combiner, identityOf, requireItem } from './combiners.ts';
import { type Pyramid, pyramidOf, resultTypeOf } from './pyramid.ts';

export interface ReduceOptions<Item = number> extends OutOptions {
  /** What comes before the first element, and so the result for none. It counts once, and need not be an identity. */
  readonly initial?: Item | undefined;
}

export interface Reduce<How extends Mode> {
  <X extends Input, Out extends Output>(
    x: X,
    op: Combiner<ItemOf<X>>,
    options: ReduceOptions<ItemOf<X>> & { readonly out: Out },
  ): Gives<How, Out>;
  <X extends Input, Out extends Output>(
    x: X,
    op: Combiner<ItemOf<X>>,
    initial: ItemOf<X>,
    options: { readonly out: Out },
  ): Gives<How, Out>;
  <X extends Input>(
    x: X,
    op: Combiner<ItemOf<X>>,
    initial?: ItemOf<X> | ReduceOptions<ItemOf<X>>,
  ): GivesOne<How, ItemOf<X>>;
}

/** How many elements one iteration takes. All but the first of them fill whole vectors. */
const RUNS = { cpu: 513, whole: 4097, gpu: 32 };

/** Integers do not round, so they take longer runs, if there are enough of those for each lane to have one. */
const runOf = (call: Call, { type, size }: Tensor): number =>
  call.isGpu ? RUNS.gpu : !isFloat(type) && size >= call.device.lanes * RUNS.whole ? RUNS.whole : RUNS.cpu;

function reduceAll(
  pyramid: Pyramid,
  run: number,
  hasInitial: boolean,
  initial: number,
  out: Flat | null,
): number {
  pyramid.build(run);
  const { combine, totals } = pyramid;
  const total = pyramid.totalAt(totals.length - 1);
  const result = hasInitial ? combine(initial, total) : total;
  if (out) out[0] = result;
  return result;
}

function plan(
  call: Call,
  given: Input,
  op: Combiner<never>,
  third?: ReduceOptions | number,
  fourth?: ReduceOptions,
): unknown {
  const isOptions = typeof third === 'object';
  const options = call.options(isOptions ? third : fourth, ['initial', 'out']);
  const { initial = isOptions ? undefined : third, out: target } = options;
  const x = call.input('x', given);
  const run = runOf(call, x);
  const pyramid = pyramidOf(call, op, x, run);
  const type = resultTypeOf(op, x.type);
  const hasInitial = initial !== undefined;
  if (x.size === 0 && !hasInitial && typeof op === 'function')
    throw new TypeError('`reduce` needs an `initial` value for an empty array.');
  const first = hasInitial
    ? requireItem(call, 'initial', initial, isBig(type) ? type : f64)
    : x.size > 0
      ? itemFor(x, 0)
      : identityOf(op, type);
  if (target === undefined && call.mode !== 'enqueue')
    return x.size > 0 ? call.evaluate(reduceAll, pyramid, run, hasInitial, first, null) : first;
  const out = call.output(target, [type, ...kinOf(type)], []);
  if (x.size > 0) call.launch(reduceAll, pyramid, run, hasInitial, first, out.data);
  else fill(call, out, heldAs(out.type, first));
  return out;
}

/**
 * Combines all the elements, in order, with an associative function.
 *
 * @example
 * const largest = await reduce(x, (a, b) => Math.max(Math.abs(a), Math.abs(b)), 0);
 */
export const reduce: Operator<Reduce<'await'>, Reduce<'sync'>, Reduce<'enqueue'>> = operator('reduce', plan);

library(() => ({ reduceAll }));

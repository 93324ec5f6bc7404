/** Keeps some of the elements, in order. */
import { library } from 'isokernel';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import type { Flat } from '../core/tensor.ts';
import type { Gives, Input, ItemOf, Like, Mode, Operator, OutOptions } from '../core/types.ts';
import { Counted, type CountOptions } from './counted.ts';
import { select, type Selection } from './select.ts';

export interface CompactOptions extends OutOptions, CountOptions {}

/** It may be called twice for an element, so it must change nothing. */
export type Predicate<Item = number> = (value: Item, index: number) => unknown;

export interface Compact<How extends Mode> {
  <X extends Input>(
    x: X,
    keep?: Input | readonly boolean[] | Predicate<ItemOf<X>>,
    options?: CompactOptions,
  ): Gives<How, Like<X>>;
}

const itself = (value: number): number => value;

class Filter implements Selection {
  readonly test: Predicate;
  readonly tested: Flat;
  readonly x: Flat;
  readonly out: Flat;

  constructor(test: Predicate, tested: Flat, x: Flat, out: Flat) {
    this.test = test;
    this.tested = tested;
    this.x = x;
    this.out = out;
  }

  keeps(index: number): boolean {
    const { test } = this;
    return !!test(this.tested[index], index);
  }

  put(index: number, place: number): void {
    const { out } = this;
    out[place] = this.x[index];
  }
}

function plan(
  call: Call,
  given: Input,
  keep: Input | Predicate = itself,
  settings?: CompactOptions,
): unknown {
  const options = call.options(settings, ['out', 'count']);
  const x = call.input('x', given);
  const flags = typeof keep === 'function' ? x : call.input('keep', keep);
  call.requireShapes(flags.size === x.size, 'a flag for each element', x, flags);
  const counted = new Counted(call, options.count, x.size);
  const out = counted.output(options.out, [x.type]);
  for (const written of [out, counted.count]) call.requireApart(written, x, flags);
  select(
    call,
    new Filter(typeof keep === 'function' ? keep : itself, flags.data, x.data, out.data),
    x.size,
    counted.count,
  );
  return counted.result(out);
}

/**
 * The elements that pass a test, or whose flags are truthy, in order. By default, those that are truthy themselves.
 *
 * @example
 * const positive = await compact(x, (value) => value > 0);
 * const living = await compact(ages, isAlive);
 */
export const compact: Operator<Compact<'await'>, Compact<'sync'>> = operator('compact', plan);

library(() => ({ itself, Filter }));

/** The softmax along an axis. */
import { library } from 'isokernel';
import { linesOf } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from '../core/types.ts';
import { firstInput, keptFrom, typesLike } from './operands.ts';
import { lowest } from './parts.ts';
import { type Rows, rowsOf } from './row-plans.ts';
import { passRows } from './rows.ts';

export interface SoftmaxOptions extends OutOptions, ShapeOptions {
  /** By default the last, which is -1. */
  readonly axis?: number | undefined;
}

export interface Softmax<How extends Mode> {
  <X extends Input>(x: X, options?: SoftmaxOptions): Gives<How, Like<X>>;
}

function softmaxRows(rows: Rows, x: Flat, out: Flat): void {
  passRows(rows, out, {
    read: (_, start) => (offset) => x[start + offset],
    initial: lowest(rows.precision),
    fold: (most, value) => Math.max(most, value),
    revise: (most) => (value) => Math.exp(value - most),
    finish(sum) {
      const factor = 1 / sum;
      return (weight) => weight * factor;
    },
  });
}

function plan(call: Call, given: unknown, options?: SoftmaxOptions): Tensor {
  const { shape, axis = -1, out: target } = call.options(options, ['axis', 'shape', 'out']);
  const x = firstInput(call, 'x', given, shape);
  const { length, inner } = linesOf(call, x, axis);
  const out = call.output(target, typesLike(x), x.shape);
  if (out.size === 0) return out;
  call.launch(softmaxRows, rowsOf(call, out, length, inner), keptFrom(call, out, x, true).data, out.data);
  return out;
}

/**
 * `exp(x)` over its sum along an axis, with no overflow. As in PyTorch, a row of `-Infinity` gives NaN.
 *
 * @example
 * const chances = await softmax(logits, { shape: [batch, classes] });
 */
export const softmax: Operator<Softmax<'await'>, Softmax<'sync'>> = operator('softmax', plan);

library(() => ({ lowest, passRows, softmaxRows }));

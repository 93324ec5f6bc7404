/** Reads elements, or rows, at given indices. */
import { library, parallel } from 'isokernel';
import { type Lines, linesOf } from './core/axes.ts';
import type { Call } from './core/call.ts';
import { bitsIn } from './core/moves.ts';
import { operator } from './core/operator.ts';
import type { Flat, Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from './core/types.ts';

export interface GatherOptions extends OutOptions, ShapeOptions {
  /** The axis that the indices count along. By default 0. */
  readonly axis?: number | undefined;
}

export interface Gather<How extends Mode> {
  <X extends Input>(x: X, indices: Input, options?: GatherOptions): Gives<How, Like<X>>;
}

/** The index of a row. One that is wrong could still lead to an element of the array, which the usual check would pass. */
export function indexAt(indices: Flat, n: number, length: number): number {
  const index = Number(indices[n]);
  if (!(index >= 0 && index < length && Math.trunc(index) === index))
    throw new Error(`indices[${n}] is ${index}, which is not an index of an axis of length ${length}.`);
  return index | 0;
}

function gatherElements(x: Flat, indices: Flat, out: Flat): void {
  for (const n of parallel(indices.length)) out[n] = x[Number(indices[n])];
}

function gatherRows(x: Flat, indices: Flat, out: Flat, { outer, length, inner }: Lines): void {
  for (const [o, n, i] of parallel(outer, indices.length, inner))
    out[(o * indices.length + n) * inner + i] = x[(o * length + indexAt(indices, n, length)) * inner + i];
}

export function gatherInto(call: Call, x: Tensor, indices: Tensor, out: Tensor, lines: Lines): void {
  if (lines.outer === 1 && lines.inner === 1)
    call.launch(gatherElements, bitsIn(x), indices.data, bitsIn(out));
  else call.launch(gatherRows, bitsIn(x), indices.data, bitsIn(out), lines);
}

function plan(call: Call, given: Input, places: Input, options?: GatherOptions): Tensor {
  const { axis = 0, shape, out: target } = call.options(options, ['axis', 'shape', 'out']);
  const [x, indices] = [call.input('x', given, shape), call.input('indices', places)];
  const lines = linesOf(call, x, axis);
  const out = call.output(target, x.type, x.shape.toSpliced(lines.axis, 1, ...indices.shape));
  call.requireApart(out, x, indices);
  gatherInto(call, x, indices, out, lines);
  return out;
}

/**
 * `out[n] = x[indices[n]]`, for elements or rows. A bad index is a `KernelError`.
 *
 * @example
 * const ordered = await gather(heights, await argsort(ages));
 */
export const gather: Operator<Gather<'await'>, Gather<'sync'>> = operator('gather', plan);

library(() => ({ parallel, indexAt, gatherElements, gatherRows }));

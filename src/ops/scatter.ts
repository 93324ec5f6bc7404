/** Writes elements, or rows, at given indices. */
import { i32, library, parallel, u32 } from 'isokernel';
import { requireChoice, requireCount } from './core/axes.ts';
import type { Call } from './core/call.ts';
import { isBig, isSigned } from './core/elements.ts';
import { bitsIn, fill } from './core/moves.ts';
import { operator } from './core/operator.ts';
import { type Flat, sizeOf, type Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, Output, ShapeOptions } from './core/types.ts';
import { indexAt } from './gather.ts';
import { identityOf } from './scans/combiners.ts';

export interface ScatterOptions extends ShapeOptions {
  /** The array to write into. What no index names keeps its value. */
  readonly out?: Output | undefined;
  /** The first extent of a new array, which starts as zeros, or as what `op` ignores. By default the number of indices. */
  readonly length?: number | undefined;
  /** Combines each value with what is there. Without it, the last value for an index wins. */
  readonly op?: 'sum' | 'min' | 'max' | undefined;
}

export interface Scatter<How extends Mode> {
  <Out extends Output>(
    values: Input,
    indices: Input,
    out: Out | (ScatterOptions & { readonly out: Out }),
  ): Gives<How, Out>;
  <Values extends Input>(values: Values, indices: Input, options?: ScatterOptions): Gives<How, Like<Values>>;
}

type Update = (out: Flat, at: number, value: number) => void;

const addAt: Update = (out, at, value) => void (out[at] += value);
const lowerAt: Update = (out, at, value) => void (out[at] = Math.min(out[at], value));
const raiseAt: Update = (out, at, value) => void (out[at] = Math.max(out[at], value));

const UPDATES = { sum: addAt, min: lowerAt, max: raiseAt };

function accumulate(
  update: Update,
  values: Flat,
  indices: Flat,
  out: Flat,
  length: number,
  width: number,
): void {
  for (const [n, i] of parallel(indices.length, width))
    update(out, indexAt(indices, n, length) * width + i, values[n * width + i]);
}

const highOf = (item: number): number => Number((item as unknown as bigint) >> 32n);
const lowOf = (item: number): number => Number(BigInt.asUintN(32, item as never));

/** For `min` and `max` of bigints, which have no atomic: the upper halves compete, then the lower halves of those that tie. */
function chooseByHalves(
  update: Update,
  values: Flat,
  indices: Flat,
  out: Flat,
  highs: Flat,
  lows: Flat,
  length: number,
  width: number,
): void {
  for (const at of parallel(out.length)) highs[at] = highOf(out[at]);
  for (const [n, i] of parallel(indices.length, width))
    update(highs, indexAt(indices, n, length) * width + i, highOf(values[n * width + i]));
  for (const at of parallel(out.length))
    lows[at] = highOf(out[at]) === highs[at] ? lowOf(out[at]) : update === lowerAt ? 0xffffffff : 0;
  for (const [n, i] of parallel(indices.length, width)) {
    const [at, value] = [indexAt(indices, n, length) * width + i, values[n * width + i]];
    if (highOf(value) === highs[at]) update(lows, at, lowOf(value));
  }
  for (const at of parallel(out.length)) out[at] = ((BigInt(highs[at]) << 32n) | BigInt(lows[at])) as never;
}

function storeInOrder(values: Flat, indices: Flat, out: Flat): void {
  for (let n = 0; n < indices.length; n++) out[Number(indices[n])] = values[n];
}

/** `winners` starts as zeros, and gets one more than the last position at which each index is named. */
function storeWinners(values: Flat, indices: Flat, out: Flat, winners: Flat, width: number): void {
  for (const n of parallel(indices.length)) raiseAt(winners, indexAt(indices, n, winners.length), n + 1);
  for (const [n, i] of parallel(indices.length, width)) {
    const index = Number(indices[n]) | 0;
    if (winners[index] === n + 1) out[index * width + i] = values[n * width + i];
  }
}

const isArray = (value: unknown): value is Output =>
  typeof value === 'object' && value !== null && ('byteLength' in value || 'data' in value);

function plan(call: Call, given: Input, places: Input, third?: ScatterOptions | Output): Tensor {
  const {
    op,
    out: target,
    ...options
  } = call.options(isArray(third) ? { out: third } : third, ['op', 'length', 'shape', 'out']);
  const [values, indices] = [call.input('values', given, options.shape), call.input('indices', places)];
  const update = op === undefined ? undefined : requireChoice(call, 'op', op, UPDATES);
  const hasRows = indices.shape.every((extent, n) => extent === values.shape[n]);
  call.requireShapes(
    hasRows || values.size === indices.size,
    'a value, or a row of values, for each index',
    values,
    indices,
  );
  const row = hasRows ? values.shape.slice(indices.shape.length) : [];
  const width = sizeOf(row);
  let out: Tensor;
  if (target === undefined) {
    out = call.output(target, values.type, [
      requireCount(call, 'length', options.length ?? indices.size),
      ...row,
    ]);
    fill(call, out, identityOf(op ?? 'sum', out.type));
  } else {
    out = call.inout('out', target);
    call.requireType(out, [values.type]);
    const fits = out.shape.length > 1 ? `${out.shape.slice(1)}` === `${row}` : out.size % (width || 1) === 0;
    call.requireShapes(fits, 'rows of one shape', values, out);
    call.requireApart(out, values, indices);
  }
  if (width === 0) return out;
  if (update && update !== addAt && isBig(out.type)) {
    const [highs, lows] = [isSigned(out.type) ? i32 : u32, u32].map(
      (type) => call.scratch(type, out.size).data,
    );
    call.launch(
      chooseByHalves,
      update,
      values.data,
      indices.data,
      out.data,
      highs,
      lows,
      out.size / width,
      width,
    );
  } else if (update)
    call.launch(accumulate, update, values.data, indices.data, out.data, out.size / width, width);
  else if (!call.isGpu && width === 1) call.launch(storeInOrder, bitsIn(values), indices.data, bitsIn(out));
  else
    call.launch(
      storeWinners,
      bitsIn(values),
      indices.data,
      bitsIn(out),
      call.zeros(i32, out.size / width).data,
      width,
    );
  return out;
}

/**
 * `out[indices[n]] = values[n]`, for elements or rows. A bad index is a `KernelError`.
 *
 * @example
 * await scatter(Int32Array.of(7, 8, 9), Int32Array.of(2, 0, 1)); // [8, 9, 7]
 * await scatter(forces, nodes, { op: 'sum', out: totals });
 */
export const scatter: Operator<Scatter<'await'>, Scatter<'sync'>> = operator('scatter', plan);

library(() => ({
  parallel,
  indexAt,
  addAt,
  lowerAt,
  raiseAt,
  accumulate,
  highOf,
  lowOf,
  chooseByHalves,
  storeInOrder,
  storeWinners,
}));

/** The greatest or least few elements of each row. */
import { i32, library, parallel } from 'isokernel';
import { requireCount } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { INDEX_TYPES } from '../core/elements.ts';
import { bitsIn } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import { type Flat, showShape, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, Output, ShapeOptions } from '../core/types.ts';
import { greater } from '../scans/combiners.ts';
import { codeTypeOf, type Coding, codingOf } from './codes.ts';
import { orderRows, rowLengthOf } from './rows.ts';

export interface TopKOptions extends ShapeOptions {
  /** `false` gives the least elements, in ascending order. */
  readonly largest?: boolean | undefined;
  readonly out?: { readonly values?: Output | undefined; readonly indices?: Output | undefined } | undefined;
}

export interface TopK<How extends Mode> {
  <X extends Input>(
    x: X,
    k: number,
    options?: TopKOptions,
  ): Gives<How, { values: Like<X>; indices: Like<X, Int32Array> }>;
}

/** Up to this many are kept by insertion. For more, a sort is quicker. */
const FEW = 128;

/** How many iterations keep a device busy. */
const ENOUGH = { cpu: 16, gpu: 2 ** 14 };

/** Rows of indices into the whole array. */
interface Candidates {
  readonly indices: Flat | null;
  readonly length: number;
}

/** Keeps the best `k` of each part of each row, in order. No part has fewer, and the last takes what is left over. */
function keepBest(
  coding: Coding,
  bits: Flat,
  { indices, length }: Candidates,
  best: Flat,
  codes: Flat,
  rows: number,
  parts: number,
  k: number,
): void {
  const size = Math.floor(length / parts);
  for (const [row, part] of parallel(rows, parts)) {
    const first = (row * parts + part) * k;
    const from = row * length + part * size;
    const to = part === parts - 1 ? row * length + length : from + size;
    // Nothing worse than the last `k` can be kept, which spares rising data an insertion for each element.
    let worst = coding.encode(bits[indices ? indices[to - 1] : to - 1]);
    for (let i = to - k; i < to; i++) worst = greater(worst, coding.encode(bits[indices ? indices[i] : i]));
    let kept = 0;
    for (let i = from; i < to; i++) {
      const index = indices ? indices[i] : i;
      const code = coding.encode(bits[index]);
      if (code > worst) continue;
      if (code === worst && kept === k) continue;
      kept = Math.min(kept + 1, k);
      let place = first + kept - 1;
      for (; place > first && codes[place - 1] > code; place--) {
        codes[place] = codes[place - 1];
        best[place] = best[place - 1];
      }
      codes[place] = code;
      best[place] = index;
      if (kept === k) worst = codes[first + k - 1];
    }
  }
}

function takeFirst(
  bits: Flat,
  ordered: Candidates,
  values: Flat,
  indices: Flat,
  rows: number,
  length: number,
  k: number,
): void {
  for (const [row, n] of parallel(rows, k)) {
    const index = ordered.indices![row * ordered.length + n];
    values[row * k + n] = bits[index];
    indices[row * k + n] = index - row * length;
  }
}

function findFew(call: Call, x: Tensor, rows: number, k: number, largest: boolean): Candidates {
  let candidates: Candidates = { indices: null, length: x.size / rows };
  for (let parts = 0; parts !== 1;) {
    const wanted = call.isGpu ? ENOUGH.gpu / rows : parts === 0 ? ENOUGH.cpu / rows : 1;
    parts = Math.max(1, Math.floor(Math.min(wanted, candidates.length / (32 * k))));
    const [best, codes] = [i32, codeTypeOf(x.type)].map((type) => call.scratch(type, rows * parts * k).data);
    call.launch(keepBest, codingOf(x.type, largest), bitsIn(x), candidates, best, codes, rows, parts, k);
    candidates = { indices: best, length: parts * k };
  }
  return candidates;
}

function plan(call: Call, given: Input, k: number, options?: TopKOptions): object {
  const { largest = true, shape, out } = call.options(options, ['largest', 'shape', 'out']);
  const targets = call.options(out, ['values', 'indices']);
  const x = call.input('x', given, shape);
  const length = rowLengthOf(x);
  if (requireCount(call, 'k', k) > length)
    throw new RangeError(
      `\`topK\` cannot take ${k} elements from the last axis of \`x\`, which has the shape ${showShape(x.shape)}.`,
    );
  const result = [...x.shape.slice(0, -1), k];
  const values = call.output(targets.values, x.type, result, 'out.values');
  const indices = call.output(targets.indices, INDEX_TYPES, result, 'out.indices');
  call.requireApart(values, x, indices);
  call.requireApart(indices, x);
  if (values.size > 0) {
    const rows = x.size / length;
    const ordered =
      k <= FEW
        ? findFew(call, x, rows, k, !!largest)
        : { indices: orderRows(call, x, !!largest).data, length };
    call.launch(takeFirst, bitsIn(x), ordered, bitsIn(values), indices.data, rows, length, k);
  }
  return { values, indices };
}

/**
 * The `k` greatest elements of each row, in descending order, and their indices. NaN is the greatest, and the lowest
 * index wins a tie.
 *
 * @example
 * const { values, indices } = await topK(Float32Array.of(1, 9, 4), 2); // [9, 4], [1, 2]
 */
export const topK: Operator<TopK<'await'>, TopK<'sync'>> = operator('topK', plan);

library(() => ({ parallel, greater, keepBest, takeFirst }));

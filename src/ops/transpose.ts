/** Puts the axes of an array in another order. */
import { groups, library, parallel } from 'isokernel';
import type { Call } from './core/call.ts';
import { bitsOf } from './core/elements.ts';
import { bitsIn, copy } from './core/moves.ts';
import { operator } from './core/operator.ts';
import { type Flat, type FlatConstructor, makerOf, showShape, sizeOf, type Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from './core/types.ts';

export interface TransposeOptions extends OutOptions, ShapeOptions {
  /** For each axis of the result, the axis of `x` that it is. By default the last two trade places. */
  readonly axes?: readonly number[] | undefined;
}

export interface Transpose<How extends Mode> {
  <X extends Input>(x: X, options?: TransposeOptions): Gives<How, Like<X>>;
}

const SIDE = 32;

/** Fewer than this have the whole device, one after another. */
const FEW_MATRICES = 16;

/** An axis of the result, and how far apart its elements are in `x`. */
interface Axis {
  readonly extent: number;
  readonly step: number;
}

function transposeMatrix(x: Flat, out: Flat, first: number, rows: number, columns: number): void {
  for (const [column, row] of parallel(columns, rows))
    out[first + column * rows + row] = x[first + row * columns + column];
}

function transposeInTurn(x: Flat, out: Flat, count: number, rows: number, columns: number): void {
  for (let n = 0; n < count; n++) transposeMatrix(x, out, n * rows * columns, rows, columns);
}

function transposeTogether(x: Flat, out: Flat, count: number, rows: number, columns: number): void {
  for (const n of groups(count)) transposeMatrix(x, out, n * rows * columns, rows, columns);
}

/** A square goes through shared memory, so that both its reads and its writes are side by side. */
function transposeSquares(
  Held: FlatConstructor,
  x: Flat,
  out: Flat,
  count: number,
  rows: number,
  columns: number,
): void {
  for (const [n, down, across] of groups(count, Math.ceil(rows / SIDE), Math.ceil(columns / SIDE))) {
    const square = new Held(SIDE * (SIDE + 1));
    for (const [a, b] of parallel(SIDE, SIDE)) {
      const [row, column] = [down * SIDE + a, across * SIDE + b];
      if (row < rows && column < columns) square[a * (SIDE + 1) + b] = x[(n * rows + row) * columns + column];
    }
    for (const [b, a] of parallel(SIDE, SIDE)) {
      const [row, column] = [down * SIDE + a, across * SIDE + b];
      if (row < rows && column < columns)
        out[(n * columns + column) * rows + row] = square[a * (SIDE + 1) + b];
    }
  }
}

/** `others` are the axes before the last, innermost first. */
function permute(x: Flat, out: Flat, rows: number, last: Axis, others: readonly Axis[]): void {
  for (const [row, i] of parallel(rows, last.extent)) {
    let rest = row;
    let at = 0;
    for (const { extent, step } of others) {
      at += (rest % extent) * step;
      rest = Math.floor(rest / extent);
    }
    out[row * last.extent + i] = x[at + i * last.step];
  }
}

function requireAxes({ shape }: Tensor, given: readonly number[] | undefined): readonly number[] {
  const rank = shape.length;
  if (given === undefined) {
    if (rank < 2)
      throw new RangeError(
        `\`transpose\` needs two extents or more, but \`x\` has the shape ${showShape(shape)}. Pass a \`shape\`.`,
      );
    return shape.map((_, n) => (n < rank - 2 ? n : 2 * rank - 3 - n));
  }
  const axes = Array.isArray(given) ? given.map((axis: number) => (axis < 0 ? axis + rank : axis)) : [];
  if (axes.length === rank && shape.every((_, n) => axes.includes(n))) return axes;
  throw new RangeError(
    `\`transpose\` needs each axis of the shape ${showShape(shape)} once, but \`axes\` is [${given}].`,
  );
}

/** Leaves out extents of 1, and joins the neighbours that stay neighbours. */
function simplify(shape: readonly number[], order: readonly number[]): Axis[] {
  const axes: Axis[] = [];
  for (const n of order.filter((one) => shape[one] > 1)) {
    const [extent, step] = [shape[n], sizeOf(shape.slice(n + 1))];
    const joins = axes.at(-1)?.step === extent * step;
    axes.push({ extent: joins ? axes.pop()!.extent * extent : extent, step });
  }
  return axes;
}

function plan(call: Call, given: Input, settings?: TransposeOptions): Tensor {
  const options = call.options(settings, ['axes', 'shape', 'out']);
  const x = call.input('x', given, options.shape);
  const order = requireAxes(x, options.axes);
  const out = call.output(
    options.out,
    x.type,
    order.map((n) => x.shape[n]),
  );
  call.requireApart(out, x);
  const [last, ...others] = simplify(x.shape, order).toReversed();
  if (others.length === 0 || x.size === 0) copy(call, x, out);
  else if (others.length > 2 || others[0].step !== 1 || last.step !== others[0].extent)
    call.launch(permute, bitsIn(x), bitsIn(out), x.size / last.extent, last, others);
  else {
    const args = [bitsIn(x), bitsIn(out), others[1]?.extent ?? 1, last.extent, last.step] as const;
    const Held = makerOf(bitsOf(x.type));
    if (call.isGpu && Math.min(last.extent, last.step) >= SIDE / 4)
      call.launch(transposeSquares, Held, ...args);
    else call.launch(args[2] < FEW_MATRICES ? transposeInTurn : transposeTogether, ...args);
  }
  return out;
}

/**
 * Swaps the last two axes, or puts all of them in the order of `axes`.
 *
 * @example
 * const columns = await transpose(rows, { shape: [480, 640] });
 * const planes = await transpose(image, { axes: [2, 0, 1] });
 */
export const transpose: Operator<Transpose<'await'>, Transpose<'sync'>> = operator('transpose', plan);

library(() => ({
  groups,
  parallel,
  SIDE,
  transposeMatrix,
  transposeInTurn,
  transposeTogether,
  transposeSquares,
  permute,
}));

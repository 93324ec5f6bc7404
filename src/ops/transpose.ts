/** Puts the axes of an array in another order. */
import { library, parallel } from 'isokernel';
import type { Call } from './core/call.ts';
import { operator } from './core/operator.ts';
import { type Flat, showShape, sizeOf, type Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from './core/types.ts';

export interface TransposeOptions extends OutOptions, ShapeOptions {}

export interface Transpose<How extends Mode> {
  <X extends Input>(x: X, options?: TransposeOptions): Gives<How, Like<X>>;
}

function transposeMatrices(x: Flat, out: Flat, count: number, rows: number, columns: number): void {
  for (const [n, column, row] of parallel(count, columns, rows))
    out[(n * columns + column) * rows + row] = x[(n * rows + row) * columns + column];
}

function plan(call: Call, given: Input, options?: TransposeOptions): Tensor {
  const { shape, out: target } = call.options(options, ['shape', 'out']);
  const x = call.input('x', given, shape);
  if (x.shape.length < 2)
    throw new RangeError(
      `\`transpose\` needs two extents or more, but \`x\` has the shape ${showShape(x.shape)}.`,
    );
  const batch = x.shape.slice(0, -2);
  const [rows, columns] = x.shape.slice(-2);
  const out = call.output(target, x.type, [...batch, columns, rows]);
  call.requireApart(out, x);
  call.launch(transposeMatrices, x.data, out.data, sizeOf(batch), rows, columns);
  return out;
}

/**
 * Swaps the last two axes.
 *
 * @example
 * const columns = await transpose(rows, { shape: [480, 640] });
 */
export const transpose: Operator<Transpose<'await'>, Transpose<'sync'>> = operator('transpose', plan);

library(() => ({ parallel, transposeMatrices }));

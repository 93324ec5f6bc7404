/** Solves triangular systems. The matrix is halved until it is small, so that products do nearly all the work. */
import { f16, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import { isSameShape, sizeOf, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions } from '../core/types.ts';
import { scaleInto } from './elementwise.ts';
import type { PairOptions } from './matmul.ts';
import { cornerOf, elementOf, type Matrix, matrixOf, placeIn, productOf, transposed } from './matrix.ts';
import {
  firstInput,
  flagOption,
  keptFrom,
  nextInput,
  numberOption,
  precisionOf,
  typesLike,
  workingType,
} from './operands.ts';
import { floats, type Precision } from './parts.ts';
import { multiply } from './product.ts';
import { byVendor } from './vendor.ts';

export interface TrsmOptions extends OutOptions, PairOptions {
  /** `'left'`, the default, solves `a x = alpha b`. `'right'` solves `x a = alpha b`. */
  readonly side?: 'left' | 'right' | undefined;
  /** Which triangle of `a` is read: by default the lower. Give either of these. */
  readonly upper?: boolean | undefined;
  readonly lower?: boolean | undefined;
  /** Solves with the transpose of that triangle. */
  readonly transpose?: boolean | undefined;
  /** Takes the diagonal as ones, without reading it. */
  readonly unitDiagonal?: boolean | undefined;
  readonly alpha?: number | undefined;
}

export interface Trsm<How extends Mode> {
  <B extends Input>(a: Input, b: B, options?: TrsmOptions): Gives<How, Like<B>>;
}

/** `count` systems `triangle x = x`, each of `size` equations and `columns` right-hand sides. */
export interface System {
  readonly precision: Precision;
  readonly triangle: Matrix;
  readonly x: Matrix;
  readonly count: number;
  readonly size: number;
  readonly columns: number;
  readonly upper: boolean;
  readonly unitDiagonal: boolean;
}

const BLOCK = 32;

function substitute({ precision, triangle, x, count, size, columns, upper, unitDiagonal }: System): void {
  const [first, way] = upper ? [size - 1, -1] : [0, 1];
  for (const [z, j] of parallel(count, columns)) {
    const known = floats(precision, BLOCK);
    for (let step = 0; step < size; step++) {
      const i = first + way * step;
      let value = elementOf(x, z, i, j);
      for (let p = 0; p < step; p++) value -= elementOf(triangle, z, i, first + way * p) * known[p];
      x.data[placeIn(x, z, i, j)] = known[step] = unitDiagonal ? value : value / elementOf(triangle, z, i, i);
    }
  }
}

const partOf = (system: System, start: number, size: number): System => ({
  ...system,
  triangle: cornerOf(system.triangle, start, start),
  x: cornerOf(system.x, start, 0),
  size,
});

function solve(call: Call, system: System): void {
  const { precision, triangle, count, size, columns, upper } = system;
  if (size <= BLOCK) return call.launch(substitute, system);
  const half = BLOCK * Math.ceil(size / 2 / BLOCK);
  const [early, late] = upper ? [size - half, 0] : [0, half];
  const [solved, rest] = [partOf(system, early, half), partOf(system, late, size - half)];
  solve(call, solved);
  const [a, extents] = [cornerOf(triangle, late, early), { count, m: rest.size, n: columns, k: half }];
  multiply(
    call,
    productOf({ precision, ...extents, a, b: solved.x, out: rest.x, alpha: -1, addend: rest.x }),
  );
  solve(call, rest);
}

function readsUpper(call: Call, { upper, lower }: TrsmOptions): boolean {
  if (lower === undefined) return flagOption(call, 'upper', upper);
  if (upper === lower)
    throw new TypeError(`\`trsm\` needs one triangle, but \`upper\` and \`lower\` are both ${lower}.`);
  return !flagOption(call, 'lower', lower);
}

function plan(call: Call, givenA: unknown, givenB: unknown, given?: TrsmOptions): Tensor {
  const options = call.options(given, [
    'side',
    'upper',
    'lower',
    'transpose',
    'unitDiagonal',
    'alpha',
    'shapeA',
    'shapeB',
    'out',
  ]);
  const { side = 'left' } = options;
  if (side !== 'left' && side !== 'right')
    throw new TypeError("`trsm` needs `side` to be 'left' or 'right'.");
  const alpha = numberOption(call, 'alpha', options.alpha, 1);
  const unitDiagonal = flagOption(call, 'unitDiagonal', options.unitDiagonal);
  // A system on the right is the transpose of one on the left.
  const isTurned = flagOption(call, 'transpose', options.transpose) !== (side === 'right');
  const upper = readsUpper(call, options) !== isTurned;
  const b = firstInput(call, 'b', givenB, options.shapeB);
  const a = nextInput(call, b, 'a', givenA, options.shapeA);
  const size = a.shape.at(-1)!;
  call.requireShapes(
    a.shape.length > 1 && a.shape.at(-2) === size,
    'a square `a` (give a flat one `shapeA`)',
    a,
    b,
  );
  const [height, width] =
    b.shape.length > 1 ? b.shape.slice(-2) : side === 'left' ? [b.size, 1] : [1, b.size];
  const [equations, columns] = side === 'left' ? [height, width] : [width, height];
  call.requireShapes(
    equations === size,
    `as many ${side === 'left' ? 'rows' : 'columns'} in \`b\` as in \`a\``,
    a,
    b,
  );
  const batch = b.shape.slice(0, -2);
  call.requireShapes(
    a.shape.length === 2 || isSameShape(a.shape.slice(0, -2), batch),
    'one matrix in `a`, or the batch of `b`',
    a,
    b,
  );
  const out = call.output(options.out, typesLike(b), b.shape);
  if (out.size === 0) return out;

  const stored = matrixOf(keptFrom(call, out, a).data, size, a.shape.length > 2 ? size * size : 0);
  const work = out.type === f16 ? call.scratch(workingType(b), out.size) : out;
  call.launch(scaleInto, alpha, keptFrom(call, work, b, true).data, work.data);
  const x = matrixOf(work.data, width, height * width);
  const system = {
    precision: precisionOf(b),
    triangle: isTurned ? transposed(stored) : stored,
    x: side === 'left' ? x : transposed(x),
    count: sizeOf(batch),
    size,
    columns,
    upper,
    unitDiagonal,
  };
  if (system.count > 1 || !byVendor(call, { routine: 'trsm', ...system })) solve(call, system);
  if (work !== out) call.launch(scaleInto, 1, work.data, out.data);
  return out;
}

/**
 * Solves `a x = alpha b` for a triangular `a`, and gives `x`. `b` is a vector, a matrix or a batch, and may be `out`.
 *
 * @example
 * const y = await trsm(cholesky, b);
 * const x = await trsm(cholesky, y, { transpose: true, out: y });
 */
export const trsm: Operator<Trsm<'await'>, Trsm<'sync'>> = operator('trsm', plan);

library(() => ({ parallel, elementOf, placeIn, floats, BLOCK, substitute }));

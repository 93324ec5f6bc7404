/** Products of matrices, and of a matrix and a vector. */
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import type { Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from '../core/types.ts';
import { broadcast, runsOf } from './batches.ts';
import { type Matrix, productOf } from './matrix.ts';
import {
  firstInput,
  flagOption,
  keptFrom,
  nextInput,
  numberOption,
  precisionOf,
  typesLike,
} from './operands.ts';
import { multiply } from './product.ts';

export interface ScalingOptions extends OutOptions {
  /** Multiplies the product. By default 1. */
  readonly alpha?: number | undefined;
  /** Multiplies what `out` holds, which is then added. With 0, the default, `out` is not read. */
  readonly beta?: number | undefined;
}

export interface PairOptions {
  /** The shapes of `a` and `b` as they are stored, if they are flat. */
  readonly shapeA?: readonly number[] | undefined;
  readonly shapeB?: readonly number[] | undefined;
}

export interface MatmulOptions extends ScalingOptions, PairOptions {
  /** Swaps the last two axes of `a`, or of `b`, with no copy. */
  readonly transposeA?: boolean | undefined;
  readonly transposeB?: boolean | undefined;
}

export interface GemvOptions extends ScalingOptions, ShapeOptions {
  readonly transpose?: boolean | undefined;
}

export interface Matmul<How extends Mode> {
  <A extends Input>(a: A, b: Input, options?: MatmulOptions): Gives<How, Like<A>>;
}

export interface Gemv<How extends Mode> {
  <A extends Input>(a: A, x: Input, options?: GemvOptions): Gives<How, Like<A>>;
}

/** One side of a product. */
interface Factor {
  readonly tensor: Tensor;
  readonly batch: readonly number[];
  readonly rows: number;
  readonly columns: number;
  readonly order: Matrix['order'];
}

/** A vector is a row on the left, and a column on the right. */
function factorOf(tensor: Tensor, side: 'left' | 'right', transpose: boolean): Factor {
  const { shape, size } = tensor;
  if (shape.length < 2)
    return side === 'left'
      ? { tensor, batch: [], rows: 1, columns: size, order: 'rows' }
      : { tensor, batch: [], rows: size, columns: 1, order: 'columns' };
  const [batch, height, width] = [shape.slice(0, -2), shape.at(-2)!, shape.at(-1)!];
  return transpose
    ? { tensor, batch, rows: width, columns: height, order: 'columns' }
    : { tensor, batch, rows: height, columns: width, order: 'rows' };
}

function matricesOf({ tensor, rows, columns, order }: Factor, start: number, step: number): Matrix {
  const [lead, size] = [order === 'rows' ? columns : rows, rows * columns];
  return { data: tensor.data, order, start: start * size, lead, step: step * size };
}

function planProduct(call: Call, left: Factor, right: Factor, options: ScalingOptions): Tensor {
  const [a, b] = [left.tensor, right.tensor];
  const [alpha, beta] = [
    numberOption(call, 'alpha', options.alpha, 1),
    numberOption(call, 'beta', options.beta, 0),
  ];
  call.requireShapes(left.columns === right.rows, 'as many columns on the left as rows on the right', a, b);
  const batch = broadcast(left.batch, right.batch)!;
  call.requireShapes(!!batch, 'batch extents that are equal or 1', a, b);
  const [m, n] = [left.rows, right.columns];
  const shape = [...batch];
  if (a.shape.length > 1) shape.push(m);
  if (b.shape.length > 1) shape.push(n);
  if (beta !== 0) {
    if (options.out === undefined)
      throw new TypeError(
        `\`${call.name}\` needs \`out\` with a \`beta\`, which multiplies what \`out\` holds.`,
      );
    call.inout('out', options.out);
  }
  const out = call.output(options.out, typesLike(a), shape);
  if (out.size === 0) return out;
  const first = { ...left, tensor: keptFrom(call, out, a) };
  const second = { ...right, tensor: keptFrom(call, out, b) };
  for (const { count, starts, steps } of runsOf(left.batch, right.batch, batch)) {
    const result = matricesOf(
      { tensor: out, batch, rows: m, columns: n, order: 'rows' },
      starts[2],
      steps[2],
    );
    // Matrices that follow one another and share `b` are one tall matrix.
    const isTall = left.order === 'rows' && steps[0] === 1 && steps[1] === 0 && steps[2] === 1;
    multiply(
      call,
      productOf({
        precision: precisionOf(a),
        count: isTall ? 1 : count,
        m: isTall ? count * m : m,
        n,
        // As in BLAS, nothing that the factors hold then matters.
        k: alpha === 0 ? 0 : left.columns,
        a: matricesOf(first, starts[0], steps[0]),
        b: matricesOf(second, starts[1], steps[1]),
        out: result,
        alpha,
        beta,
        addend: beta === 0 ? undefined : result,
      }),
    );
  }
  return out;
}

function planMatmul(call: Call, givenA: unknown, givenB: unknown, given?: MatmulOptions): Tensor {
  const options = call.options(given, [
    'transposeA',
    'transposeB',
    'alpha',
    'beta',
    'shapeA',
    'shapeB',
    'out',
  ]);
  const a = firstInput(call, 'a', givenA, options.shapeA);
  const b = nextInput(call, a, 'b', givenB, options.shapeB);
  call.requireShapes(
    a.shape.length > 1 || b.shape.length > 1,
    'a matrix (give flat arrays `shapeA` and `shapeB`; for two vectors there is `dot`)',
    a,
    b,
  );
  const left = factorOf(a, 'left', flagOption(call, 'transposeA', options.transposeA));
  return planProduct(
    call,
    left,
    factorOf(b, 'right', flagOption(call, 'transposeB', options.transposeB)),
    options,
  );
}

function planGemv(call: Call, givenA: unknown, givenX: unknown, given?: GemvOptions): Tensor {
  const options = call.options(given, ['transpose', 'alpha', 'beta', 'shape', 'out']);
  const a = firstInput(call, 'a', givenA, options.shape);
  const x = nextInput(call, a, 'x', givenX);
  call.requireShapes(
    a.shape.length > 1 && x.shape.length === 1,
    'a matrix (give a flat one a `shape`) and a vector',
    a,
    x,
  );
  const left = factorOf(a, 'left', flagOption(call, 'transpose', options.transpose));
  return planProduct(call, left, factorOf(x, 'right', false), options);
}

/**
 * `out = alpha a b + beta out`, over the last two axes. The others are a batch, and broadcast as in NumPy.
 *
 * @example
 * const c = await matmul(device.from(a, { shape: [64, 32] }), device.from(b, { shape: [32, 48] }));
 * const gram = await matmul(x, x, { shapeA: [100, 8], shapeB: [100, 8], transposeA: true });
 */
export const matmul: Operator<Matmul<'await'>, Matmul<'sync'>> = operator('matmul', planMatmul);

/**
 * `out = alpha a x + beta out`, for a matrix or a batch of them, and a vector.
 *
 * @example
 * const y = await gemv(a, x, { shape: [rows, x.length] });
 */
export const gemv: Operator<Gemv<'await'>, Gemv<'sync'>> = operator('gemv', planGemv);

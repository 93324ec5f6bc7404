/** Matrices as kernels see them, and the product that every algorithm computes. */
import { library } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { activate, type Activation } from './activations.ts';
import type { Precision } from './parts.ts';

/** A batch of matrices somewhere in a flat array. */
export interface Matrix {
  readonly data: Flat;
  /** Whether the elements of a row are side by side, or those of a column. Each is compiled separately. */
  readonly order: 'rows' | 'columns';
  readonly start: number;
  /** From one row to the next, or one column. With 0, all are the same. */
  readonly lead: number;
  /** From one matrix of the batch to the next. */
  readonly step: number;
}

/** `out = activation(alpha a b + beta addend) + residual`, `count` times. `a` is `m` by `k`, and `b` is `k` by `n`. */
export interface Product {
  readonly precision: Precision;
  readonly count: number;
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly a: Matrix;
  readonly b: Matrix;
  /** It may be the addend or the residual, and shares no element with `a` or `b`. */
  readonly out: Matrix;
  readonly alpha: number;
  readonly beta: number;
  readonly addend: Matrix | undefined;
  readonly activation: Activation;
  readonly residual: Matrix | undefined;
}

type Essentials = Pick<Product, 'precision' | 'm' | 'n' | 'k' | 'a' | 'b' | 'out'>;

/** By default, one plain product. */
export function productOf(given: Essentials & Partial<Product>): Product {
  const { precision, m, n, k, a, b, out, addend, residual } = given;
  const { count = 1, alpha = 1, beta = 1, activation = 'none' } = given;
  return { precision, count, m, n, k, a, b, out, alpha, beta, addend, activation, residual };
}

export function matrixOf(data: Flat, lead: number, step = 0, start = 0): Matrix {
  return { data, order: 'rows', start, lead, step };
}

export function transposed({ data, order, start, lead, step }: Matrix): Matrix {
  return { data, order: order === 'rows' ? 'columns' : 'rows', start, lead, step };
}

/** Where row `i`, column `j` of matrix `z` is. */
export function placeIn({ order, start, lead, step }: Matrix, z: number, i: number, j: number): number {
  return order === 'rows' ? start + z * step + i * lead + j : start + z * step + j * lead + i;
}

export function elementOf(matrix: Matrix, z: number, i: number, j: number): number {
  return matrix.data[placeIn(matrix, z, i, j)];
}

/** The part of a matrix that starts at row `i`, column `j`. */
export const cornerOf = (matrix: Matrix, i: number, j: number): Matrix => ({
  ...matrix,
  start: placeIn(matrix, 0, i, j),
});

/** Writes one element of a product, given its sum. */
export function conclude(product: Product, z: number, i: number, j: number, sum: number): void {
  const { out, addend, residual } = product;
  let value = product.alpha * sum;
  if (addend) value += product.beta * elementOf(addend, z, i, j);
  value = activate(product.activation, value, product.precision);
  out.data[placeIn(out, z, i, j)] = residual ? value + elementOf(residual, z, i, j) : value;
}

library(() => ({ activate, transposed, placeIn, elementOf, conclude }));

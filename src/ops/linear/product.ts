/** Chooses how a product is computed. */
import { f16, f32, f64, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { typeOfArray } from '../core/elements.ts';
import { type Flat, isDeviceArray } from '../core/tensor.ts';
import { conclude, elementOf, type Matrix, matrixOf, type Product, transposed } from './matrix.ts';
import { blockingFor, multiplyPanels, prefersFlip } from './panels.ts';
import { dots, fixed } from './parts.ts';
import { multiplyTiles } from './tiles.ts';
import { multiplyByVendor } from './vendor.ts';

/** With up to this many rows or columns, packing the other operand costs more than it saves. */
const THIN = 4;
/** The same for a matrix of up to this many elements. */
const TINY = 64;
/** Sums of up to this many terms are written out. */
const SHORT = 8;

/** The extents that are compiled in, which lets the compiler see that they are too short for lanes. */
type Constants = 'none' | 'n' | 'n and k';

/** Reads both operands where they are, for `height` rows at once. The compiler runs lanes or threads along their order. */
function multiplyDirectly(product: Product, height: number, constants: Constants): void {
  const { a, b, m } = product;
  const rows = fixed(height);
  const n = constants === 'none' ? product.n : fixed(product.n);
  const k = constants === 'n and k' ? fixed(product.k) : product.k;
  for (const [z, band, j] of parallel(product.count, Math.ceil(m / rows), n)) {
    const top = band * rows;
    const sums = dots(
      rows,
      k,
      (r, p) => elementOf(a, z, Math.min(top + r, m - 1), p),
      (p) => elementOf(b, z, p, j),
    );
    for (let r = 0; r < rows; r++) if (top + r < m) conclude(product, z, top + r, j, sums[r]);
  }
}

function copyByRows(from: Matrix, to: Flat, count: number, rows: number, columns: number): void {
  for (const [z, i, j] of parallel(count, rows, columns))
    to[(z * rows + i) * columns + j] = elementOf(from, z, i, j);
}

/** The same product, written for the transpose of the result. */
function flipped(product: Product): Product {
  const { a, b, addend, residual, m, n } = product;
  const out = transposed(product.out);
  return {
    ...product,
    m: n,
    n: m,
    a: transposed(b),
    b: transposed(a),
    out,
    addend: addend === product.out ? out : addend && transposed(addend),
    residual: residual && transposed(residual),
  };
}

const isHalf = ({ data }: Matrix): boolean => (isDeviceArray(data) ? data.type : typeOfArray(data)) === f16;

/** `a` is read many times along its rows, so it pays to put that in order and convert it first. */
function withPlainRows(call: Call, product: Product): Product {
  const { a, m, k } = product;
  if (a.order === 'rows' && !isHalf(a)) return product;
  const count = a.step === 0 ? 1 : product.count;
  const { data } = call.scratch(product.precision === 'f64' ? f64 : f32, count * m * k);
  call.launch(copyByRows, a, data, count, m, k);
  return { ...product, a: matrixOf(data, k, a.step === 0 ? 0 : m * k) };
}

/** `thin` has no more rows than columns. */
function multiplyThin(call: Call, thin: Product): void {
  const { m, k, b } = thin;
  if (call.isGpu || b.order === 'rows' || k === 0)
    call.launch(multiplyDirectly, thin, Math.min(m, THIN), 'none');
  else if (k <= SHORT) call.launch(multiplyDirectly, flipped(thin), 1, 'n and k');
  // The long operand's own lines are the vectors, and several of them share each load of the short one.
  else call.launch(multiplyDirectly, flipped(withPlainRows(call, thin)), THIN, 'n');
}

function multiplyOnCpu(call: Call, given: Product): void {
  const product = prefersFlip(given) && !isHalf(given.b) ? flipped(given) : given;
  call.launch(multiplyPanels, withPlainRows(call, product), blockingFor(product, call.device.threads));
}

export function multiply(call: Call, given: Product): void {
  const product = given.out.order === 'rows' ? given : flipped(given);
  const { count, m, n, k } = product;
  if (count * m * n === 0 || multiplyByVendor(call, product)) return;
  if (Math.min(m, n) <= THIN || m * n <= TINY || k === 0)
    multiplyThin(call, m <= n ? product : flipped(product));
  else if (call.isGpu) call.launch(multiplyTiles, product);
  else multiplyOnCpu(call, product);
}

library(() => ({ parallel, conclude, elementOf, dots, fixed, multiplyDirectly, copyByRows }));

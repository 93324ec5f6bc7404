/**
 * The matrix product for a GPU. A workgroup owns a square tile of the result, and each of its threads a square of that,
 * in registers. Strips of both operands pass through shared memory.
 */
import { groups, library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { conclude, elementOf, type Matrix, type Product, transposed } from './matrix.ts';
import { floats } from './parts.ts';

/** A side of the workgroup, of a thread's square, and of the tile. */
const THREADS = 16;
const OWN = 4;
const TILE = THREADS * OWN;
const DEPTH = 16;
/** From one row of a strip to the next. The padding spreads a column over the banks, and keeps 16 bytes aligned. */
const PITCH = TILE + 4;

/** Copies `DEPTH` rows from `first` of `TILE` columns from `left`, with zeros past the matrix's edges. */
function stage(
  strip: Flat,
  matrix: Matrix,
  z: number,
  first: number,
  left: number,
  rows: number,
  columns: number,
): void {
  for (const n of parallel(THREADS * THREADS))
    for (let turn = 0; turn < (DEPTH * TILE) / (THREADS * THREADS); turn++) {
      const at = turn * THREADS * THREADS + n;
      // Neighbouring threads read neighbouring elements.
      const [p, j] =
        matrix.order === 'rows' ? [Math.floor(at / TILE), at % TILE] : [at % DEPTH, Math.floor(at / DEPTH)];
      strip[p * PITCH + j] =
        first + p < rows && left + j < columns ? elementOf(matrix, z, first + p, left + j) : 0;
    }
}

export function multiplyTiles(product: Product): void {
  const { precision, m, n, k } = product;
  for (const [z, down, across] of groups(product.count, Math.ceil(m / TILE), Math.ceil(n / TILE))) {
    const [ofA, ofB] = [floats(precision, DEPTH * PITCH), floats(precision, DEPTH * PITCH)];
    const sums = floats(precision, TILE * TILE);
    for (let first = 0; first < k; first += DEPTH) {
      stage(ofA, transposed(product.a), z, first, down * TILE, k, m);
      stage(ofB, product.b, z, first, across * TILE, k, n);
      for (const [y, x] of parallel(THREADS, THREADS))
        for (let p = 0; p < DEPTH; p++) {
          const row = Array.from({ length: OWN }, (_, c) => ofB[p * PITCH + x * OWN + c]);
          for (let r = 0; r < OWN; r++) {
            const factor = ofA[p * PITCH + y * OWN + r];
            for (let c = 0; c < OWN; c++) sums[((y * THREADS + x) * OWN + r) * OWN + c] += factor * row[c];
          }
        }
    }
    for (const [y, x] of parallel(THREADS, THREADS))
      for (let r = 0; r < OWN; r++)
        for (let c = 0; c < OWN; c++) {
          const [i, j] = [down * TILE + y * OWN + r, across * TILE + x * OWN + c];
          if (i < m && j < n) conclude(product, z, i, j, sums[((y * THREADS + x) * OWN + r) * OWN + c]);
        }
  }
}

library(() => ({
  groups,
  parallel,
  conclude,
  elementOf,
  transposed,
  floats,
  THREADS,
  OWN,
  TILE,
  DEPTH,
  PITCH,
  stage,
  multiplyTiles,
}));

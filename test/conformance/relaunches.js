/**
 * Kernels that are launched several times, so that a variant compiled for one launch must not serve the wrong one.
 * `f64` lists the launches that compute with such fractions.
 */
import { parallel } from 'isokernel';
import { sequence, words } from './inputs.js';

let gain = 2;
let shape = (v) => v + 1;
const scene = { bias: 1, table: Int32Array.of(1, 2, 3) };

export const relaunches = {
  'a scalar is 32-bit, wider, fractional, then not finite': {
    fn: (k, x, out) => {
      for (const i of parallel(x.length)) out[i] = ((x[i] + k) % 1000) * 4 + ((k * 3 + i) >>> 28);
    },
    launches: [5, -7, 2 ** 31 - 1, 2 ** 31, -(2 ** 45) - 1, 0.25, NaN, Infinity, 5].map((k) => () => [
      k,
      words(Int16Array, 35, 1),
      new Int32Array(35),
    ]),
    f64: [5, 6, 7],
  },

  'a scalar that is taken from whole data is small, then large': {
    fn: (start, at, out) => {
      for (const i of parallel(at.length)) out[i] = (at[i] - start) / 8;
    },
    launches: [5, 1700000123, 1700000124.5, 7].map((start) => () => [
      start,
      Int32Array.from({ length: 35 }, (_, n) => Math.floor(start) + n),
      new Float32Array(35),
    ]),
  },

  'lengths and array types change': {
    fn: (x, y) => {
      let sum = 0;
      for (const i of parallel(x.length)) {
        y[i] = x[i] * i;
        sum += i * i;
      }
      return sum;
    },
    launches: [
      [Uint8Array, 3],
      [Uint8Array, 0],
      [Uint8Array, 100_003],
      [Float64Array, 17],
      [Uint8Array, 1],
    ].map(([Type, n]) => () => [sequence(Type, n), new Type(n)]),
    f64: [3],
  },

  'arrays are distinct, then the same, then distinct': {
    fn: (a, b) => {
      for (const i of parallel(a.length)) {
        b[i] = 5;
        b[i] += a[i];
      }
    },
    launches: [false, true, false].map((same) => () => {
      const a = sequence(Int32Array, 21);
      return [a, same ? a : new Int32Array(21)];
    }),
  },

  'rows have one length, then only average it, then have another': {
    fn: (rows, out) => {
      for (const i of parallel(rows.length)) out[i] = 100 * rows[i].length + rows[i][rows[i].length - 1];
    },
    launches: [() => 2, (row) => 1 + 2 * (row % 2), () => 5].map((lengthOf) => () => [
      Array.from({ length: 10 }, (_, row) => words(Int8Array, lengthOf(row), row)),
      new Int32Array(10),
    ]),
  },

  'a captured value is never stale': {
    fn: (out) => {
      for (const i of parallel(out.length))
        out[i] = shape(scene.table[i % scene.table.length]) * gain + scene.bias;
    },
    launches: [
      () => {
        gain = 2;
        shape = (v) => v + 1;
        Object.assign(scene, { bias: 1, table: Int32Array.of(1, 2, 3) });
      },
      () => (gain = 3),
      () => (gain = 0.5),
      () => (scene.bias = -4),
      () => (scene.table[1] = 50),
      () => (scene.table = Int32Array.of(9, 8, 7, 6, 5)),
      () => (shape = (v) => v * v),
    ].map((change) => () => {
      change();
      return [new Float64Array(19)];
    }),
    // The variant for a whole `gain` that has changed is exact for any other, so launch 2 is served by it.
    f64: [3, 4, 5, 6],
  },
};

/** What users of other JavaScript kernel libraries report as broken. */
import { parallel } from 'isokernel';
import { dyadic, ints, words } from '../inputs.js';

const indices = parallel;

const START = 1700000123;
const times = (start) => [
  Int32Array.from({ length: 37 }, (_, n) => START + 8 * n),
  new Float32Array(37),
  start,
  8,
];

export const cases = {
  'timestamps less a large scalar, beside f32 data': {
    fn: (at, y, start, step) => {
      for (const i of parallel(y.length)) y[i] = (at[i] - start) / 8 + (at[i] - (start + i * step));
    },
    args: () => times(START - 3),
  },

  'the latest timestamp less a large scalar with a fraction': {
    fn: (at, y, start) => {
      for (const i of parallel(y.length)) {
        let latest = 0;
        for (let k = 0; k <= i; k++) if (at[k] > latest) latest = at[k];
        y[i] = latest - start;
      }
    },
    args: () => times(START + 0.5),
  },

  'timestamps less a large scalar with a fraction, rounded and not': {
    fn: (at, y, start) => {
      for (const i of parallel(y.length)) y[i] = at[i] - start + 1000 * Math.floor(at[i] - start);
    },
    args: () => times(START + 0.5),
  },

  'a table of whole numbers that no 32-bit type holds, beside f32 data': {
    fn: (x, y, z) => {
      const steps = [0x428a2f99, 0xb5c0fbcf, -1, 2 ** 40 + 1, 1, 2, 3, 4, 5, 6];
      for (const i of parallel(x.length)) {
        y[i] = steps[i % 10] + x[i];
        z[i] = i / 2;
      }
    },
    args: () => [words(Int32Array, 45, 1), new Int32Array(45), new Float32Array(45)],
  },

  'a bigint beside the number that it rounds to': {
    fn: (big, x, out) => {
      for (const i of parallel(out.length))
        out[i] = (big[i] > x[i] ? 1 : 0) + (big[i] >= x[i] ? 2 : 0) + (x[i] > big[i] ? 4 : 0);
    },
    args: () => [
      BigInt64Array.of(2n ** 24n + 1n, 2n ** 53n + 1n, 2n ** 60n - 1n, -(2n ** 60n) - 1n, 7n, 7n),
      Float32Array.of(2 ** 24, 2 ** 53, 2 ** 60, -(2 ** 60), 7, 7.5),
      new Int32Array(6),
    ],
  },

  'a minified kernel': {
    // prettier-ignore
    // oxlint-disable-next-line no-unused-expressions, prefer-const -- Minifiers write statements as expressions.
    fn: (t,e,r=void 0)=>{let n=0,o=!1;for(let f of(0,indices)(t.length)){let l=t[f],u=1/0;for(var s=0;s<3&&!(l>1e3);)l*=3,s++;l%2?u=l:(n+=l,o=!0),l>9&&(e[f]=u<1/0?u:.5*s),r===void 0||(e[f]=r)}return o?n:-1},
    args: () => [ints(Int32Array, 45, 0, 400, 1), new Float32Array(45)],
  },

  'names that are reserved in C or in a shader language': {
    fn: (float, int, main) => {
      for (const uniform of parallel(float.length)) {
        const double = float[uniform],
          struct = { signed: int, long: 2, union: 3 },
          gl_Position = 1,
          __global__ = 2,
          $ = 3,
          größe = 4;
        const sinf = (half) => half * struct.long,
          NULL = 5,
          int32_t = 6,
          goto = 7,
          _ = 8,
          fn = 9,
          threadIdx = 10;
        main[uniform] =
          sinf(double) +
          struct.signed +
          struct.union +
          gl_Position +
          __global__ +
          $ +
          größe +
          NULL +
          int32_t +
          goto +
          _ +
          fn +
          threadIdx;
      }
    },
    args: () => [dyadic(Float32Array, 19, -4, 4, 4, 2), 3, new Float32Array(19)],
  },

  'literals with the top bit set': {
    fn: (x, flags, out) => {
      for (const i of parallel(x.length)) {
        flags[i] =
          (x[i] >= 0x80000000) +
          2 * ((x[i] & 0x80000000) === 0x80000000) +
          4 * ((x[i] | 0xffffffff) === -1) +
          8 * (x[i] < 0xffffffff);
        out[i] = (x[i] ^ 0xdeadbeef) + 0xffffffff - -2147483648;
      }
    },
    args: () => [words(Uint32Array, 35, 3), new Uint8Array(35), new Float64Array(35)],
  },

  'powers of negative bases, and the special cases where C differs': {
    fn: (x, out, squares) => {
      for (const [i, j] of parallel(x.length, x.length)) out[i * x.length + j] = x[i] ** x[j];
      for (const i of parallel(x.length)) squares[i] = Math.pow(x[i], 3) + x[i] ** 2 + (-1) ** i;
    },
    args: () => [
      Float32Array.of(0, -0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 2.5, Infinity, -Infinity, NaN),
      new Float32Array(196),
      new Float32Array(14),
    ],
    tol: 2e-6,
  },

  'no cap on the iterations of a loop': {
    fn: (limits, out) => {
      for (const i of parallel(limits.length)) {
        let state = i + 1,
          steps = 0;
        while (steps < limits[i]) {
          state = (Math.imul(state, 69069) + 1) | 0;
          steps++;
        }
        out[i] = state;
      }
    },
    args: () => [Int32Array.of(0, 1001, 65_537, 300_000, 3), new Int32Array(5)],
  },
};

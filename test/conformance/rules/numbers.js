import { parallel } from 'isokernel';
import { dyadic, EDGES, LARGE, sequence, SPECIAL, words } from '../inputs.js';

const INTEGER_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
];

function storeEverywhere(x, a, b, c, d, e, f, g) {
  for (const i of parallel(x.length)) a[i] = b[i] = c[i] = d[i] = e[i] = f[i] = g[i] = x[i];
}

const withEveryIntegerType = (x) => [x, ...INTEGER_TYPES.map((Type) => new Type(x.length))];

function roundEveryWay(x, out) {
  for (const i of parallel(x.length)) {
    out.round[i] = Math.round(x[i]);
    out.floor[i] = Math.floor(x[i]);
    out.ceil[i] = Math.ceil(x[i]);
    out.trunc[i] = Math.trunc(x[i]);
    out.sign[i] = Math.sign(x[i]);
  }
}

const withRoundings = (x) => [
  x,
  { round: x.slice(), floor: x.slice(), ceil: x.slice(), trunc: x.slice(), sign: x.slice() },
];

function everyMathFunction(x, out) {
  for (const i of parallel(x.length)) {
    const v = x[i];
    const values = [
      Math.sin(v),
      Math.cos(v),
      Math.tan(v),
      Math.asin(v),
      Math.acos(v),
      Math.atan(v),
      Math.sinh(v),
      Math.cosh(v),
      Math.tanh(v),
      Math.asinh(v),
      Math.acosh(v),
      Math.atanh(v),
      Math.exp(v),
      Math.expm1(v),
      Math.log(v),
      Math.log1p(v),
      Math.log2(v),
      Math.log10(v),
      Math.sqrt(v),
      Math.cbrt(v),
      Math.atan2(v, -2),
      Math.hypot(v, 2, 3),
      Math.pow(1.5, v),
      Math.E + Math.LN2 + Math.LN10 + Math.LOG2E + Math.LOG10E + Math.PI + Math.SQRT2 + Math.SQRT1_2,
    ];
    for (let k = 0; k < values.length; k++) out[i * values.length + k] = values[k];
  }
}

const MATH_INPUTS = [0, -0, 0.125, -0.75, 1, -1, 1.25, -2.5, 10, 40.5, -60, Infinity, -Infinity, NaN];

export const cases = {
  "a variable's type is the join of what is assigned, whatever its first literal": {
    fn: (x, out) => {
      for (const i of parallel(x.length)) {
        let sum = 0,
          index = 1.0,
          half = i;
        for (let j = 0; j <= i; j++) sum += x[j];
        if (i % 3) half /= 2;
        index *= i;
        out[index] = sum + half;
      }
    },
    args: () => [dyadic(Float32Array, 37, -1, 1, 8, 1), new Float32Array(37)],
  },

  'a number[] makes the precision f64, even beside f32 data': {
    fn: (x, small, out) => {
      for (const i of parallel(x.length)) out[i] = x[i] * small[i] + 1;
    },
    args: () => [
      dyadic(Float32Array, 19, 1, 2, 8, 2),
      sequence(Array, 19, (i) => i * 2 ** -40),
      Array.from({ length: 19 }, () => 0),
    ],
    f64: true,
  },

  'a kernel with no float data computes in f64': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) out[i] = x[i] * 0.75 + 0.5;
    },
    args: () => [words(Int32Array, 45, 3), new Int32Array(45)],
    f64: true,
  },

  'the precision option gives f64 to a kernel of f32 data, and stores still round': {
    fn: (x, y, lost) => {
      for (const i of parallel(x.length)) {
        const exact = x[i] + 2 ** -30;
        y[i] = exact;
        lost[i] = (exact - y[i] + (exact - Math.fround(exact))) * 2 ** 30;
      }
    },
    args: () => [dyadic(Float32Array, 21, 1, 9, 8, 4), new Float32Array(21), new Float32Array(21)],
    options: { precision: 'f64' },
    f64: true,
  },

  'whole numbers stay exact in an f32 kernel': {
    fn: (seeds, scale, out) => {
      let total = 0;
      for (const i of parallel(seeds.length)) {
        total += seeds[i];
        seeds[i] = (seeds[i] * 16807) % 2147483647;
        out[i] = scale[i] * (seeds[i] % 16 || 1) + (seeds[i] + 1 > seeds[i] ? 1 : 0);
      }
      return total;
    },
    args: () => [
      words(Uint32Array, LARGE, 5),
      dyadic(Float32Array, LARGE, 1, 4, 4, 6),
      new Float32Array(LARGE),
    ],
  },

  'whole arithmetic at the edges of 32 bits, signed beside unsigned': {
    fn: (signed, unsigned, out) => {
      for (const [i, j] of parallel(signed.length, unsigned.length)) {
        const a = signed[i],
          b = unsigned[j];
        const values = [
          a + b,
          a - b,
          a * 4194303,
          -a,
          Math.abs(a),
          Math.min(a, b),
          Math.max(a, b),
          a < b ? 1 : 0,
          a === b ? 1 : 0,
          Math.sign(b),
          a + a,
          b - 1,
        ];
        for (let k = 0; k < 12; k++) out[(i * unsigned.length + j) * 12 + k] = values[k];
      }
    },
    args: () => [Int32Array.from(EDGES), Uint32Array.from(EDGES), new Float64Array(12 * EDGES.length ** 2)],
    whole: true,
  },

  'shifts take their count modulo 32, and bit operators wrap their operands': {
    fn: (x, out) => {
      for (const [i, j] of parallel(x.length, x.length)) {
        const a = x[i],
          b = x[j],
          wide = a * 65537;
        const values = [
          a << b,
          a >> b,
          a >>> b,
          wide | 0,
          wide >>> 0,
          ~wide,
          wide & b,
          (wide >> 4) ^ b,
          Math.imul(wide, b),
          Math.clz32(wide),
        ];
        for (let k = 0; k < 10; k++) out[(i * x.length + j) * 10 + k] = values[k];
      }
    },
    args: () => [Int32Array.from(EDGES), new Float64Array(10 * EDGES.length ** 2)],
  },

  'whole division and remainder are exact for every sign, in an f32 kernel too': {
    fn: (x, out, ratio) => {
      for (const [i, j] of parallel(x.length, [1, x.length])) {
        const a = x[i],
          b = x[j],
          wide = a * 1048573,
          at = i * x.length + j;
        const values = [
          Math.floor(a / b),
          Math.trunc(a / b),
          (a / b) | 0,
          a % b,
          Math.floor(wide / b) % 1000003,
          wide % b,
          Math.floor(a / 8),
          a % 8,
          (a / -7) | 0,
          (a >>> 0) % 10,
        ];
        for (let k = 0; k < 10; k++) out[at * 10 + k] = values[k];
        ratio[at] = i / j;
      }
    },
    args: () => [
      Int32Array.from(EDGES),
      new Int32Array(10 * EDGES.length ** 2),
      new Float32Array(EDGES.length ** 2),
    ],
    tol: 1e-6,
  },

  'whole numbers divide as floats, by zero too': {
    fn: (x, out) => {
      for (const [i, j] of parallel(x.length, x.length)) out[i * x.length + j] = x[i] / x[j];
    },
    args: () => [Int8Array.of(0, 1, -1, 2, 4, -8, 64), new Float32Array(49)],
  },

  'whole arithmetic past 2^53 that only feeds a float': {
    fn: (n, out) => {
      for (const i of parallel(out.length)) out[i] = (i * i * i * i) / n;
    },
    args: () => [977, new Float32Array(LARGE)],
    tol: 2e-6,
  },

  'the float remainder takes the sign of the dividend': {
    fn: (x, out) => {
      for (const [i, j] of parallel(x.length, x.length)) out[i * x.length + j] = x[i] % x[j];
    },
    args: () => [Float32Array.from(SPECIAL), new Float32Array(SPECIAL.length ** 2)],
  },

  'rounding of f32 follows JavaScript at halves, zeros and extremes': {
    fn: roundEveryWay,
    args: () => withRoundings(Float32Array.of(...SPECIAL, 0.5 - 2 ** -25, 2 ** 23 + 1, -0.25)),
  },

  'rounding of f64 follows JavaScript at halves, zeros and extremes': {
    fn: roundEveryWay,
    args: () => withRoundings(Float64Array.of(...SPECIAL, 0.5 - 2 ** -54, 2 ** 52 + 1, -0.25)),
  },

  'stores of f32 wrap or clamp': {
    fn: storeEverywhere,
    args: () => withEveryIntegerType(Float32Array.from(SPECIAL)),
  },

  'stores of f64 wrap or clamp': {
    fn: storeEverywhere,
    args: () =>
      withEveryIntegerType(
        Float64Array.of(...SPECIAL, 2 ** 53 - 1, 2 ** 64 + 2 ** 12, -(2 ** 31) - 1.5, 0.5 + 2 ** -40),
      ),
  },

  'stores of unsigned whole numbers wrap or clamp': {
    fn: storeEverywhere,
    args: () => withEveryIntegerType(Uint32Array.from(EDGES)),
  },

  'quotients and remainders by a constant zero': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) out.set([x[i] / 0, x[i] / -0, x[i] % 0], 3 * i);
    },
    args: () => [Float32Array.of(3.5, -3, 0, Infinity), new Float32Array(12)],
  },
  'comparisons, minimum, maximum and truthiness with NaN, zeros and infinities': {
    fn: (x, flags, least, most, either) => {
      for (const [i, j] of parallel(x.length, x.length)) {
        const a = x[i],
          b = x[j],
          at = i * x.length + j;
        flags[at] =
          (a < b) |
          ((a <= b) << 1) |
          (!(a > b) << 2) |
          ((a >= b) << 3) |
          ((a === b) << 4) |
          ((a !== b) << 5) |
          (!a << 6) |
          (Number.isFinite(a) << 7) |
          (Number.isInteger(a) << 8) |
          (isNaN(a - b) << 9) |
          (Boolean(a && b) << 10);
        least[at] = Math.min(a, b);
        most[at] = Math.max(a, b);
        either[at] = a || -b;
      }
    },
    args: () => [
      Float32Array.from(SPECIAL),
      new Uint16Array(26 * 26),
      new Float32Array(26 * 26),
      new Float32Array(26 * 26),
      new Float32Array(26 * 26),
    ],
  },

  'every Math function in f32': {
    fn: everyMathFunction,
    args: () => [Float32Array.from(MATH_INPUTS), new Float32Array(24 * MATH_INPUTS.length)],
    tol: 2e-6,
  },

  'every Math function in f64': {
    fn: everyMathFunction,
    args: () => [Float64Array.from(MATH_INPUTS), new Float64Array(24 * MATH_INPUTS.length)],
    tol: 1e-14,
    f64: true,
  },

  'a huge angle and a long remainder in one kernel': {
    fn: (x, by, cosines, remainders) => {
      for (const i of parallel(x.length)) {
        cosines[i] = Math.cos(x[i]);
        remainders[i] = x[i] % by[i];
      }
    },
    args: () => [
      Float64Array.of(1e20, -3e100, 7e9, 0.5),
      Float64Array.of(0.7, 1.1e-5, 3e-12, 0.3),
      new Float64Array(4),
      new Float64Array(4),
    ],
    tol: 1e-14,
    f64: true,
  },

  'booleans count as 0 and 1': {
    fn: (x, invert, out) => {
      for (const i of parallel(x.length)) {
        const odd = (x[i] & 1) === 1,
          positive = x[i] > 0;
        out[i] =
          odd + positive * 2 - (odd ^ positive) * 4 + (odd !== invert ? 8 : 0) + ((odd > positive) << 4);
      }
      return !invert;
    },
    args: () => [words(Int8Array, 33, 7), true, new Int8Array(33)],
  },

  'bigint wraps under a store, a mask or asIntN, and compares by value': {
    fn: (signed, unsigned, out, order) => {
      for (const i of parallel(signed.length)) {
        const a = signed[i],
          b = unsigned[i];
        out[6 * i] = a * b + 1n;
        out[6 * i + 1] = (b << 20n) & 0xffffffffffn;
        out[6 * i + 2] = BigInt.asIntN(16, a - b);
        out[6 * i + 3] = a >> 7n;
        out[6 * i + 4] = b / 10n;
        out[6 * i + 5] = ~a ^ (a % 7n);
        order[i] = (a < 0n ? 1 : 0) + (b > 0x7fffffffffffffffn ? 2 : 0) + Number(b & 3n) * 4;
      }
    },
    args: () => [
      new BigInt64Array(words(Int32Array, 46, 8).buffer),
      new BigUint64Array(words(Int32Array, 46, 9).buffer),
      new BigInt64Array(6 * 23),
      new Uint8Array(23),
    ],
  },
};

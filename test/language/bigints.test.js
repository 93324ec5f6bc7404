/** On a device with words of 64 bits, a bigint is exact, or wraps where JavaScript would truncate it, or raises. */
import { kernel, KernelError, openDevice, parallel } from 'isokernel';
import { describe, expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';

const device = await openDevice('cpu');

const EDGES = [0n, 1n, 2n, -1n, -2n, 2n ** 32n - 1n, 2n ** 32n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 63n + 1n];

/** The edges of both types, then values that use all 64 bits. */
const spread = (Type, length, seed) =>
  Type.from({ length }, (_, n) => EDGES[n] ?? ((BigInt(n) * 0x9e3779b97f4a7c15n + seed) ** 3n) >> 40n);

const agreeing = {
  'products of whole words are exact under >>, / and %': {
    fn: (a, b, modulus, out) => {
      for (const i of parallel(a.length)) {
        const product = a[i] * b[a.length - 1 - i];
        out[3 * i] = product >> 64n;
        out[3 * i + 1] = (product + a[i]) % modulus;
        out[3 * i + 2] = product / (b[i] | 1n);
      }
    },
    args: () => [
      spread(BigUint64Array, 101, 1n),
      spread(BigUint64Array, 101, 2n),
      2n ** 64n - 59n,
      new BigUint64Array(303),
    ],
  },

  'modular powers with a modulus of 64 bits': {
    fn: (exponents, base, modulus, out) => {
      for (const i of parallel(out.length)) {
        let [result, square] = [1n, base % modulus];
        for (let left = exponents[i]; left > 0n; left >>= 1n) {
          if (left & 1n) result = (result * square) % modulus;
          square = (square * square) % modulus;
        }
        out[i] = result;
      }
    },
    args: () => [spread(BigUint64Array, 37, 3n), 7n, 2n ** 64n - 59n, new BigUint64Array(37)],
  },

  'signed and unsigned words compare, divide and convert by value': {
    fn: (signed, unsigned, out) => {
      for (const [i, j] of parallel(signed.length, unsigned.length)) {
        const [a, b, at] = [signed[i], unsigned[j], 3 * (i * unsigned.length + j)];
        out[at] = (a < b ? 1 : 0) + (a === b ? 2 : 0);
        out[at + 1] = Number(a * b);
        out[at + 2] = Number(a / (signed[j] || 1n));
      }
    },
    args: () => [
      spread(BigInt64Array, 21, 4n),
      spread(BigUint64Array, 21, 4n),
      new Float64Array(3 * 21 * 21),
    ],
  },

  'shifts by any count, large constants and powers wrap under a store': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) {
        const count = BigInt(i - 140);
        out[3 * i] = x[i] << count;
        out[3 * i + 1] = x[i] >> count;
        out[3 * i + 2] = x[i] ** BigInt(i) * 10n ** 50n + (BigInt.asUintN(64, x[i]) ** 5n % (1n << 64n));
      }
    },
    args: () => [spread(BigInt64Array, 281, 5n), new BigInt64Array(3 * 281)],
  },

  'reductions are exact past 64 bits': {
    fn: (x) => {
      let [sum, mixed, product, most, at] = [0n, 0n, 1n, x[0], 0n];
      for (const i of parallel(x.length)) {
        sum += x[i];
        mixed ^= x[i];
        if (i % 5000 === 0) product *= -3n;
        const value = x[i];
        if (value > most) [most, at] = [value, BigInt(i)];
      }
      return { mean: sum / BigInt(x.length), size: Number(sum), mixed, product, most, at };
    },
    args: () => [spread(BigInt64Array, 100_003, 6n)],
  },

  'a result may be any signed or unsigned word': {
    fn: (x, offset) => [x[3] + offset, x[0] + offset],
    args: () => [spread(BigUint64Array, 4, 0n), -5n],
  },

  'what && skips does not raise': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) {
        const n = x[i];
        out[i] = n < 100n && 1n << (n & 0xffn) > 1000n ? 1 : 0;
      }
    },
    args: () => [BigInt64Array.of(3n, 99n, 200n, 255n), new Uint8Array(4)],
  },
};

const raising = {
  'a sum that is returned': (x) => {
    let sum = 0n;
    for (const i of parallel(x.length)) sum += x[i];
    return sum;
  },

  'a product that is compared': (x) => {
    let product = 1n;
    for (const i of parallel(x.length)) product *= x[i] | 1n;
    return product > 5n;
  },

  'a hash that is shifted before it is truncated': (x) => {
    let hash = 0n;
    for (let i = 0; i < x.length; i++) hash = hash * 31n + x[i];
    x[0] = hash >> 32n;
  },
};

describe('agrees with JavaScript', () => {
  for (const [name, { fn, args }] of Object.entries(agreeing)) {
    test(name, async () => expect(await compare({ fn, args }, kernel(fn).on(device))).toBeUndefined());
  }
});

describe('raises on overflow', () => {
  for (const [name, fn] of Object.entries(raising)) {
    test(name, async () => {
      const launch = kernel(fn).on(device)(spread(BigUint64Array, 1001, 7n));
      await expect(launch).rejects.toThrow(KernelError);
      await expect(launch).rejects.toThrow('BigInt.asUintN');
    });
  }
});

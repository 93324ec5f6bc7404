import { parallel } from 'isokernel';
import { dyadic, ints, LARGE, sequence, words } from '../inputs.js';

function extremes(x) {
  let least = Infinity,
    most = -Infinity;
  for (const i of parallel(x.length)) {
    least = Math.min(least, x[i]);
    most = Math.max(x[i], most);
  }
  return { least, most };
}

function argmin(x) {
  let best = Infinity,
    at = -1;
  for (const i of parallel(x.length))
    if (x[i] < best) {
      best = x[i];
      at = i;
    }
  return { best, at };
}

export const cases = {
  'an extreme past 2^31 that only an inner loop updates': {
    fn: (x, isWanted) => {
      let least = 2 ** 31;
      if (isWanted)
        for (const row of parallel(x.length))
          for (const i of parallel(24)) if (row * 24 + i < x.length) least = Math.min(least, x[row]);
      return least;
    },
    args: () => [Uint8Array.of(5, 3, 7), true],
  },
  'every whole operator, from a start that is not its identity': {
    fn: (x) => {
      let sum = 5,
        difference = 7,
        count = -3,
        countdown = 9,
        all = 0x7ff0ffff,
        any = 2,
        parity = 99,
        least = -1,
        most = 1;
      for (const i of parallel(x.length)) {
        sum += x[i];
        difference -= x[i] >>> 1;
        if (x[i] & 1) count++;
        else --countdown;
        all &= x[i] | 0x0f0f0f0f;
        any |= x[i] & 0x80808080;
        parity ^= x[i];
        least = Math.min(least, x[i]);
        most = Math.max(most, x[i] >>> 0);
      }
      return { sum, difference, count, countdown, all, any, parity, least, most };
    },
    args: () => [words(Int32Array, LARGE, 1)],
  },

  'products, whole and float': {
    fn: (x, factors) => {
      let whole = 3,
        float = 0.5;
      for (const i of parallel(x.length)) {
        whole *= x[i];
        float *= factors[i];
      }
      return { whole, float };
    },
    args: () => [
      sequence(Int8Array, 45, (i) => [1, -3, 2][i % 3]),
      sequence(Float32Array, 45, (i) => [0.5, -2, 1, 4, 0.25][i % 5]),
    ],
  },

  'a long f32 sum keeps its error bound': {
    fn: (x) => {
      let sum = 0;
      for (const i of parallel(x.length)) sum += x[i];
      return sum;
    },
    args: () => [new Float32Array(1_000_003).fill(0.1)],
    // (64 + log2 n) x epsilon. One running sum in f32 is a thousand times worse.
    tol: 84 * 2 ** -23,
  },

  'one NaN takes the minimum and the maximum': {
    fn: extremes,
    args: () => [dyadic(Float32Array, LARGE, -9, 9, 4, 2).fill(NaN, 70_001, 70_002)],
  },

  'the minimum of zeros is -0, and their maximum is 0': {
    fn: extremes,
    args: () => [sequence(Float32Array, 41, (i) => (i % 20 === 19 ? -0 : 0))],
  },

  'an empty loop leaves its reductions as they were': { fn: extremes, args: () => [new Float32Array(0)] },

  'argmin gives ties to the lowest index, and passes over NaN': {
    fn: argmin,
    args: () => [dyadic(Float32Array, LARGE, -100, 100, 4, 3).map((v, i) => (i % 5 ? v : NaN))],
  },

  'argmin keeps its start when nothing is less': {
    fn: argmin,
    args: () => [new Float32Array(35).fill(Infinity)],
  },

  'argmin and argmax with <= and >= give ties to the highest index': {
    fn: (x) => {
      let least = 1000,
        low = -1,
        most = -1000,
        high = -1;
      for (const i of parallel(x.length)) {
        if (x[i] <= least) {
          least = x[i];
          low = i;
        }
        const v = x[i];
        if (v >= most) {
          high = i;
          most = v;
        }
      }
      return { least, low, most, high };
    },
    args: () => [ints(Int16Array, LARGE, -300, 300, 4)],
  },

  'argmax in two dimensions, under a condition, with an object for payload': {
    fn: (x, h, w) => {
      let best = -Infinity,
        where = { row: -1, column: -1 },
        left = 0;
      for (const [row, column] of parallel(h, [1, w])) {
        if ((row + column) % 3 === 0) continue;
        const v = x[row * w + column];
        if (best < v) {
          best = v;
          where = { row, column };
          left = x[row * w + column - 1];
        }
      }
      return { best, left, row: where.row, column: where.column };
    },
    args: () => [dyadic(Float32Array, 331 * 317, -50, 50, 4, 5), 331, 317],
  },

  'updates in inner loops, in closures, and twice an iteration': {
    fn: (x) => {
      let total = 0;
      const add = (v) => {
        total += v;
      };
      for (const i of parallel(x.length)) {
        for (let k = 0; k < x[i]; k++) total += k;
        add(i);
        total -= 2;
      }
      return total;
    },
    args: () => [ints(Uint8Array, 77, 0, 9, 6)],
  },

  'a total carries over serial steps and feeds the next loop': {
    fn: (x) => {
      let total = 1;
      for (let step = 0; step < 3; step++) {
        for (const i of parallel(x.length)) total += x[i];
        for (const i of parallel(x.length)) x[i] = (x[i] + total) % 101;
      }
      return total;
    },
    args: () => [ints(Int32Array, 65, 0, 100, 7)],
  },

  'a best value is kept by passing over those that are no better': {
    fn: (x) => {
      let [least, first, most, last, top] = [Infinity, -1, 0, -1, 0];
      for (const i of parallel(x.length)) {
        top = top > x[i] ? top : x[i];
        if (!(x[i] < most)) [most, last] = [x[i], i];
        if (x[i] >= least) continue;
        least = x[i];
        first = i;
      }
      return { least, first, most, last, top };
    },
    args: () => [ints(Float32Array, LARGE, 1, 500, 9)],
  },

  'many iterations store one and the same value': {
    fn: (x, seen) => {
      let negative = false,
        huge = false;
      for (const i of parallel(x.length)) {
        if (x[i] < 0) negative = true;
        if (x[i] > 1000) huge = true;
        seen[x[i] & 14] = 1;
      }
      return negative && !huge;
    },
    args: () => [ints(Int16Array, LARGE, -1, 1000, 8), new Uint8Array(16)],
  },
};

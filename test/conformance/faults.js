/**
 * Launches that must throw a `KernelError`. Only one iteration faults in each, so that every device names the same.
 *
 * `at` is text on the line that the error names, and `error` holds its other fields. `args` builds arrays through
 * `guarded`, which puts each between elements that must survive.
 */
import { groups, parallel } from 'isokernel';
import { LARGE } from './inputs.js';

function lookUp(table, key) {
  return table[key];
}

/** Zeros, but for one element. */
const oneAt = (n, index, value) => new Int32Array(n).fill(value, index, index + 1);

export const faults = {
  'a load past the end': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        y[i] = x[i + 1];
      }
    },
    args: (guarded) => [guarded(new Float32Array(37)), guarded(new Float32Array(37))],
    at: 'x[i + 1]',
    error: { array: 'x', index: 37, iteration: [36] },
  },

  'a load one past the end of the last block': {
    fn: (x, y) => {
      for (const block of parallel(y.length)) {
        const start = 16 * block;
        for (let j = 0; j <= Math.min(15, x.length - start); j++) y[block] += x[start + j];
      }
    },
    args: (guarded) => [guarded(new Float32Array(37)), guarded(new Float32Array(3))],
    at: 'x[start + j]',
    error: { array: 'x', index: 37, iteration: [2] },
  },

  'a loop between loaded bounds that runs off its array': {
    fn: (starts, x, y) => {
      for (const i of parallel(y.length)) {
        for (let k = starts[i]; k < starts[i] + 40; k++) y[i] += x[3 * k + 1];
      }
    },
    args: (guarded) => [oneAt(9, 4, 30), guarded(new Float32Array(200)), guarded(new Float32Array(9))],
    at: 'x[3 * k + 1]',
    error: { array: 'x', index: 202, iteration: [4] },
  },

  'a search that finds nothing': {
    fn: (x, y, width) => {
      for (const i of parallel(y.length)) {
        let k = 0;
        while (x[i * width + k] === 0) k++;
        y[i] = k;
      }
    },
    args: (guarded) => [guarded(oneAt(300, 170, 1)), guarded(new Int32Array(3)), 100],
    at: 'x[i * width + k]',
    error: { array: 'x', index: 300, iteration: [2] },
  },

  'the last word of a point that data picks': {
    fn: (picks, points, y) => {
      for (const i of parallel(picks.length)) {
        const at = 3 * picks[i];
        const sum = points[at] + points[at + 1];
        y[i] = sum + points[at + 2];
      }
    },
    args: (guarded) => [oneAt(37, 20, 33), guarded(new Float32Array(101)), guarded(new Float32Array(37))],
    at: 'points[at + 2]',
    error: { array: 'points', index: 101, iteration: [20] },
  },

  'a load before the start': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        y[i] = x[i - 1];
      }
    },
    args: (guarded) => [guarded(new Uint8Array(64)), guarded(new Uint8Array(64))],
    at: 'x[i - 1]',
    error: { array: 'x', index: -1, iteration: [0] },
  },

  'a load at a fractional index': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[i / 2];
      }
    },
    args: (guarded) => [guarded(new Float32Array(9)), guarded(new Float32Array(3))],
    at: 'x[i / 2]',
    error: { array: 'x', index: 0.5, iteration: [1] },
  },

  'a load at NaN': {
    fn: (positions, x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[Math.floor(positions[i])];
      }
    },
    args: (guarded) => [
      new Float32Array(21).fill(NaN, 17, 18),
      guarded(new Float32Array(4)),
      guarded(new Float32Array(21)),
    ],
    at: 'x[Math.floor',
    error: { array: 'x', index: NaN, iteration: [17] },
  },

  'a load at an index that 32 bits would wrap into range': {
    fn: (keys, x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[keys[i] * 65536 + 1];
      }
    },
    args: (guarded) => [oneAt(20, 5, 65536), guarded(new Int32Array(4)), guarded(new Int32Array(20))],
    at: 'x[keys[i]',
    error: { array: 'x', index: 2 ** 32 + 1, iteration: [5] },
  },

  'a load at a sum that passes 2^31': {
    fn: (starts, x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[starts[i] + i + 1];
      }
    },
    args: (guarded) => [
      oneAt(40, 33, 2 ** 31 - 2),
      guarded(new Float32Array(41)),
      guarded(new Float32Array(40)),
    ],
    at: 'x[starts[i] + i + 1]',
    error: { array: 'x', index: 2 ** 31 + 32, iteration: [33] },
  },

  'a load in a row that data puts past 2^32': {
    fn: (rows, x, y, width) => {
      for (const i of parallel(y.length)) {
        y[i] = x[rows[i] * width + i + 1];
      }
    },
    args: (guarded) => [
      oneAt(40, 33, 2 ** 26),
      guarded(new Float32Array(64)),
      guarded(new Float32Array(40)),
      64,
    ],
    at: 'x[rows[i] * width + i + 1]',
    error: { array: 'x', index: 2 ** 32 + 34, iteration: [33] },
  },

  'a load at a difference that passes 2^31': {
    fn: (steps, x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[i - steps[i]];
      }
    },
    args: (guarded) => [
      oneAt(40, 33, -(2 ** 31)),
      guarded(new Float32Array(40)),
      guarded(new Float32Array(40)),
    ],
    at: 'x[i - steps[i]]',
    error: { array: 'x', index: 2 ** 31 + 33, iteration: [33] },
  },

  'NaN where a best value lets it in': {
    fn: (x) => {
      let best = Infinity;
      for (const i of parallel(x.length)) {
        if (x[i] >= best) continue;
        best = x[i];
      }
      return best;
    },
    args: () => [new Float32Array(40).fill(NaN, 39)],
    at: 'best = x[i]',
    error: { iteration: [39] },
  },

  'a gather in a helper, late in a long loop': {
    fn: (keys, table, y) => {
      for (const i of parallel(y.length)) y[i] = lookUp(table, keys[i]);
    },
    args: (guarded) => [
      oneAt(LARGE, 120_007, 2e9),
      guarded(new Int32Array(4)),
      guarded(new Int32Array(LARGE)),
    ],
    after: 'function lookUp',
    at: 'return table[key]',
    error: { array: 'table', index: 2e9, iteration: [120_007] },
  },

  'a store past the end': {
    fn: (n, y) => {
      for (const i of parallel(n)) {
        y[i] = 1;
      }
    },
    args: (guarded) => [34, guarded(new Int16Array(33))],
    at: 'y[i] = 1',
    error: { array: 'y', index: 33, iteration: [33] },
  },

  'a scatter before the start': {
    fn: (shifts, y) => {
      for (const i of parallel(y.length)) {
        y[i + shifts[i]] = 1;
      }
    },
    args: (guarded) => [oneAt(40, 19, -21), guarded(new Float64Array(40))],
    at: 'y[i + shifts[i]]',
    error: { array: 'y', index: -2, iteration: [19] },
  },

  'a store at a fractional scalar': {
    fn: (offset, y) => {
      for (const i of parallel(1)) {
        y[i + offset] = 1;
      }
    },
    args: (guarded) => [2.5, guarded(new Int32Array(8))],
    at: 'y[i + offset]',
    error: { array: 'y', index: 2.5, iteration: [0] },
    f64: true,
  },

  'a store past the end of a grid': {
    fn: (h, w, y) => {
      for (const [row, column] of parallel(h, w)) {
        y[row * w + column] = 1;
      }
    },
    args: (guarded) => [5, 19, guarded(new Uint8ClampedArray(94))],
    at: 'y[row * w + column]',
    error: { array: 'y', index: 94, iteration: [4, 18] },
  },

  'an accumulation past the end, in a long loop': {
    fn: (keys, bins) => {
      for (const i of parallel(keys.length)) {
        bins[keys[i]] += 0.5;
      }
    },
    args: (guarded) => [oneAt(LARGE, 70_001, 16), guarded(new Float32Array(16))],
    at: 'bins[keys[i]]',
    error: { array: 'bins', index: 16, iteration: [70_001] },
  },

  'an atomic operation before the start': {
    fn: (keys, bins) => {
      for (const i of parallel(keys.length)) {
        Atomics.add(bins, keys[i], 1);
      }
    },
    args: (guarded) => [oneAt(30, 29, -1), guarded(new Int32Array(4))],
    at: 'Atomics.add',
    error: { array: 'bins', index: -1, iteration: [29] },
  },

  'a local array overrun': {
    fn: (depths, y) => {
      for (const i of parallel(y.length)) {
        const stack = new Int32Array(4);
        for (let k = 0; k < depths[i]; k++) stack[k] = k;
        y[i] = stack[i & 3];
      }
    },
    args: (guarded) => [oneAt(25, 18, 5), guarded(new Int32Array(25))],
    at: 'stack[k] = k',
    error: { array: 'stack', index: 4, iteration: [18] },
  },

  "a group's array overrun": {
    fn: (y) => {
      for (const g of groups(3)) {
        const shared = new Int32Array(20);
        for (const t of parallel(19 + g)) shared[t] = t;
        y[g] = shared[g];
      }
    },
    args: (guarded) => [guarded(new Int32Array(3))],
    at: 'shared[t] = t',
    error: { array: 'shared', index: 20, iteration: [2, 20] },
  },

  'a search that only the end of the array stops': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) {
        let k = i;
        while (x[k] === 0) k++;
        y[i] = k;
      }
    },
    args: (guarded) => [guarded(oneAt(30, 18, 1)), guarded(new Int32Array(20))],
    at: 'while (x[k] === 0)',
    error: { array: 'x', index: 30, iteration: [19] },
  },

  'a load from an empty array, outside any loop': {
    fn: (x) => {
      return x[x.length - 1];
    },
    args: (guarded) => [guarded(new Float32Array(0))],
    at: 'return x[',
    error: { array: 'x', index: -1 },
  },

  'a whole quotient by zero': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[Math.floor(i / (x[i] + 1))];
      }
    },
    args: (guarded) => [oneAt(33, 20, -1), guarded(new Int32Array(33))],
    at: 'Math.floor',
    error: { iteration: [20] },
  },

  'a whole remainder by zero': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) {
        y[i] = x[i % (x[i] + 1)];
      }
    },
    args: (guarded) => [oneAt(33, 32, -1), guarded(new Int32Array(33))],
    at: 'i % (x[i] + 1)',
    error: { iteration: [32] },
  },

  'a throw': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) {
        if (x[i] < 0) throw new Error('a "negative" weight: 100%');
        y[i] = x[i];
      }
    },
    args: (guarded) => [oneAt(LARGE, 99_999, -1), guarded(new Int32Array(LARGE))],
    at: 'throw new Error',
    error: { iteration: [99_999] },
    message: 'a "negative" weight: 100%',
  },

  'a check in a loop that also covers a load that does not change': {
    fn: (x, starts, y, count) => {
      for (const i of parallel(y.length)) {
        const start = starts[i];
        for (let k = 0; k < count; k++) y[i] += x[start + k] * x[start];
      }
    },
    args: (guarded) => [
      guarded(new Float32Array(100)),
      Uint32Array.from(oneAt(64, 9, 2 ** 31 - 99)),
      guarded(new Float32Array(64)),
      5,
    ],
    at: 'x[start + k]',
    error: { array: 'x', index: 2 ** 31 - 99, iteration: [9] },
  },

  'the earlier of two throws in a serial loop': {
    fn: (x, y) => {
      for (let k = 0; k < x.length; k++) {
        if (x[k] < 0) throw new Error('too low');
        if (x[k] > 1000) throw new Error('too high');
        y[k] = 3 * x[k] * x[k] + x[k];
      }
    },
    args: (guarded) => [oneAt(100, 3, 2000).fill(-1, 5, 6), guarded(new Float32Array(100))],
    at: 'too high',
    error: {},
    message: 'too high',
  },

  'a partial overlap with a written array': {
    fn: (x, y) => {
      for (const i of parallel(y.length)) y[i] = x[i] + 1;
    },
    args: (guarded) => {
      const both = guarded(new Int32Array(40));
      return [both.subarray(0, 39), both.subarray(1)];
    },
    error: {},
  },

  'a fault before a loop whose extent it was to count': {
    fn: (keys, x, y) => {
      let count = 0;
      for (const i of parallel(keys.length)) {
        count += x[keys[i]] & 1;
      }
      for (const i of parallel(count)) y[i] = 1;
    },
    args: (guarded) => [
      oneAt(3000, 2345, 9),
      guarded(new Int32Array(9).fill(1)),
      guarded(new Int32Array(3000)),
    ],
    at: 'x[keys[i]]',
    error: { array: 'x', index: 9, iteration: [2345] },
  },

  'a fault in a group that would otherwise wait for its result': {
    fn: (keys, x) => {
      for (const g of groups(3)) {
        for (let found = 0; found < 100;) {
          found = 0;
          for (const t of parallel(100)) {
            found += x[keys[g * 100 + t]];
          }
        }
      }
    },
    args: (guarded) => [oneAt(300, 177, -1), guarded(Int32Array.of(1))],
    at: 'x[keys[g',
    error: { array: 'x', index: -1, iteration: [1, 77] },
  },

  'a fault in a step loop that only its data ends': {
    fn: (keys, x) => {
      for (let total = 0; total < 100;) {
        total = 0;
        for (const i of parallel(100)) {
          total += x[keys[i]];
        }
      }
    },
    args: (guarded) => [oneAt(100, 64, 1), guarded(Int32Array.of(1))],
    at: 'x[keys[i]]',
    error: { array: 'x', index: 1, iteration: [64] },
  },

  'a divisor that is always zero': {
    fn: (x) => {
      for (const i of parallel(x.length)) {
        x[i] = (x[i] / 0) | 0;
      }
    },
    args: (guarded) => [guarded(Int32Array.of(7))],
    at: 'x[i] / 0',
    message: 'divided by zero',
    error: { iteration: [0] },
  },
};

/** Kernels that must be a `CompileError`. Each takes two arrays, and `at` is text on the line that the error names. */
import { parallel } from 'isokernel';

let calls = 0;

function factorial(n) {
  return n < 2 ? 1 : n * factorial(n - 1);
}

export const refusals = {
  'a string': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        y[i] = `${x[i]}`.length;
      }
    },
    at: '.length;',
  },

  'unbounded recursion': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) y[i] = factorial(x[i]);
    },
    after: 'function factorial',
    at: 'factorial(n - 1)',
  },

  'a growing array': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        const found = [0];
        for (let k = 0; k < x[i]; k++) found.push(k);
        y[i] = found.length;
      }
    },
    at: 'found.push',
  },

  'a local array whose length depends on data': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        const row = new Int32Array(x[i] + 1);
        y[i] = row[0];
      }
    },
    at: 'new Int32Array',
  },

  'a Map': {
    fn: (x, y) => {
      const seen = new Map();
      for (const i of parallel(x.length)) y[i] = seen.size;
    },
    at: 'new Map',
  },

  'an async function': {
    fn: async (x, y) => {
      for (const i of parallel(x.length)) y[i] = x[i];
    },
    at: 'async (x, y)',
  },

  'break out of a parallel loop': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        if (x[i] > 5) break;
        y[i] = 1;
      }
    },
    at: 'break;',
  },

  'continue to a loop around a parallel loop': {
    fn: (x, y) => {
      steps: for (let step = 0; step < 3; step++) {
        for (const i of parallel(x.length)) {
          if (x[i] > 5) continue steps;
          y[i] = step;
        }
      }
    },
    at: 'continue steps',
  },

  'return out of a parallel loop': {
    fn: (x) => {
      for (const i of parallel(x.length)) {
        if (x[i] > 5) return i;
      }
      return -1;
    },
    at: 'return i',
  },

  'assigning a captured variable': {
    fn: (x, y) => {
      calls += 1;
      for (const i of parallel(x.length)) y[i] = calls;
    },
    at: 'calls += 1',
  },

  'reading what the previous iteration stored': {
    fn: (x) => {
      for (const i of parallel([1, x.length])) {
        x[i] = x[i - 1] + 1;
      }
    },
    at: 'x[i - 1]',
  },

  'storing different values in one element': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        y[0] = i;
      }
    },
    at: 'y[0] = i',
  },

  'an outer variable updated by something other than a reduction': {
    fn: (x) => {
      let hash = 0;
      for (const i of parallel(x.length)) {
        hash = (hash * 31 + x[i]) | 0;
      }
      return hash;
    },
    at: 'hash * 31',
  },

  'a reduction that the loop also reads': {
    fn: (x, y) => {
      let sum = 0;
      for (const i of parallel(x.length)) {
        y[i] = sum += x[i];
      }
    },
    at: 'sum += x[i]',
  },

  'a reduction that mixes operators': {
    fn: (x) => {
      let value = 1;
      for (const i of parallel(x.length)) {
        // prettier-ignore
        if (i & 1) value += x[i]; else value *= 2;
      }
      return value;
    },
    at: 'value *= 2',
  },

  'an outer variable that keeps the last value': {
    fn: (x) => {
      let last = -1;
      for (const i of parallel(x.length)) {
        if (x[i] > 5) last = i;
      }
      return last;
    },
    at: 'last = i',
  },
};

import { groups, parallel } from 'isokernel';
import { ints, LARGE, words } from '../inputs.js';

export const cases = {
  'every extent from 0 to 70 runs each index once, and no other': {
    fn: (visits) => {
      for (let n = 0; n <= 70; n++) for (const i of parallel(n)) visits[n * 72 + i] += i + 1;
    },
    args: () => [new Int16Array(71 * 72)],
  },

  'ranges may be negative, empty, backwards or far from zero': {
    fn: (from, to, out) => {
      let count = 0,
        sum = 0;
      for (const i of parallel([from, to])) out[i - from] = i;
      for (const i of parallel([to, to])) count += i;
      for (const i of parallel([to, from])) count += i;
      for (const i of parallel(from)) count += i;
      for (const i of parallel([2147483600, 2147483647])) sum += i + 100;
      return { count, sum };
    },
    args: () => [-19, 18, new Int8Array(38)],
  },

  'three dimensions with ranges, and a last extent of any size': {
    fn: (d, h, out) => {
      for (let w = 0; w < 20; w += 1 + (w >> 1)) {
        for (const [z, y, x] of parallel([1, d], h, [2, 2 + w]))
          out[(z * h + y) * 24 + x] += z * 10000 + y * 100 + x + w;
      }
    },
    args: () => [4, 5, new Int32Array(4 * 5 * 24)],
  },

  'tall, wide and empty grids, with the tuple kept whole or partly skipped': {
    fn: (n, none, out) => {
      let count = 0;
      for (const at of parallel(n, 1)) out[at[0] + at[1]] = at[0];
      for (const [, x] of parallel(1, n)) out[x] += x;
      for (const [y] of parallel(n, none)) count += y;
      for (const [z, , x] of parallel(3, 2, 5)) count += z * x;
      return count;
    },
    args: () => [LARGE, 0, new Int32Array(LARGE)],
  },

  'rounds along a row may read the element that one of them writes': {
    fn: (n, rows) => {
      for (const y of parallel(n))
        for (let x = 0; x < n; x++) rows[y * n + x] = (rows[y * n + y] + 3 * rows[y * n + x] + 1) & 1023;
    },
    args: () => [90, ints(Int32Array, 90 * 90, 0, 1000, 3)],
  },

  'sums of 32-bit integers that overflow now and then are compared exactly': {
    fn: (a, b, out, clamped) => {
      for (const i of parallel([1, a.length])) {
        const taken = b[i] > -900 ? a[i - 1] + b[i] : 0;
        out[2 * i] = Math.max(taken, Math.min(a[i] + 1, Math.abs(b[i]), -a[i]));
        out[2 * i + 1] = a[i] - b[i] < a[i - 1] ? 1 : 0;
        clamped[i] = a[i] + b[i];
      }
    },
    args: () => {
      const [a, b] = [4, 5].map((seed) => ints(Int32Array, 3000, -1000, 1000, seed));
      for (let i = 0; i < 3000; i += 201) a[i] = a[i + 1] = i % 2 ? 2 ** 31 - 1 : -(2 ** 31);
      for (let i = 0; i < 3000; i += 335) b[i] = i % 2 ? 2 ** 31 - 1 : -(2 ** 31);
      return [a, b, new Int32Array(6000), new Uint8ClampedArray(3000)];
    },
  },

  'a product of a negative counter and zero stays whole': {
    fn: (x, out) => {
      for (const i of parallel(x.length))
        for (let step = -1; step <= 0; step++) out[i] += (x[i] < 0 ? step * (step + 1) : 4294967291) % 64;
    },
    args: () => [ints(Float32Array, 40, -3, 3, 2), new Int32Array(40)],
  },

  'a large first value outlasts an empty loop of xors': {
    fn: (n) => {
      let bits = 2 ** 31;
      for (const i of parallel(n)) bits ^= i;
      return bits;
    },
    args: () => [0],
  },

  'long rows, whose length is no multiple of a workgroup': {
    fn: (h, w, x, out, counts) => {
      let total = 0;
      for (const [y, at] of parallel(h, w)) out[y * w + at] = x[y * w + at] + y;
      for (const [z, y, at] of parallel(2, [1, h], [3, 803])) {
        total += x[y * w + at] * (z + 1);
        counts[(z * h + y) * 803 + at]++;
      }
      return total;
    },
    args: () => [
      37,
      4100,
      words(Int16Array, 37 * 4100, 9),
      new Int32Array(37 * 4100),
      new Uint8Array(74 * 803),
    ],
  },

  'an extent is read once, and may come from what a loop wrote': {
    fn: (size, out) => {
      for (const i of parallel(10)) size[0] += i & 3;
      for (const i of parallel(size[0])) {
        out[i] = i + 1;
        if (i === 0) size[0] = 2;
      }
      if (out[12] !== 13) return -1;
      for (const i of parallel(size[0])) out[i] *= -1;
      return out[1];
    },
    args: () => [new Int32Array(1), new Int32Array(20)],
  },

  'each loop ends before the next begins': {
    fn: (a, b) => {
      const last = a.length - 1;
      for (const i of parallel(a.length)) b[i] = a[last - i] + 1;
      b[0] = b[last] + b[1];
      for (const i of parallel(a.length)) a[i] = b[(i * 7) % a.length] - b[0];
    },
    args: () => [words(Int16Array, LARGE, 1), new Int32Array(LARGE)],
  },

  'a parallel loop inside a parallel loop runs serially': {
    fn: (lengths, out) => {
      for (const i of parallel(lengths.length)) {
        let sum = 0;
        for (const j of parallel(lengths[i])) sum += i * j;
        out[i] = sum;
      }
    },
    args: () => [ints(Uint8Array, 35, 0, 20, 2), new Int32Array(35)],
  },

  'local arrays start zeroed in every iteration and every pass': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) {
        for (let pass = 0; pass < 2; pass++) {
          const counts = new Uint8Array(4);
          counts[(x[i] + pass) & 3] += 200;
          counts[i & 3] += 100;
          out[i] += counts[0] + 2 * counts[3];
        }
      }
    },
    args: () => [words(Uint8Array, LARGE, 3), new Int32Array(LARGE)],
  },

  'more than 65,535 groups, whose statements act once and whose arrays start zeroed': {
    fn: (visits, out) => {
      for (const g of groups(out.length)) {
        const shared = new Int32Array(3);
        visits[0]++;
        for (const t of parallel(g % 4)) shared[t] += g + t;
        out[g] = shared[0] + shared[2];
      }
    },
    args: () => [new Int32Array(1), new Int32Array(100_003)],
  },

  'a group may be wider than any workgroup, and may hold an argmax': {
    fn: (x, width, out) => {
      for (const g of groups([1, out.length])) {
        let best = -1,
          at = -1;
        for (const t of parallel(width))
          if (x[g * width + t] > best) {
            best = x[g * width + t];
            at = t;
          }
        out[g] = at;
      }
    },
    args: () => [words(Uint8Array, 4 * 2501, 4), 2501, new Int32Array(4)],
  },

  'a kernel with no parallel loop': {
    fn: (a, b) => {
      while (b) [a, b] = [b, a % b];
      return { divisor: a, odd: a % 2 === 1, half: a / 2 };
    },
    args: () => [3 * 2 ** 40 + 21, 3 * 7919],
  },
};

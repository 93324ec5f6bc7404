/** Programs at the edges of what turns loops into lanes: exits, shared vectors, and bytes read as words. */
import { groups, parallel } from 'isokernel';
import { ints, LARGE, sequence, SPECIAL, words } from '../inputs.js';

export const cases = {
  'whole expressions of scalars stay whole in a product, in an f32 kernel': {
    fn: (n, start, x, words) => {
      words[1] = start ^ n;
      let loaded = words[0];
      let given = start;
      for (const i of parallel(n)) {
        x[i] = i;
        loaded *= n < 0 ? 1 : -1;
        given *= Math.floor(n / 2);
      }
      return { loaded, given };
    },
    args: () => [3, 137020641, new Float32Array(3), Int32Array.of(511562914, 0)],
  },

  'slots from a counter are filled without gaps, by one and by a launch-time step': {
    fn: (keys, step, counts, narrow, wide, spaced) => {
      for (const i of parallel(keys.length)) {
        if (keys[i] % 3 === 0) continue;
        const slot = counts[0]++;
        narrow[slot] = keys[i];
        wide[slot + 1] = keys[i];
        if (keys[i] > 500) spaced[(counts[1] += step)] = 1;
      }
      let [sum, mismatches] = [0, 0];
      for (const i of parallel(narrow.length)) {
        sum += narrow[i] * narrow[i];
        if (narrow[i] !== wide[i + 1]) mismatches++;
      }
      for (const i of parallel(narrow.length)) narrow[i] = wide[i + 1] = 0;
      return { sum, mismatches };
    },
    args: () => [
      ints(Int32Array, LARGE, 1, 1000, 1),
      2,
      new Uint32Array(2),
      new Int32Array(LARGE),
      new Float64Array(LARGE + 1),
      new Int32Array(2 * LARGE + 1),
    ],
  },

  'slots on both sides of a split are filled, where whole vectors go one way': {
    fn: (limit, x, wide, low, high, wideLow, wideHigh) => {
      let [below, above, wideBelow, wideAbove] = [0, 0, 0, 0];
      for (let i = 0; i < x.length; i++) {
        if (x[i] < limit) low[below++] = i;
        else high[above++] = i;
      }
      for (let i = 0; i < wide.length; i++) {
        const item = wide[i];
        if (item < limit) wideLow[wideBelow++] = item;
        else wideHigh[wideAbove++] = item;
      }
      return [below, above, wideBelow, wideAbove];
    },
    args: () => {
      const x = ints(Int32Array, 1001, 1, 1000, 1).fill(0, 100, 300).fill(999, 500, 700);
      const sides = [x.filter((item) => item < 500), x.filter((item) => item >= 500)];
      return [500, x, Float64Array.from(x), ...sides, ...sides.map((side) => new Float64Array(side.length))];
    },
  },

  'partners at an exclusive or are read from whole vectors, parts of one, and rows that start anywhere': {
    fn: (from, x, wide, out, wideOut, least) => {
      for (const i of parallel([from, out.length])) {
        out[i] = x[i ^ 1] + 2 * x[from + (i ^ 7)] + 3 * x[(i ^ 37) + 5] + 4 * x[(i + 3) ^ 2] + 5 * x[i ^ 128];
        if (i % 100 < 90) wideOut[i] = wide[i ^ 11];
      }
      for (const [row, lane] of parallel(8, 16)) {
        const [own, other] = [wide[16 * row + lane], wide[16 * row + (lane ^ 4)]];
        least[16 * row + lane] = lane & 4 ? (other > own ? other : own) : other < own ? other : own;
      }
    },
    args: () => [
      64,
      ints(Int32Array, 1200, 1, 1000, 1),
      BigInt64Array.from(words(Int32Array, 1200, 2), (word) => BigInt(word) * 0x1_0000_0001n),
      new Int32Array(1001),
      new BigInt64Array(1001),
      new BigInt64Array(128),
    ],
  },

  'links are followed through tables on both sides of what fits in registers': {
    fn: (starts, small, medium, large, bytes, wide, wider, out, picked) => {
      for (const i of parallel(starts.length)) {
        const at = large[medium[small[starts[i]]]];
        out[i] = bytes[at] + small[at % 33];
        picked[2 * i] = wide[at & 31];
        picked[2 * i + 1] = wider[at % 33];
      }
    },
    args: () => [
      ints(Int32Array, 999, 0, 32, 1),
      ints(Int32Array, 33, 0, 63, 2),
      ints(Int32Array, 64, 0, 64, 3),
      ints(Int32Array, 65, 0, 249, 4),
      ints(Uint8Array, 251, 0, 255, 5).subarray(1),
      ints(Float64Array, 32, 0, 999, 6),
      ints(Float64Array, 33, 0, 999, 7),
      new Int32Array(999),
      new Float64Array(2 * 999),
    ],
  },

  'products and sums that Math.fround rounds are not fused': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) y[i] = Math.fround(Math.fround(x[i] * x[i]) - x[i]);
    },
    args: () => [Float32Array.from({ length: 99 }, (_, i) => 1 + i / 7919), new Float32Array(99)],
  },

  'lanes that leave a branch before its throw stay out': {
    fn: (x, y, z) => {
      for (const i of parallel(x.length)) {
        for (let k = 0; k < 20; k++) {
          if (x[i] % 20 <= k) {
            if (x[i] >= 0) break;
            throw new Error('negative');
          }
          y[i] += k;
        }
        if (x[i] % 3 === 0) {
          if (x[i] >= 0) continue;
          throw new Error('negative');
        }
        z[i] = 3 * x[i] + 1;
      }
    },
    args: () => [ints(Int32Array, 1001, 0, 250, 1), new Int32Array(1001), new Int32Array(1001)],
  },

  'a costly branch that only throws, in a parallel loop in a serial one': {
    fn: (x, y, steps) => {
      for (let step = 0; step < steps; step++) {
        for (const i of parallel(x.length)) {
          if (x[i] < 0) {
            if (Math.sin(x[i]) * Math.exp(x[i]) > 0.1) throw new Error('one');
            else throw new Error('another');
          }
          y[i] += x[i];
        }
      }
    },
    args: () => [ints(Int32Array, 1001, 0, 250, 2), new Int32Array(1001), 3],
    f64: true,
  },

  'a serial loop and a parallel one that spread the same scalar over their lanes': {
    fn: (x, floor) => {
      let [serial, threaded] = [floor, floor];
      for (let k = 0; k < x.length; k++) serial = Math.max(serial, x[k]);
      for (const i of parallel(x.length)) threaded = Math.max(threaded, 2 * x[i]);
      return serial + threaded;
    },
    args: () => [ints(Float32Array, 1001, 0, 250, 3), 0.5],
  },

  'an index that a serial loop works out for its parallel one': {
    fn: (x, y, steps) => {
      for (let step = 0; step < steps; step++) {
        const next = step + 1;
        for (const i of parallel(y.length)) y[i] += x[next];
      }
    },
    args: () => [ints(Int32Array, 10, 0, 250, 7), new Int32Array(100), 5],
  },

  'long sums in groups that are the lanes': {
    fn: (x, sums, rows) => {
      for (const column of groups(sums.length)) {
        let sum = 0;
        for (const row of parallel(rows)) sum += x[row * sums.length + column];
        sums[column] = sum;
      }
    },
    args: () => [new Float32Array(64 * 20_000).fill(0.1), new Float32Array(64), 20_000],
    tol: (64 + Math.log2(20_000)) * 2 ** -23,
  },

  'pixels at an offset of 2^32': {
    fn: (bytes, y, first) => {
      for (const i of parallel(y.length)) y[i] = bytes[(first + i) * 4 - 4294967296];
    },
    args: () => [ints(Uint8Array, 400, 0, 255, 4), new Int32Array(100), 2 ** 30],
  },

  'channels of unaligned pixels that feed one another in place': {
    fn: (bytes) => {
      for (const p of parallel(bytes.length / 4)) {
        const red = bytes[4 * p];
        bytes[4 * p] = bytes[4 * p + 1];
        bytes[4 * p + 1] = red + bytes[4 * p];
        bytes[4 * p + 3] += bytes[4 * p + 1] + bytes[4 * p + 2];
      }
    },
    args: () => [ints(Uint8Array, 405, 0, 255, 5).subarray(1)],
  },

  'ties among the tiles of a divergent loop': {
    fn: (width, height) => {
      let [least, first] = [1000, -1];
      for (const [y, x] of parallel([-2, height], [-7, width])) {
        let [value, steps] = [(31 * x + 17 * y) & 63, 0];
        for (; value > 1 && steps < 50; steps++) value = value & 1 ? (3 * value + 1) & 1023 : value >> 1;
        const distance = Math.abs(steps - 20);
        if (distance < least) {
          least = distance;
          first = 1000 * y + x;
        }
      }
      return first;
    },
    args: () => [200, 37],
  },

  "a loop's own array, read after its break": {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        for (let k = 0; k < 50; k++) {
          const own = new Int32Array(8);
          own[(x[i] + k) & 7] = k + 1;
          if (k > x[i] % 40) {
            for (let j = 0; j < 8; j++) y[i] = 3 * y[i] + own[(i + j) & 7];
            break;
          }
        }
      }
    },
    args: () => [ints(Int32Array, 1003, 0, 250, 6), new Int32Array(1003)],
  },

  'the first of two zeros is the best, in a parallel loop and in a serial one': {
    fn: (x, out) => {
      let [most, least] = [-Infinity, Infinity];
      for (const i of parallel(x.length)) if (x[i] > most) most = x[i];
      for (let i = 0; i < x.length; i++) if (-x[i] < least) least = -x[i];
      [out[0], out[1]] = [most, least];
    },
    args: () => [sequence(Float32Array, 1001, (i) => (i < 77 ? -1 : i === 77 ? -0 : 0)), new Float32Array(2)],
  },

  'sums that wrap at each step': {
    fn: (x, seed) => {
      let [signed, unsigned] = [seed | 0, 2 ** 32 - 1];
      for (const i of parallel(x.length)) {
        signed = (signed + x[i] - i) | 0;
        if (x[i] % 3 === 0) unsigned = (unsigned + 1001 * x[i]) >>> 0;
      }
      return [signed, unsigned];
    },
    args: () => [words(Int32Array, LARGE, 8), 2 ** 31 + 5],
  },

  'small quotients by a divisor that changes, up to the largest that f32 takes': {
    fn: (y) => {
      for (const i of parallel([2 ** 22 - y.length, 2 ** 22])) {
        let mix = 0;
        for (let d = 1; d < 2100; d++) mix = (mix + (i % d) + Math.floor(i / d) + (i % (d + (i & 255)))) | 0;
        y[2 ** 22 - 1 - i] = mix;
      }
    },
    args: () => [new Int32Array(301)],
  },

  // Node has half floats from version 24.
  ...(Math.f16round && {
    'half floats, rounded and stored': {
      f64: true,
      fn: (x, rounded, halves) => {
        for (const i of parallel(x.length)) {
          rounded[i] = Math.f16round(x[i]);
          halves[i] = x[i];
        }
      },
      args: () => {
        const x = Float64Array.of(
          ...SPECIAL,
          0.1,
          2049,
          2051,
          65519.99,
          65520,
          2 ** -25,
          -3 * 2 ** -25,
          -1e-9,
        );
        return [x, new Float64Array(x.length), new Float16Array(x.length)];
      },
    },
  }),
};

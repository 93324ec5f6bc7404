/** Ways of walking through arrays other than forwards one element at a time. */
import { parallel } from 'isokernel';
import { dyadic, ints } from '../inputs.js';

export const cases = {
  'rows mirrored, whole and under a test': {
    fn: (bytes, words, outBytes, outWords, height, width) => {
      for (const [y, x] of parallel(height, width)) {
        outBytes[y * width + x] = bytes[y * width + width - 1 - x];
        if (bytes[y * width + x] > 99) outWords[y * width + width - 1 - x] += words[2 * (width - 1 - x) + 1];
      }
    },
    args: () => [
      ints(Uint8Array, 3 * 203, 0, 255, 1),
      ints(Int32Array, 2 * 203, -99, 99, 2),
      new Uint8Array(3 * 203),
      ints(Int32Array, 3 * 203, 0, 9, 3),
      3,
      203,
    ],
  },

  'a product of polynomials': {
    fn: (a, b, product) => {
      for (const k of parallel(product.length)) {
        let sum = 0;
        for (let i = Math.max(0, k - b.length + 1); i <= Math.min(k, a.length - 1); i++)
          sum += a[i] * b[k - i];
        product[k] = sum;
      }
    },
    args: () => [
      dyadic(Float32Array, 150, -4, 4, 4, 1),
      dyadic(Float32Array, 91, -4, 4, 4, 2),
      new Float32Array(240),
    ],
  },

  'loops that count down': {
    fn: (x, out, height, width, lowest) => {
      for (const y of parallel(height)) {
        let [j, most, after] = [width - 1, -1, 0];
        for (; j > 2; j -= 3) if (x[y * width + j] > most) most = x[y * width + j];
        for (let k = width - 1; k >= 0; k--) out[y * width + k] = after += x[y * width + k];
        for (let k = lowest + 40; k > lowest; k--) after ^= k;
        out[y * width] = after + 1000 * j + most;
      }
    },
    args: () => [ints(Int32Array, 5 * 301, 0, 999, 1), new Int32Array(5 * 301), 5, 301, -(2 ** 31) + 1],
  },

  'a product of matrices that accumulates in place': {
    fn: (a, b, c, height, depth, width) => {
      for (const [i, j] of parallel(height, width))
        for (let k = 0; k < depth; k++) c[i * width + j] += a[i * depth + k] * b[k * width + j];
    },
    args: () => [
      dyadic(Float32Array, 68 * 21, -4, 4, 4, 1),
      dyadic(Float32Array, 21 * 70, -4, 4, 4, 2),
      dyadic(Float32Array, 68 * 70, -4, 4, 4, 3),
      68,
      21,
      70,
    ],
  },

  'elements that only some rounds update, and that do not exist where none does': {
    fn: (x, ends, counts, peaks, shared, width) => {
      for (const i of parallel(ends.length))
        for (let pass = 0; pass < ends[i] % 3; pass++)
          for (let j = 0; j < ends[i]; j++) {
            const value = x[i * width + j];
            if (value % 5 === pass || i >= counts.length) continue;
            if (value > 50) counts[i] += 3;
            else counts[i]--;
            peaks[i] = Math.max(peaks[i], value - j);
            shared[i & 3] ^= value;
          }
    },
    args: () => [
      ints(Uint8Array, 45 * 90, 0, 99, 1),
      ints(Uint8Array, 45, 0, 90, 2),
      new Int8Array(40),
      new Int32Array(40).fill(-7),
      new Int32Array(4),
      90,
    ],
  },

  'lists of neighbours, with a load of the centre after the check of each': {
    fn: (points, neighbours, counts, out) => {
      for (const i of parallel(out.length)) {
        let sum = 0;
        for (let k = 0; k < counts[i]; k++) {
          const j = neighbours[8 * i + k];
          const [dx, dy] = [points[2 * i] - points[2 * j], points[2 * i + 1] - points[2 * j + 1]];
          if (dx * dx + dy * dy < 50) sum += dx;
        }
        out[i] = sum;
      }
    },
    args: () => [
      ints(Float32Array, 140, 0, 9, 1),
      ints(Int32Array, 560, 0, 69, 2),
      ints(Int32Array, 70, 0, 8, 3),
      new Float32Array(70),
    ],
  },

  'rows updated in place from ahead, from behind and from between': {
    fn: (x, height, width, lag) => {
      for (const y of parallel(height)) {
        const row = y * width;
        for (let j = 0; j < width - 1; j++) x[row + j] = (x[row + j] + 3 * x[row + j + 1]) & 1023;
        for (let j = width - 1; j > 0; j--) x[row + j] -= x[row + j - 1];
        for (let j = width - 1; j >= lag + y; j--) x[row + j] ^= x[row + j - lag - y];
        for (let j = width - 1 - lag; j >= 0; j--) x[row + j] += x[row + j + lag] & 7;
        for (let j = 2 + (y & 1); j < width - lag - 2; j += 2)
          x[row + j] = x[row + j - 1] + x[row + j + 1] - (x[row + j + lag - y] & 15);
      }
    },
    args: () => [ints(Int32Array, 5 * 301, 0, 999, 1), 5, 301, 2],
  },

  'a knapsack in each row, down to a weight that is loaded': {
    fn: (weights, best, height, width) => {
      for (const y of parallel(height))
        for (let item = 0; item < weights.length; item++)
          for (let room = width - 1; room >= weights[item]; room--) {
            const at = y * width + room;
            best[at] = Math.max(best[at], best[at - weights[item]] + item + y);
          }
    },
    args: () => [ints(Int32Array, 12, 0, 90, 1), new Int32Array(3 * 301), 3, 301],
  },

  'extremes at places that data picks, of numbers past each end of the elements': {
    fn: (places, a, b, least, most, bytes, shared) => {
      for (const i of parallel(places.length)) {
        const at = places[i];
        least[at] = Math.min(least[at], a[i] + b[i]);
        most[at] = Math.max(most[at], a[i] + b[i]);
        bytes[at] = Math.min(bytes[at], (a[i] >> 22) + 256);
        shared[at & 7] = Math.min(shared[at & 7], Math.abs(a[i]) + Math.abs(b[i]));
      }
    },
    args: () => [
      Int32Array.from({ length: 203 }, (_, i) => (13 * i) % 203),
      ...[1, 2, 3].map((seed) => ints(Int32Array, 203, -(2 ** 31), 2 ** 31 - 1, seed)),
      ints(Uint32Array, 203, 0, 2 ** 32 - 1, 4),
      ints(Uint8Array, 203, 0, 255, 5),
      new Int32Array(8).fill(2 ** 31 - 1),
    ],
  },

  'windows, whole and clamped': {
    fn: (x, out, height, width, radius) => {
      for (const [y, at] of parallel([1, height - 1], width)) {
        let [sum, count] = [0, 0];
        for (let row = y - 1; row <= y + 1; row++)
          for (let j = Math.max(0, at - radius); j < Math.min(width, at + radius); j++) {
            if (x[row * width + j] === 3) continue;
            sum += x[row * width + j] * (j - at);
            count++;
          }
        let last = at - 2;
        for (; last <= at + radius; last += 2) sum ^= last;
        out[y * width + at] = 100 * sum + count + last;
      }
    },
    args: () => [ints(Uint8Array, 5 * 131, 0, 9, 1), new Int32Array(5 * 131), 5, 131, 5],
  },

  'records of bytes and of 16-bit samples, taken apart and put together': {
    fn: (rgb, bgr, digits, stereo, swapped) => {
      for (const i of parallel(rgb.length / 3)) {
        for (let c = 0; c < 3; c++) bgr[3 * i + c] = rgb[3 * i + 2 - c] - 100;
        digits[2 * i] = rgb[3 * i + 1] >> 4;
        digits[2 * i + 1] = rgb[3 * i + 1] & 15;
        swapped[2 * i] = stereo[2 * i + 1] >> 1;
        swapped[2 * i + 1] = -stereo[2 * i];
      }
    },
    args: () => [
      ints(Uint8Array, 3 * 203, 0, 255, 1),
      new Int8Array(3 * 203),
      new Uint8Array(2 * 203),
      ints(Int16Array, 2 * 203, -32768, 32767, 2),
      new Int16Array(2 * 203),
    ],
  },

  'rows of six, scaled in place': {
    fn: (x, height, width) => {
      for (const y of parallel(height)) {
        let sum = 0;
        for (let j = 0; j < width; j++) sum += x[y * width + j];
        for (let j = 0; j < width; j++) x[y * width + j] *= sum;
      }
    },
    args: () => [dyadic(Float32Array, 6 * 203, -4, 4, 4, 1), 203, 6],
  },

  'records of nine numbers, to the end of their array': {
    fn: (records, out) => {
      for (const i of parallel(out.length)) {
        let sum = 0;
        for (let field = 0; field < 9; field++) sum += records[9 * i + ((field + 2) % 9)] * (field + 1);
        out[i] = sum;
      }
    },
    args: () => [dyadic(Float32Array, 9 * 128, -4, 4, 4, 1), new Float32Array(128)],
  },

  'rows that data picks': {
    fn: (table, rows, out, bag, width) => {
      for (const i of parallel(rows.length / bag))
        for (let k = 0; k < bag; k++)
          for (let j = 0; j < width - 1; j++)
            if (j > 0 || rows[i * bag + k] >= 0)
              out[i * width + j] += table[rows[i * bag + k] * width + j + width - 1];
    },
    args: () => [
      ints(Int32Array, 31 * 70, 0, 99, 1),
      ints(Int32Array, 60, -1, 29, 2),
      new Int32Array(1400),
      3,
      70,
    ],
  },
};

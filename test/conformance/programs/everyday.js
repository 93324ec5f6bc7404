/** The shapes that the `everyday` benchmarks gave the compiler, at their edges. */
import { parallel } from 'isokernel';
import { dyadic, ints, sequence, SPECIAL, words } from '../inputs.js';

const isSpace = (byte) => byte === 32 || (byte >= 9 && byte <= 13);

const rowsOf = (count, lengthOf) =>
  Array.from({ length: count }, (_, row) => ints(Int32Array, lengthOf(row), -9, 9, row));

const sumRows = (rows, out) => {
  for (const i of parallel(rows.length)) {
    for (let j = 0; j < rows[i].length; j++) rows[i][j] += j;
    for (const value of rows[i]) out[i] += value;
  }
};

export const cases = {
  'rows and windows, spread and mapped': {
    fn: (x, n, y, peaks) => {
      for (const r of parallel(x.length / n)) {
        const row = x.subarray(r * n, (r + 1) * n);
        const top = Math.max(...row);
        y.set(
          row.map((value) => value - top),
          r * n,
        );
        y[r * n] = x.slice(r * n, r * n + n).sort()[1];
      }
      for (const i of parallel(x.length)) peaks[i] = Math.max(...x.subarray(Math.max(i - 2, 0), i + 3));
      return Math.min.apply(null, x);
    },
    args: () => [ints(Int32Array, 315, -(2 ** 29), 2 ** 29, 1), 5, new Int32Array(315), new Int32Array(315)],
  },

  'an object as a table of numbered kinds': {
    fn: (kinds, table, out) => {
      for (const i of parallel(kinds.length)) out[i] = table[kinds[i]]?.weight ?? -1;
    },
    args: () => [
      ints(Int32Array, 45, -1, 6, 1),
      { 0: { weight: 3 }, 5: { weight: 8 }, [-1]: { weight: 2 } },
      new Int32Array(45),
    ],
  },

  'a zero folded from whole numbers leaves those beside it exact': {
    options: { precision: 'f32' },
    fn: (x, out) => {
      for (const i of parallel(out.length)) {
        const items = [x[0], 0, 0, Math.trunc(-1 / 3), 0, 0];
        for (let k = 0; k < 2; k++) [items[k + 1], items[k + 4]] = [-k, k * -3];
        out[i] ^= items[i % 6];
      }
    },
    args: () => [Int32Array.of(-381181238), new Int32Array(13)],
  },
  'counts and sums of bytes, with a look at the neighbours': {
    fn: (text) => {
      let [starts, ends, others, sum, gaps] = [0, 0, 0, 0, 0];
      for (const i of parallel(text.length)) {
        if (!isSpace(text[i]) && (i === 0 || isSpace(text[i - 1]))) starts++;
        if (text[i] > 32 && (i + 2 >= text.length || text[i + 2] < 20)) ends += 3;
        if ((text[i] & 0xc0) !== 0x80) others++;
        sum += text[i];
        gaps += text[i] - 200;
      }
      return [starts, ends, others, sum, gaps];
    },
    args: () => [ints(Uint8Array, 5003, 0, 255, 1).map((byte, n) => (n % 7 < 2 ? byte & 15 : byte))],
  },

  'dot products of narrow integers, from totals near 32 bits': {
    fn: (a, b, shorts, bias, out, width) => {
      for (const row of parallel(bias.length)) {
        let [total, squares] = [bias[row], 0];
        for (let k = 0; k < width; k++) {
          total += a[k] * b[row * width + k];
          squares = (squares + shorts[k] * shorts[k]) | 0;
        }
        out[2 * row] = Math.floor(total / 4);
        out[2 * row + 1] = squares;
      }
    },
    args: () => [
      words(Int8Array, 333, 1).fill(-128, 0, 200),
      words(Uint8Array, 4 * 333, 2),
      words(Int16Array, 333, 3).fill(-32768, 0, 70),
      Int32Array.of(2 ** 31 - 1, -(2 ** 31), 0, 5),
      new Int32Array(8),
      333,
    ],
  },

  'points and matrices that data picks, up to the end of their arrays': {
    fn: (picks, points, matrices, out) => {
      for (const i of parallel(picks.length)) {
        if (picks[i] < 0) continue;
        const [p, m] = [3 * picks[i], 12 * picks[i]];
        for (let row = 0; row < 3; row++) {
          out[5 * i + row] =
            matrices[m + row] * points[p] +
            matrices[m + row + 3] * points[p + 1] +
            matrices[m + row + 6] * points[p + 2] +
            matrices[m + row + 9];
        }
      }
    },
    args: () => [
      ints(Int32Array, 301, -1, 39, 1),
      ints(Int32Array, 120, -99, 99, 2),
      ints(Int32Array, 480, -99, 99, 3),
      new Int32Array(5 * 301),
    ],
  },

  'a matrix that data picks, read whole before anything is stored': {
    fn: (picks, matrices, out) => {
      for (const i of parallel(picks.length)) {
        let sum = 0;
        for (let word = 0; word < 11; word++) sum = (3 * sum + matrices[11 * picks[i] + word]) | 0;
        out[i] = sum;
      }
    },
    args: () => [ints(Uint8Array, 301, 0, 39, 1), words(Int32Array, 440, 2), new Int32Array(301)],
  },

  'the four bytes of a pixel, and a fifth in a later plane': {
    fn: (x, out) => {
      for (const i of parallel(x.length)) {
        const value = x[i];
        for (let c = 0; c < 4; c++) out[4 * i + c] = value >> c;
        out[4 * i + 400] = value + 1;
      }
    },
    args: () => [words(Int32Array, 100, 1), new Uint8Array(800)],
  },

  'subarrays inside their array, past its ends and from its end': {
    fn: (x, out) => {
      for (const i of parallel(out.length / 2)) {
        const [a, b, c] = x.subarray(3 * i, 3 * i + 3);
        out[2 * i] = a + 2 * b + 3 * c;
        for (const value of x.subarray(i - 20, 7 * i - 30)) out[2 * i + 1] += value;
      }
    },
    args: () => [ints(Int32Array, 150, -99, 99, 1), new Int32Array(100)],
  },

  'rows of one length': { fn: sumRows, args: () => [rowsOf(37, () => 21), new Int32Array(37)] },
  'rows whose lengths only average one': {
    fn: sumRows,
    args: () => [rowsOf(36, (n) => n % 3), new Int32Array(36)],
  },
  'rows that are all empty': { fn: sumRows, args: () => [rowsOf(12, () => 0), new Int32Array(12)] },

  'a merge whose second bound is loaded': {
    fn: (offsets, items, out) => {
      for (const u of parallel(out.length)) {
        const v = items[u] % 64;
        let [i, j] = [offsets[u], offsets[v]];
        // The last lists are empty, and only they would read past the offsets.
        while (i < offsets[u + 1] && j < offsets[v + 1 + (u > 60 ? 100 : 0)]) {
          if (items[i] <= items[j]) i++;
          else j++;
          out[u]++;
        }
      }
    },
    args: () => [
      sequence(Int32Array, 65, (n) => 5 * Math.min(n, 61)),
      ints(Int32Array, 305, 0, 999, 1),
      new Int32Array(64),
    ],
  },

  'weights shared among neighbours round a ring': {
    fn: (places, amounts, ring, counts, n) => {
      for (const p of parallel(places.length)) {
        const cell = Math.floor(places[p]);
        ring[cell % n] += amounts[p];
        ring[(cell + 1) % n] -= 2 * amounts[p];
        counts[(cell + 2) % n]++;
      }
    },
    args: () => [
      dyadic(Float32Array, 2003, 0, 40, 8, 1),
      ints(Int32Array, 2003, -9, 9, 2),
      new Int32Array(13),
      new Int32Array(13),
      13,
    ],
  },

  'cursors that step along rows, up and down': {
    fn: (x, up, down, width) => {
      for (const row of parallel(x.length / width)) {
        let [to, back] = [2 * row * width, (row + 1) * width];
        for (let k = 0; k < width; k++) {
          up[to++] = x[row * width + k];
          up[to++] = k;
          down[--back] = x[row * width + k];
        }
      }
    },
    args: () => [words(Int16Array, 37 * 41, 1), new Int16Array(74 * 41), new Int16Array(37 * 41), 41],
  },

  'weights and angles that follow from an inner counter': {
    fn: (x, angles, out, radius) => {
      for (const i of parallel([radius, x.length - radius])) {
        for (let d = -radius; d <= radius; d++) {
          out[i] += x[i + d] * Math.exp((-d * d) / 50);
          if (d >= 0 && d < angles.length) out[i] += Math.sin(angles[d]);
        }
      }
    },
    args: () => [
      dyadic(Float32Array, 200, 0, 1, 64, 1),
      dyadic(Float32Array, 5, 0, 3, 64, 2),
      new Float32Array(200),
      20,
    ],
    tol: 1e-5,
  },

  'a weight that is also worked out for the counter that ends its loop': {
    fn: (x, out, count) => {
      for (const i of parallel(x.length)) {
        for (let k = 0; ; k++) {
          const weight = Math.exp(k / 10);
          if (!(k < count)) {
            out[i] -= weight;
            break;
          }
          out[i] += weight * x[i];
        }
        let [k, last] = [0, 0];
        for (; (last = Math.cos(k)), k < count; k++) out[i] += last * x[i];
        out[i] += last;
      }
    },
    args: () => [dyadic(Float32Array, 203, 0, 1, 64, 1), new Float32Array(203), 5],
    tol: 1e-5,
  },

  'a total of -0 that gets no bytes': {
    f64: true,
    fn: (bytes, totals, count) => {
      for (const i of parallel(totals.length)) {
        let total = totals[i];
        for (let k = 0; k < count; k++) total += bytes[k];
        totals[i] = total;
      }
    },
    args: () => [new Uint8Array(9), Float64Array.of(-0, 0, 1), 0],
  },

  'floats that are rounded and clamped, NaN among them': {
    fn: (x, bytes, bits) => {
      for (const i of parallel(x.length)) {
        const level = Math.max(-128, Math.min(127, Math.round(x[i])));
        bytes[i] = level;
        bits[i] = level >> 1;
      }
    },
    args: () => [Float64Array.from(SPECIAL), new Int8Array(SPECIAL.length), new Int32Array(SPECIAL.length)],
  },

  'remainders of doubles either side of twice the divisor': {
    f64: true,
    fn: (x, out) => {
      for (const [i, j] of parallel(x.length, x.length)) out[i * x.length + j] = x[i] % x[j];
    },
    args: () => {
      const x = Float64Array.of(...SPECIAL, 2, 3, 2 - 2 ** -52, 1.5e308, 1e308);
      return [x, new Float64Array(x.length ** 2)];
    },
  },
};

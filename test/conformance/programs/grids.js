/** Programs at the edges of what speeds up grids: loops cut into pieces, narrow lanes, bounded floats and tiles of rows. */
import { parallel } from 'isokernel';
import { dyadic, ints, sequence, words } from '../inputs.js';

/** One case for each size. */
const sized = (name, sizes, make) =>
  Object.fromEntries(sizes.map((size) => [`${name}, ${size.join(' by ')}`, make(...size)]));

/** Bytes of which many are the least or the greatest. */
const extremes = (Type, n, seed) =>
  Type.from(ints(Int32Array, n, -100, 355, seed), (value) => Math.min(Math.max(value, 0), 255));

export const cases = {
  'neighbours at places that data picks, stored to whole records and to single fields': {
    fn: (table, places, records, fields) => {
      for (const i of parallel(places.length)) {
        const [row, x] = [20 * (places[i] & 7), ((places[i] >> 3) & 15) + (i < 96 ? 0 : 4)];
        const next = i < 160 ? Math.min(x + 1, 19) : (x + 1) % 20;
        const [left, right] = [table[row + x], table[row + next]];
        records[3 * i] = left < right ? left : right;
        records[3 * i + 1] = left > right ? left : right;
        records[3 * i + 2] = left - right;
        fields[2 * i + 1] = right;
      }
    },
    args: () => [
      Float32Array.from(ints(Int32Array, 160, -99, 99, 12)),
      ints(Int32Array, 301, 0, 999, 13),
      new Float32Array(903),
      ints(Int32Array, 602, 1, 9, 14),
    ],
  },

  ...sized(
    'neighbours on a torus, whose sum passes a byte',
    [
      [5, 3],
      [3, 64],
      [4, 201],
    ],
    (height, width) => ({
      fn: (cells, next, h, w) => {
        for (const i of parallel(cells.length)) {
          const [x, y] = [i % w, Math.floor(i / w)];
          let sum = -cells[i];
          for (let dy = -1; dy <= 1; dy++)
            for (let dx = -1; dx <= 1; dx++) sum += cells[((y + dy + h) % h) * w + ((x + dx + w) % w)];
          next[i] = sum === 3 || sum > 1500 ? 1 : sum >> 3;
        }
      },
      args: () => [extremes(Uint8Array, height * width, 1), new Uint8Array(height * width), height, width],
    }),
  ),

  ...sized(
    'a clamped and guarded blur of signed bytes',
    [
      [2, 1],
      [3, 65],
      [5, 191],
    ],
    (height, width) => ({
      fn: (image, mean, edge, h, w) => {
        for (const [y, x] of parallel(h, w)) {
          let [sum, slope] = [0, 0];
          for (let dx = -2; dx <= 2; dx++) {
            sum += image[y * w + Math.min(Math.max(x + dx, 0), w - 1)] + 128;
            if (x + dx >= 0 && x + dx < w && y > 0) slope += dx * image[(y - 1) * w + x + dx];
          }
          mean[y * w + x] = Math.floor(sum / 5);
          edge[y * w + x] = Math.abs(slope);
        }
      },
      args: () => {
        const n = height * width;
        return [extremes(Int8Array, n, 2), new Uint8Array(n), new Uint8ClampedArray(n), height, width];
      },
    }),
  ),

  '16-bit samples that overflow, saturate and meet a fractional threshold': {
    fn: (a, b, wrapped, clipped, loud, threshold) => {
      for (const i of parallel(a.length)) {
        wrapped[i] = 3 * a[i] - b[i] * b[i];
        clipped[i] = Math.max(-32768, Math.min(32767, a[i] + b[i]));
        if (Math.abs(a[i]) > threshold) loud[i] = 255;
        else loud[i] = b[i] >> 9;
      }
    },
    args: () => [
      words(Int16Array, 333, 3).fill(-32768, 5, 9),
      words(Uint16Array, 333, 4),
      new Int16Array(333),
      new Int16Array(333),
      new Uint8Array(333),
      32767.5,
    ],
  },

  'coordinates rounded from floats, on both sides of zero': {
    fn: (table, out, side, step, start) => {
      for (const [y, x] of parallel(side, side)) {
        const [u, v] = [x * step + start, y * step];
        const left = Math.max(Math.floor(u), 0);
        out[y * side + x] = table[Math.round(v) * side + left] + Math.ceil(u) + (u | 0) - Math.trunc(-u);
      }
    },
    args: () => [ints(Float32Array, 70 * 70, 0, 99, 5), new Float32Array(70 * 70), 70, 0.625, -7.25],
  },

  ...sized(
    'the nearest centre',
    [
      [1030, 1],
      [401, 3],
      [70, 17],
      [131, 64],
      [67, 65],
    ],
    (count, dimensions) => ({
      fn: (points, centres, labels, d) => {
        for (const i of parallel(labels.length)) {
          let best = Infinity;
          for (let centre = 0; centre < centres.length / d; centre++) {
            if ((i + centre) % 5 === 0) continue;
            let distance = 0;
            for (let k = 0; k < d; k++) distance += (points[i * d + k] - centres[centre * d + k]) ** 2;
            if (distance < best) [best, labels[i]] = [distance, centre];
          }
        }
      },
      args: () => [
        dyadic(Float32Array, count * dimensions, -4, 4, 4, 6),
        dyadic(Float32Array, 9 * dimensions, -4, 4, 4, 7),
        new Int32Array(count),
        dimensions,
      ],
    }),
  ),

  ...sized(
    'a transpose of f64 and of bytes',
    [
      [129, 9],
      [150, 131],
    ],
    (rows, columns) => ({
      fn: (wide, bytes, wideOut, bytesOut, h, w) => {
        for (const [i, j] of parallel(h, w)) wideOut[j * h + i] = wide[i * w + j];
        for (const [i, j] of parallel(h, w)) bytesOut[i * w + j] = bytes[j * h + i] + 1;
      },
      args: () => {
        const n = rows * columns;
        return [
          sequence(Float64Array, n),
          words(Uint8Array, n, 8),
          new Float64Array(n),
          new Uint8Array(n),
          rows,
          columns,
        ];
      },
    }),
  ),

  ...sized(
    'products of matrices, stored and added to',
    [
      [64, 19],
      [67, 70],
    ],
    (rows, columns) => ({
      fn: (a, b, product, total, h, w) => {
        for (const [i, j] of parallel([1, h], w)) {
          let sum = 0;
          for (let k = 0; k < 33; k++) sum += a[i * 33 + k] * b[k * w + j];
          product[i * w + j] = sum;
        }
        for (const [i, j] of parallel(h, w)) {
          let sum = total[i * w + j];
          for (let k = 0; k < 33; k++) sum -= a[i * 33 + k] * b[k * w + j];
          total[i * w + j] = sum;
        }
      },
      args: () => [
        ints(Float32Array, rows * 33, -9, 9, 12),
        ints(Float32Array, 33 * columns, -9, 9, 13),
        new Float32Array(rows * columns),
        ints(Float32Array, rows * columns, 1, 9, 14),
        rows,
        columns,
      ],
    }),
  ),

  'a box blur of unaligned pixels, whose last band of rows overlaps': {
    fn: (pixels, out, h, w) => {
      for (const [y, x] of parallel([1, h - 1], [1, w - 1])) {
        for (let c = 0; c < 4; c++) {
          let sum = 0;
          for (let dy = -1; dy <= 1; dy++)
            for (let dx = -1; dx <= 1; dx++) sum += pixels[((y + dy) * w + x + dx) * 4 + c];
          out[(y * w + x) * 4 + c] = sum - 1000;
        }
      }
    },
    args: () => [extremes(Uint8Array, 4 * 69 * 37, 15), new Int8Array(4 * 69 * 37 + 1).subarray(1), 69, 37],
  },

  'rows that read the same array at a distance, near or far': {
    fn: (rows, w) => {
      for (const y of parallel(rows.length / (3 * w))) {
        const start = y * 3 * w + w;
        for (let x = 0; x < w; x++) rows[start + x] += rows[start + x + y - w];
        for (let x = 0; x < w; x++) rows[start + x] ^= rows[start + y - w] + x;
      }
    },
    args: () => [words(Int32Array, 141 * 3 * 70, 16), 70],
  },

  'rows that gather the element which their first round stores': {
    fn: (rows, h, w) => {
      let total = 0;
      for (const y of parallel(h)) {
        for (let x = 0; x < w; x++) rows[y * w + x] = (rows[y * w + Math.min(0, w - 1)] + 1) & 127;
        total ^= y;
      }
      return total;
    },
    args: () => [ints(Int32Array, 14, 0, 99, 20), 7, 2],
  },

  'a mean over a window that the ends cut short': {
    fn: (x, y, reach) => {
      for (const i of parallel(x.length)) {
        const [low, high] = [Math.max(0, i - reach), Math.min(x.length - 1, i + reach)];
        let sum = 0;
        for (let j = low; j <= high; j++) sum += x[j];
        y[i] = Math.floor(sum / (high - low + 1));
      }
    },
    args: () => [words(Int16Array, 3001, 17), new Int32Array(3001), 11],
  },

  ...sized(
    'running sums along rows that may have no second element',
    [
      [70, 1],
      [70, 2],
      [67, 45],
    ],
    (height, width) => ({
      fn: (x, sums, bytes, h, w) => {
        for (const y of parallel(h)) {
          for (let k = 1; k < w; k++) {
            sums[y * w + k] = sums[y * w + k - 1] + x[y * w + k];
            bytes[y * w + k] = (bytes[y * w + k - 1] >> 1) + 3 * x[y * w + k];
          }
        }
      },
      args: () => [
        ...[18, 19].map((seed) => words(Int32Array, height * width, seed)),
        new Uint8Array(height * width),
        height,
        width,
      ],
    }),
  ),

  'a recurrence along each row, in place and wrapping': {
    fn: (rows, h, w) => {
      for (const y of parallel(h)) {
        let carry = y;
        for (let x = 1; x <= w - 1; x++) {
          rows[y * w + x] += carry;
          carry = (carry >> 1) ^ rows[y * w + x];
        }
      }
    },
    args: () => [words(Int16Array, 77 * 101, 9), 77, 101],
  },

  ...sized(
    'a few channels that the launch counts',
    [
      [700, 2],
      [333, 4],
      [300, 5],
    ],
    (count, channels) => ({
      fn: (x, gains, n, c) => {
        let total = 0;
        for (const [i, k] of parallel(n, c)) total += x[i * c + k] *= gains[k];
        return total;
      },
      args: () => [
        ints(Int32Array, count * channels, -99, 99, 10),
        ints(Int32Array, channels, 1, 9, 11),
        count,
        channels,
      ],
    }),
  ),
};

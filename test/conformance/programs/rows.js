/** Each iteration has a row, a block or a region of its own, and goes through it with serial loops. */
import { parallel } from 'isokernel';
import { dyadic, ints, sequence, words } from '../inputs.js';

export const cases = {
  'pixels written along a row, and counted in fours': {
    fn: (grey, rgba, inverted, height, width) => {
      for (const y of parallel(height)) {
        for (let x = 0; x < width; x++) {
          const [at, v] = [4 * (y * width + x), grey[y * width + x]];
          [rgba[at], rgba[at + 1], rgba[at + 2], rgba[at + 3]] = [v, v >> 1, 255 - v, 255];
        }
        for (let at = 0; at < 4 * width; at += 4) {
          inverted[4 * y * width + at] = 255 - rgba[4 * y * width + at];
          inverted[4 * y * width + at + 3] = rgba[4 * y * width + at + 3];
        }
      }
    },
    args: () => [
      ints(Uint8Array, 3 * 131, 0, 255, 1),
      new Uint8Array(12 * 131),
      new Uint8Array(12 * 131),
      3,
      131,
    ],
  },

  'butterflies in place, and points moved, along a row': {
    fn: (x, points, rows, length) => {
      for (const row of parallel(rows)) {
        for (let half = 1; half < length; half *= 2) {
          for (let start = row * length; start < (row + 1) * length; start += 2 * half) {
            for (let j = start; j < start + half; j++)
              [x[j], x[j + half]] = [x[j] + x[j + half], x[j] - x[j + half]];
          }
        }
        for (let j = 0; j < length; j++) {
          points[2 * (row * length + j)] += x[row * length + j];
          points[2 * (row * length + j) + 1] -= j;
        }
      }
    },
    args: () => [
      dyadic(Float32Array, 3 * 128, -4, 4, 4, 1),
      dyadic(Float32Array, 6 * 128, -4, 4, 4, 2),
      3,
      128,
    ],
  },

  'sums of boxes whose corners are loaded': {
    fn: (boxes, image, sums, width) => {
      for (const i of parallel(sums.length)) {
        const [left, top] = [boxes[3 * i], boxes[3 * i + 1]];
        let sum = 0;
        for (let y = top; y <= top + 2; y++)
          for (let x = left; x < left + boxes[3 * i + 2]; x++) sum += image[y * width + x];
        sums[i] = sum % 1000003;
      }
    },
    args: () => [ints(Int32Array, 3 * 19, 0, 70, 1), words(Int32Array, 80 * 141, 2), new Int32Array(19), 141],
  },

  'a product of matrices, a row at a time': {
    fn: (a, b, c, height, depth, width) => {
      for (const i of parallel(height)) {
        for (let k = 0; k < depth; k++) {
          const factor = a[i * depth + k];
          for (let j = 0; j < width; j++) c[i * width + j] += factor * b[k * width + j];
        }
      }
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

  'tiles that add to an image, and tiles that overlap': {
    fn: (image, counts, height, width) => {
      for (const [top, left] of parallel(height >> 3, width >> 3)) {
        for (let y = 8 * top; y < 8 * top + 8; y++) {
          for (let x = 8 * left; x < 8 * left + 8; x++) image[y * width + x] += x - y;
          for (let x = 8 * left; x < 8 * left + 9; x++) counts[y * width + x] += 1;
        }
      }
    },
    args: () => [ints(Int32Array, 384 * 400, 0, 9, 1), new Int32Array(384 * 400 + 1), 384, 400],
  },

  'differences from the last two samples, and a sweep back': {
    fn: (x, out, crossings, width) => {
      for (const i of parallel(crossings.length)) {
        let [last, before, count] = [5, 0, 0];
        for (let k = 0; k < width; k++) {
          const sample = x[i * width + k];
          out[i * width + k] = sample - 2 * last + before;
          if (sample > 0 !== last > 0) count++;
          [before, last] = [last, sample];
        }
        for (let k = width - 2; k >= 0; k--)
          out[i * width + k] = Math.min(out[i * width + k], out[i * width + k + 1] + 1);
        crossings[i] = 1000 * count + last - before;
      }
    },
    args: () => [ints(Int16Array, 3 * 211, -99, 99, 1), new Int32Array(3 * 211), new Int32Array(3), 211],
  },

  'where rows first differ, up to the very end of the array': {
    fn: (a, b, firsts, width) => {
      for (const i of parallel(firsts.length)) {
        let k = 0;
        while (k < width && a[i * width + k] === b[i * width + k]) k++;
        firsts[i] = k;
      }
    },
    args: () => [
      new Uint8Array(9 * 101),
      sequence(Uint8Array, 9 * 101, (at) => at < 800 && at % 101 === 16 * Math.floor(at / 101)),
      new Int32Array(9),
      101,
    ],
  },
};

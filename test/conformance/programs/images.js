import { parallel } from 'isokernel';
import { dyadic, ints, LARGE, words } from '../inputs.js';

const picture = (width, height, seed) => ({
  width,
  height,
  data: Uint8ClampedArray.from(words(Uint8Array, 4 * width * height, seed)),
});
const SHARPEN = [
  [0, -1, 0],
  [-1, 5, -1],
  [0, -1, 0],
];
const NEIGHBOURS = [
  [-1, -1],
  [0, -1],
  [1, -1],
  [-1, 0],
  [1, 0],
  [-1, 1],
  [0, 1],
  [1, 1],
];
const lerp = (a, b, t) => a + (b - a) * t;

export const cases = {
  'binomial blur of RGBA with clamped borders, rounding halves to even': {
    fn: ({ width, height, data }, out) => {
      for (const [y, x] of parallel(height, width)) {
        let r = 0,
          g = 0,
          b = 0;
        for (let dy = -1; dy <= 1; dy++) {
          for (let dx = -1; dx <= 1; dx++) {
            const at =
              4 *
              (Math.min(height - 1, Math.max(0, y + dy)) * width + Math.min(width - 1, Math.max(0, x + dx)));
            const weight = (2 - Math.abs(dx)) * (2 - Math.abs(dy));
            r += weight * data[at];
            g += weight * data[at + 1];
            b += weight * data[at + 2];
          }
        }
        const at = (y * width + x) * 4;
        out[at] = r / 16;
        out[at + 1] = g / 16;
        out[at + 2] = b / 16;
        out[at + 3] = data[at + 3];
      }
    },
    args: () => [picture(397, 263, 1), new Uint8ClampedArray(4 * 397 * 263)],
  },

  'sharpening the interior with a captured nested mask': {
    fn: (image, out) => {
      for (const [y, x, channel] of parallel([1, image.height - 1], [1, image.width - 1], 3)) {
        let sum = 0;
        for (let j = 0; j < SHARPEN.length; j++)
          for (let i = 0; i < SHARPEN[j].length; i++)
            sum += SHARPEN[j][i] * image.data[((y + j - 1) * image.width + x + i - 1) * 4 + channel];
        out.data[(y * out.width + x) * 4 + channel] = sum;
      }
    },
    args: () => [picture(21, 11, 2), picture(21, 11, 3)],
  },

  'Sobel magnitude and direction over a flat index': {
    fn: (gray, w, magnitude, direction) => {
      const h = gray.length / w;
      for (const i of parallel(gray.length)) {
        const x = i % w,
          y = (i / w) | 0;
        if (x === 0 || y === 0 || x === w - 1 || y === h - 1) continue;
        const gx =
          gray[i - w + 1] +
          2 * gray[i + 1] +
          gray[i + w + 1] -
          gray[i - w - 1] -
          2 * gray[i - 1] -
          gray[i + w - 1];
        const gy =
          gray[i + w - 1] +
          2 * gray[i + w] +
          gray[i + w + 1] -
          gray[i - w - 1] -
          2 * gray[i - w] -
          gray[i - w + 1];
        magnitude[i] = Math.hypot(gx, gy);
        direction[i] = Math.atan2(gy, gx);
      }
    },
    args: () => [
      words(Uint8Array, 401 * 257, 4),
      401,
      new Float32Array(401 * 257),
      new Float32Array(401 * 257),
    ],
    tol: 2e-6,
  },

  'Game of Life on a torus': {
    fn: (cells, next, w, h, generations) => {
      let alive = 0;
      while (generations--) {
        alive = 0;
        for (const [y, x] of parallel(h, w)) {
          let count = 0;
          for (const [dx, dy] of NEIGHBOURS) count += cells[((y + dy + h) % h) * w + ((x + dx + w) % w)];
          const lives = count === 3 || (count === 2 && cells[y * w + x] === 1);
          next[y * w + x] = lives ? 1 : 0;
          if (lives) alive++;
        }
        [cells, next] = [next, cells];
      }
      return alive;
    },
    args: () => [ints(Uint8Array, 35 * 19, 0, 1, 5), new Uint8Array(35 * 19), 35, 19, 7],
  },

  'bilinear rotation with wrapped borders': {
    fn: (source, size, angle, out) => {
      const cos = Math.cos(angle),
        sin = Math.sin(angle),
        middle = size / 2;
      const wrap = (k) => ((k % size) + size) % size;
      const texel = (x, y) => source[wrap(y) * size + wrap(x)];
      for (const [y, x] of parallel(size, size)) {
        const u = middle + (x - middle) * cos - (y - middle) * sin,
          v = middle + (x - middle) * sin + (y - middle) * cos;
        const left = Math.floor(u),
          top = Math.floor(v);
        out[y * size + x] = lerp(
          lerp(texel(left, top), texel(left + 1, top), u - left),
          lerp(texel(left, top + 1), texel(left + 1, top + 1), u - left),
          v - top,
        );
      }
    },
    args: () => [dyadic(Float32Array, 27 * 27, 0, 1, 256, 6), 27, 0.7, new Float32Array(27 * 27)],
    tol: 5e-5,
  },

  'histogram equalisation': {
    fn: (pixels, counts, table) => {
      for (const i of parallel(pixels.length)) counts[pixels[i]]++;
      let running = 0;
      for (let level = 0; level < 256; level++) {
        running += counts[level];
        table[level] = Math.floor((running * 255) / pixels.length);
      }
      for (const i of parallel(pixels.length)) pixels[i] = table[pixels[i]];
    },
    args: () => [ints(Uint8Array, LARGE, 40, 170, 7), new Uint32Array(256), new Uint8Array(256)],
  },

  'source-over blending of packed pixels': {
    fn: (over, under) => {
      for (const i of parallel(under.length)) {
        const alpha = over[i] >>> 24;
        if (alpha < 16) continue;
        let blended = 0xff000000;
        for (let shift = 0; shift < 24; shift += 8) {
          const mixed = ((over[i] >> shift) & 255) * alpha + ((under[i] >> shift) & 255) * (255 - alpha);
          blended += Math.floor((mixed + 127) / 255) << shift;
        }
        under[i] = blended;
      }
    },
    args: () => [words(Uint32Array, 259, 8), words(Uint32Array, 259, 9)],
  },

  'summed-area table by rows, then by columns': {
    fn: (pixels, w, h, table) => {
      for (const y of parallel(h))
        for (let x = 0, sum = 0; x < w; x++) table[y * w + x] = sum += pixels[y * w + x];
      for (const x of parallel(w)) for (let y = 1; y < h; y++) table[y * w + x] += table[(y - 1) * w + x];
      return table[table.length - 1];
    },
    args: () => [words(Uint16Array, 45 * 33, 10), 45, 33, new Uint32Array(45 * 33)],
  },

  'RGB to HSV, returned as a tuple': {
    fn: (rgb, hsv) => {
      function convert(r, g, b) {
        const max = Math.max(r, g, b),
          range = max - Math.min(r, g, b);
        if (!range) return [0, 0, max / 255];
        let hue;
        switch (max) {
          case r:
            hue = (g - b) / range + (g < b ? 6 : 0);
            break;
          case g:
            hue = (b - r) / range + 2;
            break;
          default:
            hue = (r - g) / range + 4;
        }
        return [hue * 60, range / max, max / 255];
      }
      for (const i of parallel(rgb.length / 3)) {
        [hsv[3 * i], hsv[3 * i + 1], hsv[3 * i + 2]] = convert(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
      }
    },
    args: () => [ints(Uint8Array, 3 * 203, 0, 5, 11).map((v) => v * 51), new Float32Array(3 * 203)],
    tol: 1e-5,
  },
};

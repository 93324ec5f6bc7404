/** Kernels of other shapes, to show whether the suite's speed carries over. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../case.ts';
import { floats, offsetsOf, uniform } from '../inputs.ts';

const matrixVector = defineCase({
  name: 'matrix-vector',
  size: '2048x2048',
  body: (matrix: Float32Array, x: Float32Array, y: Float32Array) => {
    for (const row of parallel(y.length)) {
      let total = 0;
      for (let column = 0; column < x.length; column++) total += matrix[row * x.length + column] * x[column];
      y[row] = total;
    }
  },
  inputs: (scale) => {
    const side = scale(2048, 8);
    return [floats(side * side, 1), floats(side, 2), new Float32Array(side)];
  },
  tolerance: { relative: 1e-5, reason: '2048 positive f32 terms: twice sqrt(n) epsilons' },
});

const matmul = defineCase({
  name: 'matmul',
  size: '512x512',
  body: (a: Float32Array, b: Float32Array, product: Float32Array, side: number) => {
    for (const [i, j] of parallel(side, side)) {
      let total = 0;
      for (let k = 0; k < side; k++) total += a[i * side + k] * b[k * side + j];
      product[i * side + j] = total;
    }
  },
  inputs: (scale) => {
    const side = scale(512, 8);
    return [floats(side * side, 1), floats(side * side, 2), new Float32Array(side * side), side];
  },
  tolerance: { relative: 5e-6, reason: '512 positive f32 terms: twice sqrt(n) epsilons' },
});

const softmax = defineCase({
  name: 'softmax',
  size: '4096x1000',
  body: (x: Float32Array, y: Float32Array, rows: number, columns: number) => {
    for (const row of parallel(rows)) {
      const start = row * columns;
      let largest = -Infinity;
      for (let j = 0; j < columns; j++) largest = Math.max(largest, x[start + j]);
      let total = 0;
      for (let j = 0; j < columns; j++) {
        const weight = Math.exp(x[start + j] - largest);
        y[start + j] = weight;
        total += weight;
      }
      for (let j = 0; j < columns; j++) y[start + j] /= total;
    }
  },
  inputs: (scale) => {
    const [rows, columns] = [scale(4096, 8), scale(1000, 8)];
    return [floats(rows * columns, 1, -4, 4), new Float32Array(rows * columns), rows, columns];
  },
  tolerance: { relative: 1e-5, reason: '1000 positive f32 terms, each an exponential within 4 ulp' },
});

const spmv = defineCase({
  name: 'spmv',
  size: '256K rows of 0 to 63',
  body: (
    offsets: Int32Array,
    columns: Int32Array,
    values: Float32Array,
    x: Float32Array,
    y: Float32Array,
  ) => {
    for (const row of parallel(y.length)) {
      let total = 0;
      for (let k = offsets[row]; k < offsets[row + 1]; k++) total += values[k] * x[columns[k]];
      y[row] = total;
    }
  },
  inputs: (scale) => {
    const rows = scale(2 ** 18, 16);
    // Cubing gives many short rows and a few long ones, as in a real graph.
    const offsets = offsetsOf(Int32Array.from(floats(rows, 1), (share) => 64 * share ** 3));
    const columns = uniform(Int32Array, offsets[rows], [0, rows], 2);
    return [offsets, columns, floats(offsets[rows], 3), floats(rows, 4), new Float32Array(rows)];
  },
  tolerance: { relative: 2e-6, reason: 'up to 63 positive f32 terms: twice sqrt(n) epsilons' },
});

const transpose = defineCase({
  name: 'transpose',
  size: '2000x2000',
  body: (matrix: Float32Array, out: Float32Array, rows: number, columns: number) => {
    for (const [i, j] of parallel(rows, columns)) out[j * rows + i] = matrix[i * columns + j];
  },
  inputs: (scale) => {
    const side = scale(2000, 8);
    return [floats(side * side, 1), new Float32Array(side * side), side, side];
  },
  tolerance: exact,
});

const kmeans = defineCase({
  name: 'kmeans',
  size: '128K points, 16 centres, 16-D',
  body: (
    points: Float32Array,
    centres: Float32Array,
    labels: Int32Array,
    count: number,
    dimensions: number,
  ) => {
    for (const i of parallel(labels.length)) {
      let best = Infinity;
      let label = 0;
      for (let centre = 0; centre < count; centre++) {
        let distance = 0;
        for (let k = 0; k < dimensions; k++) {
          const gap = points[i * dimensions + k] - centres[centre * dimensions + k];
          distance += gap * gap;
        }
        if (distance < best) {
          best = distance;
          label = centre;
        }
      }
      labels[i] = label;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 17, 32);
    return [floats(count * 16, 1), floats(16 * 16, 2), new Int32Array(count), 16, 16];
  },
  tolerance: { outliers: 3e-5, reason: 'two centres may tie within f32 rounding' },
});

const life = defineCase({
  name: 'life',
  size: '2048x2048',
  body: (cells: Uint8Array, next: Uint8Array, height: number, width: number) => {
    for (const i of parallel(cells.length)) {
      const x = i % width;
      const y = Math.floor(i / width);
      let neighbours = -cells[i];
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) {
          neighbours += cells[((y + dy + height) % height) * width + ((x + dx + width) % width)];
        }
      }
      next[i] = neighbours === 3 || (neighbours === 2 && cells[i] === 1) ? 1 : 0;
    }
  },
  inputs: (scale) => {
    const side = scale(2048, 8);
    return [uniform(Uint8Array, side * side, [0, 1.5], 1), new Uint8Array(side * side), side, side];
  },
  tolerance: exact,
});

const sobel = defineCase({
  name: 'sobel',
  size: '2048x2048',
  body: (image: Float32Array, edges: Float32Array, height: number, width: number) => {
    for (const [y, x] of parallel(height, width)) {
      const above = Math.max(y - 1, 0) * width;
      const level = y * width;
      const below = Math.min(y + 1, height - 1) * width;
      const left = Math.max(x - 1, 0);
      const right = Math.min(x + 1, width - 1);
      const falling = image[below + right] - image[above + left];
      const rising = image[above + right] - image[below + left];
      const across = falling + rising + 2 * (image[level + right] - image[level + left]);
      const down = falling - rising + 2 * (image[below + x] - image[above + x]);
      edges[level + x] = Math.sqrt(across * across + down * down);
    }
  },
  inputs: (scale) => {
    const side = scale(2048, 8);
    return [floats(side * side, 1), new Float32Array(side * side), side, side];
  },
  tolerance: { absolute: 2e-6, reason: '4 f32 epsilons of values up to 4' },
});

const fir = defineCase({
  name: 'fir',
  size: '2M, 32 taps',
  body: (signal: Float32Array, taps: Float32Array, out: Float32Array) => {
    for (const i of parallel(out.length)) {
      let total = 0;
      for (let k = 0; k < taps.length; k++) total += taps[k] * signal[i + k];
      out[i] = total;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 21, 32);
    return [floats(count + 31, 1), floats(32, 2), new Float32Array(count)];
  },
  tolerance: { relative: 2e-6, reason: '32 positive f32 roundings at their worst' },
});

const hash = defineCase({
  name: 'hash',
  size: '4M',
  body: (keys: Uint32Array, hashes: Uint32Array) => {
    for (const i of parallel(keys.length)) {
      let bits = keys[i];
      bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
      bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
      hashes[i] = bits ^ (bits >>> 16);
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 22, 64);
    return [uniform(Uint32Array, count, [0, 2 ** 32], 1), new Uint32Array(count)];
  },
  tolerance: exact,
});

const collatz = defineCase({
  name: 'collatz',
  size: '256K, peaks past 2^32',
  body: (lengths: Int32Array) => {
    for (const i of parallel(lengths.length)) {
      let value = i + 1;
      let steps = 0;
      while (value !== 1) {
        value = value % 2 === 0 ? value / 2 : 3 * value + 1;
        steps++;
      }
      lengths[i] = steps;
    }
  },
  inputs: (scale) => [new Int32Array(scale(2 ** 18, 32))],
  tolerance: exact,
});

const binarySearch = defineCase({
  name: 'binary-search',
  size: '512K in 1M',
  body: (sorted: Float32Array, queries: Float32Array, places: Int32Array) => {
    for (const i of parallel(queries.length)) {
      let low = 0;
      let high = sorted.length;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (sorted[middle] < queries[i]) low = middle + 1;
        else high = middle;
      }
      places[i] = low;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 19, 32);
    return [floats(2 * count, 1).sort(), floats(count, 2), new Int32Array(count)];
  },
  tolerance: exact,
});

const particles = defineCase({
  name: 'particles',
  size: '1M xyz',
  body: (position: Float32Array, velocity: Float32Array, count: number, dt: number) => {
    for (const i of parallel(count)) {
      velocity[3 * i + 1] -= 9.81 * dt;
      position[3 * i] += velocity[3 * i] * dt;
      position[3 * i + 1] += velocity[3 * i + 1] * dt;
      position[3 * i + 2] += velocity[3 * i + 2] * dt;
      if (position[3 * i + 1] < 0) {
        position[3 * i + 1] = -position[3 * i + 1];
        velocity[3 * i + 1] = -velocity[3 * i + 1];
      }
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 20, 32);
    return [floats(3 * count, 1), floats(3 * count, 2, -1, 1), count, 0.01];
  },
  tolerance: { absolute: 3e-7, reason: 'two f32 roundings of values up to 1.1' },
});

const argmin = defineCase({
  name: 'argmin',
  size: '4M',
  body: (x: Float32Array) => {
    let best = Infinity;
    let place = -1;
    for (const i of parallel(x.length)) {
      if (x[i] < best) {
        best = x[i];
        place = i;
      }
    }
    return place;
  },
  inputs: (scale) => [floats(scale(2 ** 22, 64), 1)],
  tolerance: exact,
});

const resample = defineCase({
  name: 'resample',
  size: '1280x1280 to 2048x2048',
  body: (image: Float32Array, side: number, out: Float32Array, outSide: number) => {
    for (const [y, x] of parallel(outSide, outSide)) {
      const u = x * (side / outSide);
      const v = y * (side / outSide);
      const left = Math.floor(u);
      const top = Math.floor(v);
      const right = Math.min(left + 1, side - 1);
      const bottom = Math.min(top + 1, side - 1);
      const across = u - left;
      const upper = image[top * side + left] * (1 - across) + image[top * side + right] * across;
      const lower = image[bottom * side + left] * (1 - across) + image[bottom * side + right] * across;
      out[y * outSide + x] = upper + (lower - upper) * (v - top);
    }
  },
  inputs: (scale) => {
    const [side, outSide] = [scale(1280, 5), scale(2048, 8)];
    return [floats(side * side, 1), side, new Float32Array(outSide * outSide), outSide];
  },
  tolerance: {
    absolute: 5e-7,
    reason: 'the coordinates are exact in f32, leaving 4 epsilons of values up to 1',
  },
});

const fewRows = defineCase({
  name: 'few-rows',
  size: '4x1M',
  body: (matrix: Float32Array, sums: Float32Array, columns: number) => {
    for (const row of parallel(sums.length)) {
      let total = 0;
      for (let column = 0; column < columns; column++) total += matrix[row * columns + column];
      sums[row] = total;
    }
  },
  inputs: (scale) => {
    const columns = scale(2 ** 20, 32);
    return [floats(4 * columns, 1), new Float32Array(4), columns];
  },
  tolerance: {
    relative: 1.2e-4,
    reason: '1M positive f32 terms that may be added in order: sqrt(n) epsilons',
  },
});

const levenshtein = defineCase({
  name: 'levenshtein',
  size: '32K words of 8 to 31, against 24',
  body: (letters: Uint8Array, offsets: Int32Array, query: Uint8Array, distances: Int32Array) => {
    for (const word of parallel(distances.length)) {
      const row = new Int32Array(32);
      for (let j = 0; j <= query.length; j++) row[j] = j;
      for (let at = offsets[word]; at < offsets[word + 1]; at++) {
        let diagonal = row[0];
        row[0] = diagonal + 1;
        for (let j = 1; j <= query.length; j++) {
          const replaced = diagonal + (letters[at] === query[j - 1] ? 0 : 1);
          diagonal = row[j];
          row[j] = Math.min(replaced, diagonal + 1, row[j - 1] + 1);
        }
      }
      distances[word] = row[query.length];
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 15, 8);
    const offsets = offsetsOf(uniform(Int32Array, count, [8, 32], 1));
    const letters = uniform(Uint8Array, offsets[count], [97, 105], 2);
    return [letters, offsets, uniform(Uint8Array, 24, [97, 105], 3), new Int32Array(count)];
  },
  tolerance: exact,
});

const dot = defineCase({
  name: 'dot',
  size: '4M f64',
  body: (x: Float64Array, y: Float64Array) => {
    let total = 0;
    for (const i of parallel(x.length)) total += x[i] * y[i];
    return total;
  },
  inputs: (scale) => {
    const count = scale(2 ** 22, 64);
    return [uniform(Float64Array, count, [0, 1], 1), uniform(Float64Array, count, [0, 1], 2)];
  },
  tolerance: { relative: 5e-13, reason: 'JavaScript adds 4M positive terms in order: sqrt(n) f64 epsilons' },
});

export const wider: readonly Case[] = [
  matrixVector,
  matmul,
  softmax,
  spmv,
  transpose,
  kmeans,
  life,
  sobel,
  fir,
  hash,
  collatz,
  binarySearch,
  particles,
  argmin,
  resample,
  fewRows,
  levenshtein,
  dot,
];

/** Kernels from other fields, written as their users would write them and before any tuning for them. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../case.ts';
import { bytes, doubles, floats, offsetsOf, uniform } from '../inputs.ts';

const primes = defineCase({
  name: 'primes',
  size: 'trial division below 512K',
  body: (limit: number) => {
    let count = 0;
    for (const n of parallel([2, limit])) {
      let isPrime = true;
      for (let d = 2; d * d <= n; d++) {
        if (n % d === 0) {
          isPrime = false;
          break;
        }
      }
      if (isPrime) count++;
    }
    return count;
  },
  inputs: (scale) => [scale(2 ** 19, 64)],
  tolerance: exact,
});

const crc = defineCase({
  name: 'crc',
  size: '16K packets of 256 bytes',
  body: (data: Uint8Array, table: Uint32Array, sums: Uint32Array, length: number) => {
    for (const packet of parallel(sums.length)) {
      let sum = 0xffffffff;
      for (let i = 0; i < length; i++) sum = table[(sum ^ data[packet * length + i]) & 255] ^ (sum >>> 8);
      sums[packet] = ~sum;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 14, 16);
    return [bytes(count * 256, 1), uniform(Uint32Array, 256, [0, 2 ** 32], 2), new Uint32Array(count), 256];
  },
  tolerance: exact,
});

const groupBy = defineCase({
  name: 'group-by',
  size: '4M rows, 1000 keys',
  body: (keys: Int32Array, prices: Float64Array, totals: Float64Array, counts: Int32Array) => {
    for (const row of parallel(keys.length)) {
      if (prices[row] < 0.1) continue;
      totals[keys[row]] += prices[row];
      counts[keys[row]]++;
    }
  },
  inputs: (scale) => {
    const rows = scale(2 ** 22, 64);
    return [
      uniform(Int32Array, rows, [0, 1000], 1),
      doubles(rows, 2),
      new Float64Array(1000),
      new Int32Array(1000),
    ];
  },
  tolerance: { relative: 1e-13, reason: '4000 positive f64 terms in any order' },
});

const grey = defineCase({
  name: 'grey',
  size: '4M RGB',
  body: (rgb: Uint8Array, out: Uint8Array) => {
    for (const i of parallel(out.length))
      out[i] = Math.round(0.299 * rgb[3 * i] + 0.587 * rgb[3 * i + 1] + 0.114 * rgb[3 * i + 2]);
  },
  inputs: (scale) => [bytes(3 * scale(2 ** 22, 64), 1), new Uint8Array(scale(2 ** 22, 64))],
  tolerance: { outliers: 0.001, reason: 'one sum in 1000 ends in a half, which fusing may tip' },
});

const base64 = defineCase({
  name: 'base64',
  size: '6M bytes',
  body: (data: Uint8Array, alphabet: Uint8Array, text: Uint8Array) => {
    for (const i of parallel(data.length / 3)) {
      const bits = (data[3 * i] << 16) | (data[3 * i + 1] << 8) | data[3 * i + 2];
      for (let k = 0; k < 4; k++) text[4 * i + k] = alphabet[(bits >> (18 - 6 * k)) & 63];
    }
  },
  inputs: (scale) => [bytes(3 * scale(2 ** 21, 64), 1), bytes(64, 2), new Uint8Array(4 * scale(2 ** 21, 64))],
  tolerance: exact,
});

const forest = defineCase({
  name: 'forest',
  size: '32K rows, 16 trees of depth 8',
  body: (
    rows: Float32Array,
    features: Int32Array,
    values: Float32Array,
    scores: Float32Array,
    trees: number,
  ) => {
    for (const row of parallel(scores.length)) {
      let score = 0;
      for (let tree = 0; tree < trees; tree++) {
        const root = tree * 511;
        let node = 0;
        while (features[root + node] >= 0)
          node = 2 * node + (rows[row * 20 + features[root + node]] < values[root + node] ? 1 : 2);
        score += values[root + node];
      }
      scores[row] = score / trees;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 15, 16);
    const features = uniform(Int32Array, 16 * 511, [0, 20], 2).map((one, n) => (n % 511 < 255 ? one : -1));
    return [floats(20 * count, 1), features, floats(16 * 511, 3), new Float32Array(count), 16];
  },
  tolerance: { relative: 2e-6, reason: '16 positive f32 terms' },
});

const cell = (n: number, z: number, y: number, x: number): number => (z * n + y) * n + x;

const heat = defineCase({
  name: 'heat',
  size: '96x96x96 f64',
  body: (u: Float64Array, next: Float64Array, n: number, rate: number) => {
    for (const [z, y, x] of parallel(n, n, n)) {
      if (x === 0 || y === 0 || z === 0 || x === n - 1 || y === n - 1 || z === n - 1) continue;
      const around =
        u[cell(n, z - 1, y, x)] +
        u[cell(n, z + 1, y, x)] +
        u[cell(n, z, y - 1, x)] +
        u[cell(n, z, y + 1, x)] +
        u[cell(n, z, y, x - 1)] +
        u[cell(n, z, y, x + 1)];
      next[cell(n, z, y, x)] = u[cell(n, z, y, x)] + rate * (around - 6 * u[cell(n, z, y, x)]);
    }
  },
  helpers: { cell },
  inputs: (scale) => {
    const n = scale(96, 6);
    return [doubles(n ** 3, 1), new Float64Array(n ** 3), n, 0.1];
  },
  tolerance: { absolute: 1e-15, reason: 'a few f64 roundings of values up to 1' },
});

const columnSums = defineCase({
  name: 'column-sums',
  size: '512K rows of 10',
  body: (table: Float64Array, sums: Float64Array, rows: number) => {
    for (const row of parallel(rows))
      for (let column = 0; column < sums.length; column++) sums[column] += table[row * sums.length + column];
  },
  inputs: (scale) => [doubles(10 * scale(2 ** 19, 64), 1), new Float64Array(10), scale(2 ** 19, 64)],
  tolerance: { relative: 5e-13, reason: '512K positive f64 terms in any order' },
});

const lennardJones = defineCase({
  name: 'lennard-jones',
  size: '2048 atoms in a periodic box',
  body: (atoms: Float64Array, count: number, box: number) => {
    let energy = 0;
    for (const i of parallel(count)) {
      for (let j = i + 1; j < count; j++) {
        let squared = 0;
        for (let axis = 0; axis < 3; axis++) {
          let gap = atoms[3 * i + axis] - atoms[3 * j + axis];
          gap -= box * Math.round(gap / box);
          squared += gap * gap;
        }
        if (squared > 6.25) continue;
        const sixth = 1 / (squared + 0.5) ** 3;
        energy += 4 * sixth * (sixth - 1);
      }
    }
    return energy;
  },
  inputs: (scale) => [doubles(3 * scale(2048, 16), 1, 0, 13.5), scale(2048, 16), 13.5],
  tolerance: { relative: 1e-11, reason: 'terms of both signs, in any order' },
});

const biquad = defineCase({
  name: 'biquad',
  size: '32 channels of 64K samples',
  body: (input: Float32Array, output: Float32Array, channels: number, length: number) => {
    for (const channel of parallel(channels)) {
      let first = 0;
      let second = 0;
      for (let t = 0; t < length; t++) {
        const x = input[channel * length + t];
        const y = 0.2 * x + first;
        first = 0.4 * x + 0.37 * y + second;
        second = 0.2 * x - 0.2 * y;
        output[channel * length + t] = y;
      }
    }
  },
  inputs: (scale) => {
    const length = scale(65_000, 16);
    return [floats(32 * length, 1), new Float32Array(32 * length), 32, length];
  },
  tolerance: { absolute: 1e-6, reason: 'a stable filter of values up to 1, in f32' },
});

const median = defineCase({
  name: 'median',
  size: '512x512, 3x3 by insertion',
  body: (image: Uint8Array, out: Uint8Array, height: number, width: number) => {
    for (const [y, x] of parallel([1, height - 1], [1, width - 1])) {
      const window = new Uint8Array(9);
      for (let n = 0; n < 9; n++) {
        const value = image[(y + Math.floor(n / 3) - 1) * width + x + (n % 3) - 1];
        let at = n;
        while (at > 0 && window[at - 1] > value) {
          window[at] = window[at - 1];
          at--;
        }
        window[at] = value;
      }
      out[y * width + x] = window[4];
    }
  },
  inputs: (scale) => {
    const side = scale(512, 8);
    return [bytes(side * side, 1), new Uint8Array(side * side), side, side];
  },
  tolerance: exact,
});

const haversine = defineCase({
  name: 'haversine',
  size: '512K f64',
  body: (latitudes: Float64Array, longitudes: Float64Array, distances: Float64Array) => {
    const radians = Math.PI / 180;
    for (const i of parallel([1, distances.length])) {
      const north = Math.sin(((latitudes[i] - latitudes[i - 1]) * radians) / 2);
      const east = Math.sin(((longitudes[i] - longitudes[i - 1]) * radians) / 2);
      const a =
        north ** 2 + Math.cos(latitudes[i] * radians) * Math.cos(latitudes[i - 1] * radians) * east ** 2;
      distances[i] = 2 * 6371 * Math.atan2(Math.sqrt(a), Math.sqrt(1 - a));
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 19, 64);
    return [doubles(count, 1, -60, 60), doubles(count, 2, -80, 80), new Float64Array(count)];
  },
  tolerance: { relative: 1e-13, reason: 'five f64 functions, each within 4 ulp' },
});

const walsh = defineCase({
  name: 'walsh',
  size: '256K, 18 stages of butterflies',
  body: (signal: Float32Array, out: Float32Array) => {
    for (const i of parallel(out.length)) out[i] = signal[i];
    for (let half = 1; half < out.length; half *= 2) {
      for (const k of parallel(out.length / 2)) {
        const i = Math.floor(k / half) * 2 * half + (k % half);
        const sum = out[i] + out[i + half];
        out[i + half] = (out[i] - out[i + half]) * Math.SQRT1_2;
        out[i] = sum * Math.SQRT1_2;
      }
    }
  },
  inputs: (scale) => [floats(scale(2 ** 18, 64), 1, -1, 1), new Float32Array(scale(2 ** 18, 64))],
  tolerance: { absolute: 5e-6, reason: '18 stages of f32 rounding' },
});

const modularPower = defineCase({
  name: 'modular-power',
  size: '256K',
  body: (bases: Int32Array, exponents: Int32Array, out: Int32Array, modulus: number) => {
    for (const i of parallel(out.length)) {
      let result = 1;
      let base = bases[i] % modulus;
      for (let rest = exponents[i]; rest > 0; rest >>= 1) {
        if (rest & 1) result = (result * base) % modulus;
        base = (base * base) % modulus;
      }
      out[i] = result;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 18, 32);
    const [bases, exponents] = [1, 2].map((seed) => uniform(Int32Array, count, [0, 2 ** 20], seed));
    return [bases, exponents, new Int32Array(count), 1_000_003];
  },
  tolerance: exact,
});

function bitCount(word: number): number {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

const hamming = defineCase({
  name: 'hamming',
  size: '512 x 4096 codes of 256 bits',
  body: (queries: Uint32Array, codes: Uint32Array, nearest: Int32Array) => {
    for (const query of parallel(nearest.length)) {
      let best = 257;
      for (let code = 0; code < codes.length / 8; code++) {
        let distance = 0;
        for (let k = 0; k < 8; k++) distance += bitCount(queries[8 * query + k] ^ codes[8 * code + k]);
        if (distance >= best) continue;
        best = distance;
        nearest[query] = code;
      }
    }
  },
  helpers: { bitCount },
  inputs: (scale) => {
    const words = (count: number, seed: number): Uint32Array =>
      uniform(Uint32Array, 8 * count, [0, 2 ** 32], seed);
    return [words(scale(512, 16), 1), words(scale(4096, 16), 2), new Int32Array(scale(512, 16))];
  },
  tolerance: exact,
});

const motif = defineCase({
  name: 'motif',
  size: '8 letters in 4M of DNA',
  body: (text: Uint8Array, pattern: Uint8Array) => {
    let count = 0;
    for (const i of parallel(text.length - pattern.length + 1)) {
      let k = 0;
      while (k < pattern.length && text[i + k] === pattern[k]) k++;
      if (k === pattern.length) count++;
    }
    return count;
  },
  inputs: (scale) => [uniform(Uint8Array, scale(2 ** 22, 64), [0, 4], 1), uniform(Uint8Array, 8, [0, 4], 2)],
  tolerance: exact,
});

const shortestPaths = defineCase({
  name: 'shortest-paths',
  size: 'Floyd-Warshall on 384 nodes',
  body: (weights: Int32Array, paths: Int32Array, n: number) => {
    for (const i of parallel(n * n)) paths[i] = weights[i];
    for (let k = 0; k < n; k++) {
      for (const i of parallel(n)) {
        for (let j = 0; j < n; j++) {
          const through = paths[i * n + k] + paths[k * n + j];
          if (through < paths[i * n + j]) paths[i * n + j] = through;
        }
      }
    }
  },
  inputs: (scale) => {
    const n = scale(384, 8);
    return [uniform(Int32Array, n * n, [1, 1000], 1), new Int32Array(n * n), n];
  },
  tolerance: exact,
});

const convolution = defineCase({
  name: 'convolution',
  size: '3x3, 32 to 32 channels of 56x56',
  body: (input: Float32Array, weights: Float32Array, out: Float32Array, channels: number, side: number) => {
    for (const [to, y, x] of parallel(channels, side, side)) {
      let total = 0;
      for (let from = 0; from < channels; from++) {
        for (let dy = 0; dy < 3; dy++) {
          for (let dx = 0; dx < 3; dx++) {
            const [row, column] = [y + dy - 1, x + dx - 1];
            if (row < 0 || row >= side || column < 0 || column >= side) continue;
            total +=
              input[(from * side + row) * side + column] * weights[(to * channels + from) * 9 + dy * 3 + dx];
          }
        }
      }
      out[(to * side + y) * side + x] = Math.max(total, 0);
    }
  },
  inputs: (scale) => {
    const side = scale(56, 4);
    return [
      floats(32 * side * side, 1),
      floats(32 * 32 * 9, 2, -1, 1),
      new Float32Array(32 * side * side),
      32,
      side,
    ];
  },
  tolerance: { absolute: 3e-5, reason: '288 f32 terms of both signs' },
});

const pageRank = defineCase({
  name: 'page-rank',
  size: '128K nodes, 2M edges',
  body: (offsets: Int32Array, targets: Int32Array, rank: Float64Array, next: Float64Array) => {
    for (const node of parallel(next.length)) next[node] = 0.15 / next.length;
    for (const node of parallel(rank.length)) {
      const share = (0.85 * rank[node]) / (offsets[node + 1] - offsets[node]);
      for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) next[targets[edge]] += share;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 17, 16);
    const offsets = offsetsOf(uniform(Int32Array, count, [1, 32], 1));
    return [
      offsets,
      uniform(Int32Array, offsets[count], [0, count], 2),
      doubles(count, 3),
      new Float64Array(count),
    ];
  },
  tolerance: { relative: 1e-14, reason: 'some tens of positive f64 terms in any order' },
});

const knapsack = defineCase({
  name: 'knapsack',
  size: '200 items, capacity 50,000',
  body: (weights: Int32Array, values: Int32Array, table: Int32Array, capacity: number) => {
    for (const room of parallel(capacity)) table[room] = 0;
    for (let item = 0; item < weights.length; item++) {
      const [from, to] = [(item % 2) * capacity, ((item + 1) % 2) * capacity];
      for (const room of parallel(capacity)) {
        const taken = room >= weights[item] ? table[from + room - weights[item]] + values[item] : 0;
        table[to + room] = Math.max(table[from + room], taken);
      }
    }
  },
  inputs: (scale) => {
    const capacity = scale(50_000, 64);
    const [weights, values] = [1, 2].map((seed) => uniform(Int32Array, 200, [1, 1000], seed));
    return [weights, values, new Int32Array(2 * capacity), capacity];
  },
  tolerance: exact,
});

export const applied: readonly Case[] = [
  primes,
  crc,
  groupBy,
  grey,
  base64,
  forest,
  heat,
  columnSums,
  lennardJones,
  biquad,
  median,
  haversine,
  walsh,
  modularPower,
  hamming,
  motif,
  shortestPaths,
  convolution,
  pageRank,
  knapsack,
];

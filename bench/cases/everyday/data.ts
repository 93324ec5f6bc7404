/** Tables, text, graphs, statistics and search. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../../case.ts';
import { bytes, doubles, floats, offsetsOf, uniform } from '../../inputs.ts';

const covariance = defineCase({
  name: 'covariance',
  size: '10,000 rows of 30 f64',
  body: (table: Float64Array, means: Float64Array, out: Float64Array, rows: number, columns: number) => {
    for (const column of parallel(columns)) {
      let sum = 0;
      for (let row = 0; row < rows; row++) sum += table[row * columns + column];
      means[column] = sum / rows;
    }
    for (const a of parallel(columns)) {
      for (let b = a; b < columns; b++) {
        let sum = 0;
        for (let row = 0; row < rows; row++)
          sum += (table[row * columns + a] - means[a]) * (table[row * columns + b] - means[b]);
        out[a * columns + b] = out[b * columns + a] = sum / (rows - 1);
      }
    }
  },
  inputs: (scale) => {
    const rows = scale(10_000, 16);
    return [doubles(30 * rows, 1), new Float64Array(30), new Float64Array(900), rows, 30];
  },
  tolerance: { absolute: 1e-13, reason: '10,000 f64 terms in any order' },
});

const viterbi = defineCase({
  name: 'viterbi',
  size: '500 sequences of 100, 8 states',
  body: (seen: Uint8Array, moves: Float32Array, emits: Float32Array, paths: Uint8Array, length: number) => {
    const states = 8;
    for (const sequence of parallel(seen.length / length)) {
      const start = sequence * length;
      const came = new Uint8Array(length * states);
      let scores = new Float32Array(states);
      for (let t = 0; t < length; t++) {
        const next = new Float32Array(states);
        for (let to = 0; to < states; to++) {
          let best = -Infinity;
          for (let from = 0; from < states; from++) {
            const score = scores[from] + moves[from * states + to];
            if (score > best) {
              best = score;
              came[t * states + to] = from;
            }
          }
          next[to] = best + emits[to * 4 + seen[start + t]];
        }
        scores = next;
      }
      let state = scores.indexOf(Math.max(...scores));
      for (let t = length - 1; t >= 0; t--) {
        paths[start + t] = state;
        state = came[t * states + state];
      }
    }
  },
  inputs: (scale) => {
    const size = 100 * scale(500, 4);
    // In 256ths, so that every sum is exact in f32 and ties fall the same way.
    const logs = (length: number, seed: number): Float32Array =>
      floats(length, seed, -1024, 0).map((value) => Math.floor(value) / 256);
    return [uniform(Uint8Array, size, [0, 4], 1), logs(64, 2), logs(32, 3), new Uint8Array(size), 100];
  },
  tolerance: exact,
});

const rotate = (word: number, by: number): number => (word >>> by) | (word << (32 - by));

const sha256 = defineCase({
  name: 'sha256',
  size: '10,000 blocks',
  body: (data: Uint8Array, constants: Uint32Array, initial: Uint32Array, digests: Uint32Array) => {
    for (const block of parallel(data.length / 64)) {
      const w = new Uint32Array(64);
      for (let i = 0; i < 16; i++) {
        const at = block * 64 + i * 4;
        w[i] = (data[at] << 24) | (data[at + 1] << 16) | (data[at + 2] << 8) | data[at + 3];
      }
      for (let i = 16; i < 64; i++) {
        const s0 = rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ (w[i - 15] >>> 3);
        const s1 = rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ (w[i - 2] >>> 10);
        w[i] = w[i - 16] + s0 + w[i - 7] + s1;
      }
      let [a, b, c, d, e, f, g, h] = initial;
      for (let i = 0; i < 64; i++) {
        const choice = (e & f) ^ (~e & g);
        const first = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + constants[i] + w[i]) | 0;
        const second = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
        [h, g, f, e, d, c, b, a] = [g, f, e, (d + first) | 0, c, b, a, (first + second) | 0];
      }
      [a, b, c, d, e, f, g, h].forEach((word, i) => (digests[block * 8 + i] = initial[i] + word));
    }
  },
  helpers: { rotate },
  inputs: (scale) => {
    const count = scale(10_000, 8);
    const [constants, initial] = [64, 8].map((length) => uniform(Uint32Array, length, [0, 2 ** 32], length));
    return [bytes(64 * count, 1), constants, initial, new Uint32Array(8 * count)];
  },
  tolerance: exact,
});

const isSpace = (byte: number): boolean => byte === 32 || (byte >= 9 && byte <= 13);

const wordCount = defineCase({
  name: 'word-count',
  size: '4 MB of UTF-8',
  body: (text: Uint8Array, counts: Int32Array) => {
    let lines = 0;
    let words = 0;
    let characters = 0;
    for (const i of parallel(text.length)) {
      if (text[i] === 10) lines++;
      if (!isSpace(text[i]) && (i === 0 || isSpace(text[i - 1]))) words++;
      if ((text[i] & 0xc0) !== 0x80) characters++;
    }
    counts[0] = lines;
    counts[1] = words;
    counts[2] = characters;
  },
  helpers: { isSpace },
  inputs: (scale) => [
    bytes(scale(4_000_000, 64), 1).map((byte) => (byte < 4 ? 10 : byte < 44 ? 32 : 33 + (byte % 110))),
    new Int32Array(3),
  ],
  tolerance: exact,
});

const triangles = defineCase({
  name: 'triangles',
  size: '4000 nodes of 2 to 40 edges',
  body: (offsets: Int32Array, neighbours: Int32Array) => {
    let count = 0;
    for (const u of parallel(offsets.length - 1)) {
      for (let edge = offsets[u]; edge < offsets[u + 1]; edge++) {
        const v = neighbours[edge];
        let i = offsets[u];
        let j = offsets[v];
        while (i < offsets[u + 1] && j < offsets[v + 1]) {
          if (neighbours[i] < neighbours[j]) i++;
          else if (neighbours[i] > neighbours[j]) j++;
          else {
            count++;
            i++;
            j++;
          }
        }
      }
    }
    return count;
  },
  inputs: (scale) => {
    const count = scale(4000, 16);
    const offsets = offsetsOf(uniform(Int32Array, count, [2, 41], 1));
    const neighbours = uniform(Int32Array, offsets[count], [0, count], 2);
    for (let node = 0; node < count; node++) {
      const own = neighbours.subarray(offsets[node], offsets[node + 1]);
      own.set(own.toSorted());
    }
    return [offsets, neighbours];
  },
  tolerance: exact,
});

class HashTable {
  readonly keys: Int32Array;
  readonly values: Float32Array;

  constructor(keys: Int32Array, values: Float32Array) {
    this.keys = keys;
    this.values = values;
  }

  slotOf(key: number): number {
    const mask = this.keys.length - 1;
    let slot = (Math.imul(key, 0x9e3779b1) >>> 15) & mask;
    while (this.keys[slot] !== key && this.keys[slot] !== -1) slot = (slot + 1) & mask;
    return slot;
  }

  get(key: number): number | undefined {
    const slot = this.slotOf(key);
    return this.keys[slot] === key ? this.values[slot] : undefined;
  }
}

const hashJoin = defineCase({
  name: 'hash-join',
  size: '500,000 probes of 64K slots',
  body: (prices: HashTable, products: Int32Array, amounts: Float32Array, costs: Float32Array) => {
    for (const order of parallel(products.length))
      costs[order] = amounts[order] * (prices.get(products[order]) ?? 0);
  },
  helpers: { HashTable },
  inputs: (scale) => {
    const [count, slots] = [scale(500_000, 64), scale(2 ** 16, 64)];
    const table = new HashTable(new Int32Array(slots).fill(-1), floats(slots, 1));
    const known = uniform(Int32Array, slots / 2, [0, 2 ** 30], 2);
    for (const key of known) table.keys[table.slotOf(key)] = key;
    const products = uniform(Int32Array, count, [0, slots * 0.6], 3).map((n) => known[n] ?? n);
    return [table.keys, table.values, products, floats(count, 4), new Float32Array(count)];
  },
  arrange: (keys: Int32Array, values: Float32Array, ...rest: [Int32Array, Float32Array, Float32Array]) => [
    new HashTable(keys, values),
    ...rest,
  ],
  tolerance: exact,
});

const logistic = defineCase({
  name: 'logistic',
  size: 'gradient, 50,000 rows of 20',
  body: (features: Float64Array, labels: Uint8Array, weights: Float64Array, gradient: Float64Array) => {
    const width = weights.length;
    gradient.fill(0);
    let loss = 0;
    for (const row of parallel(labels.length)) {
      let z = 0;
      for (let j = 0; j < width; j++) z += weights[j] * features[row * width + j];
      const p = 1 / (1 + Math.exp(-z));
      loss -= labels[row] ? Math.log(p) : Math.log(1 - p);
      for (let j = 0; j < width; j++) gradient[j] += (p - labels[row]) * features[row * width + j];
    }
    return loss / labels.length;
  },
  inputs: (scale) => {
    const rows = scale(50_000, 32);
    const labels = uniform(Uint8Array, rows, [0, 2], 2);
    return [doubles(20 * rows, 1, -1, 1), labels, doubles(20, 3, -1, 1), new Float64Array(20)];
  },
  tolerance: { absolute: 1e-9, reason: '50,000 f64 terms of both signs, in any order' },
});

const queens = defineCase({
  name: 'queens',
  size: 'backtracking on 11x11',
  body: (n: number) => {
    const all = (1 << n) - 1;
    let solutions = 0;
    for (const [first, second] of parallel(n, n)) {
      if (Math.abs(first - second) < 2) continue;
      const [columns, left, right, open] = [0, 1, 2, 3].map(() => new Int32Array(16));
      let row = 2;
      columns[row] = (1 << first) | (1 << second);
      left[row] = (4 << first) | (2 << second);
      right[row] = ((1 << first) >> 2) | ((1 << second) >> 1);
      open[row] = all & ~(columns[row] | left[row] | right[row]);
      while (row >= 2) {
        if (open[row] === 0) {
          row--;
          continue;
        }
        const bit = open[row] & -open[row];
        open[row] ^= bit;
        if (row === n - 1) {
          solutions++;
          continue;
        }
        columns[row + 1] = columns[row] | bit;
        left[row + 1] = (left[row] | bit) << 1;
        right[row + 1] = (right[row] | bit) >> 1;
        row++;
        open[row] = all & ~(columns[row] | left[row] | right[row]);
      }
    }
    return solutions;
  },
  inputs: (scale) => [Math.min(scale(11, 5), 11)],
  tolerance: exact,
});

interface Sales {
  readonly day: Uint16Array;
  readonly quantity: Uint8Array;
  readonly discount: Float64Array;
  readonly price: Float64Array;
}

const query = defineCase({
  name: 'query',
  size: '1M rows, four columns',
  body: (sales: Sales, filter: { from: number; to: number; most: number }) => {
    let revenue = 0;
    for (const row of parallel(sales.day.length)) {
      if (sales.day[row] < filter.from || sales.day[row] >= filter.to) continue;
      if (sales.discount[row] >= 0.03 && sales.discount[row] <= 0.07 && sales.quantity[row] < filter.most)
        revenue += sales.price[row] * sales.discount[row];
    }
    return revenue;
  },
  inputs: (scale) => {
    const rows = scale(1_000_000, 64);
    const [day, quantity] = [uniform(Uint16Array, rows, [0, 2500], 1), uniform(Uint8Array, rows, [1, 51], 2)];
    return [day, quantity, doubles(rows, 3, 0, 0.1), doubles(rows, 4, 1, 1000), 730, 1095, 24];
  },
  arrange: (
    day: Uint16Array,
    quantity: Uint8Array,
    discount: Float64Array,
    price: Float64Array,
    ...[from, to, most]: [number, number, number]
  ) => [
    { day, quantity, discount, price },
    { from, to, most },
  ],
  tolerance: { relative: 1e-12, reason: '27,000 positive f64 terms in any order' },
});

class Moments {
  count = 0;
  mean = 0;
  squares = 0;
  largest = -Infinity;

  add(value: number): void {
    const gap = value - this.mean;
    this.mean += gap / ++this.count;
    this.squares += gap * (value - this.mean);
    this.largest = Math.max(this.largest, value);
  }

  get deviation(): number {
    return this.count > 1 ? Math.sqrt(this.squares / (this.count - 1)) : 0;
  }
}

const visits = defineCase({
  name: 'visits',
  size: '20,000 groups of 1 to 60',
  body: (offsets: Int32Array, durations: Float64Array, summary: Float64Array) => {
    for (const visitor of parallel(offsets.length - 1)) {
      const moments = new Moments();
      for (const duration of durations.subarray(offsets[visitor], offsets[visitor + 1]))
        moments.add(duration);
      summary.set([moments.mean, moments.deviation, moments.largest], 3 * visitor);
    }
  },
  helpers: { Moments },
  inputs: (scale) => {
    const count = scale(20_000, 16);
    const offsets = offsetsOf(uniform(Int32Array, count, [1, 61], 1));
    return [offsets, doubles(offsets[count], 2, 0, 100), new Float64Array(3 * count)];
  },
  tolerance: { absolute: 1e-11, reason: 'up to 60 f64 updates of values up to 100' },
});

export const data: readonly Case[] = [
  covariance,
  viterbi,
  sha256,
  wordCount,
  triangles,
  hashJoin,
  logistic,
  queens,
  query,
  visits,
];

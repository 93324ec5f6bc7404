import { parallel } from 'isokernel';
import { dyadic, ints, pack, WORDS } from '../inputs.js';

export const cases = {
  'edit distance of all pairs, swapping two local rows': {
    fn: (text, offsets, distances) => {
      const n = offsets.length - 1;
      for (const [a, b] of parallel(n, n)) {
        const width = offsets[b + 1] - offsets[b];
        let previous = new Uint8Array(16),
          current = new Uint8Array(16);
        for (let j = 0; j <= width; j++) previous[j] = j;
        for (let p = offsets[a]; p < offsets[a + 1]; p++) {
          current[0] = previous[0] + 1;
          for (let j = 1; j <= width; j++) {
            const cost = text[p] === text[offsets[b] + j - 1] ? 0 : 1;
            current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + cost);
          }
          [previous, current] = [current, previous];
        }
        distances[a * n + b] = previous[width];
      }
    },
    args: () => [...pack(WORDS), new Uint8Array(WORDS.length ** 2)],
  },

  'dynamic time warping with filled rows': {
    fn: (series, query, costs) => {
      const LENGTH = 12;
      for (const start of parallel(costs.length)) {
        let above = new Float32Array(LENGTH + 1).fill(Infinity),
          row = new Float32Array(LENGTH + 1);
        above[0] = 0;
        for (let i = 1; i <= LENGTH; i++) {
          row.fill(Infinity);
          for (let j = Math.max(1, i - 3); j <= Math.min(LENGTH, i + 3); j++) {
            row[j] =
              Math.abs(series[start + i - 1] - query[j - 1]) + Math.min(above[j], above[j - 1], row[j - 1]);
          }
          const spare = above;
          above = row;
          row = spare;
        }
        costs[start] = above[LENGTH];
      }
    },
    args: () => [
      dyadic(Float32Array, 80, -4, 4, 8, 1),
      dyadic(Float32Array, 12, -4, 4, 8, 2),
      new Float32Array(69),
    ],
  },

  'knapsack, one parallel loop an item': {
    fn: (weights, values, best, next) => {
      for (let item = 0; item < weights.length; item++) {
        const weight = weights[item];
        for (const room of parallel(best.length))
          next[room] = room < weight ? best[room] : Math.max(best[room], best[room - weight] + values[item]);
        [best, next] = [next, best];
      }
      return best[best.length - 1];
    },
    args: () => [
      ints(Uint16Array, 7, 9000, 40_000, 3),
      ints(Int32Array, 7, 1, 1e8, 4),
      new Int32Array(100_003),
      new Int32Array(100_003),
    ],
  },

  'Smith-Waterman along anti-diagonals': {
    fn: (a, b, score) => {
      const stride = b.length + 1;
      let top = 0;
      for (let diagonal = 2; diagonal <= a.length + b.length; diagonal++) {
        for (const i of parallel([Math.max(1, diagonal - b.length), Math.min(a.length, diagonal - 1) + 1])) {
          const j = diagonal - i,
            at = i * stride + j;
          const value = Math.max(
            0,
            score[at - stride - 1] + (a[i - 1] === b[j - 1] ? 3 : -3),
            score[at - stride] - 2,
            score[at - 1] - 2,
          );
          score[at] = value;
          top = Math.max(top, value);
        }
      }
      return top;
    },
    args: () => [ints(Uint8Array, 37, 0, 3, 5), ints(Uint8Array, 29, 0, 3, 6), new Int16Array(38 * 30)],
  },

  'ways to make change, with counts past 2^32': {
    fn: (coins, ways) => {
      for (const kinds of parallel(ways.length)) {
        const table = new Array(301).fill(0);
        table[0] = 1;
        for (let c = 0; c <= kinds; c++)
          for (let amount = coins[c]; amount < table.length; amount++)
            table[amount] += table[amount - coins[c]];
        ways[kinds] = table[300];
      }
    },
    args: () => [Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13), new Float64Array(13)],
  },
};

import { parallel } from 'isokernel';
import { dyadic, ints, LARGE, words } from '../inputs.js';

const MEDIAN_NETWORK = [
  [0, 1],
  [3, 4],
  [2, 4],
  [2, 3],
  [0, 3],
  [0, 2],
  [1, 4],
  [1, 3],
  [1, 2],
];

function swap(array, i, j) {
  const held = array[i];
  array[i] = array[j];
  array[j] = held;
}

function insertionSort(array, from, to, compare = (a, b) => a - b) {
  for (let i = from + 1; i < to; i++)
    for (let j = i; j > from && compare(array[j - 1], array[j]) > 0; j--) swap(array, j - 1, j);
}

export const cases = {
  'bitonic sort': {
    fn: (keys) => {
      for (let size = 2; size <= keys.length; size *= 2) {
        for (let stride = size >> 1; stride > 0; stride >>= 1) {
          for (const i of parallel(keys.length)) {
            const partner = i ^ stride;
            if (partner > i && keys[i] > keys[partner] === !(i & size)) swap(keys, i, partner);
          }
        }
      }
    },
    args: () => [words(Uint32Array, 512, 1)],
  },

  'running median by a sorting network': {
    fn: (signal, median) => {
      for (const i of parallel([2, signal.length - 2])) {
        const v = [signal[i - 2], signal[i - 1], signal[i], signal[i + 1], signal[i + 2]];
        for (const [a, b] of MEDIAN_NETWORK) if (v[a] > v[b]) [v[a], v[b]] = [v[b], v[a]];
        median[i] = v[2];
      }
    },
    args: () => [dyadic(Float32Array, LARGE, -50, 50, 4, 2), new Float32Array(LARGE)],
  },

  'bucket sort: fetch-and-add scatters, then each bucket is sorted': {
    fn: (keys, starts, cursors, sorted) => {
      for (const i of parallel(keys.length)) starts[(keys[i] >> 10) + 1]++;
      for (let b = 0; b < cursors.length; b++) {
        cursors[b] = starts[b];
        starts[b + 1] += starts[b];
      }
      for (const i of parallel(keys.length)) sorted[cursors[keys[i] >> 10]++] = keys[i];
      for (const b of parallel(cursors.length)) insertionSort(sorted, starts[b], starts[b + 1]);
    },
    args: () => [words(Uint16Array, 613, 3), new Int32Array(65), new Int32Array(64), new Uint16Array(613)],
  },

  'the three largest of each row, sorting local indices with a comparator': {
    fn: (scores, top) => {
      for (const row of parallel(top.length / 3)) {
        const order = new Uint8Array(10);
        for (let k = 0; k < order.length; k++) order[k] = k;
        insertionSort(order, 0, order.length, (a, b) => scores[row * 10 + b] - scores[row * 10 + a] || b - a);
        for (let k = 0; k < 3; k++) top[row * 3 + k] = order[k];
      }
    },
    args: () => [ints(Int8Array, 10 * 43, -5, 5, 4), new Uint8Array(3 * 43)],
  },
};

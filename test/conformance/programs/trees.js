import { parallel } from 'isokernel';
import { dyadic, ints, LARGE, sequence } from '../inputs.js';

/** A complete binary tree of intervals in heap order, where each node covers its children. */
function intervalTree(leaves) {
  const low = new Float32Array(2 * leaves),
    high = new Float32Array(2 * leaves);
  dyadic(Float32Array, leaves, 0, 100, 4, 1)
    .sort()
    .forEach((start, leaf) => {
      low[leaves + leaf] = start;
      high[leaves + leaf] = start + (leaf % 7);
    });
  for (let node = leaves - 1; node > 0; node--) {
    low[node] = low[2 * node];
    high[node] = Math.max(high[2 * node], high[2 * node + 1]);
  }
  return { low, high, leaves };
}

class Stack {
  items = new Int32Array(16);
  size = 0;
  get empty() {
    return this.size === 0;
  }
  push(item) {
    this.items[this.size++] = item;
  }
  pop() {
    return this.items[--this.size];
  }
}

function lowerBound(sorted, key, from = 0, to = sorted.length) {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] < key) from = middle + 1;
    else to = middle;
  }
  return from;
}

export const cases = {
  'stabbing an interval tree with a local stack': {
    fn: (tree, points, hits) => {
      for (const q of parallel(points.length)) {
        const stack = new Int32Array(12);
        let top = 0;
        stack[top++] = 1;
        while (top) {
          const node = stack[--top];
          if (points[q] < tree.low[node] || points[q] > tree.high[node]) continue;
          if (node >= tree.leaves) hits[q]++;
          else {
            stack[top++] = 2 * node + 1;
            stack[top++] = 2 * node;
          }
        }
      }
    },
    args: () => [intervalTree(128), dyadic(Float32Array, 157, -5, 110, 8, 2), new Uint16Array(157)],
  },

  'in-order walk of subtrees with a stack class': {
    fn: (left, right, keys, checksums) => {
      for (const root of parallel(keys.length)) {
        const pending = new Stack();
        let node = root,
          checksum = 0;
        while (node !== -1 || !pending.empty) {
          for (; node !== -1; node = left[node]) pending.push(node);
          node = pending.pop();
          checksum = (checksum * 31 + keys[node]) | 0;
          node = right[node];
        }
        checksums[root] = checksum;
      }
    },
    args: () => {
      const child = (side) =>
        sequence(Int8Array, 100, (i) => (2 * i + side < 100 && (i + side) % 11 ? 2 * i + side : -1));
      return [child(1), child(2), ints(Int16Array, 100, -999, 999, 3), new Int32Array(100)];
    },
  },

  'a decision forest with missing values': {
    fn: (forest, rows, width, scores) => {
      for (const r of parallel(scores.length)) {
        for (let base = 0; base < forest.threshold.length; base += 31) {
          let node = 0;
          while (node < 15) {
            const value = rows[r * width + forest.feature[base + node]];
            const goesLeft = Number.isNaN(value) ? node % 2 === 0 : value <= forest.threshold[base + node];
            node = 2 * node + (goesLeft ? 1 : 2);
          }
          scores[r] += forest.threshold[base + node];
        }
      }
    },
    args: () => [
      { feature: ints(Uint8Array, 155, 0, 5, 4), threshold: dyadic(Float32Array, 155, -2, 2, 8, 5) },
      dyadic(Float32Array, 6 * 83, -2, 2, 8, 6).map((v, i) => (i % 13 ? v : NaN)),
      6,
      new Float32Array(83),
    ],
  },

  'binary search with default bounds': {
    fn: (sorted, keys, positions) => {
      let found = 0;
      for (const i of parallel(keys.length)) {
        const at = (positions[i] = lowerBound(sorted, keys[i]));
        if (at < sorted.length && sorted[at] === keys[i]) ++found;
      }
      return found;
    },
    args: () => [
      ints(Int32Array, 1000, -3000, 3000, 7).sort(),
      ints(Int32Array, LARGE, -3100, 3100, 8),
      new Uint16Array(LARGE),
    ],
  },

  'Fenwick tree: add, then query': {
    fn: (positions, amounts, tree, prefix) => {
      for (const i of parallel(positions.length))
        for (let k = positions[i] + 1; k < tree.length; k += k & -k) tree[k] += amounts[i];
      for (const i of parallel(prefix.length)) {
        let sum = 0;
        for (let k = i + 1; k > 0; k &= k - 1) sum += tree[k];
        prefix[i] = sum;
      }
    },
    args: () => [
      ints(Uint8Array, 500, 0, 98, 9),
      ints(Int16Array, 500, -999, 999, 10),
      new Int32Array(100),
      new Int32Array(99),
    ],
  },
};

import { parallel } from 'isokernel';
import { dyadic, graph, ints, LARGE, sequence } from '../inputs.js';

function forEachNeighbour({ offsets, targets }, vertex, visit) {
  for (let edge = offsets[vertex]; edge < offsets[vertex + 1]; edge++) visit(targets[edge], edge);
}

function atomicMinimum(array, index, value) {
  let seen = Atomics.load(array, index);
  while (value < seen) {
    const found = Atomics.compareExchange(array, index, seen, value);
    if (found === seen) return true;
    seen = found;
  }
  return false;
}

export const cases = {
  'breadth-first search with a changed flag': {
    fn: ({ offsets, targets }, source, level, frontier, next) => {
      for (const v of parallel(level.length)) {
        level[v] = v === source ? 0 : -1;
        frontier[v] = v === source;
      }
      let depth = 0,
        changed = true;
      while (changed) {
        changed = false;
        depth++;
        for (const v of parallel(level.length)) {
          next[v] = 0;
          if (level[v] >= 0) continue;
          for (let e = offsets[v]; e < offsets[v + 1]; e++) {
            if (!frontier[targets[e]]) continue;
            level[v] = depth;
            next[v] = 1;
            changed = true;
            break;
          }
        }
        [frontier, next] = [next, frontier];
      }
      return depth - 1;
    },
    args: () => [graph(501, 700, 1), 3, new Int16Array(501), new Uint8Array(501), new Uint8Array(501)],
  },

  'PageRank by scattering, with dangling vertices': {
    fn: (links, damping, rank, incoming) => {
      const n = rank.length;
      let change = 0;
      for (let step = 0; step < 6; step++) {
        let dangling = 0;
        for (const v of parallel(n)) {
          const degree = links.offsets[v + 1] - links.offsets[v];
          if (degree === 0) dangling += rank[v];
          else
            forEachNeighbour(links, v, (u) => {
              incoming[u] += rank[v] / degree;
            });
        }
        change = 0;
        for (const v of parallel(n)) {
          const updated = 1 - damping + damping * (incoming[v] + dangling / n);
          change += Math.abs(updated - rank[v]);
          rank[v] = updated;
          incoming[v] = 0;
        }
      }
      return change / n;
    },
    args: () => [graph(333, 500, 2), 0.85, new Float32Array(333).fill(1), new Float32Array(333)],
    tol: 1e-5,
  },

  'connected components by label propagation with Atomics': {
    fn: (from, to, label) => {
      let changed;
      do {
        changed = false;
        for (const e of parallel(from.length)) {
          const a = Atomics.load(label, from[e]),
            b = Atomics.load(label, to[e]);
          if (a !== b && atomicMinimum(label, a < b ? to[e] : from[e], Math.min(a, b))) changed = true;
        }
      } while (changed);
      let components = 0;
      for (const v of parallel(label.length)) if (label[v] === v) components++;
      return components;
    },
    args: () => [
      ints(Int32Array, LARGE, 0, 29_999, 3),
      ints(Int32Array, LARGE, 0, 29_998, 44),
      sequence(Int32Array, 30_011),
    ],
  },

  'sparse matrix times vector, in compressed rows': {
    fn: (matrix, x, y) => {
      const { offsets, columns, values } = matrix;
      for (const row of parallel(y.length)) {
        let sum = 0;
        for (let k = offsets[row]; k < offsets[row + 1]; k++) sum += values[k] * x[columns[k]];
        y[row] = sum;
      }
    },
    args: () => {
      const offsets = ints(Uint32Array, LARGE + 1, 0, 4, 4);
      for (let row = 1; row <= LARGE; row++) offsets[row] += offsets[row - 1];
      const entries = offsets[LARGE];
      const matrix = {
        offsets,
        columns: ints(Uint16Array, entries, 0, 998, 5),
        values: dyadic(Float32Array, entries, -4, 4, 8, 6),
      };
      return [matrix, dyadic(Float32Array, 999, -4, 4, 8, 7), new Float32Array(LARGE)];
    },
  },

  'counting triangles by merging sorted neighbours': {
    fn: ({ offsets, targets }, perVertex) => {
      let triangles = 0;
      for (const u of parallel(perVertex.length)) {
        for (let e = offsets[u]; e < offsets[u + 1] && targets[e] < u; e++) {
          const v = targets[e];
          for (let p = offsets[u], q = offsets[v]; p < e && q < offsets[v + 1];) {
            const order = Math.sign(targets[p] - targets[q]);
            if (order === 0) {
              triangles++;
              for (const corner of [u, v, targets[p]]) perVertex[corner]++;
            }
            if (order <= 0) p++;
            if (order >= 0) q++;
          }
        }
      }
      return triangles;
    },
    args: () => [graph(91, 700, 8), new Uint16Array(91)],
  },

  'Bellman-Ford with Infinity for the unreached': {
    fn: (roads, weights, distance, relaxed) => {
      for (let round = 1; round <= distance.length; round++) {
        let improved = 0;
        for (const v of parallel(distance.length)) {
          let best = distance[v];
          forEachNeighbour(roads, v, (u, edge) => (best = Math.min(best, distance[u] + weights[edge])));
          relaxed[v] = best;
          if (best !== distance[v]) improved += 1;
        }
        if (!improved) return round;
        for (const v of parallel(distance.length)) distance[v] = relaxed[v];
      }
      return -1;
    },
    args: () => [
      graph(150, 210, 9),
      dyadic(Float32Array, 420, 1, 9, 4, 10),
      new Float32Array(150).fill(Infinity, 2),
      new Float32Array(150),
    ],
  },

  'Floyd-Warshall in place, skipping the pivot row and column': {
    fn: (n, d) => {
      for (let k = 0; k < n; k++) {
        for (const [i, j] of parallel(n, n)) {
          if (i === k || j === k) continue;
          const through = d[i * n + k] + d[k * n + j];
          if (through < d[i * n + j]) d[i * n + j] = through;
        }
      }
    },
    args: () => [23, ints(Uint16Array, 23 * 23, 1, 60_000, 11)],
  },
};

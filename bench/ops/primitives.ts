/** The searches, reductions, scans, sorts and moves. */
import * as ops from 'isokernel/ops';
import { exact, type NumberArray, type Tolerance } from '../case.ts';
import { floats, uniform } from '../inputs.ts';
import { BUILT_IN, COPY, defineOperator, NUMPY, type OperatorCase } from './case.ts';

const SIZES = { '1K': 1000, '100K': 100_000, '16M': 16_000_000 };

/** For what takes a peer a second or more at 16M. */
const SLOW_SIZES = { '1K': 1000, '100K': 100_000, '1M': 1_000_000 };

const summed: Tolerance = { relative: 1e-4, reason: 'each adds floats in an order of its own' };

const integers = (length: number, below: number, seed = 1): Int32Array =>
  uniform(Int32Array, length, [0, below], seed);

/** Floats that all differ, in random order. */
function distinct(length: number): Float32Array {
  const [values, draws] = [new Float32Array(length), floats(length, 3)];
  for (let n = 0; n < length; n++) {
    const other = Math.min(Math.floor(draws[n] * (n + 1)), n);
    values[n] = values[other];
    values[other] = (n - length / 2) / 3;
  }
  return values;
}

/** Each contender copies the keys and sorts the copy. */
const sorting = (
  name: string,
  sizes: Record<string, number>,
  make: (length: number) => NumberArray,
): OperatorCase[] =>
  defineOperator({
    name,
    sizes,
    inputs: (length) => [make(length), make(length)],
    ours: (x: NumberArray, out: NumberArray) => () => (out.set(x), ops.sort.sync(out)),
    builtIn: (x, out) => () => (out.set(x), out.sort()),
    targets: { [BUILT_IN]: 10, [NUMPY]: 1 },
    tolerance: exact,
  });

const scanning = (name: string, make: (length: number) => NumberArray): OperatorCase[] =>
  defineOperator({
    name,
    sizes: SIZES,
    inputs: (length) => [make(length), make(length)],
    ours: (x: NumberArray, out: NumberArray) => () => ops.scan.sync(x, { out }),
    bytes: (length) => 8 * length,
    targets: { [COPY]: 0.8 },
    tolerance: exact,
  });

const reducing = (
  name: string,
  reduce: (x: NumberArray) => unknown,
  tolerance = exact,
  make: (length: number, seed: number) => NumberArray = floats,
): OperatorCase[] =>
  defineOperator({
    name,
    sizes: SIZES,
    inputs: (length) => [make(length, 1)],
    ours: (x: NumberArray) => () => reduce(x),
    bytes: (length) => 4 * length,
    targets: { [COPY]: 0.8 },
    tolerance,
  });

const summingLines = (name: string, axis: number): OperatorCase[] =>
  defineOperator({
    name,
    sizes: { '1K': 32, '100K': 316, '16M': 4000 },
    inputs: (side) => [floats(side * side, 1), new Float32Array(side)],
    ours: (x: Float32Array, out: Float32Array) => () =>
      ops.sum.sync(x, { shape: [out.length, out.length], axis, out }),
    bytes: (side) => 4 * side * side,
    targets: { [COPY]: 0.8 },
    tolerance: summed,
  });

const xor = (a: number, b: number): number => a ^ b;
const isSmall = (value: number): boolean => value < 0.5;

export const primitives: readonly OperatorCase[] = [
  ...sorting('sort-f32', { ...SLOW_SIZES, '8M': 8_000_000 }, (length) => floats(length, 1, -1, 1)),
  ...sorting('sort-u32', SLOW_SIZES, (length) => uniform(Uint32Array, length, [0, 2 ** 32], 1)),
  ...sorting('sort-f64', SLOW_SIZES, (length) => uniform(Float64Array, length, [-1, 1], 1)),
  ...sorting('sort-few-values', { '1M': 1_000_000 }, (length) => integers(length, 100)),
  ...defineOperator({
    name: 'sort-rows',
    sizes: { '1M in 100s': 100, '1M in 10Ks': 10_000 },
    inputs: (length) => [floats(1_000_000, 1), new Float32Array(1_000_000), length],
    ours: (x: Float32Array, out: Float32Array, length: number) => () =>
      ops.sort.sync(x, { shape: [x.length / length, length], out }),
    targets: { [NUMPY]: 1 },
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'argsort',
    sizes: SLOW_SIZES,
    inputs: (length) => [distinct(length), new Int32Array(length)],
    ours: (x: Float32Array, out: Int32Array) => () => ops.argsort.sync(x, { out }),
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'sort-by-key',
    sizes: SLOW_SIZES,
    inputs: (length) => [
      distinct(length),
      floats(length, 2),
      new Float32Array(length),
      new Float32Array(length),
    ],
    ours: (x: Float32Array, y: Float32Array, keys: Float32Array, values: Float32Array) => () =>
      ops.sortByKey.sync(x, y, { out: { keys, values } }),
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'top-k',
    sizes: SLOW_SIZES,
    inputs: (length) => [distinct(length), new Int32Array(10)],
    ours: (x: Float32Array, indices: Int32Array) => () => ops.topK.sync(x, 10, { out: { indices } }),
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'search-sorted',
    sizes: SLOW_SIZES,
    inputs: (length) => [floats(length, 1).sort(), floats(length, 2), new Int32Array(length)],
    ours: (sorted: Float32Array, values: Float32Array, out: Int32Array) => () =>
      ops.searchSorted.sync(sorted, values, { out }),
    targets: { [NUMPY]: 3 },
    tolerance: exact,
  }),
  // Small whole numbers of both signs, so that every order of adding gives the same floats.
  ...scanning('scan-f32', (length) => Float32Array.from(uniform(Int32Array, length, [-9, 9], 1))),
  ...scanning('scan-i32', (length) => integers(length, 100)),
  ...reducing('sum-f32', ops.sum.sync, summed),
  ...reducing('sum-i32', ops.sum.sync, exact, (length) => integers(length, 2 ** 28)),
  ...reducing('max', ops.max.sync),
  ...reducing('argmin', ops.argmin.sync),
  ...reducing('variance', ops.variance.sync, summed),
  ...reducing(
    'reduce',
    (x) => ops.reduce.sync(x, xor),
    exact,
    (length) => integers(length, 2 ** 28),
  ),
  ...summingLines('sum-rows', 1),
  ...summingLines('sum-columns', 0),
  ...defineOperator({
    name: 'compact',
    sizes: SIZES,
    inputs: (length) => [floats(length, 1), new Float32Array(length)],
    ours: (x: Float32Array, out: Float32Array) => () => ops.compact.sync(x, isSmall, { out }),
    bytes: (length) => 6 * length,
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'unique',
    sizes: SLOW_SIZES,
    inputs: (length) => [
      floats(length, 1).map((value) => Math.floor(value * length)),
      new Float32Array(length),
    ],
    ours: (x: Float32Array, out: Float32Array) => () => ops.unique.sync(x, { out }),
    tolerance: exact,
  }),
  ...defineOperator({
    name: 'reduce-by-key',
    sizes: SLOW_SIZES,
    inputs: (length) => [
      integers(length, length / 20).sort(),
      floats(length, 2),
      new Int32Array(length),
      new Float32Array(length),
    ],
    ours: (x: Int32Array, y: Float32Array, keys: Int32Array, values: Float32Array) => () =>
      ops.reduceByKey.sync(x, y, { out: { keys, values } }),
    tolerance: summed,
  }),
  ...defineOperator({
    name: 'histogram-f32',
    sizes: SLOW_SIZES,
    inputs: (length) => [floats(length, 1), new Uint32Array(64)],
    ours: (x: Float32Array, out: Uint32Array) => () => ops.histogram.sync(x, { range: [0, 1], out }),
    tolerance: exact,
  }),
  ...(['gather', 'scatter'] as const).flatMap((name) =>
    defineOperator({
      name: `${name}-f32`,
      sizes: SLOW_SIZES,
      inputs: (length) => [floats(length, 1), integers(length, length, 2), new Float32Array(length)],
      ours: (x: Float32Array, indices: Int32Array, out: Float32Array) => () =>
        name === 'gather' ? ops.gather.sync(x, indices, { out }) : ops.scatter.sync(x, indices, { out }),
      tolerance: exact,
    }),
  ),
  ...defineOperator({
    name: 'transpose-2d',
    sizes: { '1K': 32, '100K': 316, '16M': 4000 },
    inputs: (side) => [floats(side * side, 1), new Float32Array(side * side), side],
    ours: (x: Float32Array, out: Float32Array, side: number) => () =>
      ops.transpose.sync(x, { shape: [side, side], out }),
    bytes: (side) => 8 * side * side,
    tolerance: exact,
  }),
];

/** Arrays long enough for several blocks, tiles and levels, against plain JavaScript. Most reuse the fixtures' kernels. */
import { random } from 'isokernel';
import * as ops from 'isokernel/ops';
import { expect, test } from 'vitest';
import { expectClose } from './fixtures.js';

const make = (Type, length, item) => Type.from({ length }, (_, n) => item(random(length, n), n));
const total = (x) => x.reduce((sum, value) => sum + value, 0);

function running(x, combine) {
  let carried;
  return Array.from(x, (value, n) => (carried = n === 0 ? value : combine(carried, value)));
}

export function sizes(use, { essential = false } = {}) {
  const length = () => (use().threads === 0 ? 7001 : 70_001);
  const on = (name) => ops[name].on(use());

  test('an exclusive scan, in place', async () => {
    const x = make(Int32Array, length(), (u) => 2 ** 32 * u);
    const expected = [0, ...running(x, (a, b) => (a + b) | 0).slice(0, -1)];
    expect(await on('scan')(x, { exclusive: true, out: x })).toBe(x);
    expectClose(x, expected);
  });

  test('a sort with zeros of both signs, NaN and many ties', async () => {
    const special = [-0, 0, NaN, Infinity, -Infinity, 1e-42];
    const x = make(Float32Array, length(), (u, n) => (n % 5 ? (u - 0.5) * 2 ** (n % 40) : special[n % 6]));
    const expected = x.toSorted();
    expectClose(await on('sort')(x), expected);
  });

  if (essential) return;

  test('a sort by key is stable', async () => {
    const keys = make(Int32Array, length(), (u) => Math.floor(300 * u - 150) * 65_599);
    const values = make(Float32Array, length(), (_, n) => n);
    const expected = [...values].sort((a, b) => keys[a] - keys[b]);
    await on('sortByKey')(keys, values);
    expectClose(values, expected);
  });

  test('runs of every length keep their sums accurate', async () => {
    const keys = make(Int32Array, length(), (_, n) => (n < 1000 ? n >> 1 : Math.floor(Math.log(n))));
    const values = make(Float32Array, length(), (u) => 1000 + u);
    const sums = new Map();
    keys.forEach((key, n) =>
      sums.set(key + (n < 1000 ? 0 : 0.5), (sums.get(key + (n < 1000 ? 0 : 0.5)) ?? 0) + values[n]),
    );
    const result = await on('reduceByKey')(keys, values);
    expectClose(result.keys, [...sums.keys()].map(Math.floor));
    expectClose(result.values, [...sums.values()], 1e-6);
  });

  test('a sort of ordered, equal and extreme keys, at lengths around the edges of its networks', async () => {
    const patterns = [
      (_, n) => n,
      (_, n) => -n,
      () => 2 ** 31 - 1,
      (u) => (u < 0.5 ? 2 ** 31 - 1 : 2 ** 31),
      (u) => 5 * u,
    ];
    for (const count of use().lanes > 1
      ? [2, 33, 65, 129, 257, 513, 1024, 1025, 8191, 8193, 40_000]
      : [3073]) {
      for (const pattern of patterns) {
        const x = make(Int32Array, count, pattern);
        const expected = x.toSorted();
        expectClose(await on('sort')(x), expected);
      }
      const longs = make(BigInt64Array, count, (u, n) => BigInt(Math.floor(2 ** 24 * u)) << BigInt(n % 41));
      const expected = longs.toSorted().reverse();
      expectClose(await on('sort')(longs, { descending: true }), expected);
    }
  });

  test('a sort that is long enough for buckets, of which some are empty', async ({ skip }) => {
    if (use().lanes < 8) skip('Only wide vectors sort that way.');
    const x = new Int32Array(2 ** 22 / Math.min(use().threads, 2) + 5).map((_, n) =>
      n % 3 ? Math.imul(n, 0x9e3779b1) : 7,
    );
    const expected = x.toSorted();
    expectClose(await on('sort')(x), expected);
  });

  test('each row is sorted, at lengths on both sides of each change of method', async () => {
    const special = [NaN, -0, 0, -Infinity];
    for (const columns of use().lanes >= 8 ? [3, 9, 33, 256, 257, 512, 513, 1024, 5000] : [3, 33]) {
      const shape = [columns > 1000 ? 3 : 37, columns];
      const x = make(Float32Array, shape[0] * columns, (u, n) =>
        n % 7 ? Math.floor(900 * u) - 450 : special[n % 4],
      );
      const rows = Array.from({ length: shape[0] }, (_, n) => x.slice(n * columns, (n + 1) * columns));
      const order = await on('argsort')(x, { shape });
      const ordered = Array.from(order, (column, n) => rows[Math.floor(n / columns)][column]);
      const expected = rows.flatMap((row) => [...row.toSorted()]);
      expectClose(ordered, expected);
      const isTied = (n) => n % columns > 0 && Object.is(ordered[n - 1], ordered[n]);
      expect(order.every((column, n) => !isTied(n) || order[n - 1] < column)).toBe(true);
      expectClose(await on('sort')(x, { shape }), expected);
    }
  });

  test('many searches agree with single ones, at lengths about that of their tree', async () => {
    const values = make(Float32Array, 300, (u, n) => (n % 50 ? Math.floor(104 * u) - 2 : NaN));
    for (const count of [127, 128, 129, 255, 1000]) {
      const x = make(Float32Array, count, (u, n) => (n % 9 ? Math.floor(100 * u) : NaN)).sort();
      const below = (value) => x.filter((item) => item < value || (Number.isNaN(value) && item >= 0)).length;
      const equal = (value) => x.filter((item) => Object.is(item, value)).length;
      expectClose(await on('searchSorted')(x, values), Array.from(values, below));
      expectClose(
        await on('searchSorted')(x, values, { side: 'right' }),
        Array.from(values, (value) => below(value) + equal(value)),
      );
    }
  });

  test('a search compares integers with f32 exactly, though an f32 cannot hold them', async () => {
    const integers = make(Uint32Array, 300, (_, n) => (n < 150 ? 2 ** 24 + n : 2 ** 32 - 300 + n));
    const floats = Float32Array.of(-Infinity, -0.5, ...integers, Infinity, NaN);
    expectClose(
      await on('searchSorted')(floats, integers),
      Array.from(integers, (value) => floats.filter((item) => item < value).length),
    );
    expectClose(
      await on('searchSorted')(integers, floats, { side: 'right' }),
      Array.from(floats, (value) => integers.filter((item) => !(item > value)).length),
    );
  });

  test('a long array gives its first best element and its exact sum, whichever block has them', async () => {
    for (const at of [0, 2047, length() - 1000, length() - 2]) {
      const x = make(Float32Array, length(), (u) => 1 + u);
      [x[at], x[length() - 1]] = [0, -0];
      expect(await on('argmin')(x)).toBe(at);
      x[at + 1] = x[length() - 1] = NaN;
      expect(await on('argmax')(x)).toBe(at + 1);
    }
    for (const Type of [Int32Array, Uint32Array]) {
      const x = make(Type, length(), (u, n) => (n < 5000 ? 2 ** 31 - (n >> 12) : 2 ** 32 * u));
      expect(await on('sum')(x)).toBe(total(x));
      expect(await on('reduce')(x, 'max')).toBe(x[await on('argmax')(x)]);
    }
  });

  test('a function that does not commute is applied in order', async () => {
    const x = make(Int32Array, length(), (u, n) => (u < 0.001 ? n : 0));
    const latest = (a, b) => (b === 0 ? a : b);
    const expected = running(x, latest);
    expectClose(await on('scan')(x, latest), expected);
    expect(await on('reduce')(x, latest, -1)).toBe(expected.at(-1));
  });

  test('a scan of integers may start outside their type', async () => {
    const x = make(Int32Array, length(), (u) => 5 + 1e6 * u);
    for (const initial of [Infinity, 2 ** 40])
      expectClose(await on('scan')(x, { op: 'min', initial }), running(x, Math.min));
  });

  test('integers far from zero keep their variance and their bins', async () => {
    const x = make(Int32Array, 400, (_, n) => 2 ** 30 + (n % 4));
    expect(await on('variance')(x)).toBeCloseTo(1.25, 5);
    expect(await on('variance')(BigUint64Array.from(x, (value) => BigInt(value) + 2n ** 63n))).toBeCloseTo(
      1.25,
      5,
    );
    expectClose(await on('histogram')(x, { bins: 4, range: [2 ** 30, 2 ** 30 + 4] }), [100, 100, 100, 100]);
  });

  test('bins may span all the floats', async () => {
    expectClose(await on('histogram')(Float32Array.of(-3e38, 1, 3e38), 3), [1, 1, 1]);
  });

  test('a scatter keeps the least or the greatest bigint', async () => {
    const indices = make(Int32Array, 300, (u) => 40 * u);
    for (const [op, Type] of [
      ['min', BigInt64Array],
      ['max', BigUint64Array],
    ]) {
      const item = (u, n) => (BigInt((n % 3) - 1) << 32n) + BigInt(Math.floor(2 ** 32 * u));
      const [values, out] = [make(Type, 300, item), make(Type, 41, item)];
      const expected = out.map((first, at) =>
        Type.of(first, ...values.filter((_, n) => indices[n] === at))
          .sort()
          .at(op === 'min' ? 0 : -1),
      );
      expectClose(await on('scatter')(values, indices, { op, out }), expected);
    }
  });

  test('a float scan stays accurate', async () => {
    const x = make(Float32Array, length(), () => 0.1);
    expectClose(
      await on('scan')(x),
      running(x, (a, b) => a + b),
      2e-5,
    );
  });

  test('a scan of each long row, in place', async () => {
    const x = make(Int32Array, 3 * 9001, (u) => 2 ** 32 * u);
    const rows = [0, 1, 2].map((row) =>
      running([7, ...x.subarray(row * 9001, (row + 1) * 9001 - 1)], (a, b) => (a + b) | 0),
    );
    await on('scan')(x, { shape: [3, 9001], axis: 1, exclusive: true, initial: 7, out: x });
    expectClose(x, rows.flat());
  });

  test('a long column, and the weights in one bin, add up accurately', async () => {
    const x = make(Float32Array, 2 * length(), () => 0.1);
    const sums = await on('scan')(x, { shape: [length(), 2], axis: 0 });
    expectClose(sums.slice(-1), [0.1 * length()], 1e-4);
    if (use().capabilities.f64)
      expectClose(await on('histogram')(x, { bins: 1, weights: x }), [0.2 * length()], 1e-6);
  });

  test('compact with a predicate', async () => {
    const x = make(Float32Array, length(), (u) => u);
    const keeps = (value, index) => value < 0.25 || index % 1000 > 900;
    expectClose(await on('compact')(x, keeps), x.filter(keeps));
  });

  test('a few long lines are cut into parts', async () => {
    const x = make(Float32Array, 3 * 9001, (u) => 100 + Math.floor(1000 * u));
    const rows = [0, 1, 2].map((row) => x.subarray(row * 9001, (row + 1) * 9001));
    const columns = [0, 1, 2].map((column) => x.filter((_, n) => n % 3 === column));
    const varianceOf = (line, mean = total(line) / line.length) =>
      total([...line].map((value) => (value - mean) ** 2)) / line.length;
    expectClose(
      await on('argmax')(x, { shape: [3, 9001], axis: 1 }),
      rows.map((row) => row.indexOf(Math.max(...row))),
    );
    expectClose(
      await on('variance')(x, { shape: [9001, 3], axis: 0 }),
      columns.map((line) => varianceOf(line)),
      1e-5,
    );
  });

  test('the best of several parts, with ties', async () => {
    const x = make(Float32Array, length(), (u) => Math.floor(3000 * u));
    const order = [...x.keys()].sort((a, b) => x[b] - x[a]);
    expectClose((await on('topK')(x, 30)).indices, order.slice(0, 30));
    const rising = make(Float32Array, 3000, (_, n) => n >> 1);
    expectClose((await on('topK')(rising, 3)).indices, [2998, 2999, 2996]);
  });
}

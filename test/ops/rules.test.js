/** What operators accept, give and refuse, which is the same on every device. */
import { DeviceError, f32, i32, kernel, KernelError, openDevice, parallel, random, vec3 } from 'isokernel';
import * as unpinned from 'isokernel/ops';
import { binarySearch, lowerBound, upperBound } from 'isokernel/ops';
import { describe, expect, test } from 'vitest';

const js = await openDevice('js');
const ops = Object.fromEntries(Object.entries(unpinned).map(([name, op]) => [name, op.on?.(js).sync]));
const floats = (...values) => Float32Array.from(values);
const ints = (...values) => Int32Array.from(values);

const TYPES = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array]; // prettier-ignore

describe('the searches', () => {
  const x = floats(1, 2, 2, 2, 2, 5, 7);
  const values = floats(0, 1, 2, 3, 7, 8);
  const expected = [0, 0, -1, 0, 1, 0, 1, 5, 3, 5, 5, -1, 6, 7, 6, 7, 7, -1];

  test('on the host', () => {
    expect([...values].flatMap((v) => [lowerBound(x, v), upperBound(x, v), binarySearch(x, v)])).toEqual(
      expected,
    );
    expect([lowerBound([], 1), upperBound([], 1), binarySearch([], 1), binarySearch(x, NaN)]).toEqual([
      0, 0, -1, -1,
    ]);
    expect([lowerBound([1n, 3n], 2n), binarySearch([2, 2], 2)]).toEqual([1, 0]);
  });

  test.each(['cpu', 'wasm'])('in a kernel on %s', async (name) => {
    const out = new Int32Array(expected.length);
    const search = kernel(() => {
      for (const i of parallel(values.length))
        out.set([lowerBound(x, values[i]), upperBound(x, values[i]), binarySearch(x, values[i])], 3 * i);
    });
    await search.on(await openDevice(name))();
    expect([...out]).toEqual(expected);
  });
});

// `wasm` compiles in milliseconds, and gives numbers the machine types that `js` does not.
test.each(TYPES.map((Type) => [Type.name, Type]))('the operators take a %s', async (name, Type) => {
  const wasm = await openDevice('wasm');
  const run = (op, ...args) => unpinned[op].on(wasm).sync(...args);
  const item = name.startsWith('Big') ? BigInt : Number;
  const x = Type.from({ length: 37 }, (_, n) => item(Math.floor(200 * random(1, n)) - 100));
  const [list, sorted] = [[...x], x.toSorted()];
  const total = list.reduce((a, b) => a + b);
  expect([run('sum', x), run('min', x), run('argmax', x)]).toEqual([total, sorted[0], x.indexOf(sorted[36])]);
  expect(run('mean', x) / (Number(total) / 37)).toBeCloseTo(1, 5);
  expect(run('unique', x)).toEqual(Type.from(new Set(sorted)));
  const sums = run('scan', x);
  expect(sums[36]).toBe(sums.constructor.of(total)[0]);
  expect(run('gather', x, run('argsort', x))).toEqual(sorted);
  await wasm.close();
});

test('a result is of the kind that was given', async () => {
  const data = floats(1, 2, 3, 4, 5, 6);
  expect(ops.sum(data, { shape: [2, 3], axis: 0 })).toEqual(floats(5, 7, 9));
  expect(ops.sum({ data, shape: [2, 3] }, { axis: -1, keepDims: true })).toEqual({
    data: floats(6, 15),
    shape: [2, 1],
  });
  expect(ops.compact(floats(1, 2), [false, true])).toEqual(floats(2));
  expect(ops.scan([1, 2, 3])).toEqual(Float64Array.of(1, 3, 6));
  expect(await ops.gather(js.from(data), [5, 0]).read()).toEqual(floats(6, 1));
  expect(await unpinned.max.enqueue(js.from(data)).read()).toEqual(floats(6));
  expect(await unpinned.sum(data)).toBe(21);
});

test('`out` is written and given back, and a part of it is given for a counted result', () => {
  const [x, out, count] = [floats(3, 0, 1), floats(9, 9, 9), ints(9)];
  expect(ops.sort(x, { out })).toBe(out);
  expect([x, out]).toEqual([floats(3, 0, 1), floats(0, 1, 3)]);
  const kept = ops.compact(x, undefined, { out, count });
  expect([kept, kept.buffer === out.buffer, out, count]).toEqual([
    floats(3, 1),
    true,
    floats(3, 1, 3),
    ints(2),
  ]);
  expect(ops.compact(js.from(x), undefined, { out: js.array(f32, 5) }).shape).toEqual([2]);
  expect(ops.scan(Uint8Array.of(200, 200), { out: new Float64Array(2), initial: 0.5 })).toEqual(
    Float64Array.of(200.5, 400.5),
  );
  expect(ops.scatter(floats(7), ints(1), out)).toEqual(floats(3, 7, 3));
  expect(ops.scatter(ints(5, 4), ints(1, 1), { op: 'min' })).toEqual(ints(2 ** 31 - 1, 4));
  expect(() => ops.compact(x, undefined, { out: floats(0) })).toThrow(KernelError);
});

test('a sort that is refused has written nothing', () => {
  const [keys, values, out] = [ints(3, 1), ints(7, 8), ints(0, 0)];
  expect(() => ops.sortByKey(keys, values, { out: { keys: values, values: keys } })).toThrow('over `values`');
  expect(() => ops.sortByKey(keys, ints(1), { out: { keys: out } })).toThrow(RangeError);
  expect([keys, values, out]).toEqual([ints(3, 1), ints(7, 8), ints(0, 0)]);
});

test('empty arrays', () => {
  const none = floats();
  const values = ['sum', 'min', 'max', 'argmin', 'mean', 'variance'].map((name) => ops[name](none));
  expect(values).toEqual([0, Infinity, -Infinity, -1, NaN, NaN]);
  expect([
    ops.sum(new BigInt64Array(0)),
    ops.reduce(none, Math.hypot, 4),
    ops.reduce(none, 'product'),
  ]).toEqual([0n, 4, 1]);
  expect([ops.unique(none), ops.argsort(none), ops.gather(none, ints()), ops.scatter(none, ints())]).toEqual([
    none,
    ints(),
    none,
    none,
  ]);
  expect([ops.topK(none, 0), ops.sortByKey(none, ints())]).toEqual([
    { values: none, indices: ints() },
    { keys: none, values: ints() },
  ]);
  expect(ops.reduceByKey(ints(), none)).toEqual({ keys: ints(), values: none });
  expect([ops.histogram(none, 2), ops.transpose(none, { shape: [0, 3] })]).toEqual([
    Uint32Array.of(0, 0),
    none,
  ]);
});

test('zeros keep their signs, and NaNs tie', () => {
  const x = floats(0, NaN, -0, -NaN, 0);
  expect([ops.min(floats(0, -0)), ops.max(floats(-0, 0))]).toEqual([-0, 0]);
  expect(ops.argsort(x)).toEqual(ints(2, 0, 4, 1, 3));
  expect(ops.argsort(x, { descending: true })).toEqual(ints(1, 3, 0, 4, 2));
  expect(ops.topK(x, 3).indices).toEqual(ints(1, 3, 0));
  expect(ops.unique(x)).toEqual(floats(-0, NaN));
  expect(ops.histogram(floats(NaN, -Infinity, 1, 1, Infinity), 3)).toEqual(Uint32Array.of(0, 2, 0));
});

const x = floats(1, 2, 3, 4, 5, 6);
const resident = js.from(x);

test.each([
  [() => ops.scan(x, { out: floats(0) }), RangeError, 'a result of shape [6], but `out` has the shape [1]'],
  [() => ops.sum(x, { shape: [4, 2] }), RangeError, 'the shape [6], which cannot be taken as [4, 2]'],
  [() => ops.sum(x, { axis: 1 }), RangeError, 'no axis 1 in `x`, which has the shape [6]'],
  [() => ops.sortByKey(x.slice(), ints(1)), RangeError, '`keys` has the shape [6] and `values` has [1]'],
  [() => ops.compact(x, ints(1)), RangeError, '`x` has the shape [6] and `keep` has [1]'],
  [() => ops.topK(x, 7), RangeError, 'cannot take 7 elements'],
  [() => ops.transpose(x, { shape: [2, 3], axes: [0, 0] }), RangeError, 'each axis of the shape [2, 3] once'],
  [() => ops.histogram(x, { range: [1, 1] }), RangeError, 'start is below its end'],
  [() => ops.scan(x, { exclusiv: true }), TypeError, '`scan` has no option `exclusiv`'],
  [() => ops.scan(x, 'constructor'), TypeError, "`op` to be 'sum' or 'product'"],
  [() => ops.scan(x, { out: new Int32Array(6) }), TypeError, 'but it holds i32'],
  [() => ops.scan(ints(-1), { op: 'max', out: Uint8Array.of(0) }), TypeError, 'but it holds u8'],
  [() => ((y) => ops.unique(y, { count: y.subarray(1) }))(ints(1, 2)), TypeError, '`count` over `x`'],
  [() => ops.sort([2, 1]), TypeError, '`keys` to be a typed array'],
  [() => ops.sum(js.array(vec3, 2)), TypeError, 'a device array of numbers'],
  [() => ops.reduce(floats(), Math.max), TypeError, 'an `initial` value'],
  [() => ops.gather(x, ints(0, 1), { out: x.subarray(4) }), TypeError, 'cannot write `out` over `x`'],
  [() => ops.gather(resident, [1], { out: resident.view({ shape: 1 }) }), TypeError, '`out` over `x`'],
  [() => unpinned.unique.enqueue(js.array(i32, 2)), TypeError, 'needs `{ count }`'],
  [() => unpinned.sum.enqueue(x), DeviceError, '`x` is a host array'],
  [() => ops.gather(x, [0.5], { shape: [3, 2] }), KernelError, 'indices[0] is 0.5'],
  [() => ops.gather(x, ints(-1)), KernelError, '-1'],
])('refusal %#', (call, Kind, message) => {
  expect(call).toThrow(Kind);
  expect(call).toThrow(message);
});

test('arrays of two devices are refused', async () => {
  const other = await openDevice('js');
  await expect(unpinned.gather(js.from(x), other.from(ints(0)))).rejects.toThrow(
    '`indices` is on another device',
  );
});

/** What the linear and fused operators take and refuse, which is the same on every device. */
import { f32, openDevice } from 'isokernel';
import * as ops from 'isokernel/ops';
import { afterAll, expect, test } from 'vitest';
import { expectClose } from './fixtures.js';
import { triangles, wholes } from './linear-sizes.js';

const device = await openDevice('js');
afterAll(() => device.close());

const zeros = (...shape) => device.array(f32, shape);
const floats = (...values) => Float32Array.from(values);
const call = (name, ...args) => ops[name].on(device).sync(...args);

const cell = { weightIh: zeros(12, 3), weightHh: zeros(12, 4) };
const ids = (...shape) => ({ data: new Int32Array(shape.reduce((a, b) => a * b)), shape });

test.each([
  ['matmul', [zeros(2, 3), zeros(4, 5)], /columns.*\[2, 3\].*\[4, 5\]/],
  ['matmul', [zeros(2, 2, 3), zeros(3, 3, 5)], /batch.*\[2, 2, 3\].*\[3, 3, 5\]/],
  ['matmul', [floats(1, 2), floats(1, 2)], /`shapeA` and `shapeB`/],
  ['matmul', [zeros(2, 3), zeros(3, 5), { out: zeros(5, 2) }], /\[2, 5\].*\[5, 2\]/],
  ['matmul', [zeros(2, 3), zeros(3, 5), { beta: 1 }], /needs `out` with a `beta`/],
  ['matmul', [zeros(2, 3), zeros(3, 5), { alpha: '2' }], /`alpha` to be a number/],
  [
    'matmul',
    [zeros(1, 1), { data: new Float64Array(1), shape: [1, 1] }],
    /`b` to hold f32 or f16, but it holds f64/,
  ],
  ['gemv', [zeros(2, 3), zeros(2)], /\[2, 3\].*\[2\]/],
  ['axpy', [1, zeros(2, 3), zeros(3, 2)], /\[2, 3\].*\[3, 2\]/],
  ['dot', [zeros(3), zeros(4)], /\[4\].*\[3\]/],
  ['scale', [2, new Int32Array(1)], /holds i32/],
  ['trsm', [zeros(2, 3), zeros(2, 3)], /square/],
  ['trsm', [zeros(3, 3), zeros(3, 2), { side: 'right' }], /columns.*\[3, 3\].*\[3, 2\]/],
  ['trsm', [zeros(2, 3, 3), zeros(4, 3, 2)], /batch.*\[2, 3, 3\].*\[4, 3, 2\]/],
  ['trsm', [zeros(3, 3), zeros(3), { upper: true, lower: true }], /one triangle/],
  ['softmax', [zeros(2, 3), { axis: 2 }], /no axis 2.*\[2, 3\]/],
  ['layerNorm', [zeros(2, 3), { gamma: zeros(2) }], /`gamma`.*\[2\].*\[2, 3\]/],
  ['layerNorm', [zeros(2, 3), { residual: zeros(3, 2) }], /`residual`.*\[3, 2\].*\[2, 3\]/],
  ['layerNorm', [zeros(2, 3), { epsilon: -1 }], /`epsilon` to be zero or more/],
  ['embeddingLayerNorm', [[ids(2)], [zeros(4, 3), zeros(4, 3)]], /as many tables/],
  [
    'embeddingLayerNorm',
    [
      [ids(2), ids(2)],
      [zeros(4, 3), zeros(4, 5)],
    ],
    /\[4, 5\].*\[4, 3\]/,
  ],
  [
    'embeddingLayerNorm',
    [
      [ids(2, 3), ids(2)],
      [zeros(4, 3), zeros(4, 3)],
    ],
    /\[2\].*\[2, 3\]/,
  ],
  ['embeddingLayerNorm', [[[0.5]], [zeros(4, 3)]], /to hold integers/],
  ['linear', [zeros(2, 3), zeros(3, 4)], /\[2, 3\].*\[3, 4\]/],
  ['linear', [zeros(2, 3), zeros(4, 3), { activation: 'swish' }], /one of: none, relu/],
  ['attention', [zeros(2, 6), {}], /needs `heads`/],
  ['attention', [zeros(2, 9), { heads: 2 }], /2 heads.*\[2, 9\]/],
  ['attention', [zeros(2, 5, 6), { heads: 1, mask: zeros(2, 5) }], /`keyMask`.*\[2, 5\].*\[2, 5, 6\]/],
  ['attention', [zeros(2, 5, 6), { heads: 1, keyMask: zeros(5, 2) }], /\[5, 2\].*\[2, 5, 6\]/],
  ['gruCell', [zeros(2, 3), zeros(3, 4), cell], /`h` to have the shape \[2, 4\].*\[3, 4\]/],
  ['lstmCell', [zeros(2, 3), zeros(2, 3), zeros(2, 3), cell], /`weightHh`.*\[12, 4\]/],
])('%s refuses bad arguments (%#)', (name, args, message) => {
  expect(() => call(name, ...args)).toThrow(message);
});

test('flat arrays take their shapes from options, and give flat arrays', () => {
  const [a, b] = [floats(1, 2, 3, 4, 5, 6), floats(1, 0, 1)];
  expect(call('matmul', a, b, { shapeA: [2, 3], shapeB: [3, 1] })).toEqual(floats(4, 10));
  expect(call('layerNorm', a, { gamma: [1, 2], epsilon: 0 })).toEqual(floats(-1, 2, -1, 2, -1, 2));
  expect(call('gemv', a, [1, 0, 1], { shape: [2, 3] })).toEqual(floats(4, 10));
  expect(call('linear', b, a, { bias: [1, 2], activation: (value) => value * value })).toEqual(
    floats(25, 144),
  );
});

test('one table and its ids need no lists', () => {
  const table = { data: floats(1, 3, 8, 2), shape: [2, 2] };
  for (const ids of [Int32Array.of(1, 0), [1, 0]])
    expect(call('embeddingLayerNorm', ids, table, { epsilon: 0 }).data).toEqual(floats(1, -1, -1, 1));
});

test('an alpha of 0 reads neither factor', () => {
  const nan = { data: floats(NaN), shape: [1, 1] };
  expect(call('matmul', nan, nan, { alpha: 0, beta: 2, out: floats(3) })).toEqual(floats(6));
});

test('axpy and scale work in place unless there is an out', () => {
  const [x, y] = [floats(1, 2), floats(10, 20)];
  expect([call('axpy', 2, x, y, { out: floats(0, 0) }), y]).toEqual([floats(12, 24), floats(10, 20)]);
  expect(call('scale', 0.5, call('axpy', 2, x, y))).toBe(y);
  expect([x, y]).toEqual([floats(1, 2), floats(6, 12)]);
});

test('a queued dot leaves its sum on the device', async () => {
  const x = device.from(floats(3, 4));
  expect(await ops.dot.enqueue(x, x).read()).toEqual(floats(25));
});

test('an output may overlap a part of an input, or be a residual or a gamma', () => {
  const x = wholes(12).data;
  const expected = call('softmax', x.slice(0, 10));
  expectClose(call('softmax', x.subarray(0, 10), { out: x.subarray(2) }), expected);

  const [input, weight] = [wholes(1, 12), wholes(12, 12)];
  for (const name of ['residual', 'gamma', 'bias']) {
    const options = { residual: wholes(12).data, gamma: wholes(12).data, bias: wholes(12).data };
    const { data } = call('linearLayerNorm', input, weight, options);
    expectClose(call('linearLayerNorm', input, weight, { ...options, out: options[name] }), data, 1e-6);
  }
});

triangles(
  () => device,
  ['left', 'right'].flatMap((side) =>
    [false, true].flatMap((upper) => [false, true].map((turned) => [side, upper, turned])),
  ),
  35,
);

/** A user's program for `isokernel/ops`. It must type-check, and run where closures cannot be read. */
import { defaultDevice, type DeviceArray, i32 } from 'isokernel';
import * as ops from 'isokernel/ops';

const x = Float32Array.of(3, 1, 2, 1);
const device = await defaultDevice();
const grid = device.from(x, { shape: [2, 2] });

const total: number = await ops.sum(x);
const big: bigint = ops.max.sync(BigInt64Array.of(1n, 2n));
const rows: DeviceArray<Float32Array> = await ops.mean(grid, { axis: 1 });
const order: Int32Array = await ops.argsort(x);
const sums: Float32Array = await ops.scan(x, { exclusive: true });
const kept: Float32Array = await ops.compact(x, (value) => value > 1);
const product: number = await ops.reduce(x, (a, b) => a * b, 1);
const { values, indices } = await ops.topK(x, 1);
const counts: Uint32Array = await ops.histogram(x, { bins: 2 });
const runs = await ops.reduceByKey(Int32Array.of(0, 0, 1, 1), x);
const count = device.array(i32, 1);
const distinct: DeviceArray<Float32Array> = ops.unique.on(device).enqueue(grid, { count });
const flipped: ops.HostTensor<Float32Array> = await ops.transpose({ data: x, shape: [2, 2] });
const squared = await ops.matmul(grid, grid);
const sorted: Float32Array = await ops.sort(x.slice());

// @ts-expect-error A sort is in place, and a plain list cannot be.
void (() => ops.sort([2, 1]));

const results = [
  total,
  big,
  await rows.read(),
  order,
  sums,
  kept,
  product,
  values[0] + indices[0],
  counts,
  runs.values,
];
const more = [
  await distinct.read({ length: (await count.read())[0] }),
  flipped.data,
  await squared.read(),
  sorted,
];
console.log([...results, ...more, ops.lowerBound(sorted, 2)].join(' '));

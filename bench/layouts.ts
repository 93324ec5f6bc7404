/**
 * A stencil over a sparse grid against the dense one, and dense fields against plain arrays. Usage:
 * `npm run bench:layouts -- [DEVICE] [SIDE]`.
 */
import { deepStrictEqual } from 'node:assert';
import {
  active,
  dense,
  type DeviceArray,
  type DeviceField,
  type DeviceName,
  f32,
  kernel,
  layout,
  openDevice,
  parallel,
  place,
  pointer,
  random,
} from 'isokernel';
import { race } from './race.ts';

const [name = 'cpu', size = '4096'] = process.argv.slice(2);
const [side, BLOCK, OCCUPANCY] = [Number(size), 8, 0.01];
const device = await openDevice(name as DeviceName);
const ROUNDS = device.capabilities.hardware ? 10 : 1;

type Grid = DeviceArray<Float32Array<ArrayBuffer>, 2>;

const around = (from: number[][], i: number, j: number): number =>
  from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1] - 4 * from[i][j];

const overActive = kernel((from: number[][], to: number[][]) => {
  const last = from.length - 1;
  for (const [i, j] of active(from))
    if (i > 0 && j > 0 && i < last && j < last) to[i][j] = around(from, i, j);
});
const overAll = kernel((from: number[][], to: number[][]) => {
  const last = from.length - 1;
  for (const [i, j] of parallel([1, last], [1, last])) to[i][j] = around(from, i, j);
});
const saxpy = kernel((x: number[][], y: number[][]) => {
  for (const [i, j] of parallel(x.length, x[0].length)) y[i][j] = 0.5 * y[i][j] + x[i][j];
});

const PATTERNS: Record<string, (i: number, j: number) => boolean> = {
  'a disc': (i, j) => Math.hypot(i - side / 2, j - side / 2) < side * Math.sqrt(OCCUPANCY / Math.PI),
  'scattered blocks': (i, j) => random(1, Math.floor(i / BLOCK) * side + Math.floor(j / BLOCK)) < OCCUPANCY,
};

function dataOf(extent: number, isOccupied: (i: number, j: number) => boolean): Float32Array {
  const data = new Float32Array(extent * extent);
  for (let i = 0; i < extent; i++)
    for (let j = 0; j < extent; j++) if (isOccupied(i, j)) data[i * extent + j] = 1 + ((7 * i + j * j) % 13);
  return data;
}

/** Two grids, with the MiB that they take once the first is written. */
function measured(make: () => Grid[], data: Float32Array): { grids: [Grid, Grid]; mebibytes: number } {
  const before = device.memory().used;
  const [from, to] = make();
  from.write(data);
  return { grids: [from, to], mebibytes: (device.memory().used - before) / 2 ** 20 };
}

const pairIn = ({ from, to }: { from: Grid; to: Grid }): Grid[] => [from, to];
const arrays = (extent: number): Grid[] => [0, 1].map(() => device.array(f32, [extent, extent]));
const row = (...cells: (string | number)[]): void =>
  console.log(
    cells
      .map((cell, n) => (typeof cell === 'number' ? cell.toPrecision(3) : cell).padEnd(n > 0 ? 11 : 38))
      .join(''),
  );

const blocks = [side / BLOCK, side / BLOCK] as const;
const tileOf = <Name extends string>(field: Name) =>
  dense([BLOCK, BLOCK], place({ [field]: f32 } as Record<Name, typeof f32>));
const SPARSE: Record<string, () => Grid[]> = {
  'one pointer': () => pairIn(device.fields(layout(pointer(blocks, tileOf('from'), tileOf('to'))))),
  'two trees': () => [0, 1].map(() => device.fields(layout(pointer(blocks, tileOf('heat')))).heat),
};

console.log(`${side} by ${side} on ${device.description}`);
row('1% occupied', 'sparse ms', 'dense ms', 'in turns', 'apart', 'sparse MiB', 'dense MiB');
for (const [pattern, isOccupied] of Object.entries(PATTERNS)) {
  const data = dataOf(side, isOccupied);
  const full = measured(() => arrays(side), data);
  await overAll(...full.grids);
  const expected = await full.grids[1].read();
  for (const [title, make] of Object.entries(SPARSE)) {
    const { grids, mebibytes } = measured(make, data);
    await overActive(...grids);
    const { indices, values } = await (grids[1] as DeviceField<Float32Array>).readActive();
    deepStrictEqual(
      values,
      values.map((_, n) => expected[indices[2 * n] * side + indices[2 * n + 1]]),
    );
    if (values.length < OCCUPANCY * side * side * 0.9) throw new Error('Too few cells were visited.');
    const launches = [() => overActive.enqueue(...grids), () => overAll.enqueue(...full.grids)];
    const [ours, theirs] = await race(device, launches, ROUNDS);
    // In turns, the dense stencil empties the caches every few launches. A simulation runs only one of the two.
    const apart: number[] = [];
    for (const launch of launches) apart.push(...(await race(device, [launch], ROUNDS)));
    row(`${pattern}, ${title}`, ours, theirs, theirs / ours, apart[1] / apart[0], mebibytes, full.mebibytes);
    for (const grid of grids) grid.free();
  }
  for (const grid of full.grids) grid.free();
}

row('dense', 'fields ms', 'arrays ms', 'ratio');
for (const extent of [side / 8, side]) {
  const data = dataOf(extent, () => true);
  const tree = layout(
    dense([extent, extent], place({ from: f32 })),
    dense([extent, extent], place({ to: f32 })),
  );
  const sides = [() => pairIn(device.fields(tree)), () => arrays(extent)].map(
    (make) => measured(make, data).grids,
  );
  for (const [title, step] of Object.entries({
    stencil: overAll,
    'stencil over active': overActive,
    saxpy,
  })) {
    for (const grids of sides) await step(...grids);
    deepStrictEqual(await sides[0][1].read(), await sides[1][1].read());
    const launches = sides.map((grids) => () => step.enqueue(...grids));
    const [ours, theirs] = await race(device, launches, extent < side ? 20 * ROUNDS : ROUNDS);
    row(`${title}, ${extent} by ${extent}`, ours, theirs, ours / theirs);
  }
  for (const grid of sides.flat()) grid.free();
}
await device.close();

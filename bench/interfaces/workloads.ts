/** A few ordinary kernels, and the forms in which a program may hold their data. This also runs in a page. */
import {
  dense,
  type Device,
  type DeviceArray,
  f32,
  layout,
  parallel,
  place,
  struct,
  type UnsampledImage,
} from 'isokernel';
import { axpy, sum } from 'isokernel/ops';
import type { Argument, NumberArray } from '../case.ts';
import { floats } from '../inputs.ts';

export type Callee = (...args: never[]) => unknown;

/** The arguments of a call, and how to see what it left in them. */
export interface Held {
  readonly args: unknown[];
  read(): Promise<Argument[]>;
  free?(): void;
}

export interface Form {
  readonly name: string;
  readonly fn: Callee;
  /** Whether it is in the device's memory. JavaScript then gets the workload's first form. */
  readonly resident?: boolean;
  /** The most elements that fit in JavaScript's heap. */
  readonly most?: number;
  hold(inputs: readonly Argument[], device: Device): Held;
}

export interface Workload {
  readonly name: string;
  /** Its kernel in `bench/peers`, which takes the same inputs. */
  readonly peer?: string;
  inputs(elements: number): Argument[];
  readonly forms: readonly Form[];
  /** The operator that does the same, on the same arguments. */
  readonly operator?: { on(device: Device): { sync: Callee } };
}

const MOST = { numbers: 2e7, objects: 2e6 };

/** Holds each array of the inputs in some way, and passes the numbers as they are. */
function holding<Holder>(
  make: (array: Float32Array, inputs: readonly Argument[], device: Device) => Holder,
  read: (holder: Holder) => NumberArray | Promise<NumberArray>,
  free?: (holder: Holder) => void,
): Form['hold'] {
  return (inputs, device) => {
    const args = inputs.map((one) =>
      typeof one === 'number' ? one : make(one as Float32Array, inputs, device),
    );
    return {
      args,
      read: () => Promise.all(args.map((one) => (typeof one === 'number' ? one : read(one)))),
      free: () => args.forEach((one) => typeof one === 'number' || free?.(one)),
    };
  };
}

type Resident<Data = Float32Array> = Pick<DeviceArray<Float32Array>, 'free'> & { read(): Promise<Data> };
const onDevice = (
  make: (array: Float32Array, inputs: readonly Argument[], device: Device) => Resident,
): Form['hold'] =>
  holding(
    make,
    (array) => array.read(),
    (array) => array.free(),
  );

/** Spreading would box every number, which makes any loop over the list several times slower. */
function listOf(array: Float32Array): number[] {
  const list: number[] = [];
  for (let n = 0; n < array.length; n++) list.push(array[n]);
  return list;
}

const flat = (fn: Callee): Form[] => [
  {
    name: 'typed',
    fn,
    hold: holding(
      (array) => array.slice(),
      (array) => array,
    ),
  },
  { name: 'device', fn, resident: true, hold: onDevice((array, _, device) => device.from(array)) },
  { name: 'number[]', fn, most: MOST.numbers, hold: holding(listOf, (list) => Float64Array.from(list)) },
];

const sideOf = (elements: number): number => Math.round(Math.sqrt(elements));

function saxpy(a: number, x: Float32Array, y: Float32Array): void {
  for (const i of parallel(x.length)) y[i] += a * x[i];
}

function total(x: Float32Array): number {
  let all = 0;
  for (const i of parallel(x.length)) all += x[i];
  return all;
}

function jacobi(from: Float32Array, to: Float32Array, h: number, w: number): void {
  for (const [y, x] of parallel([1, h - 1], [1, w - 1])) {
    const at = y * w + x;
    to[at] = 0.25 * (from[at - w] + from[at - 1] + from[at + 1] + from[at + w]);
  }
}

function jacobiRows(from: number[][], to: number[][], h: number, w: number): void {
  for (const [y, x] of parallel([1, h - 1], [1, w - 1]))
    to[y][x] = 0.25 * (from[y - 1][x] + from[y][x - 1] + from[y][x + 1] + from[y + 1][x]);
}

function grids(elements: number): Argument[] {
  const side = sideOf(elements);
  return [floats(side * side, 1), new Float32Array(side * side), side, side];
}

const rowsOf = (array: Float32Array): number[][] => {
  const side = sideOf(array.length);
  return Array.from({ length: side }, (_, y) => listOf(array.subarray(y * side, (y + 1) * side)));
};

class Particle extends struct({ x: f32, y: f32, vx: f32, vy: f32 }) {}

function driftFlat(ps: Float32Array, dt: number): void {
  for (const i of parallel(ps.length / 4)) {
    ps[4 * i] += dt * ps[4 * i + 2];
    ps[4 * i + 1] += dt * ps[4 * i + 3];
  }
}

function drift(ps: Particle[], dt: number): void {
  for (const i of parallel(ps.length)) {
    ps[i].x += dt * ps[i].vx;
    ps[i].y += dt * ps[i].vy;
  }
}

const particlesOf = (array: Float32Array): Particle[] =>
  Array.from({ length: array.length / 4 }, (_, n) => {
    const [x, y, vx, vy] = array.subarray(4 * n, 4 * n + 4);
    return new Particle({ x, y, vx, vy });
  });

type Literal = Record<'x' | 'y' | 'vx' | 'vy', number>;

/** A function of its own, so that JavaScript's loop meets one kind of object. */
function driftLiterals(ps: Literal[], dt: number): void {
  for (const i of parallel(ps.length)) {
    ps[i].x += dt * ps[i].vx;
    ps[i].y += dt * ps[i].vy;
  }
}

const literalsOf = (array: Float32Array): Literal[] =>
  particlesOf(array).map(({ x, y, vx, vy }) => ({ x, y, vx, vy }));

const numbersOf = (ps: Literal[]): NumberArray =>
  Float64Array.from(ps.flatMap(({ x, y, vx, vy }) => [x, y, vx, vy]));

function mirrorFlat(from: Float32Array, to: Float32Array, h: number, w: number): void {
  for (const [y, x] of parallel(h, w)) to[y * w + x] = 1 - from[y * w + w - 1 - x];
}

function mirror(from: UnsampledImage, to: UnsampledImage, h: number, w: number): void {
  for (const [y, x] of parallel(h, w)) to.store(x, y, 1 - from.fetch(w - 1 - x, y).x);
}

const asImages: Form['hold'] = (inputs, device) => {
  const [height, width] = inputs.slice(2) as number[];
  const images = inputs.slice(0, 2).map((texels) => {
    const image = device.image({ width, height, format: 'r32float' });
    image.write(texels as Float32Array);
    return image;
  });
  return {
    args: [...images.map((image) => image.unsampled()), height, width],
    read: async () => [...(await Promise.all(images.map((image) => image.read()))), height, width],
    free: () => images.forEach((image) => image.free()),
  };
};

const asFields = onDevice((array, inputs, device) => {
  const fields = device.fields(layout(dense(inputs.slice(2) as [number, number], place({ u: f32 }))));
  fields.u.write(array);
  return fields.u;
});

export const WORKLOADS: readonly Workload[] = [
  {
    name: 'map',
    peer: 'saxpy',
    inputs: (n) => [0.5, floats(n, 1), floats(n, 2)],
    forms: flat(saxpy),
    operator: axpy,
  },
  { name: 'reduction', peer: 'sum', inputs: (n) => [floats(n, 1)], forms: flat(total), operator: sum },
  {
    name: 'stencil',
    peer: 'jacobi',
    inputs: grids,
    forms: [
      ...flat(jacobi),
      {
        name: 'number[][]',
        fn: jacobiRows,
        most: MOST.numbers,
        hold: holding(rowsOf, (rows) => Float64Array.from(rows.flat())),
      },
      { name: 'field', fn: jacobiRows, resident: true, hold: asFields },
    ],
  },
  {
    name: 'structs',
    inputs: (n) => [floats(4 * n, 1), 0.5],
    forms: [
      flat(driftFlat)[0],
      {
        name: 'device',
        fn: drift,
        resident: true,
        most: MOST.objects,
        hold: holding(
          (array, _, device) => device.from(particlesOf(array)),
          async (array) => numbersOf(await array.read()),
          (array) => array.free(),
        ),
      },
      { name: 'objects', fn: drift, most: MOST.objects, hold: holding(particlesOf, numbersOf) },
      { name: 'literals', fn: driftLiterals, most: MOST.objects, hold: holding(literalsOf, numbersOf) },
    ],
  },
  {
    name: 'image',
    inputs: grids,
    forms: [flat(mirrorFlat)[0], { name: 'image', fn: mirror, resident: true, hold: asImages }],
  },
];

/**
 * What a long-lived program does again and again. Each chore has a `count`, a `start` that gives one round of it,
 * and perhaps what a device is documented to keep, or the bytes of the C heap that it `loses` each round.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import {
  active,
  dense,
  f32,
  i32,
  kernel,
  KernelError,
  layout,
  openDevice,
  parallel,
  place,
  pointer,
  struct,
} from 'isokernel';
import { collect } from '../memory/collect.js'; // prettier-ignore

const bump = kernel((x, by) => {
  for (const i of parallel(x.length)) x[i] += by;
});

const total = kernel((x) => {
  let sum = 0;
  for (const i of parallel(x.length)) sum += x[i];
  return sum;
});

const pick = kernel((x, at) => {
  for (const i of parallel(1)) x[at[i]] = 1;
});

const stain = kernel((image) => {
  for (const [y, x] of parallel(image.height, image.width)) image.store(x, y, image.fetch(x, y).add(1));
});

const sprout = kernel((field) => {
  for (const i of parallel(3)) field[i * 20] = 1;
  let sum = 0;
  for (const i of active(field)) sum += field[i];
  return sum;
});

class Mote extends struct({ mass: f32, id: i32 }) {}

const fatten = kernel((motes) => {
  for (const i of parallel(motes.length)) motes[i].mass += 1;
});

/** Long enough for several threads. */
const LONG = 2 ** 17;

/** Threads start only once there is work for them, which a chore might otherwise first give in its second half. */
export async function warmUp(device) {
  const x = device.array(i32, device.name === 'cpu' || device.name === 'wasm' ? 2 ** 25 : LONG);
  for (let n = 0; n < 4; n++) await bump(x, 1);
  x.free();
  // Node's own threads, on which a long launch is waited for.
  await stat('.');
}

export const CHORES = {
  /** A round is 100 launches, by every way to make one. */
  launches: {
    count: 10_000,
    start(device) {
      const [x, host] = [device.array(i32, 64), new Int32Array(64)];
      const long = device.array(i32, LONG);
      const graph = device.graph(() => [3, -3].forEach((by) => bump.enqueue(x, by)));
      return async (round) => {
        for (let n = 0; n < 46; n++) bump.enqueue(x, n % 2 ? -round : round);
        for (let n = 0; n < 25; n++) graph.enqueue();
        bump.enqueue(long, 1);
        await bump.on(device)(host, 1);
        await assert.rejects(pick(x, Int32Array.of(64)), KernelError);
        x.fill(0);
        assert.deepEqual([await total(x), host[63]], [0, round + 1]);
      };
    },
  },

  /** Each device is closed with an array and a graph that were never freed. Intel's runtime and Dawn lose this much by themselves. */
  devices: {
    count: 1000,
    loses: (name) => ({ sycl: 68_000, webgpu: 4700 })[name],
    start: (_, name) => async () => {
      const device = await openDevice(name);
      const x = device.array(i32, LONG);
      device.graph(() => bump.enqueue(x, 1)).enqueue();
      assert.equal(await total(x), LONG);
      await device.close();
    },
  },

  /**
   * The parser keeps the latest 2,048 functions, so only a run that is past twice that is flat. WebGPU's pipelines wait for the
   * collector, which does not know their size, so it is run often enough to keep their number level.
   */
  kernels: {
    count: 4400,
    start: (device, name) => async (round) => {
      if (name === 'webgpu' && round % 20 === 0) await collect();
      const text = `return (x) => { for (const i of parallel(x.length)) x[i] = ${round}; }`;
      const x = new Int32Array(8);
      await kernel(new Function('parallel', text)(parallel)).on(device)(x);
      assert.equal(x[7], round);
    },
  },

  /**
   * Three workers in four are terminated in a launch, while this thread launches too. They run the built package.
   * Dawn aborts the process if it is in a call then, and other GPUs keep the memory and the descriptor of a device that was not closed.
   */
  workers: {
    count: 40,
    keeps: (name) =>
      /^(cuda|hip|opengl|sycl)/.test(name) ? ['malloc', 'resident', 'descriptors', 'libraries'] : [],
    start: (device, name) => async (round) => {
      const workerData = { name, goesOn: round % 4 > 0 && name !== 'webgpu' };
      const worker = new Worker(new URL('worker.js', import.meta.url), { workerData, execArgv: [] });
      const ended = once(worker, 'exit');
      await once(worker, 'message');
      await setTimeout(round % 7);
      if (workerData.goesOn) void worker.terminate();
      assert.equal(await total.on(device)(new Int32Array(LONG).fill(1)), LONG);
      assert.deepEqual(await ended, [workerData.goesOn ? 1 : 0]);
    },
  },

  /** Every other round frees what it made. The rest is left to the collector. */
  objects: {
    count: 4000,
    start: (device) => async (round) => {
      const x = device.array(i32, 100 + (round % 50));
      const graph = device.graph(() => bump.enqueue(x, 2));
      const image = device.image({ width: 8, height: 8, format: 'r32float' });
      const fields = device.fields(layout(pointer(8, dense(8, place({ cells: f32 })))));
      const motes = device.from([new Mote({ mass: 1 })]);
      graph.enqueue();
      stain.enqueue(image.unsampled());
      fatten.enqueue(motes);
      const seen = [(await x.read())[99], (await image.read())[63], (await motes.read())[0].mass];
      assert.deepEqual([...seen, await sprout(fields.cells)], [2, 1, 2, 3]);
      if (round % 2) for (const one of [graph, x, image, fields, motes]) one.free();
    },
  },
};

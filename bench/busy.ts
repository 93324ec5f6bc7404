/** `npm run bench:busy`: launches on an idle machine, and while another process keeps one core busy. */
import { strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { type Device, f32, kernel, openDevice, parallel } from 'isokernel';
import { choose } from './options.ts';
import { figure, line, times } from './report.ts';

const DEVICES = ['cpu', 'wasm'];

const { values } = parseArgs({
  options: {
    on: { type: 'string', default: DEVICES.join() },
    milliseconds: { type: 'string', default: '1000' },
  },
});

/** Each step adds one to each cell, after some rounds of arithmetic that change nothing. */
const advance = kernel((cells: Float32Array, steps: number, rounds: number, one: number) => {
  for (let step = 0; step < steps; step++) {
    for (const i of parallel(cells.length)) {
      let value = cells[i];
      for (let round = 0; round < rounds; round++) value *= one;
      cells[i] = (value + 1) % 1024;
    }
  }
});

const CASES = [
  { name: 'small', cells: 1e3, steps: 1, rounds: 0 },
  { name: 'medium', cells: 1e5, steps: 1, rounds: 0 },
  { name: 'medium', cells: 1e6, steps: 1, rounds: 0 },
  { name: 'long', cells: 1e6, steps: 1, rounds: 200 },
  { name: 'multi-step', cells: 2e4, steps: 200, rounds: 0 },
  { name: 'multi-step', cells: 2e5, steps: 200, rounds: 0 },
];

interface Timing {
  readonly mean: number;
  readonly worst: number;
}

/** Every launch counts, as it is the slow ones that matter here. In microseconds. */
function timeOn(device: Device, { cells: length, steps, rounds }: (typeof CASES)[number]): Timing {
  const cells = device.array(f32, length);
  let launches = 0;
  const timeFor = (milliseconds: number): Timing => {
    const [start, before] = [performance.now(), launches];
    let [last, worst] = [start, 0];
    for (; last - start < milliseconds; launches++) {
      advance.sync(cells, steps, rounds, 1);
      worst = Math.max(worst, -last + (last = performance.now()));
    }
    return { mean: (1000 * (last - start)) / (launches - before), worst: 1000 * worst };
  };
  advance.sync(cells, 0, rounds, 1);
  timeFor(Number(values.milliseconds) / 4);
  const timing = timeFor(Number(values.milliseconds));
  strictEqual(cells.readSync()[length - 1], (launches * steps) % 1024);
  cells.free();
  return timing;
}

/** It ends by itself if this process does. */
const SPIN =
  'const parent = process.ppid; console.log(); while (process.ppid === parent) for (let n = 0; n < 1e7; n++);';

async function whileBusy<Result>(work: () => Promise<Result>): Promise<Result> {
  const child = spawn(process.execPath, ['-e', SPIN], { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    await once(child.stdout, 'data');
    return await work();
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}

/** A device reads its number of threads as it opens, and all of `cpu`'s share one pool, so each timing has its own. */
async function timeWith(name: string, one: (typeof CASES)[number], threads?: string): Promise<Timing> {
  const { env } = process;
  process.env = { ...env, ISOKERNEL_THREADS: threads ?? env.ISOKERNEL_THREADS };
  const device = await openDevice(name).finally(() => (process.env = env));
  const timing = timeOn(device, one);
  await device.close();
  return timing;
}

console.log(
  'Mean microseconds a launch. A ratio is over the time of one thread beside the same busy process.',
);
for (const name of choose('on', values.on.split(','), DEVICES)) {
  console.log(
    `\n${line(name, '', ['all threads, idle', 'one thread, busy', 'all threads, busy', 'its worst launch'])}`,
  );
  for (const one of CASES) {
    const idle = await timeWith(name, one);
    const [single, busy] = await whileBusy(async () => [
      await timeWith(name, one, '1'),
      await timeWith(name, one),
    ]);
    console.log(
      line(
        one.name,
        `${one.cells.toLocaleString('en')} cells, ${one.steps} step${one.steps > 1 ? 's' : ''}`,
        [
          figure(idle.mean),
          figure(single.mean),
          figure(busy.mean) + times(busy.mean / single.mean).padStart(8),
          figure(busy.worst),
        ],
      ),
    );
  }
}

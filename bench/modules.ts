/**
 * `npm run bench:modules`, after `npm run build`: on `cpu`, how long a new process takes to load a module and run its first
 * kernel, and how fast a module's kernels are beside those compiled at their launch.
 */
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kernel, openDevice, parallel } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';

const PROCESSES = 9;
const TARGET_MILLISECONDS = 20;

type Args = (number | Float32Array | Uint8Array | Int32Array)[];

const saxpy = (a: number, x: Float32Array, y: Float32Array): void => {
  for (const i of parallel(x.length)) y[i] += a * x[i];
};

const blur = (h: number, w: number, from: Float32Array, to: Float32Array): void => {
  for (const [y, x] of parallel(h, w))
    to[y * w + x] =
      from[y * w + Math.max(x - 1, 0)] +
      from[y * w + Math.min(x + 1, w - 1)] +
      from[Math.max(y - 1, 0) * w + x];
};

const escape = (h: number, w: number, out: Float32Array): void => {
  for (const [y, x] of parallel(h, w)) {
    const [a, b] = [(3 * x) / w - 2, (2 * y) / h - 1];
    let [re, im, steps] = [0, 0, 0];
    for (; steps < 64 && re * re + im * im < 4; steps++) [re, im] = [re * re - im * im + a, 2 * re * im + b];
    out[y * w + x] = steps;
  }
};

const histogram = (bytes: Uint8Array, bins: Int32Array): void => {
  for (const i of parallel(bytes.length)) bins[bytes[i]]++;
};

const ramp = (length: number): Float32Array => new Float32Array(length).map((_, i) => i % 16);

const CASES: Record<string, [fn: (...args: never[]) => void, make: () => Args]> = {
  'saxpy 100': [saxpy, () => [2, ramp(100), ramp(100)]],
  'saxpy 1M': [saxpy, () => [2, ramp(1e6), ramp(1e6)]],
  'saxpy 1M in place': [saxpy, () => [ramp(1e6)].flatMap((x) => [0, x, x])],
  'blur 999 x 1001': [blur, () => [999, 1001, ramp(999_999), ramp(999_999)]],
  'escape 512 x 512': [escape, () => [512, 512, ramp(2 ** 18)]],
  'histogram 1M': [histogram, () => [new Uint8Array(1e6).map((_, i) => (i * i) >> 3), new Int32Array(256)]],
};

const least = (value: Args[number]): Args[number] => (typeof value === 'number' ? 1 : value.slice(0, 1));

/** With samples of one element, or with the arguments of the last case of each kernel. */
const moduleOf = (sample: (value: Args[number]) => Args[number]): Promise<Uint8Array> =>
  buildModule({
    targets: ['cpu'],
    kernels: Object.fromEntries(
      Object.values(CASES).map(([fn, make]) => [fn.name, [fn, ...make().map(sample)]]),
    ),
  });

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function timeFirstRuns(bytes: Uint8Array): void {
  const folder = mkdtempSync(join(tmpdir(), 'isokernel-bench-'));
  writeFileSync(join(folder, 'bench.isok'), bytes);
  const script = `import { readFileSync } from 'node:fs';
    const [x, y] = [new Float32Array(1000).fill(3), new Float32Array(1000)];
    const times = [performance.now()];
    const { loadModule, openDevice } = await import(${JSON.stringify(new URL('../dist/modules/index.js', import.meta.url))});
    times.push(performance.now());
    const device = await openDevice('cpu');
    times.push(performance.now());
    const { kernels } = await loadModule(readFileSync('bench.isok'), device);
    await kernels.saxpy(2, x, y);
    times.push(performance.now());
    if (y.some((value) => value !== 6)) throw new Error('The result is wrong.');
    console.log(JSON.stringify(times.slice(1).map((time, n) => time - times[n])));`;
  writeFileSync(join(folder, 'first.mjs'), script);
  const env = { ISOKERNEL_CC: join(folder, 'no-compiler'), ISOKERNEL_CACHE_DIR: join(folder, 'cache') };
  const runs: number[][] = Array.from({ length: PROCESSES }, () =>
    JSON.parse(execFileSync(process.execPath, ['first.mjs'], { cwd: folder, env, encoding: 'utf8' })),
  );
  rmSync(folder, { recursive: true });
  const [importing, opening, running] = [0, 1, 2].map((step) =>
    median(runs.map((run) => run[step])).toFixed(1),
  );
  console.log(
    `A module of ${Math.round(bytes.length / 1000)} kB, in a new process with no compiler (median of ${PROCESSES}):`,
  );
  console.log(`  import ${importing} ms, openDevice ${opening} ms`);
  console.log(`  read, load and first launch ${running} ms (the target is ${TARGET_MILLISECONDS})\n`);
}

/** In microseconds: the best of several rounds, which the launches take in turn. */
function timeLaunches(launches: readonly ((...args: never[]) => unknown)[], make: () => Args): number[] {
  const all = launches.map((launch) => ({ launch, args: make() as never[], best: Infinity }));
  for (const { launch, args } of all) launch(...args);
  for (const { args } of all) deepStrictEqual(args, all[0].args);
  const [{ args }] = all;
  const count = (args as Args).some((one) => typeof one !== 'number' && one.length > 1000) ? 10 : 20_000;
  for (let round = 0; round < 12; round++) {
    for (const one of all) {
      const start = performance.now();
      for (let n = 0; n < count; n++) one.launch(...args);
      one.best = Math.min(one.best, (1000 * (performance.now() - start)) / count);
    }
  }
  return all.map(({ best }) => best);
}

const modules = [
  await moduleOf((value) => (typeof value === 'number' ? value : value.slice())),
  await moduleOf(least),
];
timeFirstRuns(modules[0]);
const device = await openDevice('cpu');
const loaded = await Promise.all(modules.map((bytes) => loadModule(bytes, device)));
console.log(
  "Microseconds a launch, and the module's time over that, with samples like the launch and of one element:",
);
for (const [name, [fn, make]] of Object.entries(CASES)) {
  const [own, ...others] = timeLaunches(
    [kernel(fn).on(device).sync, ...loaded.map(({ kernels }) => kernels[fn.name].sync)],
    make,
  );
  console.log(
    `  ${name.padEnd(20)}${own.toFixed(2).padStart(9)}${others.map((time) => (time / own).toFixed(2).padStart(8)).join('')}`,
  );
}

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type Entry, OUT_OF_MEMORY } from '../../src/device/artifact.ts';
import { openCpu } from '../../src/drivers/cpu/driver.ts';
import { quota } from '../../src/drivers/cpu/threads.ts';
import { awkwardFolder, inProcess, JOB, type Job, launch } from './native.ts';

const folder = awkwardFolder();
vi.stubEnv('ISOKERNEL_CACHE_DIR', folder);
afterAll(() => rmSync(folder, { recursive: true }));

const LONG = { bounded: 1, nanoseconds: 1e9 };

function open(threads: number): Entry {
  vi.stubEnv('ISOKERNEL_THREADS', String(threads));
  return openCpu().load(JOB, () => {});
}

test.each([1, 2, 5, 70])('any job gives the right answer or the lowest fault on %i threads', (threads) => {
  const entry = open(threads);
  const flag = fc.constantFrom(0, 1);
  const jobs = fc.record({
    tasks: fc.oneof(fc.nat(12), fc.nat(3000)),
    nanoseconds: fc.constantFrom(0, 100, 5e3, 5e4, 1e9),
    updates: fc.constantFrom(0, 1e9),
    bounded: flag,
    contended: flag,
    copies: flag,
    scratch: fc.constantFrom(0, 1, 1000),
    bins: fc.constantFrom(0, 3, 130),
    faultFrom: fc.oneof(fc.constant(0), fc.nat(1000)),
    spin: fc.constantFrom(0, 100),
  });
  const holds = (job: Required<Omit<Job, 'meet'>>): void => {
    const result = launch(entry, { ...job, bins: job.contended || job.copies ? job.bins : 0 });
    const lowest = Math.ceil(job.faultFrom / 7) * 7;
    if (!lowest || lowest >= job.tasks) return void expect(result.right).toBe(true);
    expect([result.site, result.fault]).toEqual([lowest % 5, lowest]);
    expect(result.visits.subarray(0, lowest).every((n) => n === 1)).toBe(true);
  };
  fc.assert(fc.property(jobs, holds), { seed: threads, numRuns: 400 });
});

describe('on four threads', () => {
  let entry: Entry;
  beforeAll(() => void (entry = open(4)));

  function expectRun(job: Job, threads: number, exclusive: number): void {
    const result = launch(entry, job);
    expect([result.right, result.threads.size, [...result.exclusive]]).toEqual([true, threads, [exclusive]]);
  }

  test('a small job stays on the caller', () =>
    expectRun({ tasks: 50, bounded: 1, nanoseconds: 2000, spin: 1e4 }, 1, 1));
  test('a long job uses every thread', () => expectRun({ ...LONG, tasks: 4, meet: 4 }, 4, 1));
  test('more tasks than a range holds', () =>
    expect(launch(entry, { ...LONG, tasks: 200_003 }).right).toBe(true));
  test('a blocked thread loses the rest of its range', () => {
    expect(launch(entry, { tasks: 16, meet: 4, nanoseconds: 1e9 }).right).toBe(true);
  });

  test.each([0, 2, 100])('tasks that prove long run together, %i ms after a short launch', async (pause) => {
    for (const [job, exclusive] of [
      [{}, 1],
      [{ copies: 1, bins: 99 }, 1],
      [{ contended: 1, bins: 99 }, 0],
    ] as const) {
      for (let n = 0; n < 20; n++) launch(entry, { tasks: 2 });
      if (pause) await sleep(pause);
      expectRun({ ...job, tasks: 4, meet: 4 }, 4, exclusive);
    }
  });

  test('cheap copies are private, however large', () => {
    for (const bins of [10, 100_001, 9_000_001])
      expectRun({ ...LONG, tasks: 4, meet: 4, copies: 1, bins }, 4, 1);
  });

  test('costly copies give way to atomics, and costly atomics to running alone', () => {
    const job = { tasks: 4, bounded: 1, nanoseconds: 1e5, copies: 1, bins: 1e6 };
    expectRun({ ...job, updates: 100, meet: 4 }, 4, 0);
    expectRun({ ...job, updates: 1e5 }, 1, 1);
    expectRun({ ...job, updates: 1e5, copies: 0, contended: 1 }, 1, 1);
  });

  test('a contended job that proves long changes to atomics between tasks', () => {
    const result = launch(entry, {
      tasks: 200,
      contended: 1,
      bins: 50,
      updates: 200,
      nanoseconds: 200,
      spin: 1e5,
    });
    expect([result.right, [...result.exclusive]]).toEqual([true, [1, 0]]);
  });

  test('scratch that cannot be had is reported', () => {
    expect(launch(entry, { ...LONG, tasks: 8, scratch: 2 ** 58 }).site).toBe(OUT_OF_MEMORY);
    expectRun({ ...LONG, tasks: 4, meet: 4, scratch: 5e7 }, 4, 1);
  });
});

test.runIf(process.platform === 'linux')(
  'threads start late, block signals, sleep, and let the process end',
  async () => {
    const script = `
    import { readdirSync, readFileSync } from 'node:fs';
    const entry = openCpu().load(JOB, () => {});
    const before = readdirSync('/proc/self/task');
    const added = () => readdirSync('/proc/self/task').filter((id) => !before.includes(id))
      .map((id) => readFileSync('/proc/self/task/' + id + '/status', 'utf8'));
    launch(entry, { tasks: 3, bounded: 1 });
    console.log(added().length);
    launch(entry, { tasks: 3, meet: 3 });
    const states = () => added().map((status) => status.match(/^(State|voluntary_ctxt).*/gm)).join();
    for (let last; last !== states() || last.includes('running'); await new Promise((done) => setTimeout(done, 50))) last = states();
    console.log(added().map((status) => /SigBlk:\\s+f{7}/.test(status)).join());
    launch(entry, { tasks: 3, meet: 3 });`;
    expect(await inProcess(script, { ISOKERNEL_THREADS: '3' })).toBe('0\ntrue,true');
  },
);

test('several Node threads launch and log at once', async () => {
  const worker = join(folder, 'worker.mjs');
  const url = (path: string): string => JSON.stringify(new URL(path, import.meta.url));
  writeFileSync(
    worker,
    `import { parentPort } from 'node:worker_threads';
    (await import(${JSON.stringify(new URL('../../node_modules/tsx/dist/esm/api/index.mjs', import.meta.url))})).register();
    const { openCpu } = await import(${url('../../src/drivers/cpu/driver.ts')});
    const { JOB, launch, LOG_SITE, native } = await import(${url('./native.ts')});
    const driver = openCpu();
    let [right, heard] = [0, 0];
    const entry = driver.load(JOB, () => {});
    const logger = driver.load(native('int isokernel_main() { say(0); return 0; }', 0, [LOG_SITE]), () => heard++);
    parentPort.postMessage('ready');
    parentPort.once('message', () => {
      for (let n = 0; n < 2000; n++) {
        right += launch(entry, { tasks: 99, nanoseconds: 1e5, bounded: n % 2, contended: n % 3, copies: 1, bins: 20, scratch: 9 }).right;
        logger(new Float64Array(1));
      }
      parentPort.postMessage(right + ' ' + heard);
    });`,
  );
  const script = `
    import { once } from 'node:events';
    import { Worker } from 'node:worker_threads';
    const workers = [0, 1, 2].map(() => new Worker(${JSON.stringify(worker)}, { execArgv: [] }));
    const replies = () => Promise.all(workers.map((worker) => once(worker, 'message')));
    await replies();
    for (const worker of workers) worker.postMessage('go');
    console.log((await replies()).join());`;
  expect(await inProcess(script, { ISOKERNEL_THREADS: '3' })).toBe('2000 2000,2000 2000,2000 2000');
});

test.each([
  ['no quota', '0::/', { 'cpu.max': 'max 100000' }, Infinity],
  ['an ancestor', '0::/a/b', { 'a/cpu.max': '150000 100000\n', 'a/b/cpu.max': '400000 100000\n' }, 1.5],
  [
    'no quota in version 1',
    '1:cpu:/',
    { 'cpu/cpu.cfs_quota_us': '-1', 'cpu/cpu.cfs_period_us': '100' },
    Infinity,
  ],
  [
    'a container in version 1',
    '3:cpuset:/\n2:cpu,cpuacct:/docker/1',
    { 'cpu,cpuacct/cpu.cfs_quota_us': '300\n', 'cpu,cpuacct/cpu.cfs_period_us': '100\n' },
    3,
  ],
])('control groups: %s', (name, membership, files, expected) => {
  const limits = Object.entries(files).map(([path, text]) => [`sys/fs/cgroup/${path}`, text]);
  for (const [path, text] of [['proc/self/cgroup', membership], ...limits]) {
    mkdirSync(dirname(join(folder, name, path)), { recursive: true });
    writeFileSync(join(folder, name, path), text);
  }
  expect(quota(join(folder, name))).toBe(expected);
});

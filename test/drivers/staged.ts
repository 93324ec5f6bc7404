/** What the `opengl` and `sycl` drivers must both do, by themselves, with a kernel written by hand. */
import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Artifact } from '../../src/device/artifact.ts';
import type { GpuDriver, GpuKind } from '../../src/device/driver.ts';
import type { Block, GpuQueue, Pipeline } from '../../src/device/queue.ts';
import { DeviceError } from '../../src/diagnostics/errors.ts';
import { checkTransfers, contents, noise } from './transfers.ts';

export function artifactOf(code: string): Artifact {
  const dispatches = [{ name: 'run', text: [0, code.length], groupSize: 64, buffers: [], words: 2 }];
  return { code, plan: { dispatches } } as unknown as Artifact;
}

/** Runs a module in a new process, where `kind` is the driver's, and `step` an artifact. */
export function script(name: string, step: string, body: string, variables: NodeJS.ProcessEnv = {}) {
  const driver = new URL(`../../src/drivers/${name}/driver.ts`, import.meta.url).href;
  const prelude = `const { ${name}: kind } = await import(${JSON.stringify(driver)});
    const step = ${JSON.stringify(artifactOf(step))};`;
  const code = `${prelude} const prelude = ${JSON.stringify(prelude)}; ${body}`;
  const env = { ...process.env, ...variables };
  return spawnSync(process.execPath, ['--import=tsx', '--input-type=module', '-e', code], {
    encoding: 'utf8',
    timeout: 55_000,
    env,
  });
}

/** A script that prints why the device does not open, or else what it is. */
export const WHY_NOT = `await kind.open(0).then(({ description }) => console.log('Opened', description), (error) => console.log(error.name, error.message));`;

/** Steps each word `rounds` times through a generator, and then adds `amount`. Those are its two parameters. */
export function stagedDriverTests(name: string, kind: GpuKind, code: string): void {
  let driver: GpuDriver, queue: GpuQueue, step: Pipeline;
  const load = (on: GpuDriver, text = code): Pipeline => on.load(artifactOf(text)).pipelines[0];
  const zeros = (bytes: number, on = driver, through = queue): Block => {
    const block = on.allocate(bytes, 'device')!;
    through.fill(block, 0, bytes, Uint8Array.of(0));
    return block;
  };
  const wordOf = async (through: GpuQueue, block: Block): Promise<number> =>
    new Uint32Array((await contents(through, block, 4)).buffer)[0];

  // With an empty cache, `sycl` builds its shim here.
  beforeAll(async () => {
    driver = await kind.open(0);
    queue = driver.openQueue();
    step = load(driver);
  }, 120_000);

  afterAll(() => {
    queue.fence().waitSync!();
    queue.close();
    driver.close();
  });

  test('writes, copies, fills and reads of any bytes agree with a model', () =>
    checkTransfers(driver, queue));

  test('transfers larger than the memory that is kept for them arrive whole', async () => {
    const block = zeros(2 ** 26 + 2 ** 20);
    const data = Buffer.alloc(block.bytes - 3, noise(251, 1));
    for (let round = 0; round < 2; round++) queue.write(block, 3, data);
    expect(Buffer.compare((await contents(queue, block)).subarray(3), data)).toBe(0);
    driver.release(block);
  });

  test('a kernel works on host memory in place', async () => {
    const block = driver.allocate(256, 'host')!;
    const words = new Uint32Array(block.view!.buffer).fill(5);
    queue.dispatch(step, 1, [block], Uint32Array.of(0, 2));
    await queue.fence().wait();
    expect(new Set(words)).toEqual(new Set([7]));
  });

  test('a loop of millions of rounds runs to its end, and the clock times it', async () => {
    const [block, rounds] = [zeros(256), 5_000_000];
    const start = performance.now();
    const before = queue.fence(true);
    queue.dispatch(step, 1, [block], Uint32Array.of(rounds, 0));
    const after = queue.fence(true);
    await after.wait();
    await before.wait();
    const milliseconds = (after.nanoseconds!() - before.nanoseconds!()) / 1e6;
    expect(milliseconds).toBeGreaterThan(1);
    expect(milliseconds).toBeLessThan(performance.now() - start);
    let value = 0;
    for (let round = 0; round < rounds; round++)
      value = (Math.imul(value ^ (value >>> 7), 1664525) + 1) >>> 0;
    expect(await wordOf(queue, block)).toBe(value);
  });

  test('a queue waits for a fence of another', async () => {
    const [block, copy, other] = [zeros(256), zeros(256), driver.openQueue()];
    queue.dispatch(step, 1, [block], Uint32Array.of(1_000_000, 0));
    const fence = queue.fence();
    other.after(fence);
    fence.release();
    other.copy(copy, 0, block, 0, 4);
    const copied = await wordOf(other, copy);
    expect([copied === 0, copied]).toEqual([false, await wordOf(queue, block)]);
    other.close();
  });

  test('two devices take turns', async () => {
    const second = await kind.open(0);
    const [itsQueue, itsStep] = [second.openQueue(), load(second)];
    const [ours, its] = [zeros(256), zeros(256, second, itsQueue)];
    for (let turn = 0; turn < 5; turn++) {
      queue.dispatch(step, 1, [ours], Uint32Array.of(0, 1));
      itsQueue.dispatch(itsStep, 1, [its], Uint32Array.of(0, 100));
    }
    expect(await wordOf(itsQueue, its)).toBe(500);
    itsQueue.close();
    second.close();
    expect(await wordOf(queue, ours)).toBe(5);
  });

  test('the device stays usable after too large an allocation and code that does not compile', async () => {
    expect([driver.allocate(2 ** 46, 'device'), driver.allocate(2 ** 46, 'host')]).toEqual([
      undefined,
      undefined,
    ]);
    const broken = (): unknown => load(driver, code.replace('1664525u', 'missing'));
    expect(broken).toThrow(DeviceError);
    expect(broken).toThrow(/missing/);
    const block = zeros(256);
    queue.dispatch(step, 1, [block], Uint32Array.of(0, 9));
    expect(await wordOf(queue, block)).toBe(9);
  });

  test('a card that is not there is an error', async () => {
    const count = await kind.count();
    await expect(kind.open(count)).rejects.toThrow(`There is no ${name}:${count}.`);
  });

  const BUSY = `
    const driver = await kind.open(0);
    const [queue, block] = [driver.openQueue(), driver.allocate(2 ** 16, 'host')];
    block.view.fill(0);
    const module = driver.load(step);
    queue.dispatch(module.pipelines[0], 256, [block], Uint32Array.of(20_000, 0));`;

  test.each([
    ['is left at work', ''],
    [
      'is closed',
      'await queue.fence().wait(); queue.close(); module.release(); driver.release(block); driver.close();',
    ],
    ['is being waited for', 'queue.fence().wait(); process.exit(0);'],
  ])('the process exits cleanly when the device %s', (_, ending) => {
    expect(script(name, code, BUSY + ending)).toMatchObject({ status: 0, signal: null, stderr: '' });
  });

  test('worker threads use the device at once, and may end without closing it', () => {
    const work = `${BUSY} await queue.fence().wait(); console.log(new Set(new Uint32Array(block.view.buffer)).size, block.view[0]);`;
    const body = `
      const { Worker } = await import('node:worker_threads');
      const source = "(await import('tsx/esm/api')).register();" + prelude + ${JSON.stringify(work)};
      const start = () => new Worker('(async () => {' + source + '})()', { eval: true, execArgv: [] });
      await Promise.all([start(), start()].map((worker) => new Promise((done) => worker.on('exit', done))));
      ${work}`;
    const { status, stdout, stderr } = script(name, code, body);
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/^(1 \d+\n)\1\1$/);
  });
}

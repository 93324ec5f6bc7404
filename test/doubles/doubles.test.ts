/** The doubles compute what a card would, and refuse what a card would punish. */
import { afterEach, beforeEach, expect, test } from 'vitest';
import { cuda, hip } from '../../src/drivers/cuda/driver.ts';
import { AFFINE, artifactOf, Bench } from '../drivers/cuda-kernels.ts';
import { controlsOf } from './index.ts';
import { withDouble } from './suites.js';

const SUM = (barrier: string): string => `
  __shared__ unsigned waves[4];
  unsigned sum = i;
  for (unsigned distance = 1; distance < a; distance *= 2) sum += SHUFFLE(sum, distance);
  if (t % a == 0) waves[t / a] = sum;
  ${barrier}
  if (t < 128 / a) atomicAdd(x, waves[t]);`;

const MISTAKES = [
  ['x[64] = 0;', 'outside any allocation'],
  ['struct __align__(16) Wide { unsigned v[4]; }; x[0] = ((Wide *)(x + 1))->v[0];', 'misaligned'],
  ['__shared__ unsigned few[64]; few[t] = 0;', 'outside a local or shared array'],
  ['if (t > 0) __syncthreads();', 'never reach'],
  ['if (t & 1) __syncthreads();\nelse __syncthreads();', 'different barriers'],
  ['if (t != 5) x[0] = SHUFFLE(t, 1);', 'never reach'],
  ['x[0] = SHUFFLE(t, a);', 'more than a wave'],
  ['x[0] = (int)a * 0x7fffffff;', 'signed overflow'],
] as const;

for (const vendor of ['cuda', 'hip'] as const) withDouble(vendor, () => doubleTests(vendor));

function doubleTests(vendor: 'cuda' | 'hip'): void {
  let bench: Bench;
  const run = (body: string, groups: number): Promise<Uint32Array> => {
    const x = bench.zeros(64);
    bench.queue.dispatch(bench.load(body), groups, [x], Uint32Array.of(bench.driver.target.gpu.wave, 0));
    return bench.read(x);
  };

  beforeEach(async () => void (bench = new Bench(await { cuda, hip }[vendor].open(0))));
  afterEach(() => {
    bench.close();
    Object.assign(controlsOf(vendor), { violations: 0 }).forgive();
  });

  test('sums by shuffles, shared memory and atomics, and not without the barrier', async () => {
    const expected = (5120 * 5119) / 2;
    expect((await run(SUM('__syncthreads();'), 40))[0]).toBe(expected);
    expect((await run(SUM(''), 40))[0]).not.toBe(expected);
  });

  test('lets a compare-and-swap fail', async () => {
    const body = `for (unsigned seen = x[0], old; (old = atomicCAS(x, seen, seen + 1)) != seen; seen = old) x[1]++;`;
    const [count, retries] = await run(body, 3);
    expect(count).toBe(384);
    expect(retries).toBeGreaterThan(0);
  });

  test('shuffles workgroups and threads', async () => {
    // Seven workgroups have only 42 orders, so one launch may well come out in sequence.
    const launches = [];
    for (let n = 0; n < 6; n++) launches.push(await run('if (t < 8) x[atomicAdd(x + 63, 1u)] = i;', 7));
    for (const part of [(i: number) => i >> 7, (i: number) => i & 127]) {
      const orders = launches.map((order) => String([...new Set(order.subarray(0, 56).map(part))]));
      expect(new Set(orders).size).toBeGreaterThan(2);
    }
  });

  test('starts memory with garbage, and runs nothing that is not waited for', async () => {
    const block = bench.allocate(256);
    bench.openQueue().fill(block, 0, 256, Uint8Array.of(0));
    expect((await bench.read(block))[0]).not.toBe(0);
  });

  test.for(MISTAKES)('refuses %s', async ([body, reason]) => {
    await expect(run(body, 2)).rejects.toThrow(reason);
  });

  test('refuses memory or code that was released while it was queued', async () => {
    for (const early of ['block', 'module']) {
      const [block, module] = [bench.driver.allocate(512, 'device')!, bench.driver.load(artifactOf(AFFINE))];
      bench.queue.dispatch(module.pipelines[0], 1, [block], new Uint32Array(2));
      if (early === 'block') bench.driver.release(block);
      else module.release();
      await expect(bench.finish()).rejects.toThrow(early === 'block' ? /freed|not allocated/ : /unloaded/);
      controlsOf(vendor).forgive();
    }
  });
}

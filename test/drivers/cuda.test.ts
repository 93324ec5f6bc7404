/** The `cuda` and `hip` drivers, on the doubles. Each test must also break no rule of theirs, and leak nothing. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import koffi from 'koffi';
import { afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { DeviceError } from '../../src/diagnostics/errors.ts';
import { cuda, hip } from '../../src/drivers/cuda/driver.ts';
import { CHUNK_BYTES, CHUNKS } from '../../src/drivers/cuda/transfers.ts';
import { buildDouble, type Controls, controlsOf, DOUBLES } from '../doubles/index.ts';
import { withDouble } from '../doubles/suites.js';
import { AFFINE, Bench, bytesOf } from './cuda-kernels.ts';

const STAGING_BYTES = CHUNK_BYTES * CHUNKS;

function noise(bytes: number, seed: number): Buffer {
  // The period is odd, so a chunk that lands in another's place shows.
  return Buffer.alloc(
    bytes,
    Uint8Array.from({ length: 251 }, (_, n) => n * 7 + seed),
  );
}

for (const vendor of ['cuda', 'hip'] as const) withDouble(vendor, () => driverTests(vendor));

function driverTests(vendor: 'cuda' | 'hip'): void {
  const kind = { cuda, hip }[vendor];
  let controls: Controls, bench: Bench, defaults: Partial<Controls>;

  beforeAll(() => {
    controls = controlsOf(vendor);
    defaults = {
      capacity: controls.capacity,
      hostCapacity: controls.hostCapacity,
      held: 0,
      violations: 0,
      isPlain: 0,
    };
  });

  beforeEach(async () => {
    Object.assign(controls, defaults).forgive();
    bench = new Bench(await kind.open(0));
  });

  afterEach(() => {
    controls.held = 0;
    bench.close();
    expect([controls.violations, controls.objects]).toEqual([0, 0]);
  });

  test('describes the card as it reports itself', () => {
    const { description, capabilities, target } = bench.driver;
    expect(description).toMatch(/test double \((sm_90|gfx90a)\)/);
    expect(capabilities.hardware).toBe(false);
    expect(target.gpu).toMatchObject({
      wave: vendor === 'hip' ? 64 : 32,
      residentGroups: 6,
      groupSize: 1024,
    });
  });

  test('declares only the features that the card says it has', async () => {
    controls.isPlain = 1;
    const plain = await kind.open(0);
    plain.close();
    expect(plain.capabilities).toMatchObject({
      textureHardware: vendor === 'cuda',
      exportedMemory: ['device-pointer'],
      externalSemaphores: vendor === 'cuda' ? ['opaque-fd'] : [],
    });
  });

  test.runIf(vendor === 'hip')('leaves no error of its own for the next library to find', () => {
    const library = koffi.load(join(buildDouble(vendor), 'lib', DOUBLES[vendor].driver));
    const takeLastError = library.func('int hipGetLastError()');
    controls.capacity = 0;
    expect([bench.driver.allocate(256, 'device'), takeLastError()]).toEqual([undefined, 0]);
    expect(() => bench.load(AFFINE)).toThrow(/could not load a kernel/);
    expect(takeLastError()).toBe(0);
  });

  test('serves two cards in turn, each with its own code', async () => {
    const second = new Bench(await kind.open(1));
    expect(second.driver.description).toMatch(vendor === 'cuda' ? /sm_990.*through PTX/ : /gfx1100/);
    expect(second.driver.target.gpu.wave).toBe(32);
    const cards = [bench, second].map((card) => ({ card, x: card.zeros(128), affine: card.load(AFFINE) }));
    for (let step = 0; step < 3; step++)
      for (const { card, x, affine } of cards) card.queue.dispatch(affine, 1, [x], Uint32Array.of(2, 1));
    const results = await Promise.all(cards.map(({ card, x }) => card.read(x)));
    second.close();
    expect(results.map((x) => x[127])).toEqual([7, 7]);
  });

  test('writes, reads, copies and fills as a model of bytes does', async () => {
    const size = 3 * CHUNK_BYTES;
    const blocks = [bench.allocate(size), bench.allocate(size), bench.allocate(size, 'host')];
    const models = blocks.map((_, n) => noise(size, n));
    blocks.forEach((block, n) => bench.queue.write(block, 0, models[n]));
    const operation = fc.record({
      kind: fc.constantFrom('write', 'read', 'copy', 'fill'),
      block: fc.nat(2),
      start: fc.nat(size),
      length: fc.oneof(fc.nat(600), fc.nat(size)),
      width: fc.constantFrom(1, 2, 4, 8),
      seed: fc.nat(255),
    });
    const property = fc.asyncProperty(fc.array(operation, { minLength: 8 }), async (operations) => {
      const reads: [Buffer, Buffer][] = [];
      const read = (block: number, start: number, end: number): void => {
        reads.push([Buffer.alloc(end - start), Buffer.from(models[block].subarray(start, end))]);
        bench.queue.read(blocks[block], start, reads.at(-1)![0]);
      };
      for (const { kind, block, start, length, width, seed } of operations) {
        const end = Math.min(size, start + length);
        if (kind === 'read') read(block, start, end);
        else if (kind === 'write') {
          const data = noise(end - start, seed);
          bench.queue.write(blocks[block], start, data);
          models[block].set(data, start);
          data.fill(0);
        } else if (kind === 'copy') {
          const [other, from] = [(block + 1 + (seed & 1)) % 3, Math.min(seed, start)];
          bench.queue.copy(blocks[block], start, blocks[other], from, end - start);
          models[other].copy(models[block], start, from, from + end - start);
        } else {
          const [from, to] = [start, end].map((offset) => offset - (offset % width));
          bench.queue.fill(blocks[block], from, to - from, noise(width, seed));
          models[block].fill(noise(width, seed), from, to);
        }
      }
      for (const block of [0, 1]) read(block, 0, size);
      await bench.finish();
      return reads.every(([got, expected]) => got.equals(expected)) && models[2].equals(blocks[2].view!);
    });
    await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
  });

  test('runs a kernel on host memory in place', async () => {
    const block = bench.allocate(512, 'host');
    const words = new Uint32Array(block.view!.buffer).fill(5);
    bench.queue.dispatch(bench.load(AFFINE), 1, [block], Uint32Array.of(3, 1));
    await bench.finish();
    expect(new Set(words)).toEqual(new Set([16]));
  });

  describe('transfers larger than the staging memory', () => {
    const bytes = STAGING_BYTES + 3 * CHUNK_BYTES + 256;

    test('pin no more than that, and neither a read nor what follows it blocks', async () => {
      const [block, data, into] = [bench.allocate(bytes), noise(bytes, 1), Buffer.alloc(bytes)];
      bench.queue.write(block, 0, data);
      controls.held = 1;
      bench.queue.read(block, 0, into);
      bench.queue.fill(block, 0, bytes, Uint8Array.of(0));
      const finished = bench.finish();
      await sleep(20);
      controls.held = 0;
      await finished;
      expect(into.equals(data)).toBe(true);
      expect(controls.hostUsed).toBeLessThanOrEqual(STAGING_BYTES);
    });

    test('go on, with the work behind them, when nobody waits', async () => {
      const [block, affine, { launches }] = [bench.allocate(bytes), bench.load(AFFINE), controls];
      bench.queue.read(block, 0, Buffer.alloc(bytes));
      bench.queue.dispatch(affine, 1, [block], Uint32Array.of(1, 1));
      await expect.poll(() => controls.launches, { timeout: 30_000 }).toBe(launches + 1);
      await bench.finish();
    });

    test.for(['write', 'dispatch', 'another queue'])('are not overtaken by %s', async (later) => {
      const [block, into] = [bench.allocate(bytes), Buffer.alloc(bytes)];
      bench.queue.fill(block, 0, bytes, Uint8Array.of(9));
      const pipeline = bench.load('x[a] = 0;');
      bench.queue.read(block, 0, into);
      const fence = bench.queue.fence();
      const queue = later === 'another queue' ? bench.openQueue() : bench.queue;
      if (queue !== bench.queue) queue.after(fence);
      if (later === 'dispatch') queue.dispatch(pipeline, 1, [block], Uint32Array.of(bytes / 4 - 1, 0));
      else queue.write(block, bytes - 1, Uint8Array.of(0));
      await bench.finish(queue);
      fence.waitSync!();
      expect(into.equals(Buffer.alloc(bytes, 9))).toBe(true);
    });
  });

  test('makes do with one chunk when the host will pin no more', async () => {
    controls.hostCapacity = CHUNK_BYTES;
    const data = noise(3 * CHUNK_BYTES, 2);
    const block = bench.allocate(data.length);
    bench.queue.write(block, 0, data);
    expect(data.equals(bytesOf(await bench.read(block)))).toBe(true);
  });

  test('gives nothing when memory runs out, and stays usable', async () => {
    Object.assign(controls, { capacity: 1024, hostCapacity: 0 });
    expect([bench.driver.allocate(2048, 'device'), bench.driver.allocate(256, 'host')]).toEqual([
      undefined,
      undefined,
    ]);
    const block = bench.zeros(64);
    expect(() => bench.queue.write(block, 0, Uint8Array.of(1))).toThrow(/could not pin/);
    controls.hostCapacity = CHUNK_BYTES;
    expect((await bench.read(block))[0]).toBe(0);
  });

  test('asks for cached memory back when code does not fit', () => {
    controls.capacity = 1024;
    const cached = bench.driver.allocate(1024, 'device')!;
    expect(() => bench.load(AFFINE)).toThrow(/could not load a kernel/);
    bench.driver.whenShort!(() => bench.driver.release(cached));
    expect(bench.load(AFFINE).name).toBe('run');
  });

  test('holds a queue back until a fence of another', async () => {
    const [x, affine, other] = [bench.zeros(128), bench.load(AFFINE), bench.openQueue()];
    bench.queue.dispatch(affine, 1, [x], Uint32Array.of(1, 5));
    const fence = bench.queue.fence();
    other.after(fence);
    fence.release();
    other.dispatch(affine, 1, [x], Uint32Array.of(3, 0));
    expect((await bench.read(x, other))[0]).toBe(15);
  });

  describe('a wait', () => {
    test('leaves the event loop idle and the thread pool free', async () => {
      controls.held = 1;
      const queues = Array.from({ length: 8 }, () => bench.openQueue());
      let finished = 0;
      const waits = queues.flatMap((queue) => [1, 2].map(() => bench.finish(queue).then(() => finished++)));
      await readFile(new URL(import.meta.url));
      const before = controls.queries;
      await sleep(200);
      // Polling at every turn of the loop, or at every millisecond, would ask at least ten times as often.
      expect(controls.queries - before).toBeLessThan(25 * queues.length);
      expect(finished).toBe(0);
      controls.held = 0;
      await Promise.all(waits);
    });

    test('is ended by the driver, not by the timer', async ({ onTestFinished }) => {
      const { setInterval } = globalThis;
      onTestFinished(() => void (globalThis.setInterval = setInterval));
      globalThis.setInterval = ((run: () => void) => setInterval(run, 1e6)) as typeof setInterval;
      for (let round = 0; round < 5; round++) {
        controls.held = 1;
        setTimeout(() => (controls.held = 0), 2);
        await bench.finish();
      }
    });

    test('rejects when the card fails, as does all that follows', async () => {
      const [x, stray] = [bench.zeros(64), bench.load('x[a] = 0;')];
      controls.held = 1;
      bench.queue.dispatch(stray, 1, [x], Uint32Array.of(64, 0));
      const finished = bench.finish();
      setTimeout(() => (controls.held = 0), 5);
      await expect(finished).rejects.toThrow(/could not finish its work.*\n.*no more use/);
      expect(() => bench.queue.dispatch(stray, 1, [x], Uint32Array.of(0, 0))).toThrow(DeviceError);
      controls.violations--;
    });
  });

  test.runIf(vendor === 'cuda').each([
    [226, /no more use to this process\.$/],
    [702, /no more use.*drives a display/],
    [716, /no more use.*`unchecked: true`/],
    [810, /no more use to this process\.$/],
    [911, /no more use to this process\.$/],
    [999, /could not allocate[^\n]*$/],
  ])('says of the status %i whether it lasts, and what can cause it', (status, message) => {
    controls.fail(status);
    expect(() => bench.driver.allocate(256, 'device')).toThrow(message);
  });

  test('times fences on one clock, however far apart they are', async () => {
    const timeOf = async (queue = bench.queue): Promise<number> => {
      const fence = queue.fence(true);
      await fence.wait();
      const nanoseconds = fence.nanoseconds!();
      fence.release();
      return nanoseconds / 1e6;
    };
    const [start, first] = [performance.now(), await timeOf()];
    await sleep(1050);
    const [second, third] = [await timeOf(bench.openQueue()), await timeOf()];
    expect(second - first).toBeGreaterThan(1040);
    expect(third).toBeGreaterThanOrEqual(second);
    expect(third - first).toBeLessThan(performance.now() - start);
  });

  describe('a graph', () => {
    function recorder(x = bench.zeros(128), affine = bench.load(AFFINE)) {
      const parameters = new Uint32Array(2);
      const steps = (...addends: number[]) => () => {
        for (const addend of addends) bench.queue.dispatch(affine, 1, [x], (parameters.set([10, addend]), parameters));
      }; // prettier-ignore
      return { steps, result: async () => (await bench.read(x))[0] };
    }

    test('runs only when it is queued, and is updated in place', async () => {
      const { steps, result } = recorder();
      let graph = bench.queue.record!(steps(1, 2));
      expect(await result()).toBe(0);
      graph.enqueue();
      graph.enqueue();
      expect(await result()).toBe(1212);
      const { instantiations, launches } = controls;
      graph = bench.queue.record!(steps(3, 4), graph);
      graph.enqueue();
      graph.release();
      expect(await result()).toBe(121234);
      expect([controls.instantiations, controls.launches]).toEqual([instantiations, launches + 2]);
    });

    test('may change, in shape too, while it is queued', async () => {
      const { steps, result } = recorder();
      let graph;
      for (const addends of [[1], [2], [3, 4], []])
        (graph = bench.queue.record!(steps(...addends), graph)).enqueue();
      graph!.release();
      expect(await result()).toBe(1234);
    });

    test('holds fills and copies, and allows other calls while it is recorded', async () => {
      const [x, y] = [bench.zeros(64), bench.zeros(64)];
      const graph = bench.queue.record!(() => {
        bench.queue.fill(x, 0, 256, bytesOf(Uint32Array.of(1, 2)));
        bench.allocate(256);
        bench.queue.copy(y, 0, x, 244, 12);
      });
      graph.enqueue();
      graph.release();
      expect([...(await bench.read(y)).subarray(0, 4)]).toEqual([2, 1, 2, 0]);
    });

    test('leaves the queue usable if recording throws', async () => {
      const { steps, result } = recorder();
      const failing = (): never => (steps(1)(), expect.unreachable('on purpose'));
      expect(() => bench.queue.record!(failing, bench.queue.record!(steps(2)))).toThrow('on purpose');
      steps(3)();
      expect(await result()).toBe(3);
    });
  });
}

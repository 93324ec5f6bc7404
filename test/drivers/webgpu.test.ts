/** The WebGPU driver by itself, with shaders written by hand. */
import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import type { Artifact } from '../../src/device/artifact.ts';
import type { GpuDriver } from '../../src/device/driver.ts';
import type { GpuQueue, Pipeline } from '../../src/device/queue.ts';
import { DeviceError } from '../../src/diagnostics/errors.ts';
import { connect } from '../../src/drivers/webgpu/adapters.ts';
import { webgpu } from '../../src/drivers/webgpu/driver.ts';
import { withTools } from '../devices.js';
import { collect } from '../memory/collect.js';
import { checkTransfers, contents, noise } from './transfers.ts';

/** Steps a generator `p.rounds` times on each element, then adds `p.amount`. */
const STEP = `
struct Parameters { rounds: u32, amount: u32 }
@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(64) fn run(@builtin(global_invocation_id) id: vec3u) {
  var value = x[id.x];
  for (var round = 0u; round < p.rounds; round++) { value = (value ^ (value >> 7)) * 1664525u + 1; }
  x[id.x] = value + p.amount;
}`;

function load(driver: GpuDriver, code: string): Pipeline {
  const buffers = [{ source: 'array', index: 0, written: true }];
  const dispatches = [{ name: 'run', text: [0, code.length], groupSize: 64, buffers, words: 2 }];
  return driver.load({ code, plan: { dispatches } } as unknown as Artifact).pipelines[0];
}

const lend = async (): Promise<GPUDevice> => (await connect('webgpu', 0)).device;

function script(body: string): ReturnType<typeof spawnSync> {
  const driver = new URL('../../src/drivers/webgpu/driver.ts', import.meta.url).href;
  const code = `const { webgpu } = await import(${JSON.stringify(driver)}); ${body}`;
  const args = ['--import=tsx', '--input-type=module', '-e', code];
  return spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 });
}

test('what is not a GPUDevice is not adopted', async () => {
  await expect(webgpu.open(0, { device: {} })).rejects.toThrow(/takes a GPUDevice/);
});

withTools(['mesa'], () => {
  test('a lavapipe that leaves long loops early is refused', async () => {
    const device = await lend();
    const create = device.createShaderModule.bind(device);
    vi.spyOn(device, 'createShaderModule').mockImplementation(({ code }) =>
      create({ code: code.replace('n < most', 'n < min(most, 65535)') }),
    );
    await expect(webgpu.open(0, { device })).rejects.toThrow(/stops a kernel's loops after 65535 iterations/);
    device.destroy();
  });

  describe.each(['its own', 'a lent'])('on %s device', (whose) => {
    let driver: GpuDriver, queue: GpuQueue, step: Pipeline, device: GPUDevice | undefined;

    beforeAll(async () => {
      device = whose === 'a lent' ? await lend() : undefined;
      driver = await webgpu.open(0, { device });
      queue = driver.openQueue();
      step = load(driver, STEP);
    });

    afterAll(() => {
      driver.close();
      device?.destroy();
    });

    test('writes, copies, fills and reads of any bytes agree with a model', () =>
      checkTransfers(driver, queue));

    test('a buffer past the binding size is filled and copied, and refused to a kernel', async () => {
      const limit = driver.capabilities.arrayBytes;
      const [large, small] = [driver.allocate(limit + 256, 'device')!, driver.allocate(2 ** 25, 'device')!];
      const data = noise(2 ** 24 + 1001, 5);
      const offset = large.bytes - data.length - 2;
      queue.fill(large, offset - 1, data.length + 3, Uint8Array.of(7));
      queue.write(small, 2, data);
      queue.copy(large, offset, small, 2, data.length);
      const into = new Uint8Array(data.length + 2);
      queue.read(large, offset - 1, into);
      await queue.fence().wait();
      expect(Buffer.compare(into, Buffer.concat([Uint8Array.of(7), data, Uint8Array.of(7)]))).toBe(0);
      expect(() => queue.dispatch(step, 1, [large], new Uint32Array(2))).toThrow(
        new RegExp(`${large.bytes} bytes.*${limit} bytes`),
      );
      for (const block of [large, small]) driver.release(block);
    });

    test('each of many dispatches has its own parameters', async () => {
      const blocks = Array.from({ length: 100 }, () => driver.allocate(256, 'device')!);
      const parameters = new Uint32Array(2);
      for (let launch = 0; launch < 3000; launch++) {
        parameters[1] = launch;
        queue.dispatch(step, 1, [blocks[launch % 100]], parameters);
      }
      for (const [at, block] of blocks.entries())
        expect(new Uint32Array((await contents(queue, block)).buffer)[63]).toBe(30 * at + 43_500);
    });

    test('a long wait leaves the event loop idle, and the clock times it', async () => {
      const block = driver.allocate(2 ** 16, 'device')!;
      queue.dispatch(step, 1, [block], Uint32Array.of(0, 0));
      const before = queue.fence(true);
      await before.wait();
      const [start, idle] = [performance.now(), performance.eventLoopUtilization()];
      queue.dispatch(step, 256, [block], Uint32Array.of(60_000, 0));
      const after = queue.fence(true);
      expect(after.reached()).toBe(false);
      await after.wait();
      expect(after.reached()).toBe(true);
      expect(performance.eventLoopUtilization(idle).utilization).toBeLessThan(0.6);
      const milliseconds = (after.nanoseconds!() - before.nanoseconds!()) / 1e6;
      expect(milliseconds).toBeGreaterThan((performance.now() - start) / 2);
    });

    test('a shader that does not compile throws, and the device stays usable', async () => {
      const block = driver.allocate(256, 'device')!;
      const run = async (pipeline: Pipeline): Promise<Uint8Array> => {
        queue.dispatch(pipeline, 1, [block], Uint32Array.of(0, 5));
        return contents(queue, block, 1);
      };
      const broken = async (): Promise<unknown> => run(load(driver, STEP.replace('p.amount', 'p.missing')));
      await expect(broken()).rejects.toThrow(/compiling `run`[^]*missing/);
      expect(await run(step)).toEqual(Uint8Array.of(5));
    });

    test('a command that is not valid fails the fences after it, and lands no read', async () => {
      const [block, into] = [driver.allocate(256, 'device')!, Uint8Array.of(9)];
      const earlier = queue.fence();
      queue.dispatch(step, 2 ** 31, [block], new Uint32Array(2));
      queue.read(block, 0, into);
      for (const fence of [queue.fence(), queue.fence()])
        await expect(fence.wait()).rejects.toThrow(DeviceError);
      expect(into[0]).toBe(9);
      await earlier.wait();
      await queue.fence().wait();
    });
  });

  test('work starts with no fence, and a lent device outlives the driver', async () => {
    const device = await lend();
    const driver = await webgpu.open(0, { device });
    const block = driver.allocate(256, 'device')!;
    driver.openQueue().dispatch(load(driver, STEP), 1, [block], Uint32Array.of(0, 42));
    await Promise.resolve();
    const stage = device.createBuffer({ size: 4, usage: 9 });
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(block.native as GPUBuffer, 0, stage, 0, 4);
    device.queue.submit([encoder.finish()]);
    driver.close();
    await stage.mapAsync(1);
    expect(new Uint32Array(stage.getMappedRange())[0]).toBe(42);
    device.destroy();
  });

  test('a lost device fails the wait and every later command', async () => {
    const device = await lend();
    const driver = await webgpu.open(0, { device });
    const [queue, block] = [driver.openQueue(), driver.allocate(256, 'device')!];
    const fence = queue.fence();
    device.destroy();
    await expect(fence.wait()).rejects.toThrow(/was lost/);
    expect(() => queue.write(block, 0, new Uint8Array(4))).toThrow(/was lost/);
    await expect(queue.fence().wait()).rejects.toThrow(/was lost/);
    driver.close();
  });

  test('lavapipe is not hardware, and is the only adapter', async () => {
    const driver = await webgpu.open(0);
    expect(driver.capabilities.hardware).toBe(false);
    driver.close();
    await expect(webgpu.open(await webgpu.count())).rejects.toThrow(/There is no webgpu:1/);
  });

  // Lavapipe reserves memory lazily and never runs out, so the error is raised here as Dawn raises it.
  test('memory that runs out is reported at once, and the device stays usable', async () => {
    const driver = await webgpu.open(0);
    const dawn = (await import('webgpu')).globals as typeof globalThis;
    vi.spyOn(dawn.GPUDevice.prototype, 'createBuffer').mockImplementationOnce(function (this: GPUDevice) {
      const error = new dawn.GPUOutOfMemoryError('No room.');
      this.dispatchEvent(new dawn.GPUUncapturedErrorEvent('uncapturederror', { error }));
      return {} as GPUBuffer;
    });
    expect(driver.allocate(2 ** 20, 'device')).toBeUndefined();
    expect(await contents(driver.openQueue(), driver.allocate(256, 'device')!, 1)).toEqual(Uint8Array.of(0));
    driver.close();
    // A spy keeps every device that it is called on.
    vi.restoreAllMocks();
  });

  test('a closed device can be collected', async () => {
    const native = await webgpu.open(0).then((driver) => {
      driver.close();
      return new WeakRef((driver as unknown as { connection: { device: object } }).connection.device);
    });
    // Looking keeps it alive until the next turn of the event loop.
    await collect(() => new Promise((resolve) => setImmediate(resolve, !native.deref())));
    expect(native.deref()).toBeUndefined();
  });

  test.each([
    ['is left open', ''],
    ['has a fence pending', 'queue.fence();'],
    ['is closed', 'await queue.fence().wait(); driver.close();'],
    ['is cut short', 'queue.fence(); process.exit(0);'],
  ])('the process exits cleanly when the device %s', (_, ending) => {
    const body = `
      const driver = await webgpu.open(0);
      const queue = driver.openQueue();
      queue.fill(driver.allocate(2 ** 26, 'device'), 0, 2 ** 26, Uint8Array.of(1));
      ${ending}`;
    expect(script(body)).toMatchObject({ status: 0, signal: null });
  });
});

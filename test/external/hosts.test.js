import { closeSync, existsSync, ftruncateSync, openSync, readFileSync, statfsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Worker } from 'node:worker_threads';
import { DeviceError, f32, i32, kernel, openDevice, parallel } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { expect, test, vi } from 'vitest';
import { collect } from '../memory/collect.js';
import { ramp, scale } from './kernels.js';
import { temporaryFile } from './owners.js';
import { external, openDescriptors } from './suite.js';

const isMapped = (path) => readFileSync('/proc/self/maps', 'utf8').includes(path);

function files(use) {
  const importFd = (fd, byteLength) => use().device.importExternalMemory({ type: 'fd', fd, byteLength });
  const floatsOn = (memory, options) =>
    memory.device.mapExternalLinearMemory(memory, { type: f32, ...options });

  test("the descriptor stays the caller's, and a release leaves nothing behind", async () => {
    const { path, get } = temporaryFile(64);
    const before = openDescriptors();
    const handle = await open(path, 'r+');
    const memory = importFd(handle);
    await handle.close();
    floatsOn(memory, { offset: 4 }).fill(1);
    expect(new Float32Array(get().buffer).slice(0, 2)).toEqual(Float32Array.of(0, 1));
    expect(isMapped(path)).toBe(true);
    memory.release();
    expect([isMapped(path), openDescriptors()]).toEqual([false, before]);
  });

  test('a bad descriptor is refused', () => {
    const { path, fd } = temporaryFile(64);
    const opened = [openSync(tmpdir(), 'r'), openSync(path, 'a'), openSync('/dev/null', 'r+')];
    const before = openDescriptors();
    for (const bad of [-1, 1.5, 2 ** 20, ...opened]) expect(() => importFd(bad, 8)).toThrow(DeviceError);
    expect(() => importFd('3')).toThrow(TypeError);
    expect(() => importFd(fd, 65)).toThrow(/65 bytes.*64 bytes/);
    expect(() => importFd(temporaryFile(0).fd)).toThrow(/empty/);
    expect(openDescriptors()).toBe(before + 1);
    opened.forEach((one) => closeSync(one));
  });

  test('a read-only descriptor can be read, and every write is refused', async () => {
    const { path, put } = temporaryFile(64);
    put(ramp(16));
    const fd = openSync(path, 'r');
    const memory = importFd(fd);
    closeSync(fd);
    const [floats, own] = [floatsOn(memory), use().device.array(f32, 16)];
    expect(memory.readOnly).toBe(true);
    await scale(2, floats, own);
    const writes = [
      () => scale(2, own, floats),
      () => floats.fill(0),
      () => floats.write([1]),
      () => own.copyTo(floats),
      () => floats.map(),
    ];
    for (const write of writes) await expect(async () => write()).rejects.toThrow(/read-only/);
    expect([(await own.read())[15], await floats.read()]).toEqual([32, ramp(16)]);
    memory.release();
  });

  test.runIf(existsSync('/dev/shm'))('shared memory that its file system could not hold is refused', () => {
    const { blocks, bsize } = statfsSync('/dev/shm');
    const { fd } = temporaryFile(blocks * bsize + 4096, '/dev/shm');
    expect(() => importFd(fd)).toThrow(/shm-size/);
    importFd(fd, 4096).release();
  });

  test('a file that has shrunk is an error', async () => {
    const { fd } = temporaryFile(2 ** 16);
    const memory = importFd(fd);
    const [floats, start] = [floatsOn(memory), floatsOn(memory, { shape: 2 })];
    const image = floats.device.mapExternalImageMemory(memory, {
      width: 64,
      height: 256,
      format: 'r32float',
    });
    const handle = image.sampled();
    ftruncateSync(fd, 8);
    for (const call of [
      () => handle.fetch(0, 255),
      () => scale.sync(1, new Float32Array(2 ** 14), floats),
      () => floats.readSync(),
      () => floats.fill(1),
    ])
      expect(call).toThrow(/shrunk to 8 bytes.*65536 bytes/);
    expect(await start.read()).toHaveLength(2);
    memory.release();
  });

  test.each(['free', 'release', 'close'])(
    'a view is the memory itself, and is emptied by %s',
    async (how) => {
      const { fd, path, get } = temporaryFile(64);
      const device = await openDevice('cpu');
      const memory = device.importExternalMemory({ type: 'fd', fd });
      const floats = floatsOn(memory);
      const part = (await floats.map()).subarray(1);
      part[0] = 5;
      expect(new Float32Array(get().buffer)[1]).toBe(5);
      await expect(scale(1, part, floatsOn(memory, { shape: 15 }))).rejects.toThrow(/overlap/);
      await { free: floats, release: memory, close: device }[how][how]();
      expect([part.length, isMapped(path)]).toEqual([0, how === 'free']);
      await device.close();
    },
  );

  test('memory that is dropped is released, but not while a mapping or its view is kept', async () => {
    const { fd, path } = temporaryFile(64);
    const kept = { view: await floatsOn(importFd(fd)).map() };
    await collect(() => false);
    expect([kept.view.length, isMapped(path)]).toEqual([16, true]);
    kept.view = undefined;
    await collect(() => !isMapped(path));
    expect(isMapped(path)).toBe(false);
  });
}

function buffers(use) {
  test('a buffer describes itself, and overlaps its own typed arrays', async () => {
    const { device } = use();
    const view = new Float32Array(new SharedArrayBuffer(64));
    for (const description of [
      view.buffer,
      { buffer: view.buffer },
      { type: 'SharedArrayBuffer', buffer: view.buffer },
    ]) {
      const memory = device.importExternalMemory(description);
      await expect(scale(2, view, device.mapExternalLinearMemory(memory, { type: f32 }))).rejects.toThrow(
        /overlap/,
      );
      memory.release();
    }
    expect(device.importExternalMemory(new (class extends SharedArrayBuffer {})(8)).byteLength).toBe(8);
    expect(() => device.importExternalMemory(view)).toThrow(/typed array/);
    expect(() =>
      device.importExternalMemory({ type: 'shared-array-buffer', buffer: new ArrayBuffer(8) }),
    ).toThrow(TypeError);
  });

  test("a kernel's atomics lose nothing to another thread's", async () => {
    const { device } = use();
    const words = new Int32Array(new SharedArrayBuffer(8));
    const count = kernel((counter, rounds) => {
      for (const _ of parallel(rounds)) Atomics.add(counter, 0, 1);
    });
    const memory = device.importExternalMemory(words.buffer);
    const counter = device.mapExternalLinearMemory(memory, { type: i32, shape: 1 });
    const body = `const { workerData: words, parentPort } = require('node:worker_threads');
      let added = 0;
      for (parentPort.postMessage(0); Atomics.load(words, 1) === 0; added++) Atomics.add(words, 0, 1);
      parentPort.postMessage(added);`;
    const worker = new Worker(body, { eval: true, workerData: words });
    const message = () => new Promise((resolve) => worker.once('message', resolve));
    await message();
    let launches = 0;
    for (const end = performance.now() + 100; launches < 2 || performance.now() < end; launches++)
      count.sync(counter, 1000);
    Atomics.store(words, 1, 1);
    const added = await message();
    expect(words[0]).toBe(added + 1000 * launches);
    memory.release();
  });
}

for (const name of ['cpu', 'js', 'wasm']) external(name, { fd: files, 'shared-array-buffer': buffers });

test("a module keeps the code that may drop atomics for the device's own arrays, and runs other code on a mapping", async () => {
  const device = await openDevice('cpu');
  const source = kernel((counts) => {
    for (const i of parallel(counts.length)) Atomics.add(counts, i, 1);
  });
  const own = device.array(i32, 4);
  const bytes = await buildModule({ targets: ['cpu'], kernels: { count: [source, own] } });
  const loads = vi.spyOn(device.driver, 'load');
  const { count } = (await loadModule(bytes, device)).kernels;
  const words = new Int32Array(new SharedArrayBuffer(16));
  const mapped = device.mapExternalLinearMemory(device.importExternalMemory(words.buffer), { type: i32 });
  const variantsAfter = async (counts) => (await count(counts), loads.mock.calls.length);
  expect([await variantsAfter(own), await variantsAfter(mapped)]).toEqual([1, 2]);
  expect([...words]).toEqual([1, 1, 1, 1]);
  await device.close();
});

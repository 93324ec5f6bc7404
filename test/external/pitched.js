/** Images in external memory, whatever its type. */
import { f32 } from 'isokernel';
import { expect, test, vi } from 'vitest';
import { mirror, negate, pick, ramp } from './kernels.js';

const FRAME = { width: 5, height: 3, format: 'rgba8unorm', offset: 256, rowPitch: 32 };

export function pitched(use) {
  test('an image changes in place, sits in a table, and dies with its memory', async () => {
    const { device, share } = use();
    const { description, put, get } = share(512);
    const bytes = ramp(512, Uint8Array);
    await put(bytes);
    const memory = device.importExternalMemory(description);
    const frame = device.mapExternalImageMemory(memory, FRAME);
    await negate(frame.unsampled());
    for (let start = 256; start < 256 + 3 * 32; start += 32)
      bytes.set(
        bytes.slice(start, start + 20).map((byte) => 255 - byte),
        start,
      );
    expect(await get()).toEqual(bytes);
    expect(await frame.read({ y: 2 })).toEqual(bytes.slice(320, 340));

    const own = device.image({ width: 2, height: 2, format: 'rgba8unorm' });
    own.write(new Uint8Array(16).fill(51));
    const table = device.from([frame, own].map((one) => one.sampled({ filter: 'linear' })));
    const out = device.array(f32, 2);
    await pick(table, out);
    expect(Array.from(await out.read(), (value) => Math.round(255 * value))).toEqual([
      (bytes[288] + bytes[292]) / 2,
      51,
    ]);

    const needs = 256 + 32 * 99 + 20;
    expect(() => device.mapExternalImageMemory(memory, { ...FRAME, height: 100 })).toThrow(
      new RegExp(`${needs}.*${memory.byteLength}`),
    );
    const beside = device.mapExternalImageMemory(memory, FRAME);
    device.unmapExternalImageMemory(beside);
    expect(() => beside.unsampled()).toThrow(/freed/);
    const handle = frame.unsampled();
    memory.release();
    await expect(pick(table, out)).rejects.toThrow(/freed/);
    await expect(negate(handle)).rejects.toThrow(/freed/);
    for (const one of [own, table, out]) one.free();
  });

  test('an image starts at any of its texels where a binding could not', async ({ skip }) => {
    const { device, share } = use();
    if (/^(cuda|hip|sycl)/.test(device.name)) skip();
    const { description, put, get } = share(1024);
    const floats = ramp(256);
    await put(floats);
    const memory = device.importExternalMemory(description);
    const image = device.mapExternalImageMemory(memory, {
      width: 8,
      height: 2,
      format: 'rgba32float',
      offset: 260,
    });
    await negate(image.unsampled());
    floats.set(
      floats.slice(65, 129).map((value) => 1 - value),
      65,
    );
    expect(new Float32Array((await get()).buffer)).toEqual(floats);
    expect(await image.read()).toEqual(floats.slice(65, 129));
    const [table, out] = [device.from([image.sampled()]), new Float32Array(1)];
    await pick(table, out);
    expect(out[0]).toBe(floats[65 + 4 * 9]);
    memory.release();
    table.free();
  });

  test('two tiles of one frame overlap only where their texels do', async () => {
    const { device, share } = use();
    const { description, put, get } = share(1280);
    const bytes = ramp(1280, Uint8Array).map((byte, n) => byte + (n >> 8));
    await put(bytes);
    const memory = device.importExternalMemory(description);
    const tile = (offset, width) =>
      device
        .mapExternalImageMemory(memory, { ...FRAME, width, height: 2, offset, rowPitch: 512 })
        .unsampled();
    const refusal = /`(from|to)` and `(from|to)` overlap/;
    await expect(mirror(tile(0, 65), tile(256, 64))).rejects.toThrow(refusal);
    await expect(mirror(tile(0, 65), tile(256, 1))).rejects.toThrow(refusal);
    await expect(mirror(tile(256, 65), tile(512, 1))).rejects.toThrow(refusal);
    const launch = mirror(tile(256, 64), tile(0, 64));
    if (/^(webgpu|metal|opengl)/.test(device.name)) await expect(launch).rejects.toThrow(refusal);
    else {
      await launch;
      const texels = new Uint32Array(bytes.buffer);
      for (const start of [0, 128]) texels.set(texels.slice(start + 64, start + 128).reverse(), start);
    }
    expect(await get()).toEqual(bytes);
    memory.release();
  });

  test('an image that has, or on a card may have, optimal tiling is refused', ({ onTestFinished }) => {
    const { device, share } = use();
    const memory = device.importExternalMemory(share(512).description);
    const map = (more) => () =>
      device.mapExternalImageMemory(memory, { ...FRAME, rowPitch: undefined, ...more });
    const onCard = vi.spyOn(device.driver.capabilities, 'hardware', 'get').mockReturnValue(true);
    onTestFinished(() => onCard.mockRestore());
    expect(map({ tiling: 'optimal' })).toThrow(/optimal tiling/);
    expect(map({ tiling: 'rows' })).toThrow(TypeError);
    if (memory.type === 'opaque-fd') expect(map({})).toThrow(/neither a `rowPitch`/);
    for (const more of [{ tiling: 'linear' }, { rowPitch: 20 }]) expect(map(more)().rowPitch).toBe(20);
    memory.release();
  });

  test('an image that Vulkan made is shared both ways', async ({ skip }) => {
    const { device, shareImage } = use();
    if (!shareImage) skip();
    const { description, layout, put, get } = shareImage(37, 9, 'rgba8unorm');
    const memory = device.importExternalMemory(description);
    const frame = device.mapExternalImageMemory(memory, layout).unsampled();
    for (const factor of [7, 11]) {
      const bytes = Uint8Array.from({ length: 37 * 9 * 4 }, (_, n) => n * factor);
      put(bytes);
      await negate(frame);
      expect(get()).toEqual(bytes.map((byte) => 255 - byte));
    }
    expect(layout.rowPitch).toBeGreaterThan(37 * 4);
    memory.release();
  });
}

import { f32, kernel, parallel } from 'isokernel';
import { expect, test } from 'vitest';
import { withDevice } from '../devices.js';
import { ramp, scale } from './kernels.js';
import { external } from './suite.js';

const addAll = kernel((parts, out) => {
  for (const i of parallel(out.length)) for (const { values } of parts) out[i] += values[i];
});

function buffers(use) {
  test('a usage that a buffer lacks is named', async () => {
    const { device, share, globals } = use();
    const { STORAGE, COPY_DST } = globals.GPUBufferUsage;
    expect(() => device.importExternalMemory(share(40, COPY_DST).description)).toThrow(/STORAGE/);
    const memory = device.importExternalMemory(share(40, STORAGE).description.buffer);
    const [floats, own] = [device.mapExternalLinearMemory(memory, { type: f32 }), device.from(ramp(10))];
    await expect(floats.read()).rejects.toThrow(/COPY_SRC/);
    expect(() => floats.fill(1)).toThrow(/COPY_DST/);
    scale.enqueue(2, own, floats);
    scale.enqueue(2, floats, own);
    expect((await own.read())[9]).toBe(40);
    memory.release();
  });

  test("a loop with too many arrays copies the device's own, and not a mapping", async () => {
    const { device, share, globals } = use();
    const memory = device.importExternalMemory(share(8, globals.GPUBufferUsage.STORAGE).description);
    const floats = device.mapExternalLinearMemory(memory, { type: f32 });
    const parts = Array.from({ length: 12 }, () => ({ values: device.from(ramp(100)) }));
    await addAll(parts, floats);
    const out = new Float32Array(2);
    await scale(1, floats, out);
    expect(out).toEqual(Float32Array.of(12, 24));
    memory.release();
  });

  test('a buffer that its owner has destroyed is an error', async () => {
    const { device, share } = use();
    const { buffer } = share(64).description;
    const floats = device.mapExternalLinearMemory(device.importExternalMemory(buffer), { type: f32 });
    buffer.destroy();
    await expect(floats.read()).rejects.toThrow(/destroyed/);
  });
}

await withDevice('webgpu', () => external('webgpu', { 'gpu-buffer': buffers }));

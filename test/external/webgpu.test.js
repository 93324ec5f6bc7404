import { f32 } from 'isokernel';
import { expect, test } from 'vitest';
import { withDevice } from '../devices.js';
import { ramp, scale } from './kernels.js';
import { external } from './suite.js';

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

  test('a buffer that its owner has destroyed is an error', async () => {
    const { device, share } = use();
    const { buffer } = share(64).description;
    const floats = device.mapExternalLinearMemory(device.importExternalMemory(buffer), { type: f32 });
    buffer.destroy();
    await expect(floats.read()).rejects.toThrow(/destroyed/);
  });
}

await withDevice('webgpu', () => external('webgpu', { 'gpu-buffer': buffers }));

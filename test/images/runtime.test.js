/** Images with no compiler loaded. */
import { openDevice } from 'isokernel/runtime';
import { sampledImage } from 'isokernel/runtime/data';
import { expect, test } from 'vitest';
import { ownKernels } from '../../src/device/own-kernels.ts';
import { withDevice } from '../devices.js';

// Looking for a device has brought the main entry in, and with it this.
delete ownKernels.make;

const mipmaps = (name) =>
  test(`generateMipmaps needs no compiler on ${name}, and keeps its place among the other work`, async () => {
    const device = await openDevice(name);
    const volume = device.image({ format: 'r32float', width: 3, height: 2, depth: 2, mipLevels: 'all' });
    const layers = device.image({ format: 'rgba8unorm-srgb', width: 2, layers: 2, mipLevels: 'all' });
    // These put the second at an offset in a heap.
    device.from([volume.sampled(), layers.sampled()], { type: sampledImage });
    volume.write(Array.from({ length: 12 }, (_, n) => n));
    layers.write([0, 255, 10, 0, 255, 255, 10, 254, 1, 2, 3, 4, 1, 2, 3, 4]);
    for (const image of [volume, layers]) image.generateMipmaps();
    volume.write(new Float32Array(12));
    expect([...(await volume.read({ level: 1 }))]).toEqual([expect.closeTo(5.5, 5)]);
    expect([...(await layers.read({ level: 1 }))]).toEqual([188, 255, 10, 127, 1, 2, 3, 4]);
    expect(() => device.graph(() => volume.generateMipmaps())).toThrow(/With no compiler/);
    await device.close();
  });

mipmaps('wasm');
await withDevice('webgpu', () => mipmaps('webgpu'));

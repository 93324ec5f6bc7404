/** What every device must do with external memory. A device joins with `external(name)` in a test file. */
import { closeSync, readdirSync } from 'node:fs';
import { DeviceError, f32, openDevice } from 'isokernel';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { bindings } from './bindings.js';
import { ramp, scale } from './kernels.js';
import { linear } from './linear.js';
import { OWNERS } from './owners.js';
import { pitched } from './pitched.js';
import { textures } from './textures.js';
import { NoVulkan } from './vulkan.js';

const TYPES = {
  cpu: ['fd', 'shared-array-buffer'],
  js: ['shared-array-buffer'],
  wasm: [],
  cuda: ['opaque-fd', 'device-pointer'],
  hip: ['opaque-fd', 'device-pointer'],
  sycl: ['device-pointer'],
  opengl: ['opaque-fd'],
  webgpu: ['gpu-buffer'],
};

export const openDescriptors = () => readdirSync('/proc/self/fd').length;

function declarations(name, types) {
  let device;
  beforeAll(async () => void (device = await openDevice(name)));
  afterAll(() => device?.close());

  test('what it cannot share is declared and refused', () => {
    const { externalMemory, exportedMemory, externalSemaphores } = device.capabilities;
    expect(externalMemory).toEqual(expect.arrayContaining(types));
    const buffer = new SharedArrayBuffer(8);
    for (const type of Object.keys(OWNERS)) {
      if (!externalMemory.includes(type))
        expect(() => device.importExternalMemory({ type, buffer })).toThrow(/capabilities\.externalMemory/);
      if (!exportedMemory.includes(type))
        expect(() => device.allocateExportableMemory({ type, byteLength: 8 })).toThrow(
          /capabilities\.exportedMemory/,
        );
    }
    if (!device.capabilities.textureHardware) {
      const image = device.image({ format: 'r8unorm', width: 1 });
      expect(() => image.sampled({ hardware: true })).toThrow(/capabilities\.textureHardware/);
      image.free();
    }
    if (externalSemaphores.length === 0)
      expect(() => device.importExternalSemaphore({ type: 'opaque-fd', fd: 0 })).toThrow(DeviceError);
  });

  test('exported memory starts zeroed, and is the same memory when it is imported', async () => {
    for (const type of device.capabilities.exportedMemory) {
      const memory = device.allocateExportableMemory({ type, byteLength: 1024 });
      const mapOn = (one) => device.mapExternalLinearMemory(one, { type: f32, shape: 256 });
      const own = mapOn(memory);
      expect(await own.read()).toEqual(new Float32Array(256));
      const exported = device.exportExternalMemory(memory);
      // NVIDIA promises only that Vulkan can import this.
      const canImport = type !== 'opaque-fd' || !device.capabilities.hardware;
      const again = canImport ? device.importExternalMemory(exported) : memory;
      if ('fd' in exported) closeSync(exported.fd);
      const twin = mapOn(again);
      own.write(ramp(256));
      await device.sync();
      if (canImport) memory.release();
      expect(await twin.read()).toEqual(ramp(256));
      again.release();
    }
    await device.sync();
    expect(device.memory().used).toBe(0);
  });

  test.runIf(types.includes('device-pointer') || types.includes('gpu-buffer'))(
    "an import of the device's own array aliases it, and outlasts it",
    async () => {
      const array = device.from(ramp(64));
      const memory = device.importExternalMemory(device.exportExternalMemory(array));
      const mapped = device.mapExternalLinearMemory(memory, { type: f32 });
      await expect(scale(2, array, mapped)).rejects.toThrow(/overlap/);
      array.fill(9, { length: 1 });
      array.free();
      device.array(f32, 64).free();
      device.trim();
      expect((await mapped.read()).slice(0, 2)).toEqual(Float32Array.of(9, 2));
      memory.release();
    },
  );
}

/** `more` declares further tests for a type, given a function that gives its owner. */
export function external(name, more = {}) {
  const types = TYPES[name.split(':')[0].replace('metal', 'webgpu')] ?? [];
  describe(`external memory on the ${name} device`, () => {
    describe('declarations', () => declarations(name, types));
    for (const type of types) {
      describe(type, () => {
        let owner;
        beforeEach(async ({ skip }) => {
          // A host with a card need not have its Vulkan driver.
          owner ??= await OWNERS[type](name).catch((error) => {
            if (error instanceof NoVulkan && !process.env.ISOKERNEL_REQUIRE_DEVICES) skip(error.message);
            throw error;
          });
        });
        afterAll(async () => {
          await owner?.device.close();
          await owner?.close?.();
        });
        linear(() => owner);
        pitched(() => owner);
        if (type === 'gpu-buffer') textures(() => owner);
        if (/^(opengl|webgpu)/.test(name)) bindings(() => owner);
        more[type]?.(() => owner);
      });
    }
  });
}

import { closeSync, openSync } from 'node:fs';
import { DeviceError, f32, openDevice } from 'isokernel';
import { expect, test, vi } from 'vitest';
import { briefly } from '../devices.js';
import { controlsOf } from '../doubles/index.ts';
import { withDouble } from '../doubles/suites.js';
import { hardware } from './hardware.js';
import { ramp, scale } from './kernels.js';
import { temporaryFile } from './owners.js';
import { external, openDescriptors } from './suite.js';

const descriptors = (vendor) => (use) => {
  test('neither an import nor a failed one leaves a descriptor or an object behind', async () => {
    const { device, share } = use();
    const { description } = share(4096);
    const count = async () => (
      await device.sync(),
      device.memory(),
      [openDescriptors(), controlsOf(vendor).objects]
    );
    const before = await count();
    const fd = openSync('/dev/null', 'r');
    for (let round = 0; round < 50; round++) {
      const memory = device.importExternalMemory({ ...description, dedicated: true });
      device.mapExternalLinearMemory(memory, { type: f32 });
      memory.release();
      expect(() => device.importExternalMemory({ ...description, fd })).toThrow(DeviceError);
    }
    closeSync(fd);
    // With no room, the import succeeds and its mapping fails.
    const controls = controlsOf(vendor);
    const { capacity } = controls;
    controls.capacity = 0;
    try {
      expect(() => device.importExternalMemory(description)).toThrow(/could not import 4096 bytes/);
    } finally {
      controls.capacity = capacity;
    }
    device.importExternalMemory(description).release();
    expect(controls.violations).toBe(0);
    // The collector may take what earlier tests dropped.
    (await count()).forEach((after, n) => expect(after).toBeLessThanOrEqual(before[n]));
  });
};

const pointers = (vendor) => (use) => {
  test('a stray pointer, one of another card and a misaligned one are refused', async () => {
    const { device, share } = use();
    const { pointer } = share(256).description;
    const importAt = (at) => device.importExternalMemory({ pointer: at, byteLength: 64 });
    expect(() => importAt(4096)).toThrow(/0x1000 is not in memory/);
    expect(() => importAt(pointer + 208n)).toThrow(/64 bytes.*48 bytes/);
    expect(() => device.mapExternalLinearMemory(importAt(pointer + 4n), { type: f32 })).toThrow(
      /aligned to 16/,
    );
    const other = await openDevice(`${vendor}:1`);
    expect(() => importAt(other.array(f32, 16).native)).toThrow(`is on ${vendor}:1`);
    await other.close();
  });
};

/** The double's semaphore is a file that holds its value. */
function semaphores(use) {
  test.each([
    ['opaque-fd', [undefined, undefined], 1n],
    ['timeline-fd', [3, 2n ** 40n], 2n ** 40n],
  ])(
    'a semaphore of type %s holds a launch back, and another tells of its end',
    async (type, values, last) => {
      const { device, share } = use();
      const [{ description, put, get }, ...files] = [share(256), temporaryFile(8), temporaryFile(8)];
      const [ready, done] = files.map(({ fd }) => device.importExternalSemaphore({ type, fd }));
      const memory = device.importExternalMemory(description);
      const [from, to] = [0, 128].map((offset) =>
        device.mapExternalLinearMemory(memory, { type: f32, shape: 32, offset }),
      );
      const signalled = () => new BigUint64Array(files[1].get().buffer)[0];
      expect(() => ready.wait(values[0] ? undefined : 1)).toThrow(TypeError);
      expect(() => device.graph(() => ready.wait(values[0]))).toThrow(/graph/);
      ready.wait(values[0]);
      scale.enqueue(2, from, to);
      device.signalExternalSemaphore(done, values[1]);
      for (const one of [ready, done, memory]) one.release();
      await new Promise((resolve) => setTimeout(resolve, 30));
      expect(signalled()).toBe(0n);
      put(ramp(64));
      files[0].put(BigUint64Array.of(3n));
      await vi.waitFor(() => expect(signalled()).toBe(last), 30_000);
      expect(new Float32Array(get().buffer)[33]).toBe(4);
      expect(() => done.signal(values[1])).toThrow(/released/);
    },
  );
}

for (const vendor of ['cuda', 'hip']) {
  const opaque = (use) => (descriptors(vendor)(use), vendor === 'cuda' && semaphores(use));
  withDouble(vendor, () => {
    external(vendor, { 'opaque-fd': opaque, 'device-pointer': pointers(vendor) });
    hardware(vendor, briefly({ isBrief: vendor === 'hip' }));
  });
}

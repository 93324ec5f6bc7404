/** Loops with more arrays than a device can bind. */
import { f32, kernel, parallel } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { expect, test, vi } from 'vitest';
import { GlQueue } from '../../src/drivers/opengl/queue.ts';
import { Bytes } from '../../src/drivers/webgpu/bytes.ts';
import { Body, ramp } from './kernels.js';

/** More than any software device binds. */
const MANY = 40;
const STEP = 256;

const addAll = kernel((parts, bodies, out) => {
  for (const i of parallel(out.length)) {
    out[i] = bodies[i].mass;
    for (const { values } of parts) out[i] += values[i];
  }
});

export function bindings(use) {
  test('a loop with too many arrays copies no mapping wherever that is, and too many mappings are refused', async () => {
    const { device, share } = use();
    const { description, put } = share(STEP * MANY);
    await put(new Float32Array((STEP * MANY) / 4).fill(100));
    const memory = device.importExternalMemory(description);
    const map = (n, type = f32) =>
      device.mapExternalLinearMemory(memory, { type, shape: 2, offset: STEP * n });
    const own = Array.from({ length: MANY }, () => ({ values: device.from(ramp(200)) }));
    const [bodies, out] = [device.array(Body, 2), device.array(f32, 2)];
    const copies = [GlQueue, Bytes].map(({ prototype }) => vi.spyOn(prototype, 'copy'));
    const shared = map(0).native;
    const sumOf = async (...args) => {
      await addAll(...args, out);
      const blocks = copies.flatMap(({ mock }) => mock.calls.flatMap(([to, , from]) => [to, from]));
      expect([blocks.length > 0, blocks.some(({ native }) => native === shared)]).toEqual([true, false]);
      return (await out.read())[1];
    };
    try {
      expect(await sumOf(own, bodies)).toBe(2 * MANY);
      expect(await sumOf(own.with(0, { values: map(1) }), bodies)).toBe(2 * MANY + 98);
      expect(await sumOf(own, map(2, Body))).toBe(2 * MANY + 100);
    } finally {
      for (const spy of copies) spy.mockRestore();
    }
    // A module's code has chosen what to copy. The check is the runtime's, so one device shows it.
    if (device.name.startsWith('webgpu')) {
      const bytes = await buildModule({
        targets: ['webgpu'],
        kernels: { add: [addAll, own, bodies, out] },
      });
      const { add } = (await loadModule(bytes, device)).kernels;
      await expect(add(own.with(0, { values: map(1) }), bodies, out)).rejects.toThrow(
        /would copy `parts\[0\].values`, which is a mapping/,
      );
    }
    const mapped = own.map((_, n) => ({ values: map(n) }));
    await expect(addAll(mapped, bodies, out)).rejects.toThrow(
      /uses 40 mappings of external memory, and this device can bind \d+/,
    );
    memory.release();
  });
}

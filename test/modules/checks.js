/** What a module of `kernels.js` must do. It imports no compiler, and is kept true of the version 1 fixture. */
import { f32, KernelError, u32, vec3 } from 'isokernel/runtime';
import { struct } from 'isokernel/runtime/data';
import { expect, test, vi } from 'vitest';

/** A method that the kernel uses is in the module's code, and not needed here. */
class Particle extends struct({ pos: vec3, mass: f32, hits: u32 }) {}

const ramp = (length) => Float32Array.from({ length }, (_, i) => i % 16);

/** `loaded` gives `{ device, kernels, layouts, graphs }`, and the `line` of saxpy's loop when it was built. */
export const CHECKS = {
  saxpy(loaded) {
    test('serves lengths, values and offsets that the samples did not have', async () => {
      for (const length of [0, 1, 7, 64, 100_003]) {
        const [x, y] = [ramp(length + 1).subarray(1), ramp(length + 5)];
        const expected = y.map((value, i) => (i < length ? value + 1.5 * x[i] : value));
        await loaded().kernels.saxpy(1.5, x, y);
        expect(Buffer.from(y.buffer).equals(Buffer.from(expected.buffer)), `length ${length}`).toBe(true);
      }
    });

    test('takes device arrays, one array twice, and every form of call', async () => {
      const { device, kernels } = loaded();
      const [x, y] = [device.from([1, 2, 3], { type: f32 }), device.array(f32, 3)];
      kernels.saxpy.enqueue(2, x, y);
      await kernels.saxpy(1, y, y);
      await kernels.saxpy(1, Float32Array.of(1, 1, 1), y);
      const graph = device.graph(() => kernels.saxpy.enqueue(1, x, y));
      graph.enqueue();
      expect([...(await y.read())]).toEqual([6, 11, 16]);
      const host = new Float32Array(new SharedArrayBuffer(8));
      host.set([1, 2]);
      if (device.capabilities.blocking) kernels.saxpy.sync(2, host, host);
      else await kernels.saxpy(2, host, host);
      expect([...host]).toEqual([3, 6]);
    });

    test("names the user's line in a fault, and goes on", async () => {
      const error = await loaded()
        .kernels.saxpy(1, ramp(40), ramp(39))
        .catch((thrown) => thrown);
      expect(error).toBeInstanceOf(KernelError);
      expect(error).toMatchObject({
        file: 'test/modules/kernels.js',
        line: loaded().line,
        array: 'y',
        index: 39,
        iteration: [39],
      });
      expect(error.message).toContain('y[i] += a * x[i]');
      await loaded().kernels.saxpy(1, ramp(4), ramp(4));
    });
  },

  gather(loaded) {
    test('serves a scalar of any class, with what it captured', async () => {
      const x = ramp(1000);
      for (const step of [1, 0, 7, 0.375, 2 ** 33 + 1]) {
        const sum = x.reduce((all, _, i) => all + x[Math.floor(i * step) % x.length] * 2 ** (i & 3), 3);
        const result = await loaded().kernels.gather({ step, loud: false }, x);
        expect(result.sum, `step ${step}`).toBe(sum);
        expect(result.at.add(vec3(0, 1, 0)).y).toBe(1);
      }
    });

    test('logs and throws', async () => {
      const log = vi.spyOn(console, 'log').mockImplementation(() => {});
      await loaded().kernels.gather({ step: 1, loud: true }, ramp(3));
      expect(log.mock.calls).toEqual([['sum', 10]]);
      log.mockRestore();
      await expect(loaded().kernels.gather({ step: -2, loud: false }, ramp(0))).rejects.toThrow(
        'The step is -2.',
      );
    });
  },

  push(loaded) {
    test('takes structs, on the host and on the device', async () => {
      const { device, kernels } = loaded();
      const list = Array.from({ length: 37 }, (_, n) => new Particle({ mass: 2, hits: n }));
      await kernels.push(list, vec3(2, 4, 6));
      const array = device.from(list);
      await kernels.push(array, vec3(2, 0, 0));
      const last = (await array.read())[36];
      expect([last.pos.toArray(), last.hits]).toEqual([[2, 2, 3], 38]);
    });
  },

  fall(loaded) {
    test('takes a list of ordinary objects of any length', async () => {
      const bodies = Array.from({ length: 300 }, (_, y) => ({ name: 'a', at: { y }, isFree: y > 0 }));
      await loaded().kernels.fall(bodies, 2);
      expect([bodies[0].at.y, bodies[299].at.y]).toEqual([0, 297]);
    });
  },

  deposit(loaded) {
    test("takes the fields of the module's layout", async () => {
      const { device, kernels, layouts } = loaded();
      const { mass, total } = device.fields(layouts.grid);
      await kernels.deposit(Int32Array.of(3, 3, 1023), mass, total);
      expect([(await total.read())[0], await mass.countActive()]).toEqual([37, 32]);
    });
  },

  shade(loaded) {
    test('takes image handles, alone and in a table', async () => {
      const { device, kernels } = loaded();
      const [one, other] = [3, 20].map((value) => {
        const image = device.image({ width: value, height: 2, format: 'r32float' });
        image.write(new Float32Array(2 * value).fill(value));
        return image.sampled();
      });
      expect(await kernels.shade(one, device.from([other]))).toBe(23);
    });
  },

  twice(loaded) {
    test("records the module's graph over any arrays", async () => {
      const { device, graphs } = loaded();
      const [x, y] = [device.from([1, 2], { type: f32 }), device.array(f32, 2)];
      graphs.twice(3, x, y).enqueue();
      expect([...(await y.read())]).toEqual([12, 21]);
      graphs.twice.enqueue(0.5, x, y);
      expect([...(await y.read())]).toEqual([9, 13.5]);
    });

    test('a copy of the graph that cannot be made fails the next wait', async () => {
      const { device, graphs } = loaded();
      const [short, long] = [device.array(f32, 1), device.array(f32, 2)];
      expect(() => graphs.twice(3, short, 7)).toThrow('but got a value that is no device array');
      graphs.twice(3, short, long).free();
      await Promise.resolve();
      await expect(device.sync()).rejects.toThrow('the target');
    });
  },
};

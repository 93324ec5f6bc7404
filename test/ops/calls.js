/** The ways of calling an operator, with the kernels that the fixtures have compiled. */
import { DeviceError, i32, KernelError } from 'isokernel';
import { compact, scan, scatter, sort, sortByKey, sum } from 'isokernel/ops';
import { expect, test } from 'vitest';

const floats = (...values) => Float32Array.from(values);
const ints = (...values) => Int32Array.from(values);

export function calls(use, { essential = false } = {}) {
  test('a graph replays operators, and gives back their scratch memory when it is freed', async () => {
    const device = use();
    const [x, flags, count] = [
      device.from(floats(3, 1, 2, 0)),
      device.from(ints(1, 0, 1, 1)),
      device.array(i32, 1),
    ];
    const kept = device.from(floats(0, 0, 0, 0));
    const { used } = device.memory();
    const graph = device.graph(() => {
      sort.enqueue(x);
      compact.enqueue(x, flags, { out: kept, count });
      scan.enqueue(flags, { exclusive: true, out: flags });
    });
    expect(await x.read()).toEqual(floats(3, 1, 2, 0));
    graph.enqueue();
    expect([await kept.read(), await count.read()]).toEqual([floats(0, 2, 3, 0), ints(3)]);
    x.write([9, 8, 7, 6]);
    graph.enqueue();
    expect([await kept.read(), await flags.read()]).toEqual([floats(7, 8, 9, 0), ints(0, 0, 1, 2)]);
    graph.free();
    expect(device.memory().used).toBeLessThanOrEqual(used);
  });

  test('a graph refuses to run on an array that has been resized', () => {
    const x = use().from(floats(2, 1));
    const graph = use().graph(() => sort.enqueue(x));
    x.resize(3);
    expect(() => graph.enqueue()).toThrow(DeviceError);
  });

  test('calls that share a host array run in order, awaited or not', async () => {
    const x = ints(1, 1, 1, 1);
    const step = () => scan.on(use())(x, { exclusive: true, out: x });
    await Promise.all([step(), step()]);
    expect(x).toEqual(ints(0, 0, 1, 3));
  });

  test('`out` may be another view of all of the input, but not of a part', async () => {
    const [x, resident] = [ints(1, 2, 3, 4), use().from(ints(1, 2, 3, 4))];
    await scan(resident, { exclusive: true, out: resident.view({ shape: 4 }) });
    await scan.on(use())(x, { exclusive: true, out: x.subarray(0) });
    expect([x, await resident.read()]).toEqual([ints(0, 1, 3, 6), ints(0, 1, 3, 6)]);
    const [head, tail] = [x.subarray(0, 3), x.subarray(1)];
    await expect(scan.on(use())(head, { out: tail })).rejects.toThrow('`out` over `x`');
    await expect(sortByKey.on(use())(head, tail)).rejects.toThrow('`values` over `keys`');
  });

  test('sync works where the device can block', () => {
    const total = () => sum.on(use()).sync(floats(1, 2, 4));
    if (use().capabilities.blocking)
      expect([total(), sort.on(use()).sync(floats(2, 1))]).toEqual([7, floats(1, 2)]);
    else expect(total).toThrow(DeviceError);
  });

  if (essential) return;

  test('f64 is added, or refused with the cause', async () => {
    const total = sum.on(use())([0.5, 0.25]);
    if (use().capabilities.f64) expect(await total).toBe(0.75);
    else await expect(total).rejects.toThrow('`sum` would compute with f64');
  });

  test('a fault is thrown by the call, and leaves nothing behind', async () => {
    const [values, indices] = [use().from([floats(1, 2), floats(3, 4)]), use().from(ints(1, 2))];
    const { used } = use().memory();
    const failure = await scatter(values, indices).catch((error) => error);
    expect(failure).toBeInstanceOf(KernelError);
    expect(failure.message).toContain('indices[1] is 2, which is not an index of an axis of length 2.');
    expect(use().memory().used).toBeLessThanOrEqual(used);
  });
}

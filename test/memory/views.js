import { DeviceError, f32, i32, KernelError, u8 } from 'isokernel';
import { expect, test } from 'vitest';
import { axpy, counting, ints, listOf } from './kernels.js';

export function views(use) {
  test('a view has the memory of its array, in another shape or type', async () => {
    const array = use().from(counting(6), { shape: [2, 3] });
    const { used } = use().memory();
    const [start, bytes] = [array.view({ shape: 2 }), array.view({ type: u8 })];
    expect([bytes.shape, bytes.type, use().memory().used]).toEqual([[2, 12], u8, used]);
    await axpy(10, use().from(ints(1, 2)), start);
    expect(await listOf(array)).toEqual([10, 21, 2, 3, 4, 5]);
    expect(await listOf(bytes.view({ shape: 5 }))).toEqual([10, 0, 0, 0, 21]);
    array.view({ type: f32 }).fill(-0, { offset: 5 });
    await start.copyTo(array, { targetOffset: 1 });
    expect(await listOf(array)).toEqual([10, 10, 21, 3, 4, -(2 ** 31)]);
    expect(() => array.view({ shape: 7 })).toThrow('A view of i32 [7] does not fit an array of i32 [2, 3].');
    await expect(axpy(1, array.view({ shape: 2 }), start)).rejects.toThrow(KernelError);
  });

  test('a view lasts until its array is resized or freed, and frees nothing', async () => {
    const array = use().from(counting(2));
    const [first, second] = [array.view(), array.view()];
    first.free();
    await expect(first.read()).rejects.toThrow('freed');
    expect(() => second.resize(3)).toThrow(DeviceError);
    await array.map();
    await expect(second.read()).rejects.toThrow('mapped');
    array.unmap();
    expect(await listOf(second)).toEqual([0, 1]);
    array.resize(3);
    await expect(axpy(1, second, second)).rejects.toThrow('resized');
    const third = array.view();
    array.free();
    await expect(third.read()).rejects.toThrow('freed');
  });

  test('an array that is made and freed in a recording lives as long as the graphs that use it', async () => {
    const y = use().array(i32, 2);
    const inner = use().graph(() => {
      const ones = use().array(i32, 2, { zeroed: false });
      ones.fill(1);
      axpy.enqueue(3, ones, y);
      ones.free();
    });
    const outer = use().graph(() => inner.enqueue());
    inner.enqueue();
    inner.free();
    use().from(ints(7, 7));
    outer.enqueue();
    expect(await listOf(y)).toEqual([6, 6]);
    const { used } = use().memory();
    outer.free();
    expect(use().memory().used).toBe(used - 8);
  });

  test('an upload comes after a launch that has still to write the data', async () => {
    const y = ints(1, 2);
    const launch = axpy.on(use())(10, ints(1, 1), y);
    const array = use().from(y);
    await launch;
    expect(await listOf(array)).toEqual([11, 12]);
  });
}

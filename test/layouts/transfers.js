/** A field has the operations of a device array, however it lies. None of this compiles a kernel. */
import { dense, f32, f64, i16, layout, mat2, openDevice, place, pointer, u8, vec2 } from 'isokernel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plots } from '../../src/layouts/plots.ts';
import { treeOf } from './model.js';

/** Each has `x`, 12 by 10, and `y` beside it. */
const LAYOUTS = {
  apart: [{ odd: u8 }, ['dense', [12, 10], { x: i16 }], ['dense', [3], { y: f64 }]],
  interleaved: [['dense', [12, 10], { y: u8, x: i16 }]],
  tiled: [['dense', [3, 2], ['dense', [4, 5], { x: i16 }], { y: f32 }]],
  'tiled alone': [{ y: u8 }, ['dense', [3, 2], ['dense', [4, 5], { x: i16 }]]],
  'sparse blocks': [['pointer', [4, 2], ['dense', [3, 5], { x: i16 }]], { y: u8 }],
  sparse: [['dense', [2], { y: f32 }, ['pointer', [2, 5], ['bitmasked', [3, 2], { x: i16 }]]]],
  lists: [['dense', [12], ['dynamic', 10, { x: i16 }], { y: i16 }]],
};

export function transfers(use) {
  test.each(Object.keys(LAYOUTS))('writes, fills, copies and reads: %s', async (name) => {
    const fields = use().fields(treeOf(LAYOUTS[name]), { capacity: 0 });
    const plain = use().array(i16, [12, 10]);
    const { x, y } = fields;
    const expected = Int16Array.from({ length: 120 }, (_, n) => (n % 7 < 3 && n > 30 ? n : 0));
    const data = expected.slice();
    y.fill(9);
    x.write(data);
    data.fill(-1);
    x.fill(5, { offset: 3, length: 14 });
    x.write([0, -2], { offset: 35 });
    x.copyTo(x, { offset: 90, length: 25, targetOffset: 95 });
    x.copyTo(plain);
    plain.copyTo(x, { offset: 2, length: 3, targetOffset: 50 });
    expected.fill(5, 3, 17).set([0, -2], 35);
    expected.copyWithin(95, 90, 115).copyWithin(50, 2, 5);
    expect(await x.read()).toEqual(expected);
    expect(await x.read({ offset: 47, length: 21, into: [...Array(21)] })).toEqual([
      ...expected.subarray(47, 68),
    ]);
    (await x.map())[119] = expected[119] = 4;
    x.unmap();
    const other = await openDevice('js');
    onTestFinished(() => other.close());
    const far = other.fields(treeOf(LAYOUTS.tiled)).x;
    await x.copyTo(far);
    expect(far.readSync()).toEqual(expected);
    for (const value of [6, 0, 7]) {
      x.fill(value);
      expect(await x.read()).toEqual(new Int16Array(120).fill(value));
    }
    x.deactivateAll();
    expect(await x.read()).toEqual(new Int16Array(120));
    expect(new Set(await y.read())).toEqual(new Set([9]));
  });

  test.each([
    ['interleaved', [['dense', [300, 400], { y: u8, x: i16 }]]],
    ['sparse', [['pointer', [5, 10], ['pointer', [6, 5], ['bitmasked', [10, 8], { x: i16, y: u8 }]]]]],
    ['lists in chunks', [['dense', [30], ['dynamic', 400000, { x: i16, y: u8 }]]]],
  ])('a small transfer moves little of a large tree: %s', async (_, nodes) => {
    const { x, y } = use().fields(treeOf(nodes));
    const expected = new Int16Array(120000);
    for (let n = 0; n < 24; n++) {
      const [offset, data] = [
        (n * 7919 * 13) % 119000,
        Int16Array.from({ length: 20 + n }, (__, k) => k % 5 && n + k),
      ];
      x.write(data, { offset });
      y.fill(n, { offset: offset + 9, length: 3 });
      expected.set(data, offset);
      expect(await x.read({ offset: offset + 5, length: 600 })).toEqual(
        expected.slice(offset + 5, offset + 605),
      );
    }
    expect(await x.read({ length: 120000 })).toEqual(expected);
    const { engine } = plots.get(x).store;
    const reads = vi.spyOn(engine.stream.queue, 'read');
    onTestFinished(() => reads.mockRestore());
    x.write([1, 2, 3], { offset: 777 });
    expect([...(await x.read({ offset: 777, length: 3 }))]).toEqual([1, 2, 3]);
    expect(reads.mock.calls.reduce((sum, [, , into]) => sum + into.length, 0)).toBeLessThan(2 ** 17);
    for (const field of [x, y]) field.free();
  });

  test('from the host, only values that are not zero activate', async () => {
    const fields = use().fields(layout(pointer(100, dense(4, place({ v: vec2, m: mat2 })))));
    const { v, m } = fields;
    v.fill(vec2(0, 0));
    v.write([vec2(0, 0), vec2(0, 3)], { offset: 7 });
    m.fill(mat2(1, 2, 3, 4), { offset: 399 });
    expect([...(await v.readActive()).indices]).toEqual([8, 9, 10, 11, 396, 397, 398, 399]);
    expect(await v.read({ offset: 7, length: 2 })).toEqual([vec2(0, 0), vec2(0, 3)]);
    expect(await m.read({ offset: 398 })).toEqual([mat2(0, 0, 0, 0), mat2(1, 2, 3, 4)]);
  });
}

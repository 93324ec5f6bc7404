/** A captured value is never stale, and new values cost no more compiles than the contract allows. */
import { func, kernel, openDevice, parallel } from 'isokernel';
import { expect, test, vi } from 'vitest';

/** A kernel on a device of its own, with a count of its compiles. */
async function counted(fn, options) {
  const device = await openDevice('js');
  const load = vi.spyOn(device.driver, 'load');
  return { k: kernel(fn, options).on(device), compiles: () => load.mock.calls.length };
}

test('new arguments cause no compile', async () => {
  const { k, compiles } = await counted((x, { gain, on }, count) => {
    for (const i of parallel(count)) if (on) x[i] = gain * i;
  });
  for (let n = 1; n < 20; n++) k.sync(new Float32Array(n), { gain: n / 4, on: n % 2 === 0 }, n);
  expect(compiles()).toBe(1);
});

test.each([
  ['read from the closure', false],
  ['listed in `uses`', true],
])('a number that changes costs one compile, %s', async (_, listed) => {
  let gain = 1;
  const { k, compiles } = await counted((x) => x * gain, listed ? { uses: () => ({ gain }) } : {});
  for (gain of [1, 1, 2, 0.5, -7, 1]) expect(k.sync(3)).toBe(3 * gain);
  expect(compiles()).toBe(2);
});

test('a helper sees the present value of what it captures', async () => {
  const settings = { bias: 1 };
  let table = Int32Array.of(1, 2);
  const helper = func((index) => table[index] + settings.bias, { uses: () => ({ table, settings }) });
  const { k } = await counted((index) => helper(index));
  expect(k.sync(1)).toBe(3);
  settings.bias = 10;
  table = Float64Array.of(0, 0.5);
  expect(k.sync(1)).toBe(10.5);
});

test('closures with one text share their code', async () => {
  const times = (factor) => (value) => value * factor;
  const { k, compiles } = await counted((fn) => fn(2));
  expect([1, 2, 3, 4].map((factor) => k.sync(times(factor)))).toEqual([2, 4, 6, 8]);
  expect(compiles()).toBe(2);
});

test('functions that capture the same name are not confused', async () => {
  const plus = (
    (amount) => (value) =>
      value + amount
  )(1);
  const less = (
    (amount) => (value) =>
      value - amount
  )(5);
  const { k, compiles } = await counted((fn) => fn(10));
  expect([plus, less, plus, less].map((fn) => k.sync(fn))).toEqual([11, 5, 11, 5]);
  expect(compiles()).toBe(2);
});

test('a changed size or function specialises again', async () => {
  let [size, shape] = [2, Math.abs];
  const { k } = await counted((value) => new Float64Array(size).length + shape(value));
  for ([size, shape] of [
    [2, Math.abs],
    [3, Math.abs],
    [5, Math.sign],
    [2, (value) => value * size],
  ])
    expect(k.sync(-4)).toBe(k.fn(-4));
});

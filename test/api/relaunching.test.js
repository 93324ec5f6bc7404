/** What a launch takes over from earlier ones must never show. */
import { execFileSync } from 'node:child_process';
import { f32, kernel, parallel, struct } from 'isokernel';
import { expect, test } from 'vitest';

test('a reassigned capture stays current once it is read without the inspector', () => {
  let offset = 0;
  const shifted = kernel((x) => x + offset);
  for (let n = 0; n < 600; n++) {
    offset = n;
    if (shifted.sync(1) !== n + 1) expect.fail(`Launch ${n} was stale.`);
  }
  offset = -5;
  expect([shifted.sync(1), offset]).toEqual([-4, -5]);
});

test("a caller's variable is not taken for another activation's, though they are equal", () => {
  function make(other) {
    let value = 7;
    const own = { read: kernel(() => value), set: (next) => (value = next) };
    for (let n = 0; other && n < 600; n++) other.read.sync();
    return own;
  }
  const first = make();
  const second = make(first);
  first.set(1);
  second.set(2);
  expect([first.read.sync(), second.read.sync()]).toEqual([1, 2]);
});

test('kernels that one expression makes read their own captures', () => {
  const make = (factor, x, size) =>
    kernel((offset) => {
      const local = new Float64Array(size);
      for (const i of parallel(x.length)) x[i] = factor * i + offset;
      return local.length;
    });
  const all = Array.from({ length: 12 }, (_, n) => {
    const x = new (n === 9 ? Int32Array : Float64Array)(3);
    return { n, x, fill: make(n, x, n === 10 ? 5 : 2) };
  });
  for (let round = 0; round < 2; round++)
    for (const { n, x, fill } of all)
      expect([fill.sync(round), ...x]).toEqual([n === 10 ? 5 : 2, round, n + round, 2 * n + round]);
  const { x, fill } = all[11];
  for (let round = 0; round < 20; round++) expect([fill.sync(round), x[1]]).toEqual([2, 11 + round]);
});

test('a fault of such a kernel names its own array', () => {
  const poke = (cells) => kernel((at) => void (cells[at] = 1)).sync(2);
  for (let n = 0; n < 7; n++) poke(new Int32Array(3));
  expect(() => poke(new Int32Array(2))).toThrow('Index 2 is outside `cells`, which has 2 elements');
});

test('lists of any length and kind are copied afresh', () => {
  const double = kernel((list) => {
    for (const i of parallel(list.length)) list[i] *= 2.5;
  });
  for (const length of [7, 7, 3, 9, 9]) {
    const list = Array.from({ length }, (_, n) => n + length);
    const expected = list.map((one) => one * 2.5);
    double.sync(list);
    expect(list).toEqual(expected);
  }
  expect(() => double.sync([1, 2, 3, 4, 5, 6, 7, '8', 9])).toThrow();
});

test('a list of objects is read again, whatever has changed in it', () => {
  class Dot extends struct({ x: f32, step: f32 }) {}
  const move = kernel((dots) => {
    for (const i of parallel(dots.length)) dots[i].x += dots[i].step;
  });
  const dots = [1, 2, 3].map((step) => new Dot({ step }));
  const moved = () => (move.sync(dots), dots.map(({ x }) => x));
  expect(moved()).toEqual([1, 2, 3]);
  dots[0].step = 10;
  expect(moved()).toEqual([11, 4, 6]);
  dots[1] = new Dot({ step: 5 });
  expect(moved()).toEqual([21, 5, 9]);
  dots.pop();
  expect(moved()).toEqual([31, 10]);
  Object.freeze(dots[1]);
  expect(moved).toThrow('is frozen');
  dots[1] = dots[0];
  expect(moved).toThrow('are one object');
});

test('a loop of launches on new lists keeps only the last, though the event loop never turns', () => {
  const script = `import { f32, kernel, struct } from 'isokernel';
    class Dot extends struct({ x: f32 }) {}
    const first = kernel((numbers, dots) => numbers[0] + dots[0].x);
    const launch = (n) => first.sync(Array(5e4 + n).fill(0.5), Array.from({ length: 5e3 }, () => new Dot({ x: 0.5 })));
    const held = () => (gc(), gc(), process.memoryUsage().arrayBuffers + process.memoryUsage().heapUsed);
    launch(0);
    const before = held();
    for (let n = 1; n <= 100; n++) launch(n);
    console.log((held() - before) / 2 ** 20);`;
  const flags = ['--expose-gc', '--input-type=module'];
  expect(Number(execFileSync(process.execPath, [...flags, '-e', script]))).toBeLessThan(10);
});

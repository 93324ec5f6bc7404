/** What holds of lists of ordinary objects whatever the device. */
import { kernel, openDevice, parallel, struct, u8, vec2 } from 'isokernel';
import { buildModule, declarationsOf } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { describe, expect, test } from 'vitest';
import { Ball, expectAsJavaScript, listOf, PROGRAMS } from './ordinary.js';

const device = await openDevice('js');
const on = (fn) => kernel(fn).on(device);
const points = (length = 300) => listOf(length, (x) => ({ x, y: 1 }));

const push = (ps) => {
  for (const i of parallel(ps.length)) ps[i].x += ps[i].y;
};

test.each(Object.entries(PROGRAMS))('`check` agrees on %s, and changes nothing', async (_, [fn, make]) => {
  const args = make(20);
  expect(await on(fn).check(...args)).toMatchObject({ ok: true });
  expect(JSON.stringify(args, ['x', 'at', 'cells', 'kind', 'sum', 'b'])).toBe(
    JSON.stringify(make(20), ['x', 'at', 'cells', 'kind', 'sum', 'b']),
  );
});

test('`check` finds a field that differs', async () => {
  const rounded = kernel((ps) => void (ps[1].x = ps[1].x / 3), { precision: 'f32', tolerance: 0 });
  const { difference } = await rounded.on(await openDevice('wasm')).check(points());
  expect(difference.at).toBe('ps[1].x');
});

test("writes land in the user's own objects, in the order of the launches", async () => {
  const ps = points(2);
  const [first] = ps;
  const k = kernel(push).on(await openDevice('wasm'));
  await Promise.all([k(ps), k(ps), k([first])]);
  ps[1] = { y: 5, x: 0, other: 'field' };
  ps.push({ x: 1, y: 1 });
  k.sync(ps);
  expect([first.x, ps.map(({ x }) => x)]).toEqual([4, [4, 5, 2]]);
});

test('a replaced object is left as it was, and its successor has its class', () => {
  class Point {
    constructor(x) {
      this.x = x;
    }
  }
  const origin = new Point(0);
  const ps = listOf(3, () => ({ at: origin, pair: [1, 2] }));
  on((list) => {
    list[1].at = new Point(7);
    list[1].pair = [3, 4];
  }).sync(ps);
  expect(ps.map(({ at }) => at === origin)).toEqual([true, false, true]);
  expect([origin.x, ps[1]]).toStrictEqual([0, { at: new Point(7), pair: [3, 4] }]);
});

test('objects can be changed and replaced in one loop', () => {
  const age = (ps) => {
    for (const i of parallel(ps.length)) {
      const p = ps[i];
      for (let k = 0; k < 2; k++) p.row[k] += 1;
      p.row = p.row.map((one) => one * 2);
      p.life--;
      if (p.life < 0) ps[i] = { life: 9, row: [i, i] };
    }
  };
  return expectAsJavaScript(on(age), age, () => [listOf(300, (n) => ({ life: n % 2, row: [1, n] }))]);
});

test('an element can be returned, and one list passed twice', () => {
  const ps = points();
  const k = on((from, to) => ((to[0].x = 9), from[0]));
  expect([k.sync(ps, points()), k.sync(ps, ps)]).toEqual([
    { x: 0, y: 1 },
    { x: 9, y: 1 },
  ]);
});

test('the first lists of a list of lists may be empty', () => {
  const count = (buckets) => {
    for (const i of parallel(buckets.length)) for (const p of buckets[i]) p.x += buckets[i].length;
  };
  return expectAsJavaScript(on(count), count, () => [listOf(300, (n) => points(n % 3))]);
});

test('instances of a struct keep their types after a launch on ordinary objects', () => {
  class Byte extends struct({ x: u8 }) {}
  const k = on((ps) => ((ps[0].x += 300), ps[0].x));
  expect([k.sync(points()), k.sync([new Byte()])]).toEqual([300, 44]);
});

test('a list that is only read leaves the precision to the arrays', () => {
  const k = kernel((ps, out) => {
    for (const i of parallel(ps.length)) out[i] = ps[i].x / 3;
  });
  expect(k.source('webgpu', points(), new Float32Array(300))).toContain('f32');
});

test('a bigint has 64 bits, and never wraps', () => {
  const [k, ps] = [on((list) => void (list[1].id *= 2n)), listOf(300, () => ({ id: 2n ** 61n }))];
  k.sync(ps);
  expect(ps[1].id).toBe(2n ** 62n);
  expect(() => k.sync(ps)).toThrow('must fit 64 bits');
  expect(() => k.sync([{ id: 2n ** 63n }, ...ps])).toThrow('`list[0].id` must be a bigint from');
});

test('a short list may hold what a long one cannot', () => {
  const k = on((shapes, chosen) => shapes.reduce((sum, one) => sum + one.area() + Number(one === chosen), 0));
  const shapes = (length) => listOf(length, () => ({ area: () => 2 }));
  const some = shapes(40);
  expect(k.sync(some, some[3])).toBe(81);
  expect(on((a, b) => a[20].area() + b[30].area()).sync(some, some)).toBe(4);
  expect(() => k.sync(shapes(300), null)).toThrow('`shapes[].area` is a function');
});

test.each([
  [{ y: 1 }, '`ps[7].x` must be a number, but is undefined'],
  [{ x: true, y: 1 }, '`ps[7].x` must be a number, but is a boolean'],
  [null, '`ps[7]` must be an object, but is null'],
  [Object.freeze({ x: 1, y: 1 }), '`ps[7]` is frozen'],
  [Object.create({ x: 1, y: 1 }), '`ps[7].x` is inherited, read-only or an accessor'],
  [
    Object.defineProperty({ x: 1 }, 'y', { get: () => 1 }),
    '`ps[7].y` is inherited, read-only or an accessor',
  ],
])('an odd object is named, also after a launch without it: %j', (odd, message) => {
  const [k, ps] = [on(push), points()];
  k.sync(ps);
  ps[7] = odd;
  expect(() => k.sync(ps)).toThrow(message);
  expect(ps[0].x).toBe(1);
});

test.each([
  [(ps) => ps[7].isMoving, (ps) => ps.with(7, { speed: 1 }), '`ps[7]` must be of class Ball'],
  [(ps) => ps[7].step(1), (ps) => ((ps[7].step = 1), ps), '`ps[0].step` must be a number'],
  [(ps) => ps[7].size ?? 0, (ps) => ((ps[7].size = 1), ps), '`ps[0].size` must be a number'],
  [(ps) => 'size' in ps[7], (ps) => ((ps[7].size = 1), ps), '`ps[7]` must be an object with just'],
])('what the kernel took from the class is checked at each launch: %s', (fn, spoil, message) => {
  const [k, balls] = [on(fn), listOf(300, (n) => new Ball(n))];
  k.sync(balls);
  expect(() => k.sync(spoil(balls))).toThrow(message);
});

test('a write that sharing would lose is refused', () => {
  const ps = points();
  expect(() => on(push).sync([...ps, ps[2]])).toThrow('`ps[2]` and `ps[300]` are one object');
  const pull = on((list, centre) => list.forEach((p) => (p.x -= centre.x)));
  pull.sync(ps, { x: 0 });
  expect(() => pull.sync(ps, ps[4])).toThrow('`list[4]` and `centre` are one object');
  const tug = on((springs) => void (springs[0].a.x += springs[1].b.x));
  expect(() => tug.sync([0, 1].map((n) => ({ a: ps[n], b: ps[1 - n] })))).toThrow(
    '`springs[1].a` and `springs[0].b` are one',
  );
  const data = new Float32Array(600);
  const rows = listOf(300, (n) => ({ row: data.subarray(2 * n, 2 * n + 2) }));
  const clear = on((list, all) => ((all[0] = 1), list[0].row[0]));
  expect(() => clear.sync(rows, data)).toThrow('share memory');
});

test.each([
  [(ps) => void (ps[0].x = ps[0].x > 0), '`ps[].x` holds a number, and this may be a boolean'],
  [(ps) => void (ps[0].z = 1), 'has no field `z`'],
  [(ps) => void (ps[0] = ps[1]), 'only an object or an array that the kernel has made'],
  [(ps) => ((ps[0] = { x: 1 }), ps[0].y), 'uses other fields'],
  [(ps, o = { x: 0 }) => ((ps[0].in = o), (ps[0].in.x = 5), o.x), 'after it has been stored'],
  [(ps, o = { x: 0 }) => (ps.forEach((p) => (p.in = o)), (ps[0].in.x = 5)), 'after it has been stored'],
  [(ps, o = [0]) => ((ps[0].row = o), (o[0] = 5)), 'after it has been stored'],
  [(ps, o = [0]) => ((ps[0].row = o), (ps[0].row[0] = 5), o[0]), 'after it has been stored'],
  [(ps) => ps[0].at === ps[1].at, 'cannot be compared by identity'],
  [
    (ps) => {
      for (let p = ps[0]; p.x > 0;) p = p.next;
    },
    'nest more than 8 deep',
  ],
])('%s is refused', (fn, message) => {
  const ps = points();
  for (const p of ps) Object.assign(p, { next: p, at: vec2(), in: { x: 1 }, row: [1] });
  expect(() => on(fn).sync(ps)).toThrow(message);
});

describe('in a module', async () => {
  const wasm = await openDevice('wasm');
  const build = (...sample) => buildModule({ targets: ['wasm:simd'], kernels: { k: sample }, aliasings: 1 });
  const load = async (...sample) => (await loadModule(await build(...sample), wasm)).kernels.k;

  test.each(Object.entries(PROGRAMS))('the sample fixes no length: %s', async (_, [fn, make]) => {
    const k = await load(fn, ...make(2));
    for (const length of [2, 1, 0, 300]) await expectAsJavaScript(k, fn, () => make(length));
  });

  test('nor that of an array in an object', async () => {
    const fn = ({ shapes }) => shapes.reduce((sum, { sides }) => sum + sides.length + sides[0], 0);
    const k = await load(fn, { shapes: [{ sides: [1, 2] }] });
    expect(await k({ shapes: [{ sides: [5] }, { sides: [1, 1, 1] }] })).toBe(10);
    await expect(k({ shapes: [{ sides: [1, 2] }, {}] })).rejects.toThrow('[1].sides` must be a list');
  });

  test('an odd object is named, and the declarations have the fields in use', async () => {
    const bytes = await build(push, [{ x: 1, y: 2, unused: 3 }]);
    expect(declarationsOf(bytes)).toContain('ps: readonly ({ x: number; y: number })[]');
    const { k } = (await loadModule(bytes, wasm)).kernels;
    await expect(k([...points(2), { x: 1 }])).rejects.toThrow('`ps[2].y` must be a number, but is undefined');
    await k(points());
    expect(wasm.memory().used).toBe(0);
  });
});

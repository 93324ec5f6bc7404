/** What holds of fields whatever the device: plain arrays in their place, faults, races, and what is refused. */
import {
  activate,
  active,
  append,
  deactivate,
  f32,
  f64,
  i32,
  i64,
  isActive,
  kernel,
  openDevice,
  parallel,
  vec2,
} from 'isokernel';
import { sum, transpose } from 'isokernel/ops';
import { afterAll, expect, test } from 'vitest';
import { treeOf } from './model.js';

const [js, cpu] = await Promise.all(['js', 'cpu'].map((name) => openDevice(name)));
afterAll(() => Promise.all([js.close(), cpu.close()]));

const sparse = (fields, device = js) =>
  device.fields(treeOf([['pointer', [4, 4], ['dense', [4, 4], fields]]]));

const thin = kernel((grid) => {
  let count = 0;
  for (const [i, j] of active(grid)) {
    if (isActive(grid, i + 1, j)) count++;
    if (j === 1) deactivate(grid, [i, j]);
    else activate(grid, i, j);
  }
  return count;
});

test('the same text runs on host arrays, device arrays and as JavaScript', async () => {
  const rows = () => [
    [1, 2],
    [3, 4],
    [5, 6],
  ];
  const [plain, host, resident] = [rows(), rows(), js.from(rows())];
  expect([thin.fn(plain), await thin.on(js)(host), await thin(resident)]).toEqual([4, 4, 4]);
  for (const result of [plain.flat(), host.flat(), [...resident.readSync()]])
    expect(result).toEqual([1, 0, 3, 0, 5, 0]);
  const vectors = js.from([[vec2(1, 2), vec2(3, 4)]]);
  expect((await thin.check(vectors)).ok).toBe(true);
});

test('a loop over `active` has reductions, any number of extents, parts of fields and other loops inside it', async () => {
  const { x, y } = cpu.fields(
    treeOf([
      ['pointer', [2, 1, 2, 3], ['bitmasked', [2, 3, 2, 4], { x: f64 }]],
      ['bitmasked', 40, { y: i64 }],
    ]),
  );
  x.write(Array.from({ length: x.size }, (_, n) => (n % 17 === 0 ? n : 0)));
  const k = kernel((x, y) => {
    let [best, where, pairs] = [-1, 0, 0];
    for (const [a, b, c, d] of active(x)) {
      if (x[a][b][c][d] > best) [best, where] = [x[a][b][c][d], a + b + c + d];
      y[d * 3] += BigInt(a);
    }
    for (const a of parallel(4)) for (const [c, d] of active(x[a][1])) pairs += c * d;
    for (const n of active(y)) for (const m of active(y)) if (n < m) pairs++;
    return { best, where, pairs };
  });
  expect((await k.check(x, y)).message).toMatch(/agree/);
  expect((await k(x, y)).best).toBe(561);
});

test('neighbours can be reached by inner loops', async () => {
  const { a, b } = sparse({ a: f32, b: f32 }, cpu);
  a.write(Array.from({ length: 256 }, (_, n) => (n % 37 < 3 ? n : 0)));
  const k = kernel((a, b) => {
    for (const [i, j] of active(a))
      for (let y = -1; y <= 1; y++)
        for (let x = -1; x <= 1; x++)
          if (Math.min(i + y, j + x) >= 0 && Math.max(i + y, j + x) < 16)
            b[i][j] += (3 * y + x) * a[i + y][j + x];
  });
  expect((await k.check(a, b)).message).toMatch(/agree/);
});

test('`Atomics`, array methods and a deactivation between a read and a write mean what they do in JavaScript', async () => {
  const { n } = sparse({ n: i32 }, cpu);
  const k = kernel((n) => {
    for (const p of parallel(100)) Atomics.add(n[p % 2], 9, 1);
    const old = n[0][9];
    deactivate(n, 0, 9);
    n[0][9] = old + 1;
    n[15].fill(2, 13);
    return [n[0][9], Atomics.load(n[1], 9), Atomics.load(n[8], 8), n[15].reduce((a, b) => a + b), n.shape[1]];
  });
  expect(await k(n)).toEqual([51, 0, 0, 6, 16]);
  expect(await n.countActive()).toBe(32);
});

test('a write past the end of a list in chunks makes all the items before it active', async () => {
  const { x } = js.fields(treeOf([['dense', 100, ['dynamic', 100_000, { x: f32 }]]]), { capacity: 0 });
  x.write([1], { offset: 100_000 + 4999 });
  const k = kernel((x) => {
    let count = 0;
    x[7][2999] = 1;
    for (const cell of active(x)) if (isActive(x, cell)) count++;
    return count;
  });
  expect([await k(x), await x.countActive()]).toEqual([8000, 8000]);
});

test('one field passed twice is one array, and fields of one tree are told from those of two', async () => {
  const k = kernel((a, b) => {
    a[5][5] = 3;
    return [b[5][5], isActive(b, 5, 5)];
  });
  const [one, two] = [0, 1].map(() => sparse({ a: f32, b: f32 }));
  expect([await k(one.a, two.b), await k(one.a, one.b), await k(one.a, one.a)]).toEqual([
    [0, false],
    [0, true],
    [3, true],
  ]);
});

test('a fault names the cell, and a race on values is reported', async () => {
  const { a } = sparse({ a: f32 });
  a.write([1], { offset: 255 });
  const past = kernel((a) => {
    for (const [i, j] of active(a)) if (i === 13) a[i][j] = a[i][j + 1 - (j === 15 ? 0 : 1)];
  });
  await expect(past(a)).rejects.toThrow(
    'Index 16 is outside `a[i]`, which has 16 elements (iteration [13, 15])',
  );
  const racy = kernel((a) => {
    for (const [i, j] of active(a)) a[0][0] = i + j;
  });
  await expect(racy(a)).rejects.toThrow(/Race on `a/);
});

test('`check` names a cell that only one side activates', async () => {
  const { a } = sparse({ a: f32 }, cpu);
  const k = kernel((a, x) => {
    // This passes the range of f32.
    if (Math.exp(a[0][0] + x) < Infinity) a[6][7] = 1;
  });
  expect((await k.check(a, 100)).message).toBe('a[4][4] is inactive on the device, but 0 in JavaScript.');
});

test.each([
  [(a) => deactivate(a), 'call its `deactivateAll()` on the host'],
  [(a) => activate(a, 1), '`activate` needs an index for each of 2 extents here, and has 1.'],
  [(a) => append(a[0], 1), "a kernel's arrays cannot grow"],
  [(a) => isActive(a[0][0]), '`isActive` needs a field or an array, but this is a number.'],
  [
    (a) => {
      for (const p of parallel(2)) for (const [i, j] of active(a)) a[j][i] += p;
    },
    'Make it the outermost parallel loop.',
  ],
])('a kernel is refused: %#', (fn, message) =>
  expect(kernel(fn)(sparse({ a: f32 }).a)).rejects.toThrow(message),
);

test('operators read and write fields, and `present` shows one', async () => {
  const { a, b } = sparse({ a: f32, b: f32 });
  a.write([7, 0, -3], { offset: 30 });
  expect(await sum(a)).toBe(4);
  await transpose(a, { out: b });
  expect([await b.read({ offset: 14 * 16 + 1, length: 1 }), await b.countActive()]).toEqual([
    Float32Array.of(7),
    48,
  ]);
  const data = new Uint8ClampedArray(4 * 256);
  const context = { createImageData: () => ({ width: 16, height: 16, data }), putImageData() {} };
  await js.present(a, { getContext: () => context });
  expect([...data.subarray(4 * 29, 4 * 31)]).toEqual([0, 0, 0, 255, 255, 255, 255, 255]);
});

test('the host is told what it cannot do', async () => {
  const fields = sparse({ a: f32, b: i32 });
  expect(() => [...active(fields.a)]).toThrow('Only a kernel can reach the cells of a field.');
  expect(() => fields.a.resize(3)).toThrow('cannot be resized');
  expect(() => js.fields({})).toThrow('`fields` needs a tree from `layout(...)`.');
  expect(() => js.fields(treeOf([{ a: f32 }]), { capacity: -1 })).toThrow(
    '`capacity` must be a number of bytes',
  );
  await expect(fields.a.copyTo(fields.b)).rejects.toThrow('An array of f32 cannot be copied to one of i32.');
  await expect(thin.on(cpu)(fields.a)).rejects.toThrow('A launch runs on one device');
  fields.free();
  await expect(fields.b.read()).rejects.toThrow('The field `b` has been freed.');
});

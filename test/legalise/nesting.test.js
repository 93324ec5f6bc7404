/** Kernels that would nest past what Dawn and llvmpipe can follow. */
import { kernel, openDevice, parallel } from 'isokernel';
import { afterAll, describe, expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';
import { withDevice } from '../devices.js';

const each = (text, between = '\n') => Array.from({ length: 90 }, (_, n) => text(n)).join(between);

const caseOf = (body) => ({
  fn: new Function(
    'parallel',
    `return (x, y) => { for (const i of parallel(x.length)) { let v = x[i]; ${body} } }`,
  )(parallel),
  args: () => [Int32Array.from({ length: 101 }, (_, n) => (n + 1) % 101), new Int32Array(101)],
});

const BODIES = {
  'a chain of `else if`': `${each((n) => `if (v === ${n}) v = x[${n + 7}] * ${n};`, ' else ')} y[i] = v;`,
  'a row of early exits': each((n) => `if (v === ${n}) { y[i] = ${3 * n}; continue; }`),
  'a row of checked indices': `${each(() => 'v = x[v];')} y[i] = v;`,
  'short rows in a nest': `if (v !== 3) { ${'v = x[v];'.repeat(7)}`.repeat(11) + 'y[i] += v; }'.repeat(11),
};

for (const name of ['opengl', 'webgpu'])
  await withDevice(name, () =>
    describe(name, async () => {
      const device = await openDevice(name);
      afterAll(() => device.close());

      test.for(Object.keys(BODIES))('runs %s', async (title) => {
        const one = caseOf(BODIES[title]);
        expect(await compare(one, kernel(one.fn).on(device))).toBeUndefined();
      });

      test('names a fault late in such a row', async () => {
        const { fn } = caseOf(BODIES['a row of checked indices']);
        const x = Int32Array.from({ length: 200 }, (_, n) => (n < 85 ? n + 1 : n === 85 ? 777 : n));
        await expect(kernel(fn).on(device)(x, new Int32Array(200))).rejects.toThrow(
          /Index 777 is outside `x`/,
        );
      });

      test('refuses a nest that it cannot flatten', async () => {
        const { fn, args } = caseOf(
          each((n) => `if (v !== ${n}) {`) + each(() => '} y[i] = (y[i] * 3 + 1) & 1023;'),
        );
        await expect(kernel(fn).on(device)(...args())).rejects.toThrow(/nest deeper than the 76 levels/);
      });
    }),
  );

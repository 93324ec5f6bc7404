/** What holds of shared instances whatever the device. */
import { kernel, openDevice } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { describe, expect, test } from 'vitest';
import { bodies, compare, expectIdentities } from './sharing.js';

const js = await openDevice('js');

describe('`===` on plain arrays of instances', () => {
  test('is as `check` has it', () =>
    expectIdentities(async (...args) => {
      const k = kernel(compare).on(js);
      expect(await k.check(...args)).toMatchObject({ ok: true });
      await k(...args);
    }));

  test('tells the objects in a module', async () => {
    const kernels = { k: [compare, bodies(), bodies(), new Int32Array(9)] };
    const bytes = await buildModule({ targets: ['wasm:simd'], kernels, aliasings: 1 });
    await expectIdentities((await loadModule(bytes, await openDevice('wasm'))).kernels.k);
  });

  test('follows a nested object that is replaced between launches', () => {
    const [k, ps] = [kernel((all) => all[0].part === all[1].part).on(js), bodies()];
    expect(k.sync(ps)).toBe(false);
    ps[1].part = ps[0].part;
    expect(k.sync(ps)).toBe(true);
  });

  test('is refused with an instance from outside the arrays', () => {
    const [k, ps] = [kernel((all, one) => all.indexOf(one)).on(js), bodies()];
    expect(() => k.sync(ps, ps[1])).toThrow('`all[]` can be compared by identity only');
  });
});

test.each([
  [(ps, o) => ps.forEach((p) => (p.x -= o.x)), (ps) => ps[1], '`ps[1]` and `o` are one object'],
  [
    (ps) => void ps[0].part.size++,
    (ps) => (ps[2].part = ps[0].part),
    '`ps[0].part` and `ps[2].part` are one',
  ],
  [
    (ps, o) => (o[0].size++, ps[0].pair[1].size),
    (ps) => [ps[1].pair[1]],
    '`o[0]` and `ps[1].pair[1]` are one',
  ],
  [(ps, o) => (ps[0].row[0]++, o[0]), (ps) => ps[0].row, 'share memory'],
  [(ps) => void ps[0].spares[0].size++, (ps) => (ps[1].spares = [ps[0].spares[0]]), 'are one object'],
])('a write to instances that sharing would lose is refused: %s', (fn, share, message) => {
  const [k, ps] = [kernel(fn).on(js), bodies()];
  k.sync(ps, share(bodies()));
  expect(() => k.sync(ps, share(ps))).toThrow(message);
});

test('an instance that is listed may be passed too, if the fields that are read of it are not written', () => {
  const ps = bodies();
  kernel((all, one) => all.forEach((p) => (p.part.size = one.x)))
    .on(js)
    .sync(ps, ps[2]);
  expect(ps.map(({ part }) => part.size)).toEqual([2, 2, 2]);
});

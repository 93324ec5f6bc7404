/** One object that a launch, or two launches, reach in several ways. */
import { array, f32, i32, kernel, list, openDevice, parallel, ref, struct } from 'isokernel';
import { expect, test } from 'vitest';
import { listOf } from './ordinary.js';

class Part extends struct({ size: i32 }) {}
class Body extends struct({
  x: i32,
  part: Part,
  pair: array(Part, 2),
  row: array(f32, 2),
  spares: list(Part),
  next: ref(() => Body),
}) {}

export const bodies = (length = 3) => listOf(length, (x) => new Body({ x, spares: [new Part()] }));

export const compare = (as, bs, out) => {
  for (const [i, j] of parallel(as.length, bs.length)) {
    const [a, b] = [as[i], bs[j]];
    const tests = [a === b, a.next === b, a.next === b.next, a.part === b.pair[1], a.spares[0] === b.part];
    out[i * bs.length + j] = tests.reduce((code, one) => 2 * code + Number(one), 0);
  }
};

export async function expectIdentities(launch) {
  const [a, b, c, unlisted] = bodies(4);
  [a.next, b.next, c.next] = [c, unlisted, unlisted];
  b.pair[1] = a.part;
  const lists = [
    [a, b, a, c],
    [c, b, c, a],
  ];
  for (const spare of [c.part, b.part]) {
    a.spares[0] = spare;
    const [actual, expected] = [new Int32Array(16), new Int32Array(16)];
    await launch(...lists, actual);
    compare(...lists, expected);
    expect(actual).toEqual(expected);
  }
}

const advance = (ps) => {
  for (const i of parallel(ps.length)) ps[i].x += 10;
};
const total = (ps) => ps.reduce((sum, p) => sum + (p?.x ?? 0), 0);
const points = () => listOf(3, (x) => ({ x, y: x }));

export function sharing(device, { isBrief }) {
  test.skipIf(isBrief)('`===` tells the instances of plain arrays', () =>
    expectIdentities(kernel(compare).on(device())),
  );

  test.skipIf(isBrief)('`===` loads nothing for a reference that is null', async () => {
    const follows = (all, out) => {
      for (const i of parallel(all.length)) out[i] = all[i].next === all[2] || all[i].next === all[1].next;
    };
    const [all, out] = [bodies(40), new Uint8Array(40)];
    [all[1].next, all[7].next, all[9].next] = [all[5], all[2], all[5]];
    await kernel(follows).on(device())(all, out);
    expect([...out.keys()].filter((i) => out[i])).toEqual([1, 7, 9]);
  });

  test.skipIf(isBrief)('what is read at the call never overtakes a launch that writes it', async () => {
    const js = await openDevice('js');
    const [step, ps, structs] = [kernel(advance).on(device()), points(), bodies()];
    const [sum, height] = [total, (all) => all[2].y].map((fn) => kernel(fn).on(js));
    for (const [written, fn, ...args] of [
      [ps, total, ps],
      [ps, () => total(ps)],
      [ps, (p) => 3 * p.x, ps[1]],
      [structs, total, [...structs, null]],
    ]) {
      const k = kernel(fn).on(js);
      const before = k.sync(...args);
      const stepping = step(written);
      // Other objects, and other fields, need no wait.
      expect([sum.sync(points()), height.sync(ps)]).toEqual([3, 2]);
      if (!device().capabilities.blocking) {
        expect(() => k.sync(...args)).toThrow('is read at the call');
        await stepping;
      }
      expect(await Promise.all([k(...args), stepping])).toEqual([before + 30, undefined]);
    }
  });
}

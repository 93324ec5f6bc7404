/** Where fields lie, for random trees. */
import fc from 'fast-check';
import {
  array,
  bitmasked,
  bool,
  dense,
  dynamic,
  f16,
  f32,
  f64,
  i16,
  layout,
  list,
  mat,
  openDevice,
  place,
  pointer,
  struct,
  u8,
  u64,
  vec2,
  vec3,
} from 'isokernel';
import { expect, test } from 'vitest';
import { treeFrom } from '../../src/data/tree.ts';
import { Arrangement, firstCapacities } from '../../src/layouts/arrangement.ts';
import { indicesAt, TreeImage } from '../../src/layouts/image.ts';
import { pathTo, productOf } from '../../src/layouts/plan.ts';
import { measure } from '../../src/records/types.ts';
import { treeOf } from './model.js';

class Mixed extends struct({ flag: bool, weight: f64, corners: array(i16, 3) }) {}

const TYPES = [u8, bool, i16, f16, f32, f64, u64, vec2, vec3, mat(2, 3), array(u8, 3), Mixed];

function named(specs) {
  let count = 0;
  const visit = (spec) =>
    typeof spec[0] === 'string'
      ? [spec[0], spec[1], ...spec[2].map(visit)]
      : Object.fromEntries(spec.map((type) => [`field${count++}`, type]));
  return specs.map(visit);
}

function trees(kinds) {
  const extent = fc.integer({ min: 1, max: 3 });
  const places = fc.array(fc.constantFrom(...TYPES), { minLength: 1, maxLength: 3 });
  const childrenOf = (depth) =>
    fc.array(depth === 0 ? places : fc.oneof(places, containers(depth)), { minLength: 1, maxLength: 3 });
  const containers = (depth) =>
    fc
      .tuple(
        fc.constantFrom(...kinds),
        fc.array(extent, { minLength: 1, maxLength: 2 }),
        childrenOf(depth - 1),
      )
      .map(([kind, shape, children]) => [kind, kind === 'dynamic' ? shape[0] : shape, children]);
  return childrenOf(3).map((specs) => treeOf(named(specs)));
}

const ANY = trees(['dense', 'bitmasked', 'pointer', 'dynamic']);
const holds = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), { seed: 7, numRuns: 200 });

test('the offsets of a small tree', () => {
  const tree = layout(place({ time: f32 }), dense([2, 4], place({ stress: mat(2, 3) })));
  expect([tree.offsetOf('time'), tree.offsetOf('stress'), tree.byteLength]).toEqual([0, 24, 216]);
  expect([tree.shapeOf('time'), tree.shapeOf('stress')]).toEqual([[1], [2, 4]]);
});

test('a `place` is one child, whose element is all of its fields', () => {
  const offsetsOf = (tree) => [...tree.names.map((name) => tree.offsetOf(name)), tree.byteLength];
  const [a, b] = [f32, mat(2, 3)];
  expect(offsetsOf(layout(place({ a, b })))).toEqual([0, 4, 28]);
  expect(offsetsOf(layout(place({ a }), place({ b })))).toEqual([0, 24, 48]);
  expect(offsetsOf(layout(place({ flag: u8 }), dense(2, place({ a, b }))))).toEqual([0, 28, 32, 84]);
  expect(offsetsOf(layout(place({ a }), dense(2, place({ x: u8, y: f64, z: i16 }))))).toEqual([
    0, 24, 32, 40, 72,
  ]);
});

test('fields that are placed together interleave, those placed apart do not, and nested nodes give blocks', async () => {
  const device = await openDevice('js');
  const numbersIn = (tree) => {
    const fields = Object.values(device.fields(tree));
    fields.forEach((field, n) => field.write(Array.from({ length: field.size }, (_, at) => 100 * n + at)));
    return [...fields[0].native.subarray(0, tree.byteLength)];
  };
  expect(numbersIn(layout(dense(3, place({ x: u8, y: u8 }))))).toEqual([0, 100, 1, 101, 2, 102]);
  expect(numbersIn(layout(dense(3, place({ x: u8 })), dense(3, place({ y: u8 }))))).toEqual([
    0, 1, 2, 100, 101, 102,
  ]);
  expect(numbersIn(layout(dense([1, 2], dense([2, 2], place({ x: u8 })))))).toEqual([0, 1, 4, 5, 2, 3, 6, 7]);
  await device.close();
});

test('with every cell active, each scalar is aligned and nothing overlaps', () =>
  holds(ANY, ({ plan }) => {
    const arrangement = new Arrangement(plan, firstCapacities(plan, Infinity));
    const image = new TreeImage(arrangement, new Uint8Array(arrangement.bytes));
    const cells = plan.fields.flatMap((field) =>
      Array.from({ length: productOf(field.shape) }, (_, n) => [field, indicesAt(field.shape, n)]),
    );
    const starts = cells.map((cell) => image.activate(...cell));
    // Only slots, masks, lengths and owners are set so far, and filling the elements must leave them all as they are.
    const taken = new Uint8Array(arrangement.bytes);
    const isSound = cells.every(([{ bytes, type }], n) => {
      const [own, words] = [taken, image.bytes].map((all) => all.subarray(starts[n], starts[n] + bytes));
      const isFree = own.length === bytes && !own.some(Boolean) && !words.some(Boolean);
      own.fill(1);
      words.fill(0x5a);
      return isFree && starts[n] % measure(type).alignment === 0;
    });
    expect(isSound).toBe(true);
    expect(cells.every((cell, n) => image.isActive(...cell) && image.locate(...cell) === starts[n])).toBe(
      true,
    );
  }));

test("each container's offset is a multiple of the size of its element, and it lies within its parent's cell", () =>
  holds(ANY, ({ plan }) => {
    for (const { kind, offset, stride, bytes, parent } of plan.levels) {
      if (kind !== 'dynamic') expect(offset % stride).toBe(0);
      expect(offset + bytes).toBeLessThanOrEqual(parent?.cellBytes ?? plan.bytes);
    }
  }));

test("a child's offset is the least multiple of its element that follows the child before it", () => {
  const children = fc.array(fc.tuple(fc.constantFrom(...TYPES), fc.nat(5)), { minLength: 1, maxLength: 6 });
  holds(children, (pairs) => {
    const tree = treeOf(
      pairs.map(([type, count], n) =>
        count > 0 ? ['dense', count, { [`f${n}`]: type }] : { [`f${n}`]: type },
      ),
    );
    const end = tree.plan.fields.reduce((start, { name, bytes, shape }) => {
      expect(tree.offsetOf(name)).toBe(Math.ceil(start / bytes) * bytes);
      return tree.offsetOf(name) + shape[0] * bytes;
    }, 0);
    expect([tree.byteLength >= end, tree.byteLength < end + 8]).toEqual([true, true]);
  });
});

test('`offsetOf` is where the first element lies', () =>
  holds(trees(['dense', 'bitmasked', 'dynamic']), (tree) => {
    const arrangement = new Arrangement(tree.plan);
    const image = new TreeImage(arrangement, new Uint8Array(arrangement.bytes));
    for (const field of tree.plan.fields) expect(tree.offsetOf(field.name)).toBe(image.locate(field, []));
  }));

test('a description survives JSON, and gives the same tree', () =>
  holds(ANY, (tree) => {
    const summaryOf = ({ key, byteLength, plan }) => [
      key,
      byteLength,
      plan.fields.map(({ name, shape, offset, parent }) => [
        name,
        shape,
        offset,
        pathTo(parent).map((one) => one.offset),
      ]),
    ];
    expect(summaryOf(treeFrom(JSON.parse(JSON.stringify(tree.description))))).toEqual(summaryOf(tree));
  }));

test.each([
  [() => layout(), '`layout` needs one or more nodes'],
  [() => dense(4, { x: f32 }), '`dense` needs one or more nodes'],
  [() => pointer(place({ x: f32 })), 'The first argument of `pointer` is its shape'],
  [() => bitmasked([4, 0], place({ x: f32 })), 'but the shape is [4, 0]'],
  [() => dynamic([4, 4], place({ x: f32 })), '`dynamic` has one extent'],
  [() => place({ x: 'f32' }), 'The field `x` is not a type'],
  [() => place({ x: list(f32) }), 'holds references, lists or images'],
  [() => layout(place({ x: f32 }), dense(2, place({ x: u8 }))), 'two fields named `x`'],
  [() => layout(pointer(2 ** 16, dense(2 ** 16, place({ x: u8 })))), 'each below 2^31'],
  [() => layout(place({ x: f32 })).offsetOf('y'), 'no field `y`. Its fields are: x.'],
])('a mistake is named: %#', (make, message) => expect(make).toThrow(message));

/** Corners of JavaScript's built-in objects, where a kernel must agree with it or say that it cannot. */
import { kernel, openDevice, parallel } from 'isokernel';
import { expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';

const js = await openDevice('js');
const numbers = () => [Float64Array.of(1.5, -2, 3, NaN)];

test.each([
  ['a comparison that never gives 0', () => [0, 1, 2, 3, 4, 5].sort((a, b) => ((a & 1) > (b & 1) ? 1 : -1))],
  ['a comparison that gives booleans', () => [3, 1, 2].sort((a, b) => a > b)],
  [
    'positions that are not whole',
    (x) => [x.at(x[3]), [1, 2, 1].lastIndexOf(1, -1.5), x.lastIndexOf(1.5, NaN)],
  ],
  [
    'the `this` of a callback',
    (x) => {
      function scaled(value) {
        return value * (this?.by ?? 1);
      }
      return [x.map(scaled, { by: 3 }), Array.from(x, scaled, { by: 5 }), scaled.bind({ by: 7 }, 2)()];
    },
  ],
  [
    'the item that was found, though it has changed since',
    (x) => [x.find((v, i) => x[i]++ < 0), x.findLast((v, i) => x[i]++ > 0)],
  ],
  [
    'a `var` that a default does not see',
    (x, get = () => x[0]) => {
      var x = 5;
      return get() + x;
    },
  ],
  [
    'a closure in the head of a loop',
    () => {
      let sum = 0;
      for (let k = 0, get = () => k; k < 20; k++) sum += get();
      return sum;
    },
  ],
  ['an array-like source', () => Array.from({ length: 2, 0: 5, 1: 7 })],
  [
    'elements that are undefined but set',
    () => [
      [...Array(3)].map((_, i) => i),
      Array(300)
        .fill()
        .map((_, i) => i)[9],
    ],
  ],
  [
    'NaN among mapped elements',
    (x) =>
      Array.from({ length: 300 })
        .map((_, i) => x[i & 3])
        .reduce((a, b) => a + b),
  ],
  ...[20, 300].flatMap((n) => [
    [
      `NaN in a \`new Array(${n})\` that a loop has set`,
      (x) => {
        const all = new Array(n);
        for (let k = 0; k < n; k++) all[k] = x[k & 3];
        return [all.reduce((a, b) => a + b), all.some(Number.isNaN), all.indexOf(undefined)];
      },
    ],
    [
      `NaN beside undefined in a \`new Array(${n})\` that a later statement fills`,
      (x) => {
        const all = new Array(n);
        all.fill(undefined);
        for (let k = 0; k < n - 2; k++) all[k] = x[k & 3];
        return all.map((value) => (value === undefined ? 1 : 0)).reduce((a, b) => a + b);
      },
    ],
  ]),
  [
    'undefined in an array that was filled with numbers',
    (x) => {
      const all = new Array(300).fill(x[3]);
      all[x[2]] = undefined;
      return [all[3] === undefined, all[4] === undefined];
    },
  ],
  [
    'iterators that are destructured or copied',
    (x) => {
      const [[, key], [, value]] = [x.keys(), x.values()];
      return key + value + Array.from(new Int32Array(300).values()).length;
    },
  ],
  [
    'the identity of subarrays',
    (x) => {
      const [a, b] = [x.subarray(0, 2), x.subarray(2)];
      return [x.subarray(0) === x, x.subarray(2) === b, (x[0] > 0 ? a : b) === a, a.fill(1) === a];
    },
  ],
  [
    '`arguments` is no array',
    function () {
      return [Array.isArray(arguments), arguments instanceof Array, Array.isArray([...arguments])];
    },
  ],
  [
    'the buffer of a DataView',
    () => {
      const view = new DataView(new ArrayBuffer(8), 2);
      view.setUint8(1, 7);
      return new Uint8Array(view.buffer)[view.byteOffset + 1];
    },
  ],
  ['the keys of a list with holes', () => Object.keys(Array(3).fill(1, 2)).length],
  ['`instanceof Function`', (x) => [(() => 1) instanceof Function, x instanceof Function]],
])('%s', async (_, fn) => {
  expect(await compare({ fn, args: numbers }, kernel(fn).on(js))).toBeUndefined();
});

test('`slice` gives a view of a Buffer and a copy of a Uint8Array, in launches of one kernel', async () => {
  const fn = (bytes) => {
    bytes.slice(1, 3)[0] = 9;
    return [bytes.toSorted()[0], bytes instanceof Buffer, bytes.indexOf(257), bytes.includes(-255)];
  };
  const launch = kernel(fn).on(js);
  for (const Kind of [Uint8Array, Buffer, Uint8Array])
    expect(await compare({ fn, args: () => [Kind.from([4, 3, 2, 1])] }, launch)).toBeUndefined();
});

test('a slice whose width was fixed only in the first launch is a fault', () => {
  const launch = kernel((x, n, m) => x.slice(x[0] * n, x[0] * m + 2).length).on(js);
  expect(launch.sync(new Int32Array(9).fill(1), 3, 3)).toBe(2);
  expect(() => launch.sync(new Int32Array(9).fill(1), 3, 4)).toThrow('width of this slice varies');
});

const scratch = {
  set(value) {
    this.value = value;
  },
};

class Doubled extends Float64Array {
  at(index) {
    return 2 * this[index];
  }
}

test.each([
  ['frozen', (x) => (Object.freeze({ a: 1 }).a = x[0])],
  ['frozen', (x) => (Object.freeze(Array(20).fill(0))[x[2]] = 1)],
  [
    'a getter and no setter',
    () =>
      ({
        get a() {
          return 1;
        },
      }).a++,
  ],
  [
    'own getters',
    () => ({
      ...{
        get a() {
          return 1;
        },
      },
    }),
  ],
  ['never set', () => Array(5).map((_, i) => i)],
  [
    'never set',
    () =>
      Array(500)
        .fill(1, 7)
        .reduce((a, b) => a + b),
  ],
  ['never set', () => Array(5).indexOf(undefined)],
  ['has no `concat`', (x) => x.concat([1])],
  ['has no `set`', () => [1, 2].set([3])],
  ['does not fit its buffer', () => new Int32Array(new ArrayBuffer(6)).length],
  ['Make the view before the launch', (x) => new Int32Array(x.buffer)[0]],
  [
    'cannot share a buffer',
    (x, words = new Int32Array(new ArrayBuffer(4))) => {
      for (const i of parallel(3)) words[0] += x[i];
    },
  ],
  ['must not pass the end', (x) => x.subarray(x[1], x[1] + 2).map((value) => value)],
  ['Index 3 is outside `x`', (x) => x.set([1, 2], 2)],
  ['`scratch` lives outside', (x) => scratch.set(x[0])],
  [
    'cannot return another value',
    () =>
      new (class extends class {
        constructor() {
          return { a: 1 };
        }
      } {})().a,
  ],
  ['only once', (x, keys = x.keys()) => [...keys, ...keys]],
  ['cannot set a prototype', () => ({ __proto__: { a: 1 } }).a],
  ['`length` of a function', () => ((a) => a).length],
  ['The class of `x` replaces `at`', (x) => x.at(0)],
])('an error says: %s', async (text, fn) => {
  await expect(kernel(fn).on(js)(Doubled.of(1, 2, 3))).rejects.toThrow(text);
});

import { readFileSync } from 'node:fs';
import { CompileError, kernel, KernelError, openDevice, parallel, vec3 } from 'isokernel';
import { expect, test } from 'vitest';

const js = await openDevice('js');
const ownLines = readFileSync(new URL(import.meta.url), 'utf8').split('\n');

function errorOf(fn, ...args) {
  try {
    kernel(fn)
      .on(js)
      .sync(...args);
  } catch (error) {
    return error;
  }
  throw new Error('The launch succeeded.');
}

function expectRefusal(error, text) {
  expect(error).toBeInstanceOf(CompileError);
  expect(error.message).toContain(text);
  expect(error.file).toMatch(/errors\.test\.js$/);
  expect(error.message).toContain(`${error.line} | ${ownLines[error.line - 1]}`);
}

function saxpy(a, x, y) {
  for (const i of parallel(x.length)) y[i] += a * x[i];
}

const floats = new Float32Array(4);

test.each([
  ['argument 3 of a call that passes only 2', [2, floats]],
  ['`x` is a number', [floats, 2, floats]],
  ['`a` is an array', [floats, floats, floats]],
  ['`a` is null', [null, floats, floats]],
  ['`a` is a Date', [new Date(), floats, floats]],
  ['`x` is a DataView', [2, new DataView(floats.buffer), floats]],
  ['`x` is a Map', [2, new Map(), floats]],
  ['`x` is a Set', [2, new Set(), floats]],
  ['`x` is a Promise', [2, Promise.resolve(floats), floats]],
  ['cannot compute with strings', [2, 'text', floats]],
  ['cannot compute with strings', [2, ['a', 'b'], floats]],
  ['`x` is not an array of numbers', [2, new Array(300).fill(null), floats]],
  ['A bigint and a number cannot be mixed', [2n, floats, floats]],
])('a wrong argument: %s', (text, args) => expectRefusal(errorOf(saxpy, ...args), text));

const other = kernel(saxpy);
const settings = { step: 1 };

test.each([
  ['can only be looped over', (x) => parallel(4).forEach((i) => x[i]++)],
  ['takes no callback', (x) => parallel(4, (i) => x[i]++)],
  ['parallel(array.length)', (x) => parallel(x)],
  ['for (const i of parallel(n))', () => [...parallel(4)]],
  [
    'gives a tuple',
    (x) => {
      for (const i of parallel(2, 2)) x[i]++;
    },
  ],
  [
    'only once',
    (x) => {
      const all = parallel(4);
      for (let k = 0; k < 20; k++) for (const i of all) x[i]++;
    },
  ],
  ['cannot read its `lenght`', (x) => x.lenght],
  ['`settings` has no `stp`', () => 2 * settings.stp],
  ['`Math` has no `clamp`', (x) => Math.clamp(x[0])],
  ['`a.add(b)`', () => vec3(1) + vec3(2)],
  ['`settings` lives outside the kernel', () => settings.step++],
  ['`other.fn(...)`', (x) => other(1, x, x)],
  ['`Date.now` is built into the engine', () => Date.now()],
  ['`performance.now` cannot be compiled', () => performance.now()],
  ['only `log`', () => console.warn(1)],
  ['(a, b) => a - b', (x) => [x[0], x[1]].sort()],
  ['cannot return one of its arguments', (x) => x],
  [
    'after the loop',
    (x) => {
      let hash = 0;
      for (const i of parallel(4)) hash = (hash + x[i]) % 7;
      return hash;
    },
  ],
  [
    'add whole numbers',
    (x) => {
      let hash = 0;
      for (const i of parallel(4)) hash = (hash + x[i]) | 0;
      return hash;
    },
  ],
  [
    'must start as a 32-bit integer',
    (x) => {
      let hash = 2 ** 40;
      for (const i of parallel(4)) if (x[i] > 9) hash = (hash + i) | 0;
      return hash;
    },
  ],
  [
    'read by other iterations',
    (x) => {
      let all = true;
      for (const i of parallel(4)) all &&= x[i]++ > 0;
      return all;
    },
  ],
])('a wrong kernel: %s', (text, fn) => expectRefusal(errorOf(fn, floats), text));

test('a fault names the array, the index and the iteration', () => {
  const error = errorOf(saxpy, 2, floats, new Float32Array(2));
  expect(error).toBeInstanceOf(KernelError);
  expect(error).toMatchObject({ array: 'y', index: 2, iteration: [2] });
  expect(error.message.split('\n')).toEqual([
    'Index 2 is outside `y`, which has 2 elements (iteration 2).',
    `  at ${error.file}:${error.line}:39`,
    `  ${error.line} |   for (const i of parallel(x.length)) y[i] += a * x[i];`,
    `     | ${' '.repeat(38)}^^^^`,
    "  Check the array's length against the loop's extent, or guard the access.",
  ]);
});

test('`throw` carries its values', () => {
  const error = errorOf(
    (x) => {
      for (const i of parallel(x.length)) if (x[i] < 0) throw new RangeError(`${x[i]} is negative`);
    },
    [1, -2.5],
  );
  expect(error).toBeInstanceOf(KernelError);
  expect(error.reason).toBe('-2.5 is negative (iteration 1)');
});

test('a race names both lines', () => {
  const error = errorOf(
    (x, from) => {
      for (const i of parallel(x.length)) {
        const neighbour = x[from[i]];
        x[i] = neighbour * 2;
      }
    },
    [1, 2],
    Int32Array.of(1, 0),
  );
  expect(error).toBeInstanceOf(KernelError);
  expect(error.message).toMatch(/^Race on `x\[0\]`/);
  expect(error.message).toContain('const neighbour = x[from[i]];');
  expect(error.message).toContain('x[i] = neighbour * 2;');
});

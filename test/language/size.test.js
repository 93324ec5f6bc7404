/** Large kernels compile to code in proportion to their text, and those past a limit are refused. */
import { CompileError, kernel, openDevice, parallel } from 'isokernel';
import { expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';

const js = await openDevice('js');
const args = () => [Int32Array.of(0, 1, 1), new Float64Array(3)];
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');

function kernelOf(body) {
  const text = `(x, out) => { for (const i of parallel(x.length)) { let s = x[i];\n${body}\nout[i] = s; } }`;
  return kernel(new Function('parallel', `return ${text}`)(parallel), { uses: () => ({ parallel }) }).on(js);
}

const helpers = (count, body) =>
  `const f0 = (v) => v + 1; ${lines(count, (n) => `const f${n + 1} = (v) => ${body(`f${n}`)};`)} s = f${count}(s);`;

test.each([
  ['statements', 5000, (count) => lines(count, (n) => `s = (s * 3 + ${n}) % 1001;`)],
  [
    'branches whose result is read only at the end',
    2000,
    (count) => lines(count, (n) => `if (i > ${n}) s = ${n};`),
  ],
  ['cases', 500, (count) => `switch (s) { ${lines(count, (n) => `case ${n}: s = ${7 * n}; break;`)} }`],
  [
    'nested loops',
    12,
    (count) => `${lines(count, (n) => `for (let k${n} = 0; k${n} < x[i]; k${n}++)`)} s++;`,
  ],
  ['nested calls', 60, (count) => helpers(count, (inner) => `(v > 99 ? 0 : ${inner}(v + 1) * 2)`)],
  ['numbers in a table', 1000, (count) => `for (const v of [${lines(count, (n) => `${n * n},`)}]) s += v;`],
])('%s: %i', async (_, count, body) => {
  const [half, whole] = [count / 2, count].map((one) => kernelOf(body(one)));
  const sizeOf = (k) => k.source('js', ...args()).split('\n').length;
  expect(sizeOf(whole)).toBeLessThan(2.2 * sizeOf(half));
  expect(await compare({ fn: whole.fn, args }, whole)).toBeUndefined();
});

test.each([
  ['calls that double at each level', helpers(40, (inner) => `${inner}(v) + ${inner}(v * 2)`), /too large/],
  ['calls nested too deep', helpers(70, (inner) => `${inner}(v)`), /more than 64 deep/],
  ['a huge local array', 's = new Float32Array(1e9)[0];', /the limit is 65536/],
  [
    'an endless chain of else',
    `${lines(2500, (n) => `if (i === ${n}) s = ${n}; else`)};`,
    /nests too deeply/,
  ],
  ['a sum too long to parse', `s = i${' + i'.repeat(50_000)};`, /nests too deeply/],
])('%s is refused', (_, body, reason) => {
  const launch = () => kernelOf(body).sync(...args());
  expect(launch).toThrow(CompileError);
  expect(launch).toThrow(reason);
});

test('a short loop leaves no loop behind, and rows share one memory', () => {
  const code = (body) => kernelOf(body).source('js', ...args());
  expect(code('for (let k = 0; k < 3; k++) s += x[k];')).not.toContain('for (;;)');
  const rows = code('const m = [0, 1, 2].map(() => new Int32Array(4)); m[i][s] = 1; s = m[s][i];');
  expect(rows.match(/new Int32Array\(\d+\)/g)).toEqual(['new Int32Array(12)']);
});

test('a local array of which only the length is used takes no memory', () => {
  expect(kernelOf('s += new Uint8Array(77).length;').source('ir:cuda', ...args())).not.toContain('allocate');
});

test('a loop over the blocks of an array has no checks, unless it can pass the end', () => {
  const isChecked = (end) =>
    kernelOf(
      `for (let at = 0; at < x.length; at += 64) for (let j = 0; j < Math.min(64, ${end} - at); j++) s += x[at + j];`,
    )
      .source('ir:cpu', new Int32Array(100), new Float64Array(100))
      .includes('= index');
  expect([isChecked('x.length'), isChecked('x.length + 1')]).toEqual([false, true]);
});

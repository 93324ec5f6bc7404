/** Random serial loops that read and change running values, against plain JavaScript. `ROUNDS` asks for more of them. */
import { kernel, openDevice, random } from 'isokernel';
import { expect, test } from 'vitest';

const ROUNDS = Number(process.env.ROUNDS ?? 45);
const LENGTH = 203;

function programOf(seed) {
  let drawn = 0;
  const pick = (...options) => options[Math.floor(random(seed, drawn++) * options.length)];
  const test = () =>
    pick('v > 0', 'x[i] % 3 === 0', 'v < -40', 'i & 1', 'v > 0 && x[i] < 50', pick('v > 9', 's > 0'));
  const amount = () => pick('v', 'x[i]', '1', '(v > 0 ? 2 : 0)', 'i', pick('v & 7', 'n'));
  const steps = {
    count: () =>
      pick(
        'y[n++] = v;',
        'y[n] = i; n++;',
        'x[n++] = v + 1;',
        'y[n] = v; n += v & 1;',
        'y[++n] = v;',
        'n++;',
        `if (${test()}) y[n++] = v; else w[m++] = i;`,
      ),
    total: () =>
      pick(
        `z[i] = s = (s + ${amount()}) | 0;`,
        `z[i] = s; s = (s - ${amount()}) | 0;`,
        `z[i] = s; if (${test()}) s = (s + 1) | 0;`,
        `z[i] = s = Math.${pick('min', 'max')}(s, ${amount()});`,
        `x[i] = s; s ^= ${amount()};`,
        `z[i] = v > 5 ? s : 7; s = Math.imul(s, v | 1);`,
      ),
    float: () => pick('f += v / 4; w[i] = f;', 'w[i] = f; f -= x[i];', 'w[i] = f = Math.max(f, v);'),
    other: () =>
      pick('t += v;', 't += v;', `if (${test()}) continue;`, 'z[i] += n;', `if (${test()}) n = 0;`, 't = n;'),
  };
  const statement = (kind) =>
    pick(
      () => steps[kind](),
      () => `if (${test()}) { ${steps[kind]()} }`,
      () => `if (${test()}) { ${steps[kind]()} } else { ${steps[pick('other', 'float')]()} }`,
    )();
  const kinds = pick(
    ['count'],
    ['total'],
    ['other', 'count'],
    ['count', 'total'],
    ['total', 'other'],
    ['float', 'count', 'other'],
  );
  return `let n = start[0], s = start[1], f = 0.5, t = 0, m = 0;
    for (let i = ${pick(0, 3)}; i < ${LENGTH - 3}; i++) { const v = x[i]; ${kinds.map(statement).join(' ')} }
    return [n, s, f, t, m];`;
}

const inputsOf = (seed) => [
  Int32Array.from({ length: LENGTH }, (_, n) => 200 * random(seed + 1e6, n) - 100),
  new (seed % 2 ? Int32Array : Float64Array)(LENGTH),
  new Int32Array(LENGTH),
  new Float32Array(LENGTH),
  Int32Array.of(seed % 3, 5),
];

test.each([
  ['cpu', ROUNDS / 3],
  ['wasm', ROUNDS],
])('running values agree with JavaScript on %s', async (name, rounds) => {
  const device = await openDevice(name);
  for (let seed = 0; seed < rounds; seed++) {
    const text = programOf(seed);
    const fn = new Function('x', 'y', 'z', 'w', 'start', text);
    const [ours, theirs] = [inputsOf(seed), inputsOf(seed)];
    expect(
      [
        kernel(fn)
          .on(device)
          .sync(...ours),
        ours,
      ],
      text,
    ).toEqual([fn(...theirs), theirs]);
  }
  await device.close();
});

test('a prefix sum and a filter run in lanes', () => {
  const [x, y] = [new Float32Array(1000), new Float32Array(1000)];
  const sums = kernel((from, to) => {
    for (let i = 0, total = 0; i < from.length; i++) to[i] = total += from[i];
  });
  const filter = kernel((items, start) => {
    let count = start[0];
    for (let i = start[0]; i < items.length; i++) if (items[i] > 0) items[count++] = items[i];
  });
  expect(sums.source('ir:cpu', x, y)).toMatch(/butterfly|slide/);
  if (/x64\b/.test(sums.source('ir:cpu', x, y)))
    expect(filter.source('cpu', x, Int32Array.of(0))).toContain('vpcompress');
});

test('a running product of floats overflows only where JavaScript does', () => {
  const products = kernel((from, to) => {
    for (let i = 0, product = 1e-35; i < from.length; i++) to[i] = product *= from[i];
  });
  const [x, y] = [new Float32Array(128).fill(1).fill(1e5, 0, 14), new Float32Array(128)];
  products.sync(x, y);
  expect(y[127] / 1e35).toBeCloseTo(1, 4);
});

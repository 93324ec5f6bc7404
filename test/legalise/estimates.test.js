/** Quotients and roots on a card that misses by a few ulp. The software devices round correctly, so their shaders are skewed. */
import { kernel, openDevice, parallel } from 'isokernel';
import { afterEach, expect, test, vi } from 'vitest';
import { loadApi } from '../../src/drivers/opengl/api.ts';
import { connect } from '../../src/drivers/webgpu/adapters.ts';
import { compare } from '../conformance/compare.js';
import { withDevice } from '../devices.js';
import { randomWholes } from './simulator.ts';

const ESTIMATE = /= (\S+ \/ \S+|sqrt\(\w+\));/.source;
const SKEWS = [-2, 2];

const fill = (Type, value) => Type.from({ length: 500 }, (_, n) => value(n + 1));

const decide = (Type) => ({
  fn: (a, b, out) => {
    for (const i of parallel(a.length)) {
      out[6 * i] = Math.floor(a[i] / b[i]);
      out[6 * i + 1] = Math.ceil((a[i] / b[i]) * 4 + 1);
      out[6 * i + 2] = (a[i] / 7) | 0;
      out[6 * i + 3] = Math.sqrt(b[i] * b[i]);
      out[6 * i + 4] = Math.hypot(3 * b[i], 4 * b[i]) === 5 * b[i] ? 1 : 0;
      out[6 * i + 5] = Math.round(a[i] / (2 * b[i]));
      out[3000 + i] =
        (b[i] / (10 * b[i]) === 0.1 ? 1 : 0) + (a[i] / b[i] - 3 > 0 ? 2 : 0) + 4 * (a[i] % b[i]);
    }
  },
  args: () => [fill(Type, (n) => n * ((n % 19) - 9)), fill(Type, (n) => n), new Int32Array(3500)],
});

/** The comparison makes the f32 ones decisive. */
const nearest = (Type, scale) => ({
  fn: (a, b, quotients, roots) => {
    for (const i of parallel(a.length)) {
      const [quotient, root] = [a[i] / b[i], Math.sqrt(a[i])];
      if (quotient !== 77) quotients[i] = quotient;
      if (root !== 77) roots[i] = root;
    }
  },
  args() {
    const below = randomWholes(5);
    const any = () => ((1 + below(2 ** 32)) / 3) * scale ** (below(3) - 1);
    const [a, b] = [fill(Type, any), fill(Type, any)];
    a.set([0, -0, 1, 0, Infinity, 3, -4, NaN]);
    b.set([1, 1, 0, 0, 2, Infinity, 2, 1]);
    return [a, b, new Type(500), new Type(500)];
  },
});

/** Divisors whose last digits would be subnormal, and roots all but halfway between two floats. */
const extreme = (Type, digits, lowest) => ({
  fn: nearest(Type).fn,
  args: () => [
    fill(Type, (n) => (1 - 2 ** -digits) * 4 ** ((n % 20) - 20)),
    fill(Type, (n) => (1 + 1 / n) * 2 ** (lowest + (n % 30))),
    new Type(500),
    new Type(500),
  ],
});

const wholes = {
  fn: (x, out) => {
    for (const i of parallel(out.length)) {
      const product = x[i] * (x[i] + 7);
      out[i] = (product % x[i]) + Math.floor(product / x[i]) + Math.floor((product - 1) / x[i]);
    }
  },
  args: () => [fill(Int32Array, (n) => 180_001 * n), new Int32Array(500)],
};

async function agree(device, cases) {
  const found = [];
  for (const one of cases) found.push(await compare(one, kernel(one.fn).on(device)));
  await device.close();
  expect(found).toEqual(cases.map(() => undefined));
}

afterEach(() => vi.restoreAllMocks());

await withDevice('opengl', () => {
  test('opengl keeps an estimate that is right', async () => {
    await agree(await openDevice('opengl'), [
      extreme(Float32Array, 24, -126),
      extreme(Float64Array, 53, -1022),
    ]);
  });

  test.for(SKEWS)('opengl mends an error of %d epsilon', async (skew) => {
    const api = loadApi();
    const create = api.glCreateShaderProgramv;
    const factors = { float: `${1 + skew * 2 ** -23}`, double: `${1 + skew * 2 ** -52}lf` };
    const skewed = (source) =>
      source.replace(
        new RegExp(`(float|double) (\\w+) ${ESTIMATE}`, 'g'),
        (_, type, name, value) => `${type} ${name} = ${value} * ${factors[type]};`,
      );
    vi.spyOn(api, 'glCreateShaderProgramv').mockImplementation((stage, count, sources) =>
      create(stage, count, sources.map(skewed)),
    );
    await agree(await openDevice('opengl'), [
      decide(Float32Array),
      decide(Float64Array),
      nearest(Float32Array, 1e12),
      nearest(Float64Array, 1e120),
      wholes,
    ]);
  });
});

await withDevice('webgpu', () => {
  test.for(SKEWS)('webgpu mends an error of %d epsilon', async (skew) => {
    const { device } = await connect('webgpu', 0);
    const create = device.createShaderModule.bind(device);
    vi.spyOn(device, 'createShaderModule').mockImplementation(({ code }) =>
      create({ code: code.replace(new RegExp(ESTIMATE, 'g'), `= $1 * ${1 + skew * 2 ** -23}f;`) }),
    );
    await agree(await openDevice('webgpu', { device }), [decide(Float32Array), nearest(Float32Array, 1e12)]);
    device.destroy();
  });
});

test.for(['opengl', 'webgpu', 'sycl'])('%s leaves an f32 quotient that decides nothing alone', (name) => {
  const divisions = (fn) => kernel(fn).source(name, new Float32Array(1)).match(/ \/ /g).length;
  expect([(x) => void (x[0] = 3 / x[0]), (x) => void (x[0] = Math.floor(3 / x[0]))].map(divisions)).toEqual([
    1, 2,
  ]);
});

test.for([
  ['a sign', (x) => void (x[0] = x[1] / x[0] > 0 ? 2 : 3), 1],
  ['the sign of a difference', (x) => void (x[0] = x[1] / x[0] - 1 > 0 ? 2 : 3), 2],
  ['a threshold', (x) => void (x[0] = x[1] / x[0] < 0.1 ? 2 : 3), 2],
  ['what a rounded constant has blurred', (x) => void (x[0] = x[1] / x[0] - 0.8 < x[2] ? 2 : 3), 1],
  ['the special cases of a logarithm', (x) => void (x[0] = Math.log(x[1] / x[0])), 1],
])('a quotient is corrected for %s only if its last digit counts', ([, fn, divisions]) => {
  expect(kernel(fn).source('opengl', new Float32Array(3)).match(/ \/ /g)).toHaveLength(divisions);
});

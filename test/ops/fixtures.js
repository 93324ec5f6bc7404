/** Runs the calls that `npm run fixtures` recorded, and compares the answers with NumPy's and PyTorch's. */
import { readFileSync } from 'node:fs';
import * as isokernel from 'isokernel';
import * as ops from 'isokernel/ops';
import { expect, test } from 'vitest';
import { fromHalf } from '../../src/device/half.ts';
import { constructorOf } from '../../src/ir/views.ts';

/** An array of a fixture. With f16, `data` has the same values as f32. */
class Recorded {
  constructor({ $array: type, shape, bytes }) {
    const { buffer } = Uint8Array.from(Buffer.from(bytes, 'base64'));
    this.type = isokernel[type];
    this.shape = shape;
    this.data =
      type === 'f16'
        ? Float32Array.from(new Uint16Array(buffer), fromHalf)
        : new (constructorOf(type))(buffer);
  }
}

function revive(_, value) {
  if (value?.$array) return new Recorded(value);
  return value?.$bigint ? BigInt(value.$bigint) : value?.$number ? Number(value.$number) : value;
}

function mapArrays(value, convert) {
  if (value instanceof Recorded) return convert(value);
  if (Array.isArray(value)) return value.map((item) => mapArrays(item, convert));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapArrays(item, convert)]));
}

/** With no tolerance, -0 differs from 0. NaN always equals NaN. */
export function expectClose(actual, expected, tolerance = 0) {
  expect(actual.length).toBe(expected.length);
  for (let at = 0; at < expected.length; at++) {
    const [found, wanted] = [actual[at], expected[at]];
    const isNear =
      tolerance > 0 &&
      typeof wanted === 'number' &&
      Math.abs(found - wanted) < tolerance * (1 + Math.abs(wanted));
    if (!isNear && !Object.is(found, wanted)) expect(found, `element ${at}`).toBe(wanted);
  }
}

async function expectAnswer(actual, expected, tolerance) {
  if (expected instanceof Recorded) {
    expect(actual.shape).toEqual(expected.shape);
    if (actual.device) expect(actual.type).toBe(expected.type);
    else expect(actual.data.constructor).toBe(expected.data.constructor);
    expectClose(actual.data ?? (await actual.read()), expected.data, tolerance);
  } else if (typeof expected === 'object') {
    for (const key of Object.keys(expected)) await expectAnswer(actual[key], expected[key], tolerance);
  } else expectClose([actual], [expected], tolerance);
}

function free(value) {
  if (value?.free) value.free();
  else if (typeof value === 'object' && value !== null) Object.values(value).forEach(free);
}

/** Declares a test for each line of `fixtures/NAME.jsonl`, on device arrays and on host arrays. */
export function fixtures(name, use, { essential = false, only = () => true, operators = ops } = {}) {
  const lines = readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n');
  for (const line of lines) {
    const { title, operator, args, expected, tolerance, needs, ...fixture } = JSON.parse(line, revive);
    if ((essential && !fixture.essential) || !only({ operator, title })) continue;
    test(`${operator}: ${title}`, async ({ skip }) => {
      const device = use();
      if (needs.some((need) => !device.capabilities[need])) skip(`It needs ${needs.join(' and ')}.`);
      const { used } = device.memory();
      const resident = mapArrays(args, ({ data, type, shape }) => device.from(data, { type, shape }));
      const result = await operators[operator](...resident);
      await expectAnswer(result, expected, tolerance);
      free([resident, result]);
      if (operators === ops && !line.includes('"$array":"f16"')) {
        const onHost = mapArrays(args, ({ data, shape }) => ({ data: data.slice(), shape }));
        await expectAnswer(await ops[operator].on(device)(...onHost), expected, tolerance);
      }
      // Arrays that earlier tests dropped may have been reclaimed meanwhile.
      expect(device.memory().used).toBeLessThanOrEqual(used);
    });
  }
}

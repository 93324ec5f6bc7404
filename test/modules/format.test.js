/** Files that must be refused, and the file of version 1, which every release must run. */
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { buildModule, inspectModule } from 'isokernel/aot';
import { loadModule, ModuleError, openDevice } from 'isokernel/runtime';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { withDevice } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { CHECKS } from './checks.js';
import { readFixture } from './fixture.js';
import { SAMPLES } from './kernels.js';

const bytes = await buildModule({ targets: ['wasm:simd'], kernels: { saxpy: SAMPLES.saxpy } });
const wasm = await openDevice('wasm');

/** A copy with one word changed, and both checksums made right as the documentation says. */
function resealed(at, value) {
  const copy = Buffer.from(bytes);
  copy.writeUInt32LE(value, at);
  copy.writeUInt32LE(crc32(copy.subarray(28)), 20);
  copy.writeUInt32LE(crc32(copy.subarray(0, 24)), 24);
  return copy;
}

async function refusal(file, device = wasm) {
  const error = await loadModule(file, device).then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ModuleError);
  return error;
}

const problemOf = async (file) => (await refusal(file)).problem;

test('the same input gives the same bytes', async () => {
  const again = await buildModule({ targets: ['wasm:simd'], kernels: { saxpy: SAMPLES.saxpy } });
  expect(Buffer.from(again).equals(bytes)).toBe(true);
});

test('the bytes may be in any buffer, and are not needed afterwards', async () => {
  const padded = new Uint8Array(bytes.length + 3);
  padded.set(bytes, 3);
  for (const source of [padded.subarray(3), bytes.slice().buffer, resealed(8, 1)]) {
    const { kernels } = await loadModule(source, wasm);
    (ArrayBuffer.isView(source) ? source : new Uint8Array(source)).fill(0);
    const y = Float32Array.of(1);
    await kernels.saxpy(2, Float32Array.of(3), y);
    expect(y[0]).toBe(7);
  }
  await expect(loadModule('kernels.isok', wasm)).rejects.toThrow("Pass the module's bytes");
  await expect(loadModule(bytes, 'wasm')).rejects.toThrow('needs a device');
});

test('each kind of wrong file has its own error', async () => {
  const flipped = bytes.with(bytes.length - 9, bytes.at(-9) ^ 1);
  expect((await refusal(bytes.subarray(0, 100))).message).toMatch(/truncated: it has 100 of its \d+ bytes/);
  expect((await refusal(flipped)).message).toMatch(/altered.*checksum/);
  expect(await refusal(resealed(8, 2))).toMatchObject({
    problem: 'newer',
    message: expect.stringMatching(/version 2.*Upgrade/),
  });
  expect(await problemOf(Buffer.from('export const kernels = {}; // not a module'))).toBe('foreign');
  expect(await problemOf(Buffer.concat([bytes, Buffer.alloc(1)]))).toBe('altered');
  expect(await refusal(bytes, await openDevice('js'))).toMatchObject({
    problem: 'target',
    message: expect.stringMatching(/wasm:simd, and the device is js/),
  });
  expect(() => inspectModule(flipped)).toThrow(ModuleError);
});

test('a cut at any length is truncation, and a change to any byte is alteration', async () => {
  for (let at = 0; at < 64; at++) {
    expect(await problemOf(bytes.subarray(0, at))).toBe('truncated');
    expect(await problemOf(bytes.with(at, bytes[at] ^ 0x42))).toBe('altered');
  }
  const place = fc.integer({ min: 8, max: bytes.length - 1 });
  const changes = fc.uniqueArray(fc.tuple(place, fc.integer({ min: 1, max: 255 })), {
    minLength: 1,
    selector: ([at]) => at,
  });
  const property = fc.asyncProperty(place, changes, async (cut, flips) => {
    expect(await problemOf(bytes.subarray(0, cut))).toBe('truncated');
    expect(await problemOf(flips.reduce((file, [at, bits]) => file.with(at, file[at] ^ bits), bytes))).toBe(
      'altered',
    );
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a table of parts that is wrong, under right checksums, is found at the load', async () => {
  const parts = Buffer.from(bytes).readUInt32LE(16);
  const word = fc.integer({ min: 0, max: 2 * parts - 1 });
  const property = fc.asyncProperty(word, fc.integer({ min: 0, max: 2 ** 32 - 1 }), async (n, value) => {
    const file = resealed(28 + 4 * n, value);
    if (!file.equals(bytes)) expect(await problemOf(file)).toBe('altered');
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
  for (const count of [0, parts - 1, parts + 1, 2 ** 32 - 1])
    expect(await problemOf(resealed(16, count))).toBe('altered');
});

// Never make these files again. If one fails, a change has broken the modules that users have.
const [VERSION_1, FOR_CARDS] = [readFixture(1), readFixture('1-cards')];

function runsVersion1(name, file = VERSION_1, checks = Object.values(CHECKS)) {
  describe(`version 1 on ${name}`, () => {
    let loaded;
    beforeAll(async () => {
      const device = await openDevice(name);
      loaded = { device, line: 19, ...(await loadModule(file, device)) };
    });
    afterAll(() => loaded?.device.close());
    for (const check of checks) check(() => loaded);
  });
}

test('the fixtures are of version 1', () =>
  expect([VERSION_1, FOR_CARDS].map((file) => inspectModule(file).version)).toEqual([1, 1]));
runsVersion1('js');
runsVersion1('wasm');
if (process.platform === 'linux' && process.arch === 'x64') runsVersion1('cpu');
await withDevice('webgpu', () => runsVersion1('webgpu'));
await withDevice('opengl', () => runsVersion1('opengl'));
await withDevice('sycl', () => runsVersion1('sycl', FOR_CARDS, [CHECKS.saxpy]));

for (const [name, target] of Object.entries({ cuda: 'cuda:compute_75', hip: 'hip:gfx90a' })) {
  withDouble(name, () =>
    test(`version 1 has code that ${name} picks, though only a card could run it`, async () => {
      const device = await openDevice(name);
      expect((await loadModule(FOR_CARDS, device)).target).toBe(target);
      await device.close();
    }),
  );
}

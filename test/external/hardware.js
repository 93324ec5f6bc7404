/** Samplers with `hardware`, beside the exact ones. */
import { DeviceError, kernel, openDevice, parallel, random, u8, vec2, vec4 } from 'isokernel';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';

const PLACES = 64;

/** Each handle at each place. Those that are not normalised are at places `scale` times as far out. */
export const sampleTable = kernel((table, scales, places, out) => {
  for (const [n, i] of parallel(table.length, places.length))
    out[n][i] = table[n].sample(places[i].mul(scales[n]));
});

export const sampleOne = kernel((image, places, out) => {
  for (const i of parallel(places.length)) out[i] = image.sample(places[i]);
});

const paintAndSample = kernel((target, image, value) => {
  const before = image.sample(vec2(1.5, 0.5)).x;
  for (const x of parallel([1, target.width])) target.store(x, 0, value);
  return [before, image.sample(vec2(1.5, 0.5)).x];
});

const FORMATS = [
  'r8unorm',
  'rg8snorm',
  'bgra8unorm-srgb',
  'rg16unorm',
  'rgba16snorm',
  'r16float',
  'rgba32float',
];
const ADDRESSES = ['clamp-to-edge', 'clamp-to-border', 'repeat', 'mirror-repeat'];

/** Its channels are between -1 and 1. */
function imageOn(device, format, height) {
  const image = device.image({ format, width: 7, height });
  const { length } = image.readSync();
  const top = format.endsWith('float')
    ? 0
    : 2 ** (Number(/\d+/.exec(format)) - Number(format.endsWith('snorm'))) - 1;
  const share = (n) => (format.includes('unorm') ? random(3, n) : 2 * random(3, n) - 1);
  image.write(Array.from({ length }, (_, n) => (top ? Math.round(top * share(n)) : share(n))));
  return image;
}

export function hardware(name) {
  describe(`the texture hardware of ${name}`, () => {
    let device, places;
    beforeAll(async () => {
      device = await openDevice(name);
      // Half are multiples of 1/35, and so some are on the line between two texels.
      const along = (n) => (Math.floor(105 * random(5, n)) - 35 + (n & 2 ? random(6, n) : 0)) / 35;
      places = device.from(Array.from({ length: PLACES }, (_, n) => vec2(along(2 * n), along(2 * n + 1))));
    });
    beforeEach(({ skip }) =>
      skip(!device.capabilities.textureHardware && !device.description.includes('double')),
    );
    afterAll(() => device?.close());

    test('agrees with the formulas to 8 bits, for every kind of format and sampler in one table', async () => {
      const cases = FORMATS.flatMap((format, n) => {
        const image = imageOn(device, format, n === 0 ? undefined : 5);
        return ADDRESSES.flatMap((address, m) =>
          ['nearest', 'linear'].map((filter) => ({
            image,
            filter,
            address: [address, ADDRESSES[(m + n) % 4]],
            normalized: (n + m) % 2 === 0,
          })),
        );
      });
      const pairs = cases.flatMap(({ image, ...options }) =>
        [false, true].map((on) => image.sampled({ ...options, hardware: on })),
      );
      const scales = cases.flatMap(({ normalized }) => Array(2).fill(normalized ? vec2(1, 1) : vec2(7, 5)));
      const out = device.array(vec4, [pairs.length, PLACES]);
      await sampleTable(device.from(pairs), device.from(scales), places, out);
      const values = await out.read({ into: new Float32Array(4 * out.size) });
      const errors = cases.map((_, n) => {
        const [exact, fast] = [0, 1].map((side) =>
          values.subarray((2 * n + side) * 4 * PLACES).subarray(0, 4 * PLACES),
        );
        return Math.max(...exact.map((value, at) => Math.abs(value - fast[at])));
      });
      // Along each of two axes, a weight is off by at most 2^-8 across a step of at most 2.
      expect(cases.filter((_, n) => !(errors[n] <= 2 ** -6))).toEqual([]);
      expect(Math.max(...errors)).toBeGreaterThan(2 ** -12);
      for (const { image } of cases) image.free();
    });

    test('an image keeps its texels as its rows move apart, and its sampler outlasts it while queued', async () => {
      const image = imageOn(device, 'rgba8unorm', 5);
      const [texels, options] = [await image.read(), { filter: 'linear', normalized: true }];
      const copy = device.array(u8, 2 * 7 * 4);
      const graph = device.graph(() => void image.copyTo(copy, { y: 3 }));
      const [exact, fast] = [image.sampled(options), image.sampled({ ...options, hardware: true })];
      expect([image.rowPitch > 28, await image.read()]).toEqual([true, texels]);
      graph.enqueue();
      expect(await copy.read()).toEqual(texels.slice(3 * 7 * 4));
      const [out, expected] = [
        device.array(vec4, PLACES),
        (await places.read()).slice(0, 4).map((at) => exact.sample(at)),
      ];
      sampleOne.enqueue(fast, places, out);
      image.free();
      device.trim();
      const actual = await out.read();
      expected.forEach((one, n) => expect(one.sub(actual[n]).length()).toBeLessThan(2 ** -6));
      await expect(sampleOne(fast, places, out)).rejects.toThrow(/freed/);
    });

    test('a sample sees the stores of an earlier loop', async () => {
      const image = device.image({ format: 'r32float', width: 8, height: 1 });
      expect(await paintAndSample(image.unsampled(), image.sampled({ hardware: true }), 3)).toEqual([0, 3]);
    });

    test('what it cannot sample is refused', () => {
      const refused = [{ format: 'r8uint' }, { depth: 2 }, { layers: 2 }, { mipLevels: 2 }];
      for (const change of refused) {
        const image = device.image({ format: 'r8unorm', width: 4, height: 4, ...change });
        expect(() => image.sampled({ hardware: true })).toThrow(DeviceError);
      }
      const memory = device.allocateExportableMemory({ byteLength: 1024 });
      const mapped = (rowPitch) =>
        device.mapExternalImageMemory(memory, { format: 'r8unorm', width: 4, height: 2, rowPitch });
      expect(() => mapped(4).sampled({ hardware: true })).toThrow(/rowPitch/);
      expect(mapped(256).sampled({ hardware: true }).valid).toBe(true);
    });
  });
}

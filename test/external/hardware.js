/** Samplers with `hardware`, beside the exact ones. */
import { DeviceError, kernel, openDevice, parallel, random, u8, vec2, vec3, vec4 } from 'isokernel';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { expectColours, filled, levelAt, placeAt, samplerAt, SHAPES } from '../images/cases.js';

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

/** A probe is a handle's number, a place, and a level or two gradients. */
const sampleProbes = kernel((table, probes, out) => {
  for (const i of parallel(Math.floor(probes.length / 12))) {
    const [image, at] = [table[probes[12 * i]], vec4.load(probes, 12 * i + 1)];
    const [level, dx, dy] = [
      probes[12 * i + 5],
      vec3.load(probes, 12 * i + 6),
      vec3.load(probes, 12 * i + 9),
    ];
    (level === level ? image.sample(at, level) : image.sample(at, dx, dy)).store(out, 4 * i);
  }
});

const sampleLevels = kernel((image, places, out) => {
  for (const i of parallel(out.length)) out[i] = image.sample(vec3.load(places, 4 * i), places[4 * i + 3]).x;
});

/** Its last statements may run in the dispatch of its loop, which ends in a reduction. */
const paintAndSampleAtOnce = kernel((target, image, out) => {
  let count = 0;
  for (const [z, x] of parallel(target.depth, target.width)) {
    const before = image.sample(vec3(x + 0.5, 0.5, z + 0.5)).x;
    target.store(x, 0, z, before + x);
    out[z * target.width + x] = image.sample(vec3(x + 0.5, 0.5, z + 0.5)).x;
    count++;
  }
  return count + image.sample(vec3(1.5, 0.5, 1.5)).x;
});

const paintLevel = kernel((target, level, value) => {
  const lower = target.level(level);
  for (const [z, y, x] of parallel(lower.layers, lower.height, lower.width)) lower.store(x, y, z, value + z);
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

export function hardware(name, { isBrief = false } = {}) {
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

    test.skipIf(isBrief)('every shape agrees with the reference, by level and by gradients', async () => {
      const images = SHAPES.flatMap((shape, n) =>
        [n, n + 3].map((m) => filled(device, { format: FORMATS[m % FORMATS.length], ...shape })),
      );
      const entries = images.flatMap((one, n) =>
        Array.from({ length: 16 }, (_, k) => ({ ...one, sampler: samplerAt(16 * n + k) })),
      );
      const probes = entries.flatMap(({ reference, sampler }, which) =>
        Array.from({ length: 6 }, (_, k) => {
          const n = 6 * which + k;
          const at = placeAt(reference, sampler, n);
          const steps = Array.from({ length: 6 }, (_, m) => Math.fround(random(6, 6 * n + m) - 0.5));
          const bySteps = k === 0 && sampler.filter === 'linear' && sampler.mipmapFilter === 'linear';
          const level = bySteps
            ? reference.levelFor(sampler, at, steps.slice(0, 3), steps.slice(3))
            : levelAt(reference, sampler, n);
          const words = [which, ...at, bySteps ? NaN : level, ...steps];
          return { reference, sampler, words, expected: reference.sample(sampler, at, level) };
        }),
      );
      const table = device.from(
        entries.map(({ image, sampler }) => image.sampled({ ...sampler, hardware: true })),
      );
      const out = new Float32Array(4 * probes.length);
      await sampleProbes(table, Float32Array.from(probes.flatMap(({ words }) => words)), out);
      expectColours(probes, out, 2 ** -7);
      for (const { image } of images) image.free();
    });

    test.each([
      ['a volume', { height: 3, depth: 5 }, [1.5, 2.5, 0]],
      ['an array', { height: 3, layers: 2 }, [1.5, 1, 0]],
      ['a lower level', { height: 4, mipLevels: 2, depth: 1 }, [1, 0.5, 1]],
    ])('the hardware is what filters %s', async (_, shape, [y, z, level]) => {
      const image = device.image({ format: 'r32float', width: 2 << level, ...shape });
      image.write(
        image.readSync({ level }).map((_, n) => n & 1),
        { level },
      );
      const [places, out] = [Float32Array.of((0.5 + 1 / 3) * 2 ** level, y, z, level), new Float32Array(1)];
      await sampleLevels(image.sampled({ filter: 'linear', hardware: true }), places, out);
      expect(out[0]).toBe(85 / 256);
    });

    test('an image with more rows than a texture can have is whole across its bands', async () => {
      const [height, depth] = [300, 230];
      const image = device.image({ format: 'rgba32float', width: 16, height, depth });
      image.write(Float32Array.from({ length: 64 * height * depth }, (_, n) => n >> 6));
      const rows = [0, 8190.5, 8191, 8191.25, 8192, 16_383.5, 65_535.75, height * depth - 1];
      const places = rows.flatMap((row) => [3.5, (row % height) + 0.5, Math.floor(row / height) + 0.5, 0]);
      const out = new Float32Array(rows.length);
      await sampleLevels(image.sampled({ filter: 'linear', hardware: true }), Float32Array.from(places), out);
      expect([...out]).toEqual(rows);
      image.free();
    });

    test('nothing of the next layer gets into a sample at the edge of one', async () => {
      const image = device.image({ format: 'r32float', width: 1, height: 1, layers: 3 });
      image.write([Infinity, 7, NaN]);
      const out = new Float32Array(2);
      const places = Float32Array.of(0.5, 0, 1, 0, 0.5, 1, 1, 0);
      await sampleLevels(image.sampled({ filter: 'linear', hardware: true }), places, out);
      expect([...out]).toEqual([7, 7]);
    });

    test('writes, copies, stores and new mipmaps are seen at every level, by older handles too', async () => {
      const shape = { format: 'r32float', width: 4, height: 4, layers: 2, mipLevels: 3 };
      const [image, other] = [device.image(shape), device.image(shape)];
      const [exact, target] = [image.sampled(), image.unsampled()];
      const listed = device.from([exact]);
      other.write([8, 9], { level: 2 });
      image.write([5, 6], { level: 2 });
      const graph = device.graph(() => void other.copyTo(image, { level: 2, to: { level: 2 } }));
      const fast = image.sampled({ hardware: true });
      const expectLevels = async (expected) => {
        const places = Float32Array.from([0, 1, 2].flatMap((level) => [3.5, 3.5, 1, level]));
        for (const handle of [fast, exact]) {
          const out = new Float32Array(3);
          await sampleLevels(handle, places, out);
          expect([...out]).toEqual(expected);
        }
      };
      await expectLevels([0, 0, 6]);
      graph.enqueue();
      paintLevel.enqueue(target, 1, 2);
      image.write([16], { x: 3, y: 3, layer: 1 });
      await expectLevels([16, 3, 9]);
      image.generateMipmaps();
      await expectLevels([16, 4, 1]);
      const out = new Float32Array(4);
      await sampleProbes(listed, Float32Array.of(0, 3.5, 3.5, 1, 0, 2, 0, 0, 0, 0, 0, 0), out);
      expect([out[0], await image.read({ level: 2 })]).toEqual([1, Float32Array.of(0, 1)]);
    });

    test('a sample sees the stores of its own iteration, and those of the loop that has just ended', async () => {
      const image = device.image({ format: 'r32float', width: 4, height: 1, depth: 2 });
      image.write([1, 1, 1, 1, 2, 2, 2, 2]);
      const out = new Float32Array(8);
      const last = await paintAndSampleAtOnce(image.unsampled(), image.sampled({ hardware: true }), out);
      expect([...out, last]).toEqual([1, 2, 3, 4, 2, 3, 4, 5, 8 + 3]);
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
      const fast = (description) =>
        device.image({ format: 'r8unorm', width: 4, ...description }).sampled({ hardware: true });
      expect(() => fast({ format: 'r8uint' })).toThrow(DeviceError);
      expect(() => fast({ width: 2 ** 18 })).toThrow(/`width` of up to \d+, and this one has 262144/);
      const tall = device.image({ format: 'r8unorm', width: 1, height: 2 ** 17 + 1 });
      expect(() => tall.sampled({ hardware: true })).toThrow(/`height` of up to \d+/);
      expect([tall.rowPitch, tall.byteLength]).toEqual([1, 2 ** 17 + 1]);
      const memory = device.allocateExportableMemory({ byteLength: 1024 });
      const mapped = (rowPitch) =>
        device.mapExternalImageMemory(memory, { format: 'r8unorm', width: 4, height: 2, rowPitch });
      expect(() => mapped(4).sampled({ hardware: true })).toThrow(/rowPitch/);
      expect(mapped(256).sampled({ hardware: true }).valid).toBe(true);
    });
  });
}

/** Every format, shape, mode and edge against the reference, through tables and through handles that are arguments. */
import { kernel, parallel, random, vec2, vec3, vec4 } from 'isokernel';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectColours, filled, levelAt, placeAt, samplerAt, SHAPES } from './cases.js';
import { FORMATS, halfValue, stored, traitsOf } from './reference.js';

const sampleAll = kernel((table, which, places, levels, out) => {
  for (const i of parallel(which.length))
    table[which[i]].sample(vec4.load(places, 4 * i), levels[i]).store(out, 4 * i);
});

const sampleByGradients = kernel((table, which, places, steps, out) => {
  for (const i of parallel(which.length))
    table[which[i]]
      .sample(vec4.load(places, 4 * i), vec3.load(steps, 6 * i), vec3.load(steps, 6 * i + 3))
      .store(out, 4 * i);
});

const gatherAll = kernel((table, which, places, out) => {
  for (const i of parallel(which.length))
    table[which[i]].gather(vec4.load(places, 4 * i), i & 3).store(out, 4 * i);
});

const fetchAll = kernel((table, texels, out, exact) => {
  for (const i of parallel(Math.floor(texels.length / 5))) {
    const [level, at] = [table[texels[5 * i]].level(texels[5 * i + 1]), vec3.load(texels, 5 * i + 2)];
    level.fetch(at).store(out, 4 * i);
    if (exact[i]) exact[i] = level.fetchInteger(at).x;
  }
});

const storeAll = kernel((table, colours) => {
  const width = Math.floor(colours.length / 4);
  for (const [n, x] of parallel(table.length, width)) table[n].store(x, 1, vec4.load(colours, 4 * x));
});

const sampleOne = kernel((handle, places, levels, out) => {
  for (const i of parallel(levels.length))
    handle.sample(vec4.load(places, 4 * i), levels[i]).store(out, 4 * i);
});

const SPECIAL = [0, 1, -1, 0.5, 0.002, 0.25, 0.7, -0.3, 1.5, 2.5, 127, 128, -129, 255, 256, 40_000, 65_519, 65_520, -70_000, 1e-5, 6e-8, 2049, 2051, 2 ** 31, -(2 ** 31), 3e9, 2 ** 32, -5e9]; // prettier-ignore

const column = (probes, name, Kind = Float32Array) => Kind.from(probes.flatMap((probe) => probe[name]));

export function sampling(device, { isBrief, isBare }) {
  let images, entries, table;

  beforeAll(() => {
    images = FORMATS.flatMap((format) => SHAPES.map((shape) => filled(device(), { format, ...shape })));
    entries = images.flatMap((one, n) =>
      Array.from({ length: 16 }, (_, k) => samplerAt(16 * n + k)).map((sampler) => ({
        ...one,
        sampler,
        handle: one.image.sampled(sampler),
      })),
    );
    table = device().from(entries.map(({ handle }) => handle));
  });
  afterAll(() => [table, ...images.map(({ image }) => image)].forEach((one) => one.free()));

  const probesOf = (each, wanted, make) =>
    entries.flatMap(({ reference, sampler }, which) =>
      Array.from({ length: wanted(reference, sampler) ? each : 0 }, (_, k) => {
        const [n, at] = [each * which + k, placeAt(reference, sampler, each * which + k)];
        return { which, reference, sampler, at, ...make(reference, sampler, at, n) };
      }),
    );
  const atLevel = (reference, sampler, at, n) => {
    const level = levelAt(reference, sampler, n);
    return { level, expected: reference.sample(sampler, at, level) };
  };

  async function run(launch, probes, ...names) {
    const out = new Float32Array(4 * probes.length);
    await launch(
      table,
      column(probes, 'which', Int32Array),
      ...names.map((name) => column(probes, name)),
      out,
    );
    return out;
  }

  test('samples agree with the reference for every format, shape, filter and address mode', async () => {
    const probes = probesOf(4, () => true, atLevel);
    expectColours(probes, await run(sampleAll, probes, 'at', 'level'));
  });

  test('store rounds and saturates for every format, and neighbours keep their texels', async () => {
    const values = device().capabilities.ieee ? [...SPECIAL, Infinity, -Infinity, NaN] : SPECIAL;
    const colours = values.map((_, x) =>
      [0, 1, 2, 3].map((c) => Math.fround(values[(x + 5 * c) % values.length])),
    );
    const targets = FORMATS.map((format) => device().image({ format, width: colours.length, height: 3 }));
    await storeAll(
      targets.map((image) => image.unsampled()),
      Float32Array.from(colours.flat()),
    );
    for (const image of targets) {
      const row = colours.flatMap((colour) => stored(image.format, colour));
      const blank = row.map(() => 0);
      const found = Array.from(await image.read(), (one) => one + 0);
      expect([image.format, found]).toEqual([
        image.format,
        [...blank, ...row, ...blank].map((one) => one + 0),
      ]);
      image.free();
    }
  });

  if (isBare) return;

  test('gather gives the four texels of a linear filter', async () => {
    const probes = probesOf(
      4,
      ({ dimensions }) => dimensions === 2,
      (reference, sampler, at, n) => ({
        expected: reference.gather(sampler, at, n & 3),
      }),
    );
    expectColours(probes, await run(gatherAll, probes, 'at'));
  });

  test('fetch gives every texel of every level, and fetchInteger all 32 bits', async () => {
    const probes = images.flatMap(({ reference }, n) =>
      reference.levels.flatMap(({ size: [width, height], slices }, level) =>
        Array.from({ length: width * height * slices }, (_, k) => {
          const [x, y, z] = [k % width, Math.floor(k / width) % height, Math.floor(k / width / height)];
          const texel = [16 * n, level, x, ...(reference.dimensions === 1 ? [z, 0] : [y, z])];
          const [expected, isInteger] = [
            reference.texel(level, x, y, z),
            +reference.traits.kind.endsWith('int'),
          ];
          return { reference, texel, expected, isInteger, exact: isInteger && expected[0] };
        }),
      ),
    );
    const [out, exact] = [new Float32Array(4 * probes.length), column(probes, 'isInteger', Uint32Array)];
    await fetchAll(table, column(probes, 'texel', Int32Array), out, exact);
    expectColours(probes, out, 1e-6);
    expect(column(probes, 'exact', Uint32Array).findIndex((one, n) => one !== exact[n])).toBe(-1);
  });

  // Each is a compile.
  const some = (count) =>
    Array.from({ length: count }, (_, n) => (n * 1571 + 87) % (FORMATS.length * SHAPES.length * 16));

  test('a handle that is an argument gives the same', async () => {
    for (const which of some(isBrief ? 2 : 6)) {
      const { reference, sampler, handle } = entries[which];
      const probes = Array.from({ length: 70 }, (_, n) => placeAt(reference, sampler, n)).map((at, n) => ({
        reference,
        sampler,
        at,
        ...atLevel(reference, sampler, at, n),
      }));
      const out = new Float32Array(4 * probes.length);
      await sampleOne(handle, column(probes, 'at'), column(probes, 'level'), out);
      expectColours(probes, out);
    }
  });

  if (isBrief) return;

  test('gradients pick the level', async () => {
    const isSmooth = ({ levels }, { filter, mipmapFilter }) =>
      levels.length > 1 && filter === 'linear' && mipmapFilter === 'linear';
    const probes = probesOf(4, isSmooth, (reference, sampler, at, n) => {
      const scale = sampler.normalized || reference.description.cube ? 1 : 8;
      const steps = Array.from({ length: 6 }, (_, k) =>
        Math.fround(scale * random(5, n) * (random(6, 6 * n + k) - 0.5)),
      );
      const level = reference.levelFor(sampler, at, steps.slice(0, 3), steps.slice(3));
      return { steps, expected: reference.sample(sampler, at, level) };
    });
    expectColours(probes, await run(sampleByGradients, probes, 'at', 'steps'), 1e-5);
  });

  test('a warp that leaves a larger image agrees with the reference, where lanes take neighbouring texels', async () => {
    const warp = kernel((table, out) => {
      for (const [y, x] of parallel(40, 50))
        table[0].sample(vec2((13 * x - 5 * y) / 16, (5 * x + 13 * y) / 16 - 4)).store(out, 200 * y + 4 * x);
    });
    const { image, reference } = filled(device(), { format: 'rgba8unorm', width: 32, height: 32 });
    const sampler = { filter: 'linear', address: ['repeat', 'clamp-to-edge'] };
    const probes = Array.from({ length: 2000 }, (_, n) => {
      const [x, y] = [n % 50, Math.floor(n / 50)];
      const at = [(13 * x - 5 * y) / 16, (5 * x + 13 * y) / 16 - 4];
      return { reference, at, expected: reference.sample(sampler, at) };
    });
    const out = new Float32Array(8000);
    await warp([image.sampled(sampler)], out);
    expectColours(probes, out);
    image.free();
  });

  test('the host gives the same, on a device that can block', () => {
    const sample = ({ which, at, level }) => entries[which].handle.sample(vec4(...at), level).toArray();
    const all = probesOf(1, () => true, atLevel);
    const probes = all.filter((_, n) => device().threads > 0 || n % 97 === 0);
    if (device().capabilities.blocking) expectColours(probes, Float64Array.from(probes.flatMap(sample)));
    else expect(() => sample(probes[0])).toThrow(/cannot wait for a texel/);
  });

  test('every f16 and every sRGB code survives a fetch and a store', async () => {
    const move = kernel((from, to) => {
      for (const [y, x] of parallel(to.height, to.width)) to.store(vec2(x, y), from.fetch(x, y));
    });
    for (const format of ['rgba16float', 'rgba8unorm-srgb']) {
      const { Codes, kind } = traitsOf(format);
      const isSpecial = (code) => (code & 0x7c00) === 0x7c00 && !device().capabilities.ieee;
      const codes = Codes.from({ length: 65_536 }, (_, n) =>
        kind !== 'float' ? n >> 2 : isSpecial(n) ? 0 : n,
      );
      const [from, to] = [0, 1].map(() => device().image({ format, width: 128, height: 128 }));
      from.write(codes);
      await move(from.unsampled(), to.unsampled());
      const found = await to.read();
      const differs = (code, n) => !Object.is(found[n] + 0, (kind === 'float' ? halfValue(code) : code) + 0);
      expect([format, codes.findIndex(differs)]).toEqual([format, -1]);
      for (const image of [from, to]) image.free();
    }
  });
}

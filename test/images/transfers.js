/** Regions, pitches, copies and mipmaps. */
import { f32, kernel, openDevice, parallel, random, u8, vec2 } from 'isokernel';
import { expect, test } from 'vitest';
import { filled } from './cases.js';

const count = (length, Kind = Uint8Array) => Kind.from({ length }, (_, n) => n + 1);
const list = async (promise) => [...(await promise)];

/** The mean of the level above over each texel's area. */
function shrunk({ dimensions, levels }, texelAt, level) {
  const [above, below] = [levels[level - 1], levels[level]].map(({ size, slices }) => [
    size[0],
    size[1],
    slices,
  ]);
  const overlap = (axis, big, small) => {
    const ratio = axis === 2 && dimensions < 3 ? 1 : above[axis] / below[axis];
    return Math.max(0, Math.min(small + 1, (big + 1) * ratio) - Math.max(small, big * ratio)) / ratio;
  };
  const all = ([width, height, slices]) =>
    Array.from({ length: width * height * slices }, (_, n) => [
      n % width,
      Math.floor(n / width) % height,
      Math.floor(n / width / height),
    ]);
  return all(below).map((big) =>
    all(above).reduce(
      (sum, small, n) =>
        sum + texelAt(n) * small.reduce((share, one, axis) => share * overlap(axis, big[axis], one), 1),
      0,
    ),
  );
}

export function transfers(device, { isBrief, isBare }) {
  test('regions are written and read in pitched memory, from pitched data', async () => {
    const image = device().image({ format: 'r8uint', width: 5, height: 3, layers: 2, rowPitch: 7 });
    expect([image.byteLength, image.rowPitch]).toEqual([40, 7]);
    image.write(count(6), { x: 2, y: 1, width: 2, layer: 1, rowPitch: 4 });
    expect(await list(image.read({ layer: 1 }))).toEqual([0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 5, 6, 0]);
    expect(await list(image.read({ x: 3, y: 2, width: 1 }))).toEqual([0, 6]);
    image.free();
  });

  test('regions are copied between images, within one, to and from arrays, and across devices', async () => {
    const other = await openDevice('js');
    const [a, b, far] = [device(), device(), other].map((one) =>
      one.image({ format: 'r16uint', width: 3, height: 3, mipLevels: 2 }),
    );
    a.write(count(9, Uint16Array));
    void a.copyTo(b, { x: 1, height: 2, to: { y: 1 } });
    void a.copyTo(b, { x: 2, y: 2, to: { level: 1 } });
    void a.copyTo(a, { width: 2, height: 2, to: { x: 1, y: 1 } });
    void b.copyTo(far, { width: 2, to: { x: 1 } });
    expect(await list(b.read())).toEqual([0, 0, 0, 2, 3, 0, 5, 6, 0]);
    expect(await list(b.read({ level: 1 }))).toEqual([9]);
    expect(await list(a.read())).toEqual([1, 2, 3, 4, 1, 2, 7, 4, 5]);
    expect(await list(far.read())).toEqual([0, 0, 0, 0, 2, 3, 0, 5, 6]);
    const [column, bytes] = [device().from(Uint16Array.of(21, 22, 23)), device().array(u8, 4)];
    a.write(column, { width: 1 });
    await a.copyTo(bytes, { y: 2, width: 2 });
    expect(await list(bytes.read())).toEqual([23, 0, 4, 0]);
    for (const one of [a, b, column, bytes]) one.free();
    await other.close();
  });

  test('images keep their texels as others come and go, and the heap does not grow', async () => {
    const own = await openDevice(device().name);
    const kept = [];
    for (let n = 0; n < 600; n++) {
      const image = own.image({
        format: n & 1 ? 'r8uint' : 'r32uint',
        width: 1 + Math.floor(300 * random(7, n)),
      });
      if (n % 50 === 0) expect((await image.read()).some(Boolean)).toBe(false);
      image.write(Array.from({ length: image.width }, () => n & 255));
      own.from([image.unsampled()]).free();
      if (n % 97 === 0) expect(image.native).toBeDefined();
      kept.push({ image, n });
      if (kept.length > 20) kept.splice(Math.floor(21 * random(8, n)), 1)[0].image.free();
    }
    for (const { image, n } of kept) expect(new Set(await image.read())).toEqual(new Set([n & 255]));
    expect(own.memory().peak).toBeLessThan(100_000);
    const large = own.image({ format: 'r32uint', width: 1000, height: 1000 });
    own.from([large.unsampled()]).free();
    large.free();
    for (const { image, n } of kept) expect((await image.read())[0]).toBe(n & 255);
    expect(own.memory().used).toBeLessThan(100_000);
    await own.close();
  });

  if (isBare) return;

  test('each mipmap is the mean of the level above, for odd sizes too', async () => {
    const shapes = [
      { width: 7, height: 4, layers: 2 },
      { width: 5, height: 2, depth: 6 },
      { width: 6, layers: 2 },
    ];
    for (const shape of shapes.slice(0, isBrief ? 1 : 3)) {
      const { image, reference } = filled(device(), { format: 'r32float', mipLevels: 3, ...shape });
      image.generateMipmaps();
      for (const level of [1, 2]) {
        const [above, found] = [await image.read({ level: level - 1 }), await image.read({ level })];
        expect([...found]).toEqual(
          shrunk(reference, (n) => above[n], level).map((one) => expect.closeTo(one, 5)),
        );
      }
      image.free();
    }
  });

  if (isBrief) return;

  test('sRGB is averaged as light', async () => {
    const image = device().image({ format: 'rgba8unorm-srgb', width: 2, height: 1, mipLevels: 'all' });
    image.write([0, 255, 10, 0, 255, 255, 10, 254]);
    image.generateMipmaps();
    expect(await list(image.read({ level: 1 }))).toEqual([188, 255, 10, 127]);
    image.free();
  });

  test('a graph follows images that move, and check allows for rounding and leaves them alone', async () => {
    const [from, to] = [0, 1].map(() =>
      device().image({ format: 'rgba32float', width: 37, height: 2, rowPitch: 608 }),
    );
    from.write(Float32Array.from({ length: 296 }, (_, n) => random(9, n)));
    const slide = kernel((source, target, by) => {
      for (const [y, x] of parallel(target.height, target.width))
        target.store(x, y, source.sample(vec2(x + 0.5 + by, y + 0.5)).mul(1 / 3));
    });
    const [source, target, out] = [
      from.sampled({ filter: 'linear' }),
      to.unsampled(),
      device().array(f32, 4),
    ];
    expect((await slide.check(source, target, 0.3)).message).toMatch('agree');
    expect((await to.read()).some(Boolean)).toBe(false);
    const graph = device().graph(() => {
      slide.enqueue(source, target, 1.25);
      void to.copyTo(out, { x: 36, y: 1 });
    });
    for (const value of [3, 6]) {
      from.write([value, 0, 0, -value], { x: 36, y: 1 });
      graph.enqueue();
      expect(await list(out.read())).toEqual(
        [value / 3, 0, 0, -value / 3].map((one) => expect.closeTo(one, 5)),
      );
      device().from([source, target]).free();
    }
    for (const one of [graph, from, to, out]) one.free();
  });
}

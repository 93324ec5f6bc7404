/** What does not depend on the device: the types, the refusals, and what is compiled again. */
import {
  type DeviceArray,
  type DeviceImage,
  f32,
  type ImageDescription,
  kernel,
  openDevice,
  parallel,
  type SampledImage,
  sampledImage,
  struct,
  u32,
  type UnsampledImage,
  vec2,
} from 'isokernel';
import { afterAll, expect, expectTypeOf, test } from 'vitest';

const device = await openDevice('js');
afterAll(() => device.close());

const make = (more: object = {}): DeviceImage =>
  device.image({ width: 4, height: 2, format: 'rgba8unorm', ...more } as ImageDescription);

const warp = kernel((source: SampledImage, target: UnsampledImage) => {
  for (const [y, x] of parallel(target.height, target.width)) target.store(x, y, source.sample(vec2(y, x)));
});

test('the types follow the format and the kind of handle', async () => {
  class Material extends struct({ albedo: sampledImage, gain: f32 }) {}
  const image = device.image({ width: 1, format: 'rg16sint' });
  expectTypeOf(await image.read()).toEqualTypeOf<Int16Array<ArrayBuffer>>();
  expectTypeOf(device.from([image.sampled()])).toEqualTypeOf<DeviceArray<SampledImage[], 1>>();
  expectTypeOf(device.array(sampledImage, 2)).toEqualTypeOf<DeviceArray<SampledImage[], 1>>();
  expectTypeOf(new Material().albedo).toEqualTypeOf<SampledImage>();
  // @ts-expect-error The handles are the wrong way round.
  await expect(warp(image.unsampled(), image.sampled())).rejects.toThrow(/has no sampler/);
  // @ts-expect-error An image is not a handle.
  await expect(warp(image, image.unsampled())).rejects.toThrow(/is a method of an image's handle/);
});

test.each([
  [{ format: 'rgb8unorm' }, /"rgb8unorm" is not a format/],
  [{ format: 'r32unorm' }, /is not a format/],
  [{ width: 0 }, /`width` must be a whole number from 1/],
  [{ height: '2' }, /`height` .* of type string/],
  [{ mipLevels: 4 }, /`mipLevels` must be a whole number from 1 to 3/],
  [{ cube: true }, /square, but these are 4 by 2/],
  [{ depth: 2, layers: 2 }, /cannot have `layers`/],
  [{ rowPitch: 12 }, /`rowPitch` must be a whole number from 16/],
  [{ rowPitch: 18 }, /a multiple of 4/],
  [{ rowPitch: 32, mipLevels: 2 }, /cannot have gaps/],
  [{ width: 2 ** 20, height: 2 ** 20 }, /would have 4398046511104 bytes/],
  [{ levels: 2 }, /has no option `levels`/],
])('the description %o is refused', (more, message) => expect(() => make(more)).toThrow(message));

test.each<[string, (image: DeviceImage) => unknown, RegExp]>([
  ['an unknown mode', (image) => image.sampled({ address: 'wrap' as never }), /'repeat' or 'mirror-repeat'/],
  ['too few modes', (image) => image.sampled({ address: ['repeat'] }), /lists 1 modes, and this image has 2/],
  ['data of another size', (image) => image.write(new Uint8Array(31)), /take 32 bytes, but the data has 31/],
  [
    'fractions for codes',
    (image) => image.write(new Float32Array(32).fill(0.5)),
    /whole numbers from 0 to 255/,
  ],
  [
    'a region outside',
    (image) => image.read({ x: 3, width: 2 }),
    /`width` must be a whole number from 0 to 1/,
  ],
  ['a copy that does not fit', (image) => image.copyTo(make(), { to: { y: 1 } }), /`height` must be/],
  ['a copy to another format', (image) => image.copyTo(make({ format: 'r32float' })), /cannot be copied/],
  ['an array of another type', (image) => image.copyTo(device.array(f32, 8)), /cannot hold the texels/],
  [
    'words for floats',
    () => make({ format: 'r32float' }).write(device.array(u32, 8)),
    /cannot hold the texels/,
  ],
  ['the end of a level', (image) => image.sampled().level(0).destroy(), /only a view of a level/],
  ['mipmaps of integers', () => make({ format: 'r8uint', mipLevels: 2 }).generateMipmaps(), /no average/],
  ['too few coordinates', (image) => image.sampled().sample(0.5, 0.5), /a vector of 2 coordinates/],
  ['too few indices', (image) => image.sampled().fetch(1), /has 2 coordinates/],
  ['a fractional index', (image) => image.sampled().fetch(0.5, 0), /Index 0.5/],
  [
    'a level that is not there',
    (image) => image.sampled().level(1).width,
    /Index 1 is outside `image levels`/,
  ],
  ['a gather in one dimension', () => make({ height: undefined }).sampled().gather(vec2(0)), /needs a 2-D/],
  ['a table of images', (image) => device.from([image.sampled(), image] as never), /cannot hold an object/],
])('%s is refused', (_, use, message) => expect(async () => use(make())).rejects.toThrow(message));

test('a coordinate that is huge or not a number gives a texel of the image, or the border', () => {
  const image = make({ format: 'r32float' });
  image.write([1, 2, 3, 4, 5, 6, 7, 8]);
  const at = (address: 'repeat' | 'clamp-to-edge' | 'clamp-to-border'): number[] =>
    [1e30, Infinity, -Infinity, NaN].map(
      (u) => image.sampled({ filter: 'linear', address }).sample(vec2(u, 0.5)).x,
    );
  expect(at('clamp-to-edge')).toEqual([4, 4, 1, 1]);
  expect(at('clamp-to-border')).toEqual([0, 0, 0, 0]);
  for (const value of at('repeat')) expect(value >= 1 && value <= 4).toBe(true);
});

test('coordinates and colours may be lists, and an extent of 1 needs no coordinate', async () => {
  const image = make({ format: 'rg32float', height: 1, depth: 1 });
  const use = kernel((target: UnsampledImage, source: SampledImage) => {
    target.store([2], [3, 4]);
    return source.sample([2.5]).y + source.fetch([2, 0]).x;
  });
  const source = image.sampled({ filter: 'linear', address: 'clamp-to-border' });
  expect([await use(image.unsampled(), source), use.fn(image.unsampled(), source)]).toEqual([7, 7]);
});

test('a handle is not valid once its device is closed', async () => {
  const own = await openDevice('js');
  const handle = own.image({ width: 1, format: 'r8unorm' }).sampled();
  await own.close();
  expect(handle.valid).toBe(false);
});

test('the code depends on the format and the sampler, and not on the image or its size', () => {
  const codeOf = (more: object, filter: 'nearest' | 'linear' = 'linear'): string =>
    warp.source(
      'webgpu',
      make(more).sampled({ filter }),
      make({ ...more, format: 'rgba8unorm' }).unsampled(),
    );
  expect(codeOf({ width: 300, height: 200 })).toBe(codeOf({ width: 999, height: 500, rowPitch: 4096 }));
  expect(codeOf({})).not.toBe(codeOf({ format: 'r8unorm' }));
  expect(codeOf({})).not.toBe(codeOf({}, 'nearest'));
});

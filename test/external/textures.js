/** A `GPUTexture` must act as an image of the device's own with the same texels does. */
import { kernel, parallel, random, vec2, vec3, vec4 } from 'isokernel';
import { expect, test } from 'vitest';
import { mirror, negate } from './kernels.js';
import { bytesOf, webGpu } from './owners.js';

const fetchAll = kernel((image, out) => {
  for (const [z, y, x] of parallel(out.length, image.height, image.width))
    out[z][y][x] = image.fetch(x, y, z);
});

/** A texture is stored a whole texel at a time, so no word of a store may be dropped as unchanged. */
const storeTwice = kernel((image) => {
  image.store(0, 0, vec4(1, 2, 3, 4));
  image.store(0, 0, vec4(5, 2, 3, 4));
});

const sampleLevels = kernel((table, out) => {
  for (const i of parallel(out.length)) out[i] = table[i & 1].sample(vec3(0.3, 0.6, 1), (i >> 1) / 2);
});

/** No float is NaN or subnormal, and no snorm has its second code for -1. */
function texelsFor({ format, byteLength }) {
  const bytes = Uint8Array.from({ length: byteLength }, (_, n) => 256 * random(7, n));
  return bytes.map((byte) =>
    format.endsWith('float') ? (byte & 0xbf) | 0x20 : format.endsWith('snorm') ? byte | 1 : byte,
  );
}

function textureOn({ own, device, globals }, format, size, usages, more = {}) {
  const usage = usages.split(' ').reduce((all, name) => all | globals.GPUTextureUsage[name], 0);
  const texture = own.createTexture({ format, size, usage, ...more });
  const memory = device.importExternalMemory({ type: 'gpu-texture', texture });
  return { texture, memory, image: device.mapExternalImageMemory(memory) };
}

export function textures(use) {
  test.each([
    ['r8unorm', [5, 3, 1], '2d'],
    ['rg8sint', [7, 1, 1], '1d'],
    ['bgra8unorm-srgb', [64, 4, 1], '2d'],
    ['rgba8snorm', [5, 3, 2], '3d'],
    ['rg16float', [5, 3, 3], '2d'],
  ])('a kernel reads what the owner wrote to a texture of %s', async (format, size, dimension) => {
    const { device, own } = use();
    const { texture, memory, image } = textureOn(use(), format, size, 'TEXTURE_BINDING COPY_DST COPY_SRC', {
      dimension,
    });
    const [width, height, depth] = size;
    const [twin, bytes] = [device.image({ format, width, height, depth }), texelsFor(image)];
    own.queue.writeTexture({ texture }, bytes, { bytesPerRow: image.rowPitch, rowsPerImage: height }, size);
    twin.write(bytes);
    const [actual, expected] = [image, twin].map((one) => {
      const out = device.array(vec4, [depth, height, width]);
      return (fetchAll.enqueue(one.unsampled(), out), out.read());
    });
    expect(await actual).toEqual(await expected);
    expect(await image.read({ x: 1, width: 3 })).toEqual(await twin.read({ x: 1, width: 3 }));
    memory.release();
  });

  test.each(['rgba8unorm', 'rgba16float', 'rgba32sint'])(
    'the owner reads what a kernel stored to one of %s',
    async (format) => {
      const { device, download } = use();
      const { texture, memory, image } = textureOn(use(), format, [64, 3], 'STORAGE_BINDING COPY_SRC');
      const [source, twin] = [0, 1].map(() => device.image({ format, width: 64, height: 3 }));
      source.write(texelsFor(source));
      for (const target of [image, twin]) {
        await mirror(source.unsampled(), target.unsampled());
        if (format === 'rgba32sint') await storeTwice(target.unsampled());
      }
      const copy = (encoder, buffer) =>
        encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: image.rowPitch }, [64, 3]);
      const stored = device.image({ format, width: 64, height: 3 });
      stored.write(await download(image.byteLength, copy));
      expect(await stored.read()).toEqual(await twin.read());
      memory.release();
    },
  );

  test('levels and layers are written, copied and sampled through a table', async () => {
    const { device } = use();
    const { memory, image } = textureOn(use(), 'rgba8unorm', [9, 6, 2], 'TEXTURE_BINDING COPY_DST', {
      mipLevelCount: 3,
    });
    const twin = device.image({ format: 'rgba8unorm', width: 9, height: 6, layers: 2, mipLevels: 3 });
    twin.write(texelsFor({ format: '', byteLength: 9 * 6 * 2 * 4 }));
    twin.generateMipmaps();
    image.write(await twin.read());
    for (const level of [1, 2]) await twin.copyTo(image, { level, to: { level } });
    const out = device.array(vec4, 10);
    await sampleLevels(
      device.from([image, twin].map((one) => one.sampled({ filter: 'linear', normalized: true }))),
      out,
    );
    const values = await out.read();
    expect(values.filter((_, n) => n % 2 === 0)).toEqual(values.filter((_, n) => n % 2 === 1));
    expect(new Set(values.map(({ x }) => x)).size).toBe(5);
    await expect(image.read()).rejects.toThrow(/COPY_SRC/);
    expect(() => image.generateMipmaps()).toThrow(/STORAGE_BINDING/);
    expect(() => device.mapExternalImageMemory(memory, { width: 8 })).toThrow(/9 x 6 x 2.*8 x 6 x 2/);
    expect(() => device.mapExternalLinearMemory(memory, { type: vec2 })).toThrow(/linear/);
    memory.release();
    twin.free();
  });

  test('a texture changes in place where WebGPU allows that, and elsewhere the error says why', async () => {
    const usages = 'STORAGE_BINDING COPY_SRC COPY_DST';
    const { image } = textureOn(use(), 'r32float', [2, 1], usages);
    image.write([0.25, 3]);
    expect((await negate.check(image.unsampled())).ok).toBe(true);
    await negate(image.unsampled());
    expect(await image.read()).toEqual(Float32Array.of(0.75, -2));
    await expect(negate(textureOn(use(), 'rgba8unorm', [1, 1], usages).image.unsampled())).rejects.toThrow(
      /tier2/,
    );

    const owner = await webGpu('webgpu', true);
    if (owner.own.features.has('texture-formats-tier2')) {
      const colour = textureOn(owner, 'rgba8unorm', [1, 1], usages).image;
      colour.write([1, 2, 3, 4]);
      await negate(colour.unsampled());
      expect(bytesOf(await colour.read())).toEqual(Uint8Array.of(254, 253, 252, 251));
    }
    await owner.device.close();
    owner.close();
  });

  test("Dawn's validation takes the shaders that need 'texture-formats-tier2'", async () => {
    const owner = await webGpu('webgpu', true, ['backend=null']);
    const inPlace = (format) => negate(textureOn(owner, format, [2, 2], 'STORAGE_BINDING').image.unsampled());
    for (const format of ['rgba8unorm', 'rgba16float', 'rgba32sint']) await inPlace(format);
    for (const format of ['rg32float', 'rgba8snorm'])
      await expect(inPlace(format)).rejects.toThrow(/no loop/);
    await owner.device.close();
    owner.close();
  });
}

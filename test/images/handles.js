/** Handles as values: where they can be held, and what happens once they are no longer valid. */
import {
  array,
  f32,
  kernel,
  KernelError,
  openDevice,
  parallel,
  ref,
  sampledImage,
  struct,
  vec2,
} from 'isokernel';
import { expect, test } from 'vitest';

const INVALID = /empty or destroyed, or its image has been freed/;

const first = kernel((table, which, out) => {
  for (const i of parallel(out.length)) out[i] = table[which[i]].sample(vec2(0.5, 0.5)).x;
});

const corner = kernel((handle) => handle.fetch(0, 0).x);

export function dot(device, value, format = 'r32float', width = 1, height = 1) {
  const image = device.image({ format, width, height });
  image.write([value, 0, 0, 0].slice(0, format.search(/\d/)), { width: 1, height: 1 });
  return image;
}

async function pick(table, ...which) {
  const out = new Float32Array(which.length);
  await first(table, Int32Array.from(which), out);
  return [...out];
}

class Material extends struct({ gain: f32, maps: array(sampledImage, 2) }) {}
class Surface extends struct({ material: ref(() => Material) }) {}

export function handles(device, { isBrief }) {
  const owned = async (values, use) => {
    const images = values.map((value) => dot(device(), value));
    try {
      await use(
        images,
        images.map((image) => image.sampled()),
      );
    } finally {
      for (const image of images) image.free();
    }
  };

  test('a destroyed handle or a freed image is an error, also once its slot and its memory serve another', () =>
    owned([1, 2, 3], async (images, [a, b, c]) => {
      const table = device().from([a, b, c]);
      const twin = images[0].sampled();
      expect(await pick(table, 2, 0, 1)).toEqual([3, 1, 2]);
      a.destroy();
      images[1].free();
      await owned([7, 8], async (_, later) => {
        const other = device().from([...later, twin]);
        expect(await pick(other, 0, 1, 2)).toEqual([7, 8, 1]);
        await expect(pick(table, 2, 0, 2)).rejects.toThrow(INVALID);
        await expect(pick(table, 2, 2, 1)).rejects.toThrow(KernelError);
        expect(await pick(table, 2, 2, 2)).toEqual([3, 3, 3]);
        expect((await table.read()).map((handle) => handle.valid)).toEqual([false, false, true]);
        expect((await table.read())[2]).toBe(c);
      });
      expect(() => a.sample(vec2(0))).toThrow(INVALID);
      expect(() => images[1].sampled()).toThrow('This image has been freed.');
    }));

  test('work that is queued keeps the images and the handles that it was given', () =>
    owned([4, 5], async (images, both) => {
      const [table, which, out] = [
        device().from(both),
        device().from(Int32Array.of(1, 0, 1)),
        device().array(f32, 3),
      ];
      first.enqueue(table, which, out);
      for (const image of images) image.free();
      await owned([9, 9], async (_, later) => {
        device().from(later).free();
        expect([...(await out.read())]).toEqual([5, 4, 5]);
      });
    }));

  test('one launch reaches many images of mixed sizes and formats, and their memory all comes back', async () => {
    const own = await openDevice(device().name);
    const [count, formats] = [
      isBrief ? 2000 : 100_000,
      ['r8uint', 'rg8uint', 'rgba8uint', 'r32float', 'rgba16float'],
    ];
    const images = Array.from({ length: count }, (_, n) =>
      dot(own, n % 251, formats[n % 5], 1 + (n % 7), 1 + (n % 3)),
    );
    const table = own.from(images.map((image) => image.sampled()));
    const [which, out] = [Int32Array.from(images, (_, n) => (n * 7919) % count), new Float32Array(count)];
    await first(table, which, out);
    expect(which.findIndex((n, i) => out[i] !== n % 251)).toBe(-1);
    for (const one of [table, ...images]) one.free();
    await own.sync();
    expect(own.memory().used).toBe(0);
    await own.close();
  });

  if (isBrief) return;

  test('a handle of another device, an empty one and a forged one are errors', () =>
    owned([1], async (_, [mine]) => {
      const other = await openDevice('js');
      const table = device().from([mine, dot(other, 2).sampled(), null, mine]);
      table.write(Int32Array.of(2 ** 30, 1), { offset: 3 });
      for (const n of [1, 2, 3]) await expect(pick(table, 0, 0, n)).rejects.toThrow(INVALID);
      await expect(corner.on(device())(dot(other, 2).sampled())).rejects.toThrow(/runs on one device/);
      await other.close();
    }));

  test('a handle that is an argument is checked at each launch, and follows its image into the heap', () =>
    owned([1, 2], async (images, [a, b]) => {
      expect([await corner(a), await corner(b)]).toEqual([1, 2]);
      device().from([a, b]).free();
      expect([await corner(a), await corner(b)]).toEqual([1, 2]);
      a.destroy();
      images[1].free();
      for (const handle of [a, b]) await expect(corner(handle)).rejects.toThrow(INVALID);
    }));

  test('handles can be captured, chosen by a branch, and listed in plain arrays of any length', () =>
    owned([0, 1, 2, 3, 4, 5], async (_, all) => {
      const bytes = dot(device(), 200, 'rgba8uint');
      const [one, other] = [all[1], bytes.sampled()];
      const mixed = kernel((known, list, out) => {
        for (const i of parallel(out.length))
          out[i] =
            known.fetch(0, 0).x + 10 * (i & 1 ? one : other).sample(vec2(0)).x + 100 * list[i].fetch(0, 0).x;
      });
      const out = new Float32Array(3);
      await mixed(all[2], all.slice(3), out);
      expect([...out]).toEqual([2302, 412, 2502]);
      // The long list moves the images, after the launch has looked at the first argument.
      await mixed(all[2], all, out);
      expect([...out]).toEqual([2002, 112, 2202]);
      bytes.free();
    }));

  test('structs hold handles, on the device and on the host, and kernels can store them', () =>
    owned([1, 2, 3], async (_, [a, b, c]) => {
      const swap = kernel((surfaces, spare, out) => {
        for (const i of parallel(out.length)) {
          const { gain, maps } = surfaces[i].material;
          out[i] = maps[1].valid ? gain * maps[1].sample(vec2(0)).x : -1;
          [maps[0], maps[1]] = [spare, maps[0]];
        }
      });
      const surfaces = [new Material({ gain: 10, maps: [a, b] }), new Material()].map(
        (material) => new Surface({ material }),
      );
      const [resident, out] = [device().from(surfaces), new Float32Array(2)];
      expect((await swap.check(resident, c, out)).message).toMatch('agree');
      for (const given of [resident, surfaces]) {
        await swap(given, c, out);
        expect([...out]).toEqual([20, -1]);
        const [{ maps }, { maps: others }] = (given.read ? await given.read() : given).map(
          (one) => one.material,
        );
        expect([maps[0] === c, maps[1] === a, others[0] === c, others[1].valid]).toEqual([
          true,
          true,
          true,
          false,
        ]);
      }
    }));

  test('a texel outside the image is an error that names it', async () => {
    const image = device().image({ format: 'r8unorm', width: 4, height: 2 });
    const shift = kernel((target, by) => {
      for (const [y, x] of parallel(target.height, target.width)) target.store(x + by, y, 1);
    });
    await expect(shift(image.unsampled(), 1)).rejects.toThrow(/Index 4 is outside `image row`, which has 4/);
    image.free();
  });
}

/** A table's kernels are compiled for the kinds of handle that have been put in it, however they got there. */
import { kernel, parallel, sampledImage, struct, u32, vec2 } from 'isokernel';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dot } from './handles.js';

/** No f32 holds it. */
const WORD = 2 ** 32 - 1;

const words = kernel((table, out) => {
  for (const i of parallel(table.length)) {
    const handle = table[i];
    out[3 * i] = handle.fetch(0, 0).x;
    out[3 * i + 1] = handle.sample(vec2(0.5)).x - 1;
    out[3 * i + 2] = handle.gather(vec2(0.5)).w % 1000;
  }
});

const corners = kernel((table, out) => {
  for (const i of parallel(out.length)) out[i] = table[i].fetch(0, 0).x;
});

class Material extends struct({ albedo: sampledImage, id: sampledImage }) {}

export function tables(device, { isBrief }) {
  let images, whole, float, byte;

  beforeAll(() => {
    images = [dot(device(), WORD, 'r32uint'), dot(device(), 2.5), dot(device(), 7, 'r8uint')];
    [whole, float, byte] = images.map((image, n) =>
      image.sampled({ filter: n === 1 ? 'linear' : 'nearest' }),
    );
  });
  afterAll(() => images.forEach((image) => image.free()));

  async function run(launch, table, length = table.length) {
    const out = new Uint32Array(length);
    await launch(table, out);
    return [...out];
  }

  test('32-bit integers stay exact in a table that also gives floats', async () => {
    expect(await run(words, device().from([whole, float]), 6)).toEqual([WORD, WORD - 1, 295, 2, 1, 2]);
  });

  if (isBrief) return;

  test('other tables and other fields change neither the code nor the answer', async () => {
    const hash = kernel((materials, out) => {
      for (const i of parallel(out.length)) out[i] = materials[i].id.fetch(0, 0).x * 16_777_259;
    });
    const materials = device().from([new Material({ id: byte })]);
    const before = hash.source('webgpu', materials, new Uint32Array(1));
    materials.write([new Material({ albedo: float, id: byte })]);
    device().from([whole, images[1].unsampled()]);
    expect(hash.source('webgpu', materials, new Uint32Array(1))).toBe(before);
    expect(await run(hash, materials)).toEqual([7 * 16_777_259]);
  });

  test('a table takes new kinds by each way of writing it, also between the replays of a graph', async () => {
    const [source, apart] = ['aos', 'soa'].map((layout) => device().from([whole], { layout }));
    const raw = await source.read({ into: new Int32Array(2) });
    const move = kernel((to, from) => void (to[1] = from[0]));
    const ways = [
      (table) => table.write([whole], { offset: 1 }),
      (table) => table.write(raw, { offset: 1 }),
      (table) => table.fill(whole, { offset: 1 }),
      (table) => source.copyTo(table, { targetOffset: 1 }),
      (table) => apart.copyTo(table, { targetOffset: 1 }),
      (table) => move(table, source),
      (table) => move(table, [whole]),
    ];
    const out = device().array(u32, 2);
    for (const way of ways) {
      const table = device().from([byte, byte]);
      const graph = device().graph(() => corners.enqueue(table, out));
      graph.enqueue();
      await way(table);
      graph.enqueue();
      expect([...(await out.read())], `${way}`).toEqual([7, WORD]);
      table.resize(3);
      expect(await run(corners, table, 2), `${way}`).toEqual([7, WORD]);
      graph.free();
    }
  });

  test('a handle that a kernel stores in a plain array of empty ones can be used at once', async () => {
    const captured = { table: device().from([float]) };
    const ways = {
      argument: (materials, other) => {
        materials[0].albedo = other;
        return materials[0].albedo.fetch(0, 0).x;
      },
      'after a load': (materials, other) => {
        let sum = 0;
        for (let round = 0; round < materials.length; round++) {
          if (materials[0].albedo.valid) sum += materials[0].albedo.fetch(0, 0).x;
          materials[0].albedo = other;
        }
        return sum;
      },
      'from a captured table': (materials) => {
        let sum = 0;
        for (let round = 0; round < materials.length; round++) {
          if (materials[0].albedo.valid) sum += materials[0].albedo.fetch(0, 0).x;
          materials[0].albedo = captured.table[0];
        }
        return sum;
      },
    };
    for (const [name, way] of Object.entries(ways)) {
      const materials = [new Material({}), new Material({})];
      const found = await kernel(way)(materials, images[1].sampled());
      expect([name, found, materials[0].albedo.valid]).toEqual([name, 2.5, true]);
    }
  });

  test('a kernel reads the kinds that it stores, and compares handles as JavaScript does', async () => {
    const turn = kernel((table, other, out) => {
      for (let round = 0; round < out.length; round++) {
        out[round] =
          table[0].fetch(0, 0).x + (table[0] === other ? 10 : 0) + (table[0] === table[1] ? 100 : 0);
        table[0] = other;
      }
    });
    const out = new Float32Array(2);
    await turn(device().from([byte, byte]), float, out);
    expect([...out]).toEqual([107, 12.5]);
  });
}

/** Memory follows the active blocks. */
import {
  active,
  deactivate,
  dense,
  f32,
  f64,
  kernel,
  KernelError,
  layout,
  parallel,
  place,
  pointer,
} from 'isokernel';
import { expect, test } from 'vitest';

const tree = layout(pointer([512, 512], dense([8, 8], place({ mass: f32 }))));
const BLOCK = 256;

/** Adds 1 to a cell in each of some blocks, from eight iterations each, and empties some others. */
const move = kernel((mass, { from, to, keep }) => {
  for (const [i, j] of active(mass)) if ((i >> 3) * 512 + (j >> 3) < keep) deactivate(mass, i, j);
  for (const [n, block] of parallel(8, [from, to]))
    mass[(block >> 9) * 8 + (n & 1)][(block & 511) * 8] += 0.25;
});

const count = kernel(
  (mass, { from, to }) => {
    for (const [n, block] of parallel(8, [from, to])) mass[n & 1][block * 8]++;
  },
  { precision: 'f32' },
);

const tick = kernel((steps) => {
  steps[0]++;
});

const spread = kernel((from, to) => {
  for (const [i, j] of active(to)) to[i][j] = 0;
  for (const [i, j] of active(from)) {
    to[i][j] += from[i][j];
    to[i][j + 8] += from[i][j];
  }
});
const age = kernel((mass) => {
  for (const [i, j] of active(mass)) mass[i][j] += 1;
});

async function census(mass) {
  const { values } = await mass.readActive();
  return { blocks: values.length / 64, total: values.reduce((a, b) => a + b, 0) };
}

export function pools(use) {
  test('a pool starts at a few MiB, and goes back when its tree is freed', () => {
    const before = use().memory().used;
    const { mass } = use().fields(tree);
    expect(mass.shape).toEqual([4096, 4096]);
    const taken = use().memory().used - before;
    expect(taken).toBeLessThan(mass.byteLength / 10);
    expect(taken).toBeGreaterThan(2 ** 22);
    mass.free();
    expect(use().memory().used).toBe(before);
    expect(() => move.enqueue(mass, { from: 0, to: 1, keep: 0 })).toThrow('`mass` has been freed.');
  });

  test('a launch can fill the pool exactly, and one that needs more names `capacity`', async () => {
    const exact = use().fields(tree, { capacity: 100 * BLOCK });
    await move(exact.mass, { from: 1000, to: 1100, keep: 0 });
    expect(await census(exact.mass)).toEqual({ blocks: 100, total: 200 });
    const small = use().fields(tree, { capacity: 100 * BLOCK });
    const error = await move(small.mass, { from: 0, to: 101, keep: 0 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(KernelError);
    expect(error.message).toMatch(/`mass` needs more than the 100 blocks that its `capacity` allows/);
    await move(small.mass, { from: 0, to: 101, keep: 1000 });
    expect(await census(small.mass)).toEqual({ blocks: 101, total: 202 });
  });

  test('the pool grows between launches and between the replays of a graph', async () => {
    const fields = use().fields(tree, { capacity: 64 * BLOCK });
    const span = { from: 0, to: 0, keep: 0 };
    const graph = use().graph(() => move.enqueue(fields.mass, span));
    for (let round = 0; round < 12; round++) {
      [span.from, span.to] = [span.to, span.to + 32 + 4 * round];
      if (round % 2) graph.enqueue();
      await (round % 2 ? use().sync() : move(fields.mass, span));
    }
    expect(await census(fields.mass)).toEqual({ blocks: span.to, total: 2 * span.to });
  });

  /** Each takes nearly half of the pool that the one before leaves. */
  const ENDS = [0, 8, 20, 50, 125];
  const spansOf = (ends) => ends.slice(1).map((to, n) => ({ from: ends[n], to, keep: 0 }));
  const WAYS = {
    awaited: async (calls) => {
      for (const call of calls) await (call(), use().sync());
    },
    queued: (calls) => calls.forEach((call) => call()),
    'in one graph': (calls) =>
      use()
        .graph(() => calls.forEach((call) => call()))
        .enqueue(),
  };

  test.each(Object.keys(WAYS))('launches get the same room: %s', async (way) => {
    const before = use().memory().used;
    const fields = use().fields(
      layout(place({ steps: f32 }), pointer([512, 512], dense([8, 8], place({ mass: f32 })))),
      { capacity: 16 * BLOCK },
    );
    const { mass, steps } = fields;
    const spans = spansOf(ENDS);
    await WAYS[way](
      spans.flatMap((span) => [
        () => move.enqueue(mass, span),
        () => steps.fill(span.to),
        () => tick.enqueue(steps),
      ]),
    );
    // The values are those at the call, though the launches may have to wait.
    for (const span of spans) span.to = 0;
    expect(await census(mass)).toEqual({ blocks: 125, total: 250 });
    expect([...(await steps.read())]).toEqual([126]);
    await WAYS[way](
      [150, 370].flatMap((to) => [
        () => mass.deactivateAll(),
        () => move.enqueue(mass, { from: 0, to, keep: 0 }),
      ]),
    );
    expect(await census(mass)).toEqual({ blocks: 370, total: 740 });
    const failing = async () => {
      await WAYS[way]([() => move.enqueue(mass, { from: 0, to: 1111, keep: 0 })]);
      await use().sync();
    };
    await expect(failing()).rejects.toThrow('more than the 1110 blocks');
    expect(use().memory().used - before).toBeLessThan(mass.byteLength / 10);
    fields.free();
  });

  test('sums into f64 cells follow a pool as it grows', async () => {
    const { mass } = use().fields(layout(pointer([512, 512], dense([8, 8], place({ mass: f64 })))), {
      capacity: 32 * BLOCK,
    });
    for (const span of spansOf(ENDS)) count.enqueue(mass, span);
    expect(await census(mass)).toEqual({ blocks: 125, total: 1000 });
    mass.free();
  });

  test('many small launches that are queued together fill a pool that started small', async () => {
    const { mass } = use().fields(tree, { capacity: 16 * BLOCK });
    for (let from = 0; from < 40; from++) move.enqueue(mass, { from, to: from + 1, keep: 0 });
    const row = use().from(new Float32Array(4096).fill(1));
    void row.copyTo(mass, { targetOffset: 100 * 4096 });
    expect(await census(mass)).toEqual({ blocks: 552, total: 80 + 4096 });
    for (const array of [mass, row]) array.free();
  });

  test('two trees that activate each other get the room in a queue', async () => {
    const [a, b] = [0, 1].map(() => use().fields(tree, { capacity: 16 * BLOCK }).mass);
    await move(a, { from: 0, to: 1, keep: 0 });
    for (let round = 0; round < 40; round++) spread.enqueue(...(round % 2 ? [b, a] : [a, b]));
    expect(await census(a)).toEqual({ blocks: 41, total: expect.closeTo(2 ** 41, -7) });
    for (const field of [a, b]) field.free();
  });

  test('blocks that have stayed for many launches keep their cells, and their pool still hands out more', async ({
    skip,
  }) => {
    skip(use().threads === 0, 'Only a processor packs its pools.');
    const { mass } = use().fields(
      layout(dense(2, pointer([4, 8], pointer([8, 8], dense([8, 8], place({ mass: f32 })))))),
    );
    const data = Float32Array.from({ length: 512 * 512 }, (_, n) =>
      ((n >> 12) * 5 + ((n >> 3) & 63)) % 9 ? 0 : 1 + (n % 97),
    );
    mass.write(data);
    const rounds = 12 * use().threads + 2;
    for (let round = 0; round < rounds; round++) age.enqueue(mass);
    expect(await mass.read()).toEqual(data.map((value) => value && value + rounds));
    mass.fill(1);
    age.enqueue(mass);
    expect(await census(mass)).toEqual({ blocks: 4096, total: 2 * 512 * 512 });
    mass.free();
  });

  test('a pool grows though it is emptied before each launch, and after one has exhausted it', async () => {
    const { mass } = use().fields(tree, { capacity: 64 * BLOCK });
    await expect(move(mass, { from: 0, to: 100, keep: 0 })).rejects.toThrow('`capacity`');
    for (const to of [100, 200, 400]) {
      mass.deactivateAll();
      await move(mass, { from: 0, to, keep: 0 });
    }
    expect(await census(mass)).toEqual({ blocks: 400, total: 800 });
    mass.free();
  });

  test('writes from the host and copies make the room that they need', async () => {
    const [{ mass }, { mass: other }] = [0, 1].map(() => use().fields(tree, { capacity: 8 * BLOCK }));
    for (let row = 0; row < 12; row++) {
      mass.write(new Float32Array(64).fill(1), { offset: row * 8 * 4096 });
      await new Promise((resolve) => setTimeout(resolve, row % 3));
    }
    await mass.copyTo(other, { length: 96 * 4096 });
    expect(await census(other)).toEqual({ blocks: 96, total: 768 });
    const row = use().from(new Float32Array(4096).fill(1));
    await row.copyTo(other, { targetOffset: 100 * 4096 });
    expect(await census(other)).toEqual({ blocks: 96 + 512, total: 768 + 4096 });
    other.fill(0);
    expect(await census(other)).toEqual({ blocks: 96 + 512, total: 0 });
    for (const array of [mass, other, row]) array.free();
  });

  test('deactivated blocks are zeroed and reused', async () => {
    const fields = use().fields(tree, { capacity: 128 * BLOCK });
    const { used } = use().memory();
    for (let from = 0; from < 1200; from += 60)
      move.enqueue(fields.mass, { from, to: from + 60, keep: from });
    expect(await census(fields.mass)).toEqual({ blocks: 60, total: 120 });
    const graph = use().graph(() => {
      fields.mass.deactivateAll();
      move.enqueue(fields.mass, { from: 7, to: 57, keep: 0 });
    });
    for (let round = 0; round < 4; round++) graph.enqueue();
    expect(await census(fields.mass)).toEqual({ blocks: 50, total: 100 });
    expect(use().memory().used).toBeLessThanOrEqual(used);
  });
}

/** Vectors, matrices, structs and lists in trees. */
import {
  active,
  append,
  array,
  bitmasked,
  bool,
  deactivate,
  deactivateBlock,
  dense,
  dynamic,
  f32,
  i16,
  i32,
  kernel,
  layout,
  mat,
  parallel,
  place,
  pointer,
  struct,
  u32,
  vec3,
} from 'isokernel';
import { expect, test } from 'vitest';

const Stress = mat(2, 3);

class Node extends struct({ velocity: vec3, hits: i16, seen: bool, sides: array(u32, 2) }) {
  hit(side) {
    this.velocity = this.velocity.add(vec3(1, 2, side));
    this.sides[side]++;
    this.hits += 1;
    this.seen = true;
  }
}

const scatter = kernel((time, stress, nodes) => {
  time[0] += 0.5;
  for (const [i, j] of active(stress)) stress[i][j] = Stress(i, j, time[0], 4, 5, 6);
  for (const p of parallel(600)) {
    const node = nodes[(p % 3) * 500][7][p % 2 ? 999 : 4];
    node.hit(p % 4 === 0 ? 1 : 0);
  }
  let hits = 0;
  for (const [i, j, k] of active(nodes)) hits += nodes[i][j][k].hits;
  deactivateBlock(nodes, 501, 4, 6);
  return hits + nodes[500][7][4].hits + nodes[3][3][3].sides[1];
});

const sort = kernel((count, members, weights, all) => {
  for (const p of parallel(count)) {
    const slot = append(members[p % 3][1], p);
    weights[p % 3][1][slot] = 2 * p;
    if (p % 4 === 0) all.push(p);
  }
  let [matching, sum] = [0, 0];
  for (const [i, j, k] of active(members)) if (weights[i][j][k] === 2 * members[i][j][k]) matching++;
  for (const k of parallel(all.length)) sum += all[k];
  for (const i of parallel(3)) {
    if (i === 1) members[i][1].length = 40;
    if (i === 2) deactivate(members, i, 1);
  }
  return { matching, sum, length: members[1][1].length, gone: weights[1][1][40] + weights[2][1][0] };
});

export function elements(use) {
  test('a view of a struct activates its cell when it is written, in a grid of more than 2^31 cells', async () => {
    const fields = use().fields(
      layout(
        place({ time: f32 }),
        dense([2, 4], place({ stress: Stress })),
        pointer([16, 16, 16], pointer([32, 32, 32], bitmasked([4, 4, 4], place({ nodes: Node })))),
      ),
    );
    const { time, stress, nodes } = fields;
    expect(await scatter(time, stress, nodes)).toBe(600);
    expect(await time.read()).toEqual(Float32Array.of(0.5));
    expect((await stress.read())[6]).toEqual(Stress(1, 2, 0.5, 4, 5, 6));
    const { indices, values } = await nodes.readActive();
    expect([...indices]).toEqual([0, 7, 4, 0, 7, 999, 500, 7, 999, 1000, 7, 4, 1000, 7, 999]);
    expect(values[0]).toEqual(
      new Node({ velocity: vec3(100, 200, 50), hits: 100, seen: true, sides: [50, 50] }),
    );
    expect((await scatter.check(time, stress, nodes)).message).toMatch(/agree/);
  });

  test('appends lose nothing, in lists that lie in place and in chunks', async () => {
    const fields = use().fields(
      layout(
        dense([30, 20], dynamic(5000, place({ members: i32, weights: f32 }))),
        dynamic(1000, place({ all: u32 })),
      ),
    );
    const { members, weights, all } = fields;
    const lengths = async () => [...(await members.lengths())].filter(Boolean);
    expect(await sort(3000, members, weights, all)).toEqual({
      matching: 3000,
      sum: 1_123_500,
      length: 40,
      gone: 0,
    });
    expect([await lengths(), await all.countActive()]).toEqual([[1000, 40], 750]);
    await expect(sort(3000, members, weights, all)).rejects.toThrow(
      'A list of `all` is full: its capacity is 1000.',
    );
    members.deactivateAll();
    deactivate(all);
    expect([await lengths(), await all.countActive()]).toEqual([[], 0]);
  });
}

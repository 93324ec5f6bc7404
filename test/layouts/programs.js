/** One text for every layout, against the model. */
import { activate, active, deactivate, f32, i32, isActive, kernel, parallel, u8 } from 'isokernel';
import { expect, test } from 'vitest';
import { contentsOf, modelOf, treeOf } from './model.js';

/** Each has `mass` and `next`, 48 by 48. */
const LAYOUTS = {
  'blocks behind pointers': [
    ['pointer', [6, 6], ['dense', [8, 8], { mass: f32 }], ['dense', [8, 8], { next: f32 }]],
  ],
  'masks behind two pointers, in odd sizes': [
    ['pointer', [2, 4], ['pointer', [4, 2], ['bitmasked', [6, 6], { flag: u8, mass: f32 }]]],
    ['bitmasked', [16, 8], ['dense', [3, 6], { next: i32 }]],
  ],
  'tiles and a plain grid': [
    { time: u8 },
    ['dense', [6, 3], ['dense', [8, 16], { mass: f32, other: i32 }]],
    ['dense', [48, 48], { next: f32 }],
  ],
  'single cells behind pointers, and lists': [
    ['bitmasked', [12, 12], ['pointer', [4, 4], { mass: f32 }]],
    ['pointer', [24], ['dense', [2], ['dynamic', 48, { next: f32 }]]],
  ],
};

const step = kernel((points, mass, next, round) => {
  for (const p of parallel(points.length / 2)) mass[points[2 * p]][points[2 * p + 1]] += 1 + (p % 3);
  // What this loop activates, it does not visit.
  for (const [i, j] of active(mass)) if (i < 47 && j % 8 === 7 && j < 47) activate(mass, i + 1, j + 1);
  let [cells, total] = [0, 0];
  for (const [i, j] of active(mass)) {
    const left = j > 0 ? mass[i][j - 1] : 0;
    const right = j < 47 ? mass[i][j + 1] : 0;
    next[i][j] += left + 2 * right + (isActive(mass, i - 1, j) ? mass[i - 1][j] + 1 : 0);
    total += mass[i][j];
    cells++;
  }
  for (const [i, j] of active(mass)) if ((i + round) % 24 === 0 && j % 5 === 0) deactivate(mass, i, j);
  return { cells, total };
});

/** Crowded into a few places, so that many iterations activate one cell at once. */
const pointsFor = (round) =>
  Int32Array.from({ length: 4000 }, (_, n) => ((n >> 1) % 7) * (n % 2 ? 5 : 6) + ((n >> 3) % 3) + 4 * round);

export function programs(use, { layouts }) {
  test.each(Object.keys(LAYOUTS).slice(0, layouts))('%s', async (name) => {
    const [fields, model] = [use().fields(treeOf(LAYOUTS[name])), modelOf(LAYOUTS[name])];
    for (let round = 0; round < 3; round++) {
      const points = pointsFor(round);
      const expected = step.fn(points, model.mass, model.next, round);
      expect(await step(points, fields.mass, fields.next, round)).toEqual(expected);
      for (const field of ['mass', 'next'])
        expect(await contentsOf(fields[field])).toEqual(model[field].model.contents);
    }
    expect((await step.check(pointsFor(1), fields.mass, fields.next, 5)).message).toMatch(/agree/);
    fields.free();
  });
}

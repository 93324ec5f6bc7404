/** Lists of objects with no declared type give what JavaScript does, at any length. */
import { kernel, mat, mat2, parallel, vec2, vec3 } from 'isokernel';
import { expect, test } from 'vitest';

export const listOf = (length, make) => Array.from({ length }, (_, n) => make(n));

export class Ball {
  constructor(n) {
    this.name = `ball ${n}`;
    this.self = this;
    this.at = vec2(n, 2 * n);
    this.speed = n % 5;
  }

  get isMoving() {
    return this.speed > 0;
  }

  step(dt) {
    if (this.isMoving) this.at = this.at.add(this.speed * dt);
  }
}

/** For each: a function, and what makes its arguments for a length. The answers are exact in f64. */
export const PROGRAMS = {
  'numbers and booleans': [
    (ps, by) => {
      let live = 0;
      for (const i of parallel(ps.length)) {
        const p = ps[i];
        if (p.alive) p.x += p.mass * by;
        p.alive = p.x > 2 ** 40 + 20;
        if (p.alive) live++;
      }
      return live;
    },
    (length) => [listOf(length, (n) => ({ x: 2 ** 40 + n, alive: n % 3 > 0, mass: n, later() {} })), 3],
  ],
  'methods, getters and vectors': [
    (balls, dt) => {
      for (const i of parallel(balls.length)) if (balls[i] instanceof Ball) balls[i].step(dt);
    },
    (length) => [listOf(length, (n) => new Ball(n)), 2],
  ],
  'nested objects, arrays and strings': [
    ({ cells }) => {
      for (const i of parallel(cells.length)) {
        const cell = cells[i];
        for (const other of cell.around) cell.sum.total += cells[other].pair[0];
        cell.bytes[1] += 200;
        if (cell.kind === 'wet') cell.kind = 'dry';
        else if (i % 4 === 0) cell.box = { high: cell.box.low, low: i };
      }
    },
    (length) => [
      {
        cells: listOf(length, (n) => ({
          kind: n % 2 ? 'wet' : 'sand',
          pair: [n, 1],
          bytes: Uint8Array.of(1, n),
          around: listOf((n + length) % 3, (k) => (n + k) % length),
          sum: { total: 1 },
          box: { low: 1, high: 2 },
        })),
      },
    ],
  ],
  'vectors and matrices': [
    (points, turns, wides, out) => {
      for (const i of parallel(points.length)) {
        points[i] = points[i].add(turns[i].determinant());
        out[i] = { sum: points[i].sum(), corner: wides[i].at(1, 2) };
      }
    },
    (length) => [
      listOf(length, (n) => vec3(2 ** 30 + 1, n, 1)),
      listOf(length, (n) => mat2(n, 1, 2, 3)),
      listOf(length, (n) => mat(2, 3)(1, 2, 3, 4, 5, n)),
      Array(length).fill(Object.freeze({ sum: 0, corner: 0 })),
    ],
  ],
  'one object listed twice': [
    (ps, out) => {
      for (const i of parallel(ps.length)) for (const other of ps) if (other !== ps[i]) out[i] += other.mass;
    },
    (length) => {
      const ps = listOf(length, (n) => ({ mass: n + 1 }));
      return [ps.map((p, n) => (n % 3 === 2 ? ps[0] : p)), new Int32Array(length)];
    },
  ],
  'whole numbers beside f32 data': [
    (ps, halves, codes) => {
      for (const i of parallel(ps.length)) {
        halves[i] = ps[i].x * 0.5;
        codes[i] = ((ps[i].id * 16807) % 1009) + (ps[i].time - ps[0].time > 1 ? ps[i].colour & 255 : 0);
      }
    },
    (length) => [
      listOf(length, (n) => ({ x: n + 0.5, id: 2 ** 24 + n, time: 1.7e12 + n, colour: 0xff880000 + n })),
      new Float32Array(length),
      new Int32Array(length),
    ],
  ],
  'booleans, and lists three deep': [
    (flags, cube) => {
      for (const i of parallel(flags.length)) {
        for (const row of cube[i]) for (let n = 0; n < row.length; n++) row[n] += flags[i] ? n : 7;
        flags[i] = !flags[i];
      }
    },
    (length) => [
      listOf(length, (n) => n % 3 > 0),
      listOf(length, (n) => [[n, 1], listOf(1 + (n % 2), () => 2)]),
    ],
  ],
  'a grid, and the order of fields': [
    (grid) => {
      let code = 0;
      for (const row of grid) for (const value of Object.values(row[1])) code = (code * 3 + value) % 1009;
      for (const [y, x] of parallel(grid.length, 2)) grid[y][x].b -= grid[y][x].a;
      return code;
    },
    (length) => [listOf(length, (y) => listOf(2, (x) => ({ b: y, a: x + 1 })))],
  ],
};

/** Functions are equal only to themselves, and `toEqual` passes over the order of keys. */
const textOf = (value) => JSON.stringify(value, (key, one) => (key === 'self' ? undefined : one));

export async function expectAsJavaScript(launch, fn, make) {
  const [actual, expected] = [make(), make()];
  expect(await launch(...actual)).toBe(fn(...expected));
  expect(textOf(actual)).toBe(textOf(expected));
}

export function ordinary(device, { programs }) {
  test.each(Object.entries(PROGRAMS).slice(0, programs))('%s', async (_, [fn, make]) => {
    const launch = kernel(fn).on(device());
    for (const length of [3, 300]) await expectAsJavaScript(launch, fn, () => make(length));
  });
}

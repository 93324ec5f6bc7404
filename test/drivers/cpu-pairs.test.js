/** Loops over all pairs, whose lanes share what they load of the other of each pair. */
import { f64, i32, kernel, openDevice, parallel, struct } from 'isokernel';
import { expect, test } from 'vitest';
import { ints } from '../conformance/inputs.js';

const device = await openDevice('cpu');

test('the lanes of a triangle go in step, and each has only its own rounds', () => {
  const fn = (points, nearest, count, skip, end) => {
    let total = 0;
    for (const i of parallel(count)) {
      if (i % 7 === 0) continue;
      let [best, at] = [Infinity, -1];
      for (let j = i + skip; j < end; j++) {
        let squared = 0;
        for (let axis = 0; axis < 3; axis++) squared += (points[3 * i + axis] - points[3 * j + axis]) ** 2;
        if (squared > 300) continue;
        if (squared < best) [best, at] = [squared, j];
        total += squared;
      }
      nearest[i] = at;
    }
    return total;
  };
  const [compiled, points] = [kernel(fn).on(device), ints(Float64Array, 3 * 301, -9, 9, 1)];
  for (const sizes of [
    [301, 1, 301],
    [301, 0, 150],
    [45, 40, 301],
    [301, 400, 301],
  ]) {
    const [ours, theirs] = [0, 1].map(() => new Int32Array(301));
    expect(compiled.sync(points, ours, ...sizes)).toBe(fn(points, theirs, ...sizes));
    expect(ours).toEqual(theirs);
  }
  expect(() => compiled.sync(points, new Int32Array(301), 301, 1, 302)).toThrow(/903/);
  expect(() => compiled.sync(points, new Int32Array(301), 301, -2, 301)).toThrow(/-3/);
});

test('a load after `if (j === i) continue` is made once, and only if it is in range', () => {
  const fn = (x, out, others, offset) => {
    for (const i of parallel(out.length)) {
      let sum = 0;
      for (let j = 0; j < others; j++) {
        if (j === i) continue;
        sum += Math.abs(x[i + offset] - x[j]);
      }
      out[i] = sum;
    }
  };
  const [compiled, x] = [kernel(fn).on(device), ints(Float64Array, 100, -9, 9, 2)];
  for (const [count, ...rest] of [
    [100, 100, 0],
    [97, 50, 3],
    [100, 0, 2 ** 30],
    [1, 1, -(2 ** 30)],
  ]) {
    const [ours, theirs] = [0, 1].map(() => new Float64Array(count));
    compiled.sync(x, ours, ...rest);
    fn(x, theirs, ...rest);
    expect(ours).toEqual(theirs);
  }
  expect(() => compiled.sync(x, new Float64Array(100), 100, 1)).toThrow(/100/);
});

test('so is a load of a field', async () => {
  class Body extends struct({ id: i32, x: f64, y: f64 }) {}
  const fn = (bodies, out) => {
    for (const i of parallel(out.length)) {
      let sum = 0;
      for (let j = 0; j < out.length; j++) {
        if (j !== i) sum += bodies[i].y * bodies[j].x + bodies[i].id;
      }
      out[i] = sum;
    }
  };
  const bodies = Array.from({ length: 70 }, (_, id) => new Body({ id, x: id % 5, y: 3 - id }));
  const [ours, theirs] = [0, 1].map(() => new Float64Array(70));
  const stored = device.from(bodies);
  await kernel(fn)(stored, ours);
  fn(bodies, theirs);
  expect(ours).toEqual(theirs);
});

import { mat2, mat3, mat4, random, vec2, vec3, vec4 } from 'isokernel';
import { describe, expect, test } from 'vitest';

const entries = (seed: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => 1 + Math.floor(random(seed, index) * 9));

/** The product of two flat square matrices, by the definition. */
function product(a: number[], b: number[], size: number): number[] {
  return a.map((_, index) => {
    const column = index % size;
    let sum = 0;
    for (let k = 0; k < size; k++) sum += a[index - column + k] * b[k * size + column];
    return sum;
  });
}

describe('matrices', () => {
  const m = mat3(1, 2, 3, 4, 5, 6, 7, 8, 10);

  test('are made row by row', () => {
    expect(m).toEqual(mat3(vec3(1, 2, 3), vec3(4, 5, 6), vec3(7, 8, 10)));
    expect(mat2(1, 2, 3, 4)).toEqual(mat2(vec2(1, 2), vec2(3, 4)));
    expect(mat4().toArray()).toEqual(Array.from({ length: 16 }, () => 0));
    expect(m.row(1)).toEqual(vec3(4, 5, 6));
    expect(m.column(1)).toEqual(vec3(2, 5, 8));
    expect(m.at(0, 2)).toBe(3);
  });

  test('transpose and have a trace', () => {
    expect(m.transpose()).toEqual(mat3(1, 4, 7, 2, 5, 8, 3, 6, 10));
    expect(m.diagonal()).toEqual(vec3(1, 5, 10));
    expect([mat2.identity().trace(), m.trace(), mat4.identity().trace()]).toEqual([2, 16, 4]);
  });

  test('work entry by entry', () => {
    expect(m.add(m)).toEqual(m.mul(2));
    expect(m.sub(m.mul(2))).toEqual(m.neg());
    expect(mat2(1, 4, 9, 16).map(Math.sqrt)).toEqual(mat2(1, 2, 3, 4));
    expect([m.equals(m.mul(mat3.identity())), m.equals(m.transpose())]).toEqual([true, false]);
  });

  test('multiply a column vector', () => {
    expect(mat2(0, -1, 1, 0).mul(vec2(2, 1))).toEqual(vec2(-1, 2));
    expect(m.mul(vec3(1, 10, 100))).toEqual(vec3(321, 654, 1087));
    expect(mat4.identity().mul(vec4(1, 2, 3, 4))).toEqual(vec4(1, 2, 3, 4));
  });

  test('multiply each other', () => {
    const [a, b] = [entries(1, 16), entries(2, 16)];
    expect(mat2.load(a).mul(mat2.load(b)).toArray()).toEqual(product(a.slice(0, 4), b, 2));
    expect(mat3.load(a).mul(mat3.load(b)).toArray()).toEqual(product(a.slice(0, 9), b, 3));
    expect(mat4.load(a).mul(mat4.load(b)).toArray()).toEqual(product(a, b, 4));
  });

  test('come from outer products', () => {
    expect(mat2.outer(vec2(1, 2), vec2(3, 4))).toEqual(mat2(3, 4, 6, 8));
    expect(mat3.outer(vec3(1, 2, 3), vec3(4, 5, 6)).at(2, 0)).toBe(12);
    expect(mat4.outer(vec4(1, 2, 3, 4), vec4(5, 6, 7, 8)).at(1, 3)).toBe(16);
  });

  test('go to and from flat arrays', () => {
    const flat = new Float64Array(11);
    m.store(flat, 1);
    expect([...flat]).toEqual([0, ...m.toArray(), 0]);
    expect(mat3.load(flat, 1)).toEqual(m);
  });
});

/** Never called: the type checker is the test. */
export function wrongSizes(): void {
  // @ts-expect-error Three entries are too few.
  mat2(1, 2, 3);
  // @ts-expect-error The sizes differ.
  mat3().mul(vec4());
}

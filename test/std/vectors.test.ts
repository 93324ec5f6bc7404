import { Vec3, vec2, vec3, vec4 } from 'isokernel';
import { describe, expect, test } from 'vitest';

describe('vectors', () => {
  const a = vec3(1, -2, 3);
  const b = vec3(4, 5, -6);

  test('are made from components, one number, or nothing', () => {
    expect({ ...vec4(1, 2, 3, 4) }).toEqual({ x: 1, y: 2, z: 3, w: 4 });
    expect(vec3(7)).toEqual(vec3(7, 7, 7));
    expect(vec2()).toEqual(vec2(0, 0));
    expect(a.add(b)).toBeInstanceOf(Vec3);
  });

  test('work component by component, with a vector or a number', () => {
    expect(a.add(b)).toEqual(vec3(5, 3, -3));
    expect(a.sub(1)).toEqual(vec3(0, -3, 2));
    expect(a.mul(b)).toEqual(vec3(4, -10, -18));
    expect(vec4(2, 4, 6, 8).div(2)).toEqual(vec4(1, 2, 3, 4));
    expect(a.min(b)).toEqual(vec3(1, -2, -6));
    expect(a.max(2)).toEqual(vec3(2, 2, 3));
    expect(a.clamp(-1, vec3(0, 1, 2))).toEqual(vec3(0, -1, 2));
    expect(a.neg()).toEqual(vec3(-1, 2, -3));
    expect(a.abs()).toEqual(vec3(1, 2, 3));
    expect(vec2(1.25, -1.25).floor()).toEqual(vec2(1, -2));
    expect(vec2(1.25, -1.25).fract()).toEqual(vec2(0.25, 0.75));
    expect(a.map((component) => component ** 2)).toEqual(vec3(1, 4, 9));
    expect(a).toEqual(vec3(1, -2, 3));
  });

  test('have geometry', () => {
    expect(a.dot(b)).toBe(-24);
    expect(a.cross(b)).toEqual(vec3(-3, 18, 13));
    expect(vec2(2, 0).cross(vec2(1, 3))).toBe(6);
    expect(a.lengthSquared()).toBe(14);
    expect(vec4(1).length()).toBe(2);
    expect(vec2(1, 1).distance(vec2(4, 5))).toBe(5);
    expect(
      vec3(3, 0, 4)
        .normalize()
        .distance(vec3(0.6, 0, 0.8)),
    ).toBeLessThan(1e-15);
    expect(vec2(1, -1).reflect(vec2(0, 1))).toEqual(vec2(1, 1));
  });

  test('blend, and reach both ends exactly', () => {
    expect(a.mix(b, 0.5)).toEqual(vec3(2.5, 1.5, -1.5));
    expect(vec2(0.1, 1e20).lerp(vec2(1e20, 0.1), vec2(0, 1))).toEqual(vec2(0.1, 0.1));
  });

  test('compare as numbers do', () => {
    expect(a.equals(vec3(1, -2, 3))).toBe(true);
    expect(a.equals(vec3(1, -2, 4))).toBe(false);
    expect(vec2(0, Infinity).equals(vec2(-0, Infinity))).toBe(true);
    expect(vec2(NaN).equals(vec2(NaN))).toBe(false);
  });

  test('go to and from flat arrays', () => {
    const flat = new Float32Array(5);
    a.store(flat, 1);
    expect([...flat]).toEqual([0, 1, -2, 3, 0]);
    expect(vec3.load(flat, 1)).toEqual(a);
    expect(vec2.load(flat).toArray()).toEqual([0, 1]);
    expect(vec4.load(flat, 1).at(2)).toBe(3);
  });
});

/** Never called: the type checker is the test. */
export function wrongSizes(): void {
  // @ts-expect-error Two components are too few.
  vec3(1, 2);
  // @ts-expect-error The sizes differ.
  vec2().add(vec3());
}

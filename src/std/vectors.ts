/** Vectors of two to four numbers, as immutable values. They work alike on the host and in kernels. */
import { library } from './library.ts';

/** A flat array that can be written: a typed array, or `number[]`. */
export interface WritableNumbers {
  [index: number]: number;
}

const plus = (a: number, b: number): number => a + b;
const minus = (a: number, b: number): number => a - b;
const times = (a: number, b: number): number => a * b;
const over = (a: number, b: number): number => a / b;

/** What `Vec2`, `Vec3` and `Vec4` share. A number as an operand stands for a vector with it in every component. */
export abstract class Vector<Self extends Vector<Self>> {
  /** The vector of `fn` of each component. */
  abstract map(fn: (component: number) => number): Self;
  /** The vector of `fn` of each component and its counterpart in `other`. */
  abstract zip(other: Self | number, fn: (a: number, b: number) => number): Self;
  /** The sum of the components. */
  abstract sum(): number;
  abstract toArray(): number[];

  /** Component `index`, where `x` is 0. */
  at(index: number): number {
    return this.toArray()[index];
  }

  /** Writes the components to `array[offset]` and onwards. */
  store(array: WritableNumbers, offset = 0): void {
    let index = offset;
    for (const component of this.toArray()) array[index++] = component;
  }

  add(other: Self | number): Self {
    return this.zip(other, plus);
  }

  sub(other: Self | number): Self {
    return this.zip(other, minus);
  }

  /** The product, component by component. */
  mul(other: Self | number): Self {
    return this.zip(other, times);
  }

  div(other: Self | number): Self {
    return this.zip(other, over);
  }

  min(other: Self | number): Self {
    return this.zip(other, Math.min);
  }

  max(other: Self | number): Self {
    return this.zip(other, Math.max);
  }

  clamp(least: Self | number, greatest: Self | number): Self {
    return this.max(least).min(greatest);
  }

  neg(): Self {
    return this.map((component) => -component);
  }

  abs(): Self {
    return this.map(Math.abs);
  }

  floor(): Self {
    return this.map(Math.floor);
  }

  /** What each component has above its floor. */
  fract(): Self {
    return this.map((component) => component - Math.floor(component));
  }

  dot(other: Self): number {
    return this.mul(other).sum();
  }

  lengthSquared(): number {
    return this.map((component) => component * component).sum();
  }

  length(): number {
    return Math.sqrt(this.lengthSquared());
  }

  distance(other: Self): number {
    return this.sub(other).length();
  }

  /** The same direction with length 1. The zero vector gives NaN. */
  normalize(): Self {
    return this.mul(1 / Math.sqrt(this.lengthSquared()));
  }

  /** The blend `this * (1 - t) + other * t`. */
  mix(other: Self, t: Self | number): Self {
    return this.zip(t, (component, weight) => component * (1 - weight)).add(other.mul(t));
  }

  /** Another name for `mix`. */
  lerp(other: Self, t: Self | number): Self {
    return this.mix(other, t);
  }

  /** This direction after a bounce off a surface whose `normal` has length 1. */
  reflect(normal: Self): Self {
    return this.sub(normal.mul(2 * this.dot(normal)));
  }

  /** Whether each component is `===` its counterpart. */
  equals(other: Self): boolean {
    return this.zip(other, (a, b) => (a === b ? 0 : 1)).sum() === 0;
  }
}

/**
 * A vector of two numbers, made by `vec2`.
 *
 * @example
 * const step = (position: Vec2, velocity: Vec2, dt: number): Vec2 => position.add(velocity.mul(dt));
 */
export class Vec2 extends Vector<Vec2> {
  declare readonly x: number;
  declare readonly y: number;

  constructor(x: number, y: number) {
    super();
    this.x = x;
    this.y = y;
  }

  map(fn: (component: number) => number): Vec2 {
    return new Vec2(fn(this.x), fn(this.y));
  }

  zip(other: Vec2 | number, fn: (a: number, b: number) => number): Vec2 {
    const that = typeof other === 'number' ? vec2(other) : other;
    return new Vec2(fn(this.x, that.x), fn(this.y, that.y));
  }

  sum(): number {
    return this.x + this.y;
  }

  toArray(): [x: number, y: number] {
    return [this.x, this.y];
  }

  /** The signed area of the parallelogram of the two: the `z` of their cross product in space. */
  cross(other: Vec2): number {
    return this.x * other.y - this.y * other.x;
  }
}

/**
 * Makes a `Vec2` from two components, or from one for all of them. With none it is zero.
 *
 * @example
 * vec2(3, 4).length(); // 5
 * vec2.load(points, 2 * i).add(1).store(points, 2 * i);
 */
export function vec2(all?: number): Vec2;
export function vec2(x: number, y: number): Vec2;
export function vec2(x = 0, y = x): Vec2 {
  return new Vec2(x, y);
}

/** Reads two numbers from `array[offset]` and onwards. */
vec2.load = (array: ArrayLike<number>, offset = 0): Vec2 => new Vec2(array[offset], array[offset + 1]);

/**
 * A vector of three numbers, made by `vec3`.
 *
 * @example
 * const step = (position: Vec3, velocity: Vec3, dt: number): Vec3 => position.add(velocity.mul(dt));
 */
export class Vec3 extends Vector<Vec3> {
  declare readonly x: number;
  declare readonly y: number;
  declare readonly z: number;

  constructor(x: number, y: number, z: number) {
    super();
    this.x = x;
    this.y = y;
    this.z = z;
  }

  map(fn: (component: number) => number): Vec3 {
    return new Vec3(fn(this.x), fn(this.y), fn(this.z));
  }

  zip(other: Vec3 | number, fn: (a: number, b: number) => number): Vec3 {
    const that = typeof other === 'number' ? vec3(other) : other;
    return new Vec3(fn(this.x, that.x), fn(this.y, that.y), fn(this.z, that.z));
  }

  sum(): number {
    return this.x + this.y + this.z;
  }

  toArray(): [x: number, y: number, z: number] {
    return [this.x, this.y, this.z];
  }

  /** The right-handed cross product. */
  cross(other: Vec3): Vec3 {
    return new Vec3(
      this.y * other.z - this.z * other.y,
      this.z * other.x - this.x * other.z,
      this.x * other.y - this.y * other.x,
    );
  }
}

/**
 * Makes a `Vec3` from three components, or from one for all of them. With none it is zero.
 *
 * @example
 * vec3(1, 0, 0).cross(vec3(0, 1, 0)).z; // 1
 * vec3.load(points, 3 * i).add(1).store(points, 3 * i);
 */
export function vec3(all?: number): Vec3;
export function vec3(x: number, y: number, z: number): Vec3;
export function vec3(x = 0, y = x, z = x): Vec3 {
  return new Vec3(x, y, z);
}

/** Reads three numbers from `array[offset]` and onwards. */
vec3.load = (array: ArrayLike<number>, offset = 0): Vec3 =>
  new Vec3(array[offset], array[offset + 1], array[offset + 2]);

/**
 * A vector of four numbers, made by `vec4`.
 *
 * @example
 * const step = (position: Vec4, velocity: Vec4, dt: number): Vec4 => position.add(velocity.mul(dt));
 */
export class Vec4 extends Vector<Vec4> {
  declare readonly x: number;
  declare readonly y: number;
  declare readonly z: number;
  declare readonly w: number;

  constructor(x: number, y: number, z: number, w: number) {
    super();
    this.x = x;
    this.y = y;
    this.z = z;
    this.w = w;
  }

  map(fn: (component: number) => number): Vec4 {
    return new Vec4(fn(this.x), fn(this.y), fn(this.z), fn(this.w));
  }

  zip(other: Vec4 | number, fn: (a: number, b: number) => number): Vec4 {
    const that = typeof other === 'number' ? vec4(other) : other;
    return new Vec4(fn(this.x, that.x), fn(this.y, that.y), fn(this.z, that.z), fn(this.w, that.w));
  }

  sum(): number {
    return this.x + this.y + this.z + this.w;
  }

  toArray(): [x: number, y: number, z: number, w: number] {
    return [this.x, this.y, this.z, this.w];
  }
}

/**
 * Makes a `Vec4` from four components, or from one for all of them. With none it is zero.
 *
 * @example
 * vec4(1, 2, 3, 4).mul(2).w; // 8
 * vec4.load(points, 4 * i).add(1).store(points, 4 * i);
 */
export function vec4(all?: number): Vec4;
export function vec4(x: number, y: number, z: number, w: number): Vec4;
export function vec4(x = 0, y = x, z = x, w = x): Vec4 {
  return new Vec4(x, y, z, w);
}

/** Reads four numbers from `array[offset]` and onwards. */
vec4.load = (array: ArrayLike<number>, offset = 0): Vec4 =>
  new Vec4(array[offset], array[offset + 1], array[offset + 2], array[offset + 3]);

library(() => ({ plus, minus, times, over, Vector, Vec2, Vec3, Vec4, vec2, vec3, vec4 }));

/**
 * The texels of one level around a point, by the formulas of OpenCL's "Image Addressing and Filtering". Coordinates are
 * rounded to f32 at each step, so that the host and both precisions pick the same texels.
 */
import { library } from '../library.ts';
import { roundEven, toInt } from '../math/primitives.ts';
import type { Vec4 } from '../vectors.ts';
import { acrossEdge } from './cubes.ts';
import { MODE } from './modes.ts';
import { loadTexel, within } from './texels.ts';
import type { Texture } from './texture.ts';

/** A place in an image. `slice` is its layer, and a cubemap's first face there. */
export interface Point {
  readonly u: number;
  readonly v: number;
  readonly w: number;
  readonly slice: number;
  readonly face: number;
}

/** A coordinate in texels, brought into the first period of a mode that repeats. */
function unwound(texture: Texture, axis: number, coordinate: number, size: number): number {
  const isNormalized = texture.has(MODE.normalized);
  const period = isNormalized ? 1 : size;
  let s = Math.fround(coordinate);
  if (texture.has(MODE.repeat << axis)) s = Math.fround(s - period * Math.floor(s / period));
  else if (texture.has(MODE.mirror << axis)) s = Math.abs(s - 2 * period * roundEven(s / (2 * period)));
  return isNormalized ? Math.fround(s * size) : s;
}

/** The two texels along one axis that a coordinate lies between, or the one that it lies in. */
export class Pair {
  declare private readonly size: number;
  declare readonly repeats: boolean;
  declare readonly hasBorder: boolean;
  declare private readonly first: number;
  declare private readonly fraction: number;

  constructor(texture: Texture, axis: number, coordinate: number, size: number, blends: boolean) {
    const u = unwound(texture, axis, coordinate, size);
    const bounded = within(blends ? Math.fround(u - 0.5) : u, -2, size);
    const whole = Math.floor(bounded);
    this.size = size;
    this.repeats = texture.has(MODE.repeat << axis);
    this.hasBorder = texture.has(MODE.border << axis);
    this.first = toInt(whole);
    this.fraction = blends ? bounded - whole : 0;
  }

  /** `side` is 0 or 1. This may be outside the image. */
  at(side: number): number {
    return (this.first + side) | 0;
  }

  index(side: number): number {
    const { size } = this;
    const at = this.at(side);
    const wrapped = !this.repeats ? at : at < 0 ? size - 1 : at < size ? at : 0;
    return Math.min(Math.max(wrapped, 0), size - 1);
  }

  isBorder(side: number): boolean {
    return this.hasBorder && this.index(side) !== this.at(side);
  }

  weight(side: number): number {
    return side === 0 ? 1 - this.fraction : this.fraction;
  }
}

/** A corner's number has a bit for each axis, with x lowest. */
export class Footprint {
  declare readonly texture: Texture;
  declare readonly point: Point;
  declare readonly across: Pair;
  declare readonly down: Pair;
  declare readonly deep: Pair;

  constructor(texture: Texture, point: Point, blends: boolean) {
    const { width, height, slices } = texture.geometry;
    this.texture = texture;
    this.point = point;
    this.across = new Pair(texture, 0, point.u, width, blends);
    this.down = new Pair(texture, 1, point.v, height, blends);
    this.deep = new Pair(texture, 2, point.w, slices, blends);
  }

  weight(corner: number): number {
    const { texture } = this;
    let weight = this.across.weight(corner & 1);
    if (texture.has(MODE.plane)) weight *= this.down.weight((corner >> 1) & 1);
    return texture.has(MODE.volume) ? weight * this.deep.weight(corner >> 2) : weight;
  }

  texel(corner: number): Vec4 {
    const { texture, point, across, down, deep } = this;
    const [i, j, k] = [corner & 1, (corner >> 1) & 1, corner >> 2];
    const [isPlane, isVolume] = [texture.has(MODE.plane), texture.has(MODE.volume)];
    let [x, y, z] = [across.index(i), isPlane ? down.index(j) : 0, isVolume ? deep.index(k) : point.face];
    if (texture.has(MODE.seamless))
      ({ x, y, z } = acrossEdge(point.face, texture.geometry.width, across.at(i), down.at(j)));
    const isBorder = across.isBorder(i) || (isPlane && down.isBorder(j)) || (isVolume && deep.isBorder(k));
    return loadTexel(texture, texture.addressOf(x, y, point.slice + z), isBorder);
  }
}

library(() => ({ within, unwound, Pair, Footprint, roundEven, toInt, acrossEdge, loadTexel, MODE }));

/** Filtering within a level and between levels. */
import { library } from '../library.ts';
import { roundEven, toInt } from '../math/primitives.ts';
import { type Vec2, Vec3, Vec4 } from '../vectors.ts';
import { faceOf, onFace } from './cubes.ts';
import { Footprint, type Point } from './footprint.ts';
import { filterByHardware, usesHardware } from './hardware.ts';
import { MODE } from './modes.ts';
import { finish, within } from './texels.ts';
import type { Texture } from './texture.ts';

/**
 * A place in an image: a number for each dimension or a direction for a cubemap, and then the layer of an array.
 *
 * @example
 * const centre: Coordinates = vec2(0.5, 0.5);
 */
export type Coordinates = number | Vec2 | Vec3 | Vec4 | readonly number[];

export interface Parts {
  readonly x: number;
  readonly y?: number | undefined;
  readonly z?: number | undefined;
  readonly w?: number | undefined;
}

export function partsOf(given: Coordinates): Parts {
  if (typeof given === 'number') return { x: given };
  if ('x' in given) return given;
  const [x, y, z, w] = given;
  return { x, y, z, w };
}

function spatial(given: Coordinates, otherwise = 0): Vec3 {
  const { x, y = otherwise, z = otherwise } = partsOf(given);
  return new Vec3(x, y, z);
}

function pointOf(texture: Texture, at: Coordinates): Point {
  if (!texture.has(MODE.sampled))
    throw new TypeError('This handle has no sampler. Make one that has with `image.sampled()`.');
  const parts = partsOf(at);
  const given = parts.y === undefined ? 1 : parts.z === undefined ? 2 : parts.w === undefined ? 3 : 4;
  const [isCube, isLayered] = [texture.has(MODE.cube), texture.has(MODE.layered)];
  const { slices } = texture.geometry;
  const needed = isCube && slices > 6 ? 4 : texture.rank;
  if (isCube ? given < needed : texture.needsMoreThan(given))
    throw new RangeError(`Sampling this image takes a vector of ${needed} coordinates.`);
  const place = spatial(at, 0.5);
  const layerAt = (coordinate: number, layers: number): number =>
    isLayered ? Math.min(Math.max(toInt(roundEven(within(coordinate, 0, layers))), 0), layers - 1) : 0;
  if (!isCube) {
    const slice = layerAt(texture.has(MODE.plane) ? place.z : place.y, slices);
    return { u: place.x, v: place.y, w: place.z, slice, face: 0 };
  }
  const face = faceOf(place);
  const { x, y, z } = onFace(face, place);
  const slice = 6 * layerAt(parts.w ?? 0, Math.floor(slices / 6));
  return { u: 0.5 * (x / z + 1), v: 0.5 * (y / z + 1), w: 0, slice, face };
}

/** True if a texel takes little code, so that the corners are written out. Otherwise they are a loop, which compiles sooner. */
const isPlain = (texture: Texture): boolean =>
  texture.isSureOf(MODE.bits16 | MODE.bits32 | MODE.float) &&
  !texture.mayHave(MODE.seamless) &&
  texture.storage.readable.length === 1;

function blended(footprint: Footprint): Vec4 {
  const { texture } = footprint;
  const blends = texture.has(MODE.linear);
  if (!texture.mayHave(MODE.linear)) return footprint.texel(0);
  const corners = !blends ? 1 : texture.has(MODE.volume) ? 8 : texture.has(MODE.plane) ? 4 : 2;
  const term = (corner: number): Vec4 => footprint.texel(corner).mul(footprint.weight(corner));
  const upTo = (corner: number): Vec4 => (corner === 0 ? term(0) : upTo(corner - 1).add(term(corner)));
  if (isPlain(texture) && texture.isSureOf(MODE.linear | MODE.plane | MODE.volume)) return upTo(corners - 1);
  let sum = new Vec4(0, 0, 0, 0);
  for (let corner = 0; corner < corners; corner++) sum = sum.add(term(corner));
  return sum;
}

function filtered(texture: Texture, point: Point): Vec4 {
  const footprint = new Footprint(texture, point, texture.has(MODE.linear));
  const fetched = usesHardware(texture) ? filterByHardware(footprint) : null;
  return fetched ?? blended(footprint);
}

/** Coordinates that are not normalised count the texels of level 0. */
function atLevel(texture: Texture, point: Point, level: number): Vec4 {
  const lower = texture.from(level);
  const [full, own] = [texture.geometry, lower.geometry];
  const scaled = (coordinate: number, size: number, fullSize: number): number =>
    texture.has(MODE.normalized) || size === fullSize
      ? coordinate
      : coordinate * Math.fround(size / fullSize);
  return filtered(lower, {
    ...point,
    u: scaled(point.u, own.width, full.width),
    v: scaled(point.v, own.height, full.height),
    w: scaled(point.w, own.slices, full.slices),
  });
}

/** Every sample goes through here. */
export function sample(texture: Texture, at: Coordinates, level: number | undefined): Vec4 {
  const point = pointOf(texture, at);
  if (level === undefined || !texture.mayHave(MODE.mipmapped))
    return finish(texture, filtered(texture, point));
  const blends = texture.has(MODE.mipLinear);
  const bounded = within(Math.fround(level), 0, texture.geometry.levels - 1);
  const whole = Math.floor(blends ? bounded : bounded + 0.5);
  const first = toInt(whole) & 31;
  if (!texture.mayHave(MODE.mipLinear)) return finish(texture, atLevel(texture, point, first));
  const fraction = blends ? bounded - whole : 0;
  let sum = new Vec4(0, 0, 0, 0);
  for (let step = 0; step < (fraction > 0 ? 2 : 1); step++)
    sum = sum.add(atLevel(texture, point, first + step).mul(step === 0 ? 1 - fraction : fraction));
  return finish(texture, sum);
}

/** The level at which the longer of two steps from a place is one texel. */
export function levelFor(texture: Texture, at: Coordinates, dx: Coordinates, dy: Coordinates): number {
  const { width, height, slices } = texture.geometry;
  const squared = (gradient: Coordinates): number => {
    let step = spatial(gradient);
    if (texture.has(MODE.cube)) {
      const face = faceOf(spatial(at));
      const [place, change] = [onFace(face, spatial(at)), onFace(face, step)];
      step = change.sub(place.mul(change.z / place.z)).mul(0.5 / place.z);
    }
    const { x, y, z } = texture.has(MODE.normalized) ? step.mul(new Vec3(width, height, slices)) : step;
    return x * x + (texture.has(MODE.plane) ? y * y : 0) + (texture.has(MODE.volume) ? z * z : 0);
  };
  return 0.5 * Math.log2(Math.max(squared(dx), squared(dy), 1));
}

export function gather(texture: Texture, at: Coordinates, channel: number): Vec4 {
  if (!texture.has(MODE.plane) || texture.has(MODE.volume))
    throw new TypeError('`gather` needs a 2-D image, an array of those, or a cubemap.');
  const footprint = new Footprint(texture.without(MODE.volume), pointOf(texture, at), true);
  const pick = (corner: number): number => finish(texture, footprint.texel(corner)).at(channel);
  if (isPlain(texture)) return new Vec4(2, 3, 1, 0).map(pick);
  let [first, second, third, fourth] = [0, 0, 0, 0];
  for (let corner = 0; corner < 4; corner++)
    [first, second, third, fourth] = [second, third, fourth, pick(corner)];
  return new Vec4(third, fourth, second, first);
}

library(() => ({ usesHardware, filterByHardware, partsOf, spatial, pointOf, isPlain, blended, filtered, atLevel, sample, levelFor, gather, roundEven, toInt, Vec3, Vec4, faceOf, onFace, Footprint, within, MODE, finish })); // prettier-ignore

/**
 * Sampling through a card's texture hardware. ROCm 6 gives every axis the mode of the first, and CUDA promises no border
 * for coordinates that count texels. So the hardware only repeats or clamps, on both axes alike, and the rest is done here.
 */
import { library } from '../library.ts';
import { texel, toInt } from '../math/primitives.ts';
import { Vec4 } from '../vectors.ts';
import { type Point, unwound } from './footprint.ts';
import { onHost } from './intrinsics.ts';
import { HARDWARE_NORMALIZED, MODE } from './modes.ts';
import { finish, inSegment } from './texels.ts';
import type { Texture } from './texture.ts';

const never = (): boolean => false;

/** On the host, every handle samples by the formulas. */
export const usesHardware = (texture: Texture): boolean => onHost(never, texture.has(MODE.hardware));

/** The hardware's coordinate along one axis, and the share of the filter's weight that is not on the border. */
function along(
  texture: Texture,
  axis: number,
  coordinate: number,
  size: number,
): [at: number, share: number] {
  const u = unwound(texture, axis, coordinate, size);
  // On the line between two texels, the hardware's rounding could pick either.
  const centre = texture.has(MODE.linear) ? u : Math.floor(u) + 0.5;
  const share = texture.has(MODE.border << axis) ? Math.min(centre + 0.5, size + 0.5 - centre, 1) : 1;
  if (!texture.has(HARDWARE_NORMALIZED)) return [centre, share];
  const kept = texture.has(MODE.repeat << axis) ? centre : Math.min(Math.max(centre, 0.5), size - 0.5);
  return [kept / size, share];
}

export function sampleByHardware(texture: Texture, { u, v }: Point): Vec4 {
  const { storage, geometry } = texture;
  const { low, high } = storage.sampler!;
  const { width, height } = geometry;
  const [x, across] = along(texture, 0, u, width);
  const [y, down] = texture.has(MODE.plane) ? along(texture, 1, v, height) : [0.5, 1];
  // To the compiler, this load is the read of the image, which keeps the sample in its place among the stores.
  const inside = (coordinate: number, size: number): number =>
    Math.min(Math.max(toInt(coordinate), 0), size - 1);
  const address = texture.addressOf(inside(x, width), inside(y, height), 0);
  let anchor = 0;
  inSegment(storage.readable, storage.segment, (memory) => (anchor = memory[address]));
  const channel = (number: number): number => {
    const value = texel(low, high, x, y, number, anchor);
    return across > 0 && down > 0 ? value * (across * down) : 0;
  };
  return finish(texture.without(MODE.norm), new Vec4(0, 1, 2, 3).map(channel));
}

library(() => ({ never, usesHardware, onHost, along, unwound, sampleByHardware, texel, toInt, Vec4, HARDWARE_NORMALIZED, MODE, finish, inSegment })); // prettier-ignore

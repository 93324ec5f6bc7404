/** Sampling through a card's texture hardware. */
import { library } from '../library.ts';
import { texel, toInt } from '../math/primitives.ts';
import { Vec4 } from '../vectors.ts';
import type { Point } from './footprint.ts';
import { onHost } from './intrinsics.ts';
import { HARDWARE_NORMALIZED, MODE } from './modes.ts';
import { finish, inSegment } from './texels.ts';
import type { Texture } from './texture.ts';

const never = (): boolean => false;

/** On the host, every handle samples by the formulas. */
export const usesHardware = (texture: Texture): boolean => onHost(never, texture.has(MODE.hardware));

export function sampleByHardware(texture: Texture, { u, v }: Point): Vec4 {
  const { storage, geometry } = texture;
  const { low, high } = storage.sampler!;
  const { width, height } = geometry;
  const [isGiven, isNeeded] = [texture.has(MODE.normalized), texture.has(HARDWARE_NORMALIZED)];
  const scaled = (coordinate: number, size: number): number =>
    isNeeded && !isGiven ? coordinate / size : coordinate;
  const [x, y] = [scaled(u, width), texture.has(MODE.plane) ? scaled(v, height) : 0.5];
  // To the compiler, this load is the read of the image, which keeps the sample in its place among the stores.
  const inside = (coordinate: number, size: number): number =>
    Math.min(Math.max(toInt(coordinate), 0), size - 1);
  const address = texture.addressOf(inside(x, width), inside(y, height), 0);
  let anchor = 0;
  inSegment(storage.readable, storage.segment, (memory) => (anchor = memory[address]));
  return finish(
    texture.without(MODE.norm),
    new Vec4(0, 1, 2, 3).map((channel) => texel(low, high, x, y, channel, anchor)),
  );
}

library(() => ({ never, usesHardware, onHost, sampleByHardware, texel, toInt, Vec4, HARDWARE_NORMALIZED, MODE, finish, inSegment })); // prettier-ignore

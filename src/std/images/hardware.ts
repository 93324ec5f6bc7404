/**
 * Filtering through a card's texture hardware, which sees all the rows of an image as one plane, where they lie. It
 * converts the texels and blends two neighbours along each of its axes. The formulas say which texels those are.
 *
 * The vendors' own arrays, cubemaps and mipmaps would be a second copy, and ROCm 6 has no mipmaps on Linux.
 */
import { library } from '../library.ts';
import { isUnwritten, texel } from '../math/primitives.ts';
import { Vec4 } from '../vectors.ts';
import type { Footprint, Pair } from './footprint.ts';
import { onHost } from './intrinsics.ts';
import { BAND_BITS, MODE, STACKED } from './modes.ts';
import { inSegment, topOf } from './texels.ts';
import type { Texture } from './texture.ts';

const never = (): boolean => false;

/** On the host, every handle samples by the formulas. */
export const usesHardware = (texture: Texture): boolean => onHost(never, texture.has(MODE.hardware));

/** Visits one fetch along an axis, or two where the hardware cannot blend the pair. `fraction` is the next texel's share. */
function along(
  pair: Pair,
  isSplit: boolean,
  visit: (index: number, fraction: number, weight: number) => void,
): void {
  const [first, second, fraction] = [pair.index(0), pair.index(1), pair.weight(1)];
  const share = (side: number): number => (pair.isBorder(side) ? 0 : pair.weight(side));
  const both = pair.hasBorder ? share(0) + share(1) : 1;
  for (let side = 0; side < (isSplit ? 2 : 1); side++) {
    const isBlended = !isSplit && second > first;
    visit(side === 0 ? first : second, isBlended ? fraction : 0, isSplit ? share(side) : both);
  }
}

const isApart = (pair: Pair): boolean => pair.weight(1) > 0 && pair.index(1) !== pair.index(0);
const wraps = (pair: Pair): boolean => pair.repeats && pair.weight(1) > 0 && pair.index(1) < pair.index(0);
const leavesFace = (pair: Pair): boolean => pair.at(0) !== pair.index(0) || pair.at(1) !== pair.index(1);

/**
 * The blend of a footprint, as one of what `loadTexel` gives. Null where the hardware cannot: across the
 * edge of a seamless cubemap, and in a dispatch that stores to the image, which the hardware's cache would not notice.
 */
export function filterByHardware(footprint: Footprint): Vec4 | null {
  const { texture, point, across, down, deep } = footprint;
  const { storage, geometry } = texture;
  const [isPlane, isVolume] = [texture.has(MODE.plane), texture.has(MODE.volume)];
  const [top, front] = [isPlane ? down.index(0) : 0, isVolume ? deep.index(0) : point.face];
  const address = texture.addressOf(across.index(0), top, point.slice + front);
  // To the compiler, this load is the read of the image, which keeps the fetches in their place among the stores.
  let [anchor, isCoherent] = [0, false];
  inSegment(storage.readable, storage.segment, (memory) => {
    const unit = memory[Math.min(address >>> 0, memory.length - 1)];
    [anchor, isCoherent] = [unit, isUnwritten(unit) === 1];
  });
  if (!isCoherent || (texture.has(MODE.seamless) && (leavesFace(across) || leavesFace(down)))) return null;

  const { low, high } = storage.sampler!;
  const above = texture.mayHave(MODE.mipmapped) ? Math.floor(geometry.offset / geometry.pitch) | 0 : 0;
  let sum = new Vec4(0, 0, 0, 0);
  const fetchRow = (slice: number, y: number, lower: number, share: number): void => {
    const row = (above + Math.imul(slice, geometry.height) + y) | 0;
    along(across, wraps(across), (x, right, weight) => {
      const fetch = (band: number, rest: number): Vec4 =>
        new Vec4(0, 1, 2, 3).map((channel) =>
          texel(low, high, x + 0.5 + right, rest + 0.5 + lower, channel, band, anchor),
        );
      if (!(share * weight > 0)) return;
      const fetched = texture.has(STACKED)
        ? fetch(row >> BAND_BITS, row & ((1 << BAND_BITS) - 1))
        : fetch(-1, y);
      sum = sum.add(fetched.mul(share * weight));
    });
  };
  const fetchSlice = (slice: number, share: number): void => {
    if (!isPlane) fetchRow(slice, 0, 0, share);
    else along(down, wraps(down), (y, lower, weight) => fetchRow(slice, y, lower, share * weight));
  };
  if (isVolume) along(deep, isApart(deep), (z, _, weight) => fetchSlice(z, weight));
  else fetchSlice(point.slice + point.face, 1);
  return texture.has(MODE.norm) ? sum.mul(topOf(texture)) : sum;
}

library(() => ({ never, usesHardware, onHost, along, isApart, wraps, leavesFace, filterByHardware, texel, isUnwritten, Vec4, BAND_BITS, STACKED, MODE, inSegment, topOf })); // prettier-ignore

/** Boxes of texels, and the stretches of bytes that they are made of. */
import { checkOptions } from '../data/options.ts';
import type { ImageRegion } from './api.ts';
import { checkWhole, type ImageLayout } from './layout.ts';

export const ORIGIN = ['x', 'y', 'z', 'layer', 'face', 'level'] as const;
export const REGION = [...ORIGIN, 'width', 'height', 'depth'] as const;

/** All in bytes but `height` and `depth`. */
export interface Box {
  readonly start: number;
  readonly rowBytes: number;
  readonly rowPitch: number;
  readonly slicePitch: number;
  readonly height: number;
  readonly depth: number;
}

/** A box of one level, wherever that lies. */
export interface Part extends Pick<Box, 'rowBytes' | 'height' | 'depth'> {
  readonly level: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

function slicesOf(
  { layers, cube }: ImageLayout,
  { z, depth, layer, face }: ImageRegion,
): (number | undefined)[] {
  if (layer === undefined && face === undefined) return [z, depth];
  if (z !== undefined) throw new TypeError('Give either `z`, or `layer` and `face`.');
  const faces = cube ? 6 : 1;
  const first =
    faces * checkWhole('layer', layer ?? 0, 0, layers - 1) + checkWhole('face', face ?? 0, 0, faces - 1);
  return [first, depth ?? (face === undefined ? faces : 1)];
}

/** `others` are the options of `caller` besides those of a region. */
export function partOf(
  caller: string,
  layout: ImageLayout,
  region: ImageRegion,
  others: readonly string[] = [],
): Part {
  checkOptions(caller, region, [...REGION, ...(others as [])]);
  const { levels, format } = layout;
  const number = checkWhole('level', region.level ?? 0, 0, levels.length - 1);
  const level = levels[number];
  const along = (names: string[], [from, count]: unknown[], size: number): number[] => {
    const first = checkWhole(names[0], from ?? 0, 0, size);
    return [first, checkWhole(names[1], count ?? size - first, 0, size - first)];
  };
  const [x, width] = along(['x', 'width'], [region.x, region.width], level.width);
  const [y, height] = along(['y', 'height'], [region.y, region.height], level.height);
  const [z, depth] = along(['z', 'depth'], slicesOf(layout, region), level.slices);
  return { level: number, x, y, z, rowBytes: width * format.bytes, height, depth };
}

/** `first` is the unit where the image starts. */
export function boxIn({ levels, format }: ImageLayout, part: Part, first = 0): Box {
  const { offset, rowPitch, height } = levels[part.level];
  const slicePitch = rowPitch * height;
  const inside = offset + part.z * slicePitch + part.y * rowPitch + part.x * format.bytes;
  return { ...part, start: first * format.unitBytes + inside, rowPitch, slicePitch };
}

/** A box of the same size at the start of other memory. */
export const packed = (box: Box | Part, rowPitch = box.rowBytes): Box => ({
  ...box,
  start: 0,
  rowPitch,
  slicePitch: rowPitch * box.height,
});

/** From its first byte to the end of its last row. */
export const spanOf = ({ rowBytes, rowPitch, slicePitch, height, depth }: Box): number =>
  rowBytes * height * depth === 0 ? 0 : (depth - 1) * slicePitch + (height - 1) * rowPitch + rowBytes;

export interface Run {
  readonly to: number;
  readonly from: number;
  bytes: number;
}

/** What to copy from one box to another of its size. Rows that follow one another in both are one run. */
export function runsOf(target: Box, source: Box): Run[] {
  const runs: Run[] = [];
  const { rowBytes: bytes, height, depth } = source;
  for (let z = 0; z < depth && bytes > 0; z++) {
    for (let y = 0; y < height; y++) {
      const to = target.start + z * target.slicePitch + y * target.rowPitch;
      const from = source.start + z * source.slicePitch + y * source.rowPitch;
      const last = runs.at(-1);
      if (last && last.to + last.bytes === to && last.from + last.bytes === from) last.bytes += bytes;
      else runs.push({ to, from, bytes });
    }
  }
  return runs;
}

/**
 * Where the texels of an image lie. Levels follow one another, the largest first. A level is its slices, which are the
 * depths, layers or faces, and a slice is its rows. Rows have gaps in an image with a `rowPitch`, and in one that
 * texture hardware samples.
 */
import { checkOptions } from '../data/options.ts';
import { MOST_EXTENT } from '../std/images/modes.ts';
import { type Format, formatOf, type ImageFormat, modeOf } from './formats.ts';

/**
 * The size and the format of an image.
 *
 * @example
 * const description: ImageDescription = { width: 256, height: 256, format: 'rgba8unorm', mipLevels: 'all' };
 */
export interface ImageDescription<Name extends ImageFormat = ImageFormat> {
  readonly format: Name;
  readonly width: number;
  /** Left out for a 1-D image. */
  readonly height?: number | undefined;
  /** Given for a 3-D image. */
  readonly depth?: number | undefined;
  /** Makes it an array of so many 1-D or 2-D images, or of cubemaps. */
  readonly layers?: number | undefined;
  /** Makes it six square faces, in the order +x, -x, +y, -y, +z, -z. */
  readonly cube?: boolean | undefined;
  /** By default 1. `'all'` goes down to one texel. */
  readonly mipLevels?: number | 'all' | undefined;
  /** The bytes from one row to the next. By default rows have no gaps. */
  readonly rowPitch?: number | undefined;
}

export const DESCRIPTION = ['format', 'width', 'height', 'depth', 'layers', 'cube', 'mipLevels', 'rowPitch'] as const; // prettier-ignore

export interface Level {
  readonly width: number;
  readonly height: number;
  readonly slices: number;
  /** In bytes. */
  readonly offset: number;
  readonly rowPitch: number;
}

export interface ImageLayout {
  readonly format: Format;
  /** Of one layer or face. */
  readonly dimensions: number;
  readonly layers: number;
  readonly cube: boolean;
  readonly levels: readonly Level[];
  /** From the first texel to the end of the last, with no gap after the last row. */
  readonly byteLength: number;
  /** The traits of the format and of the shape. */
  readonly mode: number;
}

export function checkWhole(name: string, value: unknown, least: number, most: number): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most)
    return value as number;
  const isNumber = typeof value === 'number';
  throw new (isNumber ? RangeError : TypeError)(
    `\`${name}\` must be a whole number from ${least} to ${most}, but it is ${isNumber ? value : `of type ${typeof value}`}.`,
  );
}

export function checkFlag(name: string, value: unknown = false): boolean {
  if (typeof value === 'boolean') return value;
  throw new TypeError(`\`${name}\` must be true or false.`);
}

function levelsOf(first: Level, count: number, isVolume: boolean, texelBytes: number): Level[] {
  const levels = [first];
  const half = (extent: number): number => Math.max(extent >> 1, 1);
  while (levels.length < count) {
    const { width, height, slices, offset, rowPitch } = levels.at(-1)!;
    levels.push({
      width: half(width),
      height: half(height),
      slices: isVolume ? half(slices) : slices,
      offset: offset + rowPitch * height * slices,
      rowPitch: half(width) * texelBytes,
    });
  }
  return levels;
}

function lengthOf(levels: readonly Level[], format: Format): number {
  const { offset, rowPitch, width, height, slices } = levels.at(-1)!;
  const byteLength = offset + rowPitch * (height * slices - 1) + width * format.bytes;
  if (byteLength < 2 ** 31 * format.unitBytes) return byteLength;
  throw new RangeError(
    `This image would have ${byteLength} bytes. One of ${format.name} has fewer than ${2 ** 31 * format.unitBytes}.`,
  );
}

export const rowsOf = (levels: readonly Level[]): number =>
  levels.reduce((rows, { height, slices }) => rows + height * slices, 0);

/** The same texels, with one pitch at every level. */
export function respaced(layout: ImageLayout, rowPitch: number): ImageLayout {
  const levels = layout.levels.map((level, n, all) => ({
    ...level,
    offset: rowPitch * rowsOf(all.slice(0, n)),
    rowPitch,
  }));
  return { ...layout, levels, byteLength: lengthOf(levels, layout.format) };
}

/** Checks what the user gave `caller`, which may also have the options `others`. */
export function layoutOf(
  caller: string,
  given: ImageDescription,
  others: readonly string[] = [],
): ImageLayout {
  checkOptions(caller, given, [...DESCRIPTION, ...(others as [])]);
  const format = formatOf(given.format);
  const cube = checkFlag('cube', given.cube);
  const width = checkWhole('width', given.width, 1, MOST_EXTENT);
  const extent = (name: 'height' | 'depth' | 'layers', otherwise = 1, times = 1): number =>
    checkWhole(name, given[name] ?? otherwise, 1, Math.floor(MOST_EXTENT / times));
  const faces = cube ? 6 : 1;
  const [height, depth, layers] = [
    extent('height', cube ? width : 1),
    extent('depth'),
    extent('layers', 1, faces),
  ];
  const [volume, layered] = [given.depth !== undefined, given.layers !== undefined];
  const plane = given.height !== undefined || volume || cube;
  if (volume && (layered || cube))
    throw new TypeError('An image with a `depth` cannot have `layers` or be a `cube`.');
  if (cube && height !== width)
    throw new RangeError(`The faces of a cubemap are square, but these are ${width} by ${height}.`);

  const most = 32 - Math.clz32(Math.max(width, height, depth));
  const count = given.mipLevels === 'all' ? most : checkWhole('mipLevels', given.mipLevels ?? 1, 1, most);
  const rowBytes = width * format.bytes;
  const rowPitch = checkWhole('rowPitch', given.rowPitch ?? rowBytes, rowBytes, 2 ** 31 - 1);
  if (rowPitch % format.unitBytes !== 0)
    throw new RangeError(
      `For ${format.name}, \`rowPitch\` must be a multiple of ${format.unitBytes}, but it is ${rowPitch}.`,
    );
  if (count > 1 && rowPitch !== rowBytes)
    throw new RangeError('An image with mipmaps cannot have gaps between its rows. Leave out `rowPitch`.');

  const first = { width, height, slices: depth * layers * faces, offset: 0, rowPitch };
  const levels = levelsOf(first, count, volume, format.bytes);
  return {
    format,
    dimensions: volume ? 3 : plane ? 2 : 1,
    layers,
    cube,
    levels,
    byteLength: lengthOf(levels, format),
    mode: format.mode | modeOf({ plane, volume, layered, cube, mipmapped: count > 1 }),
  };
}

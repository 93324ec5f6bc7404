/** The formats of texels, under WebGPU's names. */
import type { Element } from '../ir/types.ts';
import { mixTraits, traitsOf } from '../std/images/intrinsics.ts';
import { MODE } from '../std/images/modes.ts';

type Channels = 'r' | 'rg' | 'rgba';

/**
 * The channels of a texel, the bits of each, and what those mean.
 *
 * @example
 * const format: ImageFormat = 'rgba8unorm-srgb';
 */
export type ImageFormat =
  | `${Channels}${8 | 16}${'unorm' | 'snorm' | 'uint' | 'sint'}`
  | `${Channels}16float`
  | `${Channels}32${'uint' | 'sint' | 'float'}`
  | 'rgba8unorm-srgb'
  | 'bgra8unorm'
  | 'bgra8unorm-srgb';

export interface Format {
  readonly name: ImageFormat;
  readonly channels: number;
  /** What the host reads a channel as. */
  readonly channel: Element;
  /** The size of a texel. */
  readonly bytes: number;
  /** What a kernel sees the memory as. A texel is a whole number of these, so no two share one. */
  readonly unit: 'u8' | 'u16' | 'i32';
  readonly unitBytes: number;
  readonly mode: number;
}

const NAMES =
  /^(?:(?:r|rg|rgba)(?:(?:8|16)[us]norm|(?:8|16|32)[us]int|(?:16|32)float)|rgba8unorm-srgb|bgra8unorm(?:-srgb)?)$/;

const formats = new Map<unknown, Format>();

function parse(name: unknown): Format {
  if (typeof name !== 'string' || !NAMES.test(name))
    throw new TypeError(
      `${typeof name === 'string' ? JSON.stringify(name) : String(name)} is not a format of image. A format is r, rg or rgba, and then 8 or 16 with unorm or snorm; ` +
        "8, 16 or 32 with uint or sint; or 16 or 32 with float. There are also 'rgba8unorm-srgb', 'bgra8unorm' and 'bgra8unorm-srgb'.",
    );
  const [, { length: channels }, bits, [kind]] = /(\D+)(\d+)(.+)/.exec(name)!;
  const bytes = (channels * Number(bits)) / 8;
  const traits = {
    green: channels > 1,
    alpha: channels > 2,
    bits16: bits === '16',
    bits32: bits === '32',
    float: kind === 'f',
    norm: name.includes('norm'),
    signed: kind === 's',
    srgb: name.endsWith('srgb'),
    bgra: name.startsWith('b'),
    integer32: bits === '32' && kind !== 'f',
  };
  return {
    name: name as ImageFormat,
    channels,
    channel: `${kind === 's' ? 'i' : kind}${bits}` as Element,
    bytes,
    unit: bytes === 1 ? 'u8' : bytes === 2 ? 'u16' : 'i32',
    unitBytes: Math.min(bytes, 4),
    mode: modeOf(traits),
  };
}

export const modeOf = (traits: { readonly [Trait in keyof typeof MODE]?: boolean }): number =>
  Object.entries(traits).reduce((mode, [trait, has]) => (has ? mode | MODE[trait as 'norm'] : mode), 0);

const spellings = new Map<number, string>();

/** A mode in decimal, and then in words, as a module shows it when it was built for another. */
export function spellMode(mode: number): string {
  if (!spellings.has(mode)) {
    const words = Object.entries(MODE).flatMap(([trait, bit]) =>
      bit < MODE.border || bit > MODE.mirror
        ? mode & bit
          ? trait
          : []
        : [...'xyz'].flatMap((axis, n) => (mode & (bit << n) ? `${trait}-${axis}` : [])),
    );
    spellings.set(mode, [mode, ...words].join(' '));
  }
  return spellings.get(mode)!;
}

/** The narrowest mixture that covers two, as `traitsOf` takes it. */
export function mix(first: string, second: string): string {
  const { some, every } = mixTraits(traitsOf(first), traitsOf(second));
  return some === every ? spellMode(some) : spellMode(some).replace(' ', `/${every} mixing `);
}

export function formatOf(name: unknown): Format {
  if (!formats.has(name)) formats.set(name, parse(name));
  return formats.get(name)!;
}

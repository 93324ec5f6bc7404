/** The options of `image.sampled`. */
import { checkOptions } from '../data/options.ts';
import { MODE } from '../std/images/modes.ts';
import { modeOf } from './formats.ts';
import { checkFlag, type ImageLayout } from './layout.ts';

/**
 * What lies outside an image along one axis.
 *
 * @example
 * const address: AddressMode = 'repeat';
 */
export type AddressMode = 'clamp-to-edge' | 'clamp-to-border' | 'repeat' | 'mirror-repeat';

/**
 * How a handle samples its image.
 *
 * @example
 * const tiled: SamplerOptions = { filter: 'linear', address: ['repeat', 'clamp-to-edge'], normalized: true };
 */
export interface SamplerOptions {
  /** By default `'nearest'`. */
  readonly filter?: 'nearest' | 'linear' | undefined;
  /** The filter between levels. By default the same as `filter`. */
  readonly mipmapFilter?: 'nearest' | 'linear' | undefined;
  /** One mode for every axis, or a list with one for each. By default `'clamp-to-edge'`. */
  readonly address?: AddressMode | readonly AddressMode[] | undefined;
  /** With `true`, coordinates run from 0 to 1 across the image. By default they count texels. */
  readonly normalized?: boolean | undefined;
  /** With `true`, filtering at the edge of a cubemap's face takes texels from the next face. */
  readonly seamless?: boolean | undefined;
  /** With `true`, `sample` uses a card's texture hardware, whose weights have 8 bits. It needs `capabilities.textureHardware`. */
  readonly hardware?: boolean | undefined;
}

function choose<Value>(name: string, given: unknown, choices: Readonly<Record<string, Value>>): Value {
  if (typeof given === 'string' && Object.hasOwn(choices, given)) return choices[given];
  const names = Object.keys(choices).map((one) => `'${one}'`);
  throw new TypeError(`The option \`${name}\` must be ${names.slice(0, -1).join(', ')} or ${names.at(-1)}.`);
}

/** The traits of a sampler. Those that cannot matter for this image are left out, so that fewer variants are compiled. */
export function samplerMode(options: SamplerOptions, { dimensions, cube, levels }: ImageLayout): number {
  checkOptions('sampled', options, [
    'filter',
    'mipmapFilter',
    'address',
    'normalized',
    'seamless',
    'hardware',
  ]);
  const { filter = 'nearest', mipmapFilter = filter, address = 'clamp-to-edge' } = options;
  const filters = { nearest: false, linear: true };
  const traits = modeOf({
    sampled: true,
    linear: choose('filter', filter, filters),
    mipLinear: choose('mipmapFilter', mipmapFilter, filters) && levels.length > 1,
    normalized: checkFlag('normalized', options.normalized) || cube,
    seamless: checkFlag('seamless', options.seamless) && cube,
    hardware: checkFlag('hardware', options.hardware),
  });
  const axes: readonly unknown[] = Array.isArray(address) ? address : [address, address, address];
  if (axes.length < dimensions || axes.length > 3)
    throw new RangeError(
      `The option \`address\` lists ${axes.length} modes, and this image has ${dimensions} axes.`,
    );
  const modes = { 'clamp-to-edge': 0, 'clamp-to-border': MODE.border, repeat: MODE.repeat, 'mirror-repeat': MODE.mirror }; // prettier-ignore
  return Array.from(axes, (one) => choose('address', one, modes))
    .slice(0, cube ? 0 : dimensions)
    .reduce((all, one, axis) => all | (one << axis), traits);
}

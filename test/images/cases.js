/** Images with random contents, their references, and places to look at them. */
import { random } from 'isokernel';
import { expect } from 'vitest';
import { ADDRESSES, Reference } from './reference.js';

export const SHAPES = [
  { width: 5 },
  { width: 8, layers: 3, mipLevels: 4 },
  { width: 7, height: 3 },
  { width: 1, height: 1 },
  { width: 8, height: 4, mipLevels: 4 },
  { width: 6, height: 5, layers: 2, mipLevels: 3 },
  { width: 3, height: 4, depth: 5, mipLevels: 3 },
  { width: 4, cube: true, mipLevels: 3 },
  { width: 3, cube: true, layers: 2 },
];

let seed = 0;

export function filled(device, description) {
  const own = ++seed;
  const reference = new Reference(description, (n) => random(own, n));
  const image = device.image(description);
  reference.levels.forEach(({ codes }, level) => image.write(codes, { level }));
  return { image, reference };
}

/** Sixteen in a row have each address mode on each axis, with each filter, normalised and not. */
export const samplerAt = (n) => ({
  filter: n & 1 ? 'linear' : 'nearest',
  normalized: !!(n & 2),
  address: [0, 1, 2].map((axis) => ADDRESSES[((n >> 2) + axis * (n >> 4)) & 3]),
  mipmapFilter: random(1, n) < 0.5 ? 'linear' : 'nearest',
  seamless: random(2, n) < 0.5,
});

/**
 * Four coordinates that are exact in f32: on the edges and centres of texels, at the ends of the image, periods outside
 * it, and between those. A direction's greatest component is a power of two, and often ties.
 */
export function placeAt({ description, dimensions, levels }, sampler, n) {
  const draw = (k) => random(3, 16 * n + k);
  const at = [0, 1, 2, 3].map((axis) => {
    const grain = [1, 2, 2, 8, 64][Math.floor(5 * draw(axis))];
    if (axis >= (description.cube ? 3 : dimensions)) return Math.round(8 * draw(4 + axis) - 2) / 2;
    if (description.cube) return Math.round((2 * draw(4 + axis) - 1) * grain) / grain;
    const size = sampler.normalized ? 1 : levels[0].size[axis];
    const span = draw(8 + axis) < 0.3 ? 3 * size : 0.75 * size;
    return Math.round((size / 2 + span * (2 * draw(4 + axis) - 1)) * grain) / grain;
  });
  if (description.cube) at[n % 3] = n & 4 ? 1 : -1;
  return at;
}

/**
 * A level whose size does not divide that of level 0 puts an unnormalised coordinate at a rounded place, where the
 * nearest texel could be either. Such a sampler keeps to level 0.
 */
export function levelAt({ levels }, { filter, normalized }, n) {
  const isExact = levels[0].size.every((size) => (size & (size - 1)) === 0);
  return filter === 'nearest' && !normalized && !isExact ? 0 : Math.round(20 * random(4, n) - 4) / 4;
}

/** The greatest size of a channel, which errors are measured against. */
const scaleOf = ({ traits: { kind, most } }) => (kind.endsWith('int') ? most : kind === 'float' ? 16 : 1);

/** `probes` have `reference`, `expected`, and whatever else should be shown if one fails. */
export function expectColours(probes, actual, tolerance = 2e-6) {
  const wrong = probes.flatMap(({ reference, ...probe }, n) => {
    const found = [...actual.subarray(4 * n, 4 * n + 4)];
    const agrees = found.every(
      (one, c) => Math.abs(one - probe.expected[c]) <= tolerance * scaleOf(reference),
    );
    return agrees ? [] : { ...reference.description, ...probe, found };
  });
  expect(probes.length).toBeGreaterThan(0);
  expect(wrong.slice(0, 2)).toEqual([]);
}

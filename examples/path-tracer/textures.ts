/** Patterns that a kernel paints into images, which repeat in both directions. */
import {
  type Device,
  kernel,
  parallel,
  random,
  type SampledImage,
  type UnsampledImage,
  type Vec2,
  vec2,
  type Vec3,
  vec3,
} from 'isokernel';

/** Gives the colour at a place in the unit square. */
type Pattern = (at: Vec2) => Vec3;

const paint = kernel((target: UnsampledImage, pattern: Pattern) => {
  const size = vec2(target.width, target.height);
  for (const [y, x] of parallel(target.height, target.width))
    target.store(x, y, pattern(vec2(x, y).add(0.5).div(size)));
});

export function texture(device: Device, width: number, height: number, pattern: Pattern): SampledImage {
  const image = device.image({ width, height, format: 'rgba8unorm-srgb' });
  paint.enqueue(image.unsampled(), pattern);
  return image.sampled({ filter: 'linear', address: 'repeat', normalized: true });
}

/** Eight boards, each with its own shade, grain and joint. */
export function boards({ x, y }: Vec2): Vec3 {
  const [board, across] = [Math.floor(8 * x), (8 * x) % 1];
  const along = (y + random(1, board)) % 1;
  const wander = Math.sin(2 * Math.PI * along) + 0.4 * Math.sin(6 * Math.PI * along + 9 * across + board);
  const grain = Math.sin(30 * across + 5 * wander) * Math.sin(11 * across - 2 * wander + board);
  const isJoint = across < 0.025 || along < 0.003;
  return vec3(0.4, 0.27, 0.18).mul(isJoint ? 0.25 : 0.7 + 0.3 * random(2, board) + 0.12 * grain);
}

const CREAM = vec3(0.85, 0.82, 0.75);

export const stripes = ({ x, y }: Vec2): Vec3 => ((x + y) % 1 < 0.5 ? vec3(0.8, 0.1, 0.08) : CREAM);
export const checks = ({ x, y }: Vec2): Vec3 => (x < 0.5 === y < 0.5 ? vec3(0.08, 0.3, 0.8) : CREAM);
export const spots = (at: Vec2): Vec3 => (at.distance(vec2(0.5)) < 0.27 ? CREAM : vec3(0.1, 0.55, 0.25));

/** A cartoon filter: a bilateral smooth, which keeps edges sharp, with ink along their dark side. */
import { kernel, parallel } from 'isokernel';

const RADIUS = 4;
/** Neighbours fade with distance in pixels, and with difference in colour, at these rates. */
const DISTANCE_FALLOFF = 1 / (2 * 3 ** 2);
const COLOUR_FALLOFF = 1 / (2 * 35 ** 2);

const brightness = (red: number, green: number, blue: number) => 0.3 * red + 0.59 * green + 0.11 * blue;
const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

function paint(
  source: Uint8Array,
  out: Uint8ClampedArray,
  width: number,
  height: number,
  x: number,
  y: number,
) {
  const here = (y * width + x) * 4;
  let [red, green, blue, weights] = [0, 0, 0, 0];
  let [surroundings, coverage] = [0, 0];
  for (let dy = -RADIUS; dy <= RADIUS; dy++) {
    for (let dx = -RADIUS; dx <= RADIUS; dx++) {
      const there = (clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)) * 4;
      const r = source[there];
      const g = source[there + 1];
      const b = source[there + 2];
      // Colours hidden under transparency must not bleed out; the 0.01 keeps a clear region from dividing by zero.
      const opacity = source[there + 3] + 0.01;
      const difference = (r - source[here]) ** 2 + (g - source[here + 1]) ** 2 + (b - source[here + 2]) ** 2;
      const weight =
        opacity * Math.exp(-(dx * dx + dy * dy) * DISTANCE_FALLOFF - difference * COLOUR_FALLOFF);
      red += weight * r;
      green += weight * g;
      blue += weight * b;
      weights += weight;
      surroundings += opacity * brightness(r, g, b);
      coverage += opacity;
    }
  }
  // A plain blur is brighter than the bilateral one only on the dark side of an edge.
  const edge = surroundings / coverage - brightness(red, green, blue) / weights;
  const scale = (1 - 0.9 * clamp((edge - 5) / 10, 0, 1)) / weights;
  out[here] = red * scale;
  out[here + 1] = green * scale;
  out[here + 2] = blue * scale;
  out[here + 3] = source[here + 3];
}

/** On every core and vector lane. Bytes need no more than f32, which doubles the lanes. */
export const cartoon = kernel(
  (source: Uint8Array, out: Uint8ClampedArray, width: number, height: number) => {
    for (const [y, x] of parallel(height, width)) paint(source, out, width, height, x, y);
  },
  { precision: 'f32' },
);

/** The same filter with ordinary loops, to compare against. */
export function plainCartoon(
  source: Uint8Array,
  out: Uint8ClampedArray,
  width: number,
  height: number,
): void {
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) paint(source, out, width, height, x, y);
  }
}

/** Images, sound and geometry. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../../case.ts';
import { bytes, doubles, floats, offsetsOf, uniform } from '../../inputs.ts';

const alphaBlend = defineCase({
  name: 'alpha-blend',
  size: '1920x1080 RGBA',
  body: (top: Uint8Array, bottom: Uint8Array, out: Uint8Array) => {
    for (const pixel of parallel(out.length / 4)) {
      const at = pixel * 4;
      const alpha = top[at + 3];
      for (let c = 0; c < 3; c++)
        out[at + c] = (top[at + c] * alpha + bottom[at + c] * (255 - alpha) + 127) / 255;
      out[at + 3] = 255;
    }
  },
  inputs: (scale) => {
    const size = 4 * scale(1920 * 1080, 64);
    return [bytes(size, 1), bytes(size, 2), new Uint8Array(size)];
  },
  tolerance: exact,
});

const dct = defineCase({
  name: 'dct',
  size: '8x8 blocks of 1024x768',
  body: (image: Uint8Array, cosines: Float32Array, steps: Uint8Array, out: Int16Array, width: number) => {
    const across = width / 8;
    for (const [by, bx] of parallel(image.length / width / 8, across)) {
      const rows = new Float32Array(64);
      for (let y = 0; y < 8; y++) {
        for (let u = 0; u < 8; u++) {
          let sum = 0;
          for (let x = 0; x < 8; x++)
            sum += (image[(by * 8 + y) * width + bx * 8 + x] - 128) * cosines[u * 8 + x];
          rows[y * 8 + u] = sum;
        }
      }
      for (let v = 0; v < 8; v++) {
        for (let u = 0; u < 8; u++) {
          let sum = 0;
          for (let y = 0; y < 8; y++) sum += rows[y * 8 + u] * cosines[v * 8 + y];
          out[(by * across + bx) * 64 + v * 8 + u] = Math.round(sum / steps[v * 8 + u]);
        }
      }
    }
  },
  inputs: (scale) => {
    const [width, height] = [scale(1024, 16), scale(768, 8)];
    const cosines = new Float32Array(64).map(
      (_, n) => Math.cos(((2 * (n % 8) + 1) * (n >> 3) * Math.PI) / 16) * (n < 8 ? Math.SQRT1_2 / 2 : 0.5),
    );
    const steps = uniform(Uint8Array, 64, [8, 100], 2);
    return [bytes(width * height, 1), cosines, steps, new Int16Array(width * height), width];
  },
  tolerance: { outliers: 0.001, reason: 'a quotient near a half may round either way in f32' },
});

class Vector {
  readonly x: number;
  readonly y: number;
  readonly z: number;

  constructor(x: number, y: number, z: number) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  static at(values: Float32Array, index: number): Vector {
    return new Vector(values[3 * index], values[3 * index + 1], values[3 * index + 2]);
  }

  minus(other: Vector): Vector {
    return new Vector(this.x - other.x, this.y - other.y, this.z - other.z);
  }

  dot(other: Vector): number {
    return this.x * other.x + this.y * other.y + this.z * other.z;
  }

  cross({ x, y, z }: Vector): Vector {
    return new Vector(this.y * z - this.z * y, this.z * x - this.x * z, this.x * y - this.y * x);
  }
}

function intersect(origin: Vector, direction: Vector, a: Vector, b: Vector, c: Vector): number | null {
  const [first, second] = [b.minus(a), c.minus(a)];
  const normal = direction.cross(second);
  const determinant = first.dot(normal);
  if (Math.abs(determinant) < 1e-7) return null;
  const inverse = 1 / determinant;
  const offset = origin.minus(a);
  const u = offset.dot(normal) * inverse;
  if (u < 0 || u > 1) return null;
  const across = offset.cross(first);
  const v = direction.dot(across) * inverse;
  if (v < 0 || u + v > 1) return null;
  const distance = second.dot(across) * inverse;
  return distance > 0 ? distance : null;
}

const rayTriangles = defineCase({
  name: 'ray-triangles',
  size: '2000 rays, 500 triangles',
  body: (directions: Float32Array, vertices: Float32Array, faces: Uint16Array, hits: Int32Array) => {
    const eye = new Vector(0, 0, -3);
    for (const ray of parallel(hits.length)) {
      const direction = Vector.at(directions, ray);
      let nearest = Infinity;
      let hit = -1;
      for (let face = 0; face < faces.length / 3; face++) {
        const [a, b, c] = [0, 1, 2].map((corner) => Vector.at(vertices, faces[3 * face + corner]));
        const distance = intersect(eye, direction, a, b, c);
        if (distance !== null && distance < nearest) {
          nearest = distance;
          hit = face;
        }
      }
      hits[ray] = hit;
    }
  },
  helpers: { Vector, intersect },
  inputs: (scale) => {
    const rays = scale(2000, 16);
    const directions = floats(3 * rays, 1, -0.4, 0.4).map((value, n) => (n % 3 === 2 ? 1 : value));
    const faces = uniform(Uint16Array, 3 * scale(500, 8), [0, 900], 3);
    return [directions, floats(2700, 2, -1, 1), faces, new Int32Array(rays)];
  },
  tolerance: { outliers: 0.002, reason: 'a ray that grazes an edge may fall either side in f32' },
});

const polygons = defineCase({
  name: 'polygons',
  size: '4000 points, 40 ragged polygons',
  body: (points: Float64Array, corners: Float64Array, starts: Int32Array, regions: Int32Array) => {
    for (const point of parallel(regions.length)) {
      const [x, y] = [points[2 * point], points[2 * point + 1]];
      regions[point] = -1;
      for (let polygon = 0; polygon < starts.length - 1; polygon++) {
        let inside = false;
        for (let i = starts[polygon], j = starts[polygon + 1] - 1; i < starts[polygon + 1]; j = i++) {
          const [xi, yi, xj, yj] = [corners[2 * i], corners[2 * i + 1], corners[2 * j], corners[2 * j + 1]];
          if (yi > y !== yj > y && x < ((xj - xi) * (y - yi)) / (yj - yi) + xi) inside = !inside;
        }
        if (inside) {
          regions[point] = polygon;
          break;
        }
      }
    }
  },
  inputs: (scale) => {
    const count = scale(4000, 16);
    const starts = offsetsOf(uniform(Int32Array, 40, [5, 60], 2));
    const corners = doubles(2 * starts[40], 3, 0.05, 0.1);
    const centres = doubles(80, 4);
    for (let polygon = 0; polygon < 40; polygon++) {
      for (let i = starts[polygon]; i < starts[polygon + 1]; i++) {
        const angle = (2 * Math.PI * i) / (starts[polygon + 1] - starts[polygon]);
        corners[2 * i] = centres[2 * polygon] + corners[2 * i] * Math.cos(angle);
        corners[2 * i + 1] = centres[2 * polygon + 1] + corners[2 * i + 1] * Math.sin(angle);
      }
    }
    return [doubles(2 * count, 1), corners, starts, new Int32Array(count)];
  },
  tolerance: exact,
});

interface Mesh {
  readonly positions: Float32Array;
  readonly joints: Uint8Array;
  readonly weights: Float32Array;
}

const skinning = defineCase({
  name: 'skinning',
  size: '100,000 vertices, 4 of 60 bones',
  body: ({ positions, joints, weights }: Mesh, bones: Float32Array, out: Float32Array) => {
    for (const vertex of parallel(positions.length / 3)) {
      const [x, y, z] = positions.subarray(3 * vertex, 3 * vertex + 3);
      const moved = { x: 0, y: 0, z: 0 };
      for (let k = 0; k < 4; k++) {
        const weight = weights[4 * vertex + k];
        if (weight === 0) continue;
        const m = joints[4 * vertex + k] * 16;
        moved.x += weight * (bones[m] * x + bones[m + 4] * y + bones[m + 8] * z + bones[m + 12]);
        moved.y += weight * (bones[m + 1] * x + bones[m + 5] * y + bones[m + 9] * z + bones[m + 13]);
        moved.z += weight * (bones[m + 2] * x + bones[m + 6] * y + bones[m + 10] * z + bones[m + 14]);
      }
      out[3 * vertex] = moved.x;
      out[3 * vertex + 1] = moved.y;
      out[3 * vertex + 2] = moved.z;
    }
  },
  inputs: (scale) => {
    const count = scale(100_000, 32);
    const joints = uniform(Uint8Array, 4 * count, [0, 60], 2);
    const weights = floats(4 * count, 3, -0.1, 0.5).map((weight) => Math.max(weight, 0));
    return [floats(3 * count, 1), joints, weights, floats(960, 4, -1, 1), new Float32Array(3 * count)];
  },
  arrange: (
    positions: Float32Array,
    joints: Uint8Array,
    weights: Float32Array,
    bones: Float32Array,
    out: Float32Array,
  ) => [{ positions, joints, weights }, bones, out],
  tolerance: { absolute: 2e-6, reason: '16 f32 terms of both signs' },
});

const backprojection = defineCase({
  name: 'backprojection',
  size: '160x160 from 90 angles',
  body: (sinogram: Float32Array, angles: Float32Array, image: Float32Array, n: number) => {
    for (const [row, column] of parallel(n, n)) {
      const [x, y] = [column - n / 2, row - n / 2];
      let sum = 0;
      for (let a = 0; a < angles.length; a++) {
        const t = x * Math.cos(angles[a]) + y * Math.sin(angles[a]) + n / 2;
        const bin = Math.floor(t);
        if (bin < 0 || bin >= n - 1) continue;
        sum += sinogram[a * n + bin] * (1 - (t - bin)) + sinogram[a * n + bin + 1] * (t - bin);
      }
      image[row * n + column] = (sum * Math.PI) / angles.length;
    }
  },
  inputs: (scale) => {
    const n = scale(160, 8);
    const angles = new Float32Array(90).map((_, a) => ((a + 0.5) * Math.PI) / 90);
    return [floats(90 * n, 1), angles, new Float32Array(n * n), n];
  },
  tolerance: { absolute: 3e-5, outliers: 0.001, reason: "a ray at the detector's end may miss it in f32" },
});

const fft = defineCase({
  name: 'fft',
  size: '400 frames of 512, power spectra',
  body: (samples: Float32Array, cosines: Float32Array, sines: Float32Array, power: Float32Array) => {
    const n = 2 * cosines.length;
    for (const frame of parallel(samples.length / n)) {
      const re = new Float32Array(n);
      const im = new Float32Array(n);
      for (let i = 0; i < n; i++) {
        let reversed = 0;
        for (let bit = 1; bit < n; bit <<= 1) reversed = (reversed << 1) | (i & bit ? 1 : 0);
        re[reversed] = samples[frame * n + i];
      }
      for (let size = 2; size <= n; size *= 2) {
        const half = size / 2;
        const stride = n / size;
        for (let start = 0; start < n; start += size) {
          for (let k = 0; k < half; k++) {
            const [even, odd] = [start + k, start + k + half];
            const tr = re[odd] * cosines[k * stride] + im[odd] * sines[k * stride];
            const ti = im[odd] * cosines[k * stride] - re[odd] * sines[k * stride];
            re[odd] = re[even] - tr;
            im[odd] = im[even] - ti;
            re[even] += tr;
            im[even] += ti;
          }
        }
      }
      for (let k = 0; k < n / 2; k++) power[(frame * n) / 2 + k] = re[k] ** 2 + im[k] ** 2;
    }
  },
  inputs: (scale) => {
    const frames = scale(400, 4);
    const [cosines, sines] = [Math.cos, Math.sin].map((wave) =>
      new Float32Array(256).map((_, k) => wave((Math.PI * k) / 256)),
    );
    return [floats(512 * frames, 1, -1, 1), cosines, sines, new Float32Array(256 * frames)];
  },
  tolerance: { absolute: 1e-4, relative: 1e-5, reason: 'nine stages of f32 rounding, squared' },
});

const adpcm = defineCase({
  name: 'adpcm',
  size: '2000 blocks of 256 bytes',
  body: (data: Uint8Array, steps: Int16Array, pcm: Int16Array, blockSize: number) => {
    const moves = [-1, -1, -1, -1, 2, 4, 6, 8];
    for (const block of parallel(data.length / blockSize)) {
      let sample = 0;
      let index = 0;
      let written = block * blockSize * 2;
      for (let i = 0; i < blockSize * 2; i++) {
        const byte = data[block * blockSize + (i >> 1)];
        const code = i & 1 ? byte >> 4 : byte & 15;
        const step = steps[index];
        let change = step >> 3;
        if (code & 4) change += step;
        if (code & 2) change += step >> 1;
        if (code & 1) change += step >> 2;
        sample += code & 8 ? -change : change;
        if (sample > 32767) sample = 32767;
        else if (sample < -32768) sample = -32768;
        index = Math.min(Math.max(index + moves[code & 7], 0), steps.length - 1);
        pcm[written++] = sample;
      }
    }
  },
  inputs: (scale) => {
    const size = 256 * scale(2000, 8);
    const steps = new Int16Array(89).map((_, n) => 7 * 1.1 ** n);
    return [bytes(size, 1), steps, new Int16Array(2 * size), 256];
  },
  tolerance: exact,
});

const fade = (t: number): number => t * t * t * (t * (t * 6 - 15) + 10);
const lerp = (a: number, b: number, t: number): number => a + t * (b - a);

function slope(hash: number, x: number, y: number): number {
  switch (hash & 3) {
    case 0:
      return x + y;
    case 1:
      return y - x;
    case 2:
      return x - y;
    default:
      return -x - y;
  }
}

function perlin(shuffled: Uint8Array, x: number, y: number): number {
  const [i, j] = [Math.floor(x) & 255, Math.floor(y) & 255];
  x -= Math.floor(x);
  y -= Math.floor(y);
  const [a, b] = [shuffled[i] + j, shuffled[i + 1] + j];
  const below = lerp(slope(shuffled[a], x, y), slope(shuffled[b], x - 1, y), fade(x));
  const above = lerp(slope(shuffled[a + 1], x, y - 1), slope(shuffled[b + 1], x - 1, y - 1), fade(x));
  return lerp(below, above, fade(y));
}

const terrain = defineCase({
  name: 'terrain',
  size: '300x300, 5 octaves of noise',
  body: (shuffled: Uint8Array, heights: Float32Array, n: number, octaves: number) => {
    for (const [y, x] of parallel(n, n)) {
      let height = 0;
      let frequency = 1 / 64;
      let amplitude = 1;
      for (let octave = 0; octave < octaves; octave++) {
        height += amplitude * perlin(shuffled, x * frequency, y * frequency);
        frequency *= 2;
        amplitude *= 0.5;
      }
      heights[y * n + x] = height;
    }
  },
  helpers: { fade, lerp, slope, perlin },
  inputs: (scale) => [bytes(512, 1), new Float32Array(scale(300, 8) ** 2), scale(300, 8), 5],
  tolerance: { absolute: 1e-5, reason: 'f32 polynomials whose terms reach 15' },
});

const quantised = defineCase({
  name: 'quantised',
  size: 'int8 layer, 16 x 768 x 768',
  body: (input: Int8Array, weights: Int8Array, bias: Int32Array, out: Int8Array, scale: number) => {
    const units = bias.length;
    const width = weights.length / units;
    for (const [sample, unit] of parallel(input.length / width, units)) {
      let total = bias[unit];
      for (let k = 0; k < width; k++) total += input[sample * width + k] * weights[unit * width + k];
      out[sample * units + unit] = Math.max(-128, Math.min(127, Math.round(total * scale)));
    }
  },
  inputs: (scale) => {
    const n = scale(768, 16);
    const [input, weights] = [16, n].map((rows) => uniform(Int8Array, rows * n, [-128, 128], rows + 1));
    return [input, weights, uniform(Int32Array, n, [-5000, 5000], 3), new Int8Array(16 * n), 2 ** -12];
  },
  tolerance: exact,
});

export const media: readonly Case[] = [
  alphaBlend,
  dct,
  rayTriangles,
  polygons,
  skinning,
  backprojection,
  fft,
  adpcm,
  terrain,
  quantised,
];

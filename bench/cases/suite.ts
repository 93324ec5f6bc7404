/** The headline suite. It was fixed before any tuning: a change here makes older figures incomparable. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../case.ts';
import { floats, uniform } from '../inputs.ts';

export const saxpy = defineCase({
  name: 'saxpy',
  size: '32M',
  body: (a: number, x: Float32Array, y: Float32Array) => {
    for (const i of parallel(x.length)) y[i] += a * x[i];
  },
  inputs: (scale) => [2.5, floats(scale(2 ** 25, 16), 1), floats(scale(2 ** 25, 16), 2)],
  tolerance: { relative: 3e-7, reason: 'two f32 roundings of positive terms' },
});

const sum = defineCase({
  name: 'sum',
  size: '16M',
  body: (x: Float32Array) => {
    let total = 0;
    for (const i of parallel(x.length)) total += x[i];
    return total;
  },
  inputs: (scale) => [floats(scale(2 ** 24, 64), 1)],
  tolerance: { relative: 1e-5, reason: '(64 + log2 n) f32 epsilons, the bound that isokernel promises' },
});

const jacobi = defineCase({
  name: 'jacobi',
  size: '2048x2048',
  body: (grid: Float32Array, next: Float32Array, height: number, width: number) => {
    for (const [y, x] of parallel([1, height - 1], [1, width - 1])) {
      const i = y * width + x;
      next[i] = 0.25 * (grid[i - width] + grid[i - 1] + grid[i + 1] + grid[i + width]);
    }
  },
  inputs: (scale) => {
    const side = scale(2048, 8);
    return [floats(side * side, 1), new Float32Array(side * side), side, side];
  },
  tolerance: { relative: 3e-7, reason: 'three f32 roundings of positive terms' },
});

const histogram = defineCase({
  name: 'histogram',
  size: '16M bytes',
  body: (values: Uint8Array, bins: Int32Array) => {
    for (const i of parallel(values.length)) bins[values[i]]++;
  },
  inputs: (scale) => [uniform(Uint8Array, scale(2 ** 24, 64), [0, 256], 1), new Int32Array(256)],
  tolerance: exact,
});

const gather = defineCase({
  name: 'gather',
  size: '4M from 1M',
  body: (table: Float32Array, indices: Int32Array, out: Float32Array) => {
    for (const i of parallel(indices.length)) out[i] = table[indices[i]];
  },
  inputs: (scale) => {
    const count = scale(2 ** 22, 64);
    return [floats(count / 4, 1), uniform(Int32Array, count, [0, count / 4], 2), new Float32Array(count)];
  },
  tolerance: exact,
});

const blur = defineCase({
  name: 'blur',
  size: '1920x1080 RGBA, 5x5',
  body: (pixels: Uint8Array, out: Uint8Array, height: number, width: number) => {
    for (const [y, x] of parallel([2, height - 2], [2, width - 2])) {
      for (let channel = 0; channel < 4; channel++) {
        let total = 0;
        for (let dy = -2; dy <= 2; dy++) {
          for (let dx = -2; dx <= 2; dx++) total += pixels[((y + dy) * width + x + dx) * 4 + channel];
        }
        out[(y * width + x) * 4 + channel] = Math.floor(total / 25);
      }
    }
  },
  inputs: (scale) => {
    const [height, width] = [scale(1080, 8), scale(1920, 8)];
    const bytes = height * width * 4;
    return [uniform(Uint8Array, bytes, [0, 256], 1), new Uint8Array(bytes), height, width];
  },
  tolerance: exact,
});

const nbody = defineCase({
  name: 'nbody',
  size: '4096',
  body: (x: Float32Array, y: Float32Array, z: Float32Array, mass: Float32Array, out: Float32Array) => {
    for (const i of parallel(x.length)) {
      let ax = 0;
      let ay = 0;
      let az = 0;
      for (let j = 0; j < x.length; j++) {
        const dx = x[j] - x[i];
        const dy = y[j] - y[i];
        const dz = z[j] - z[i];
        const inverse = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
        const pull = mass[j] * inverse * inverse * inverse;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      out[3 * i] = ax;
      out[3 * i + 1] = ay;
      out[3 * i + 2] = az;
    }
  },
  inputs: (scale) => {
    const count = scale(4096, 32);
    const mass = floats(count, 4, 0, 2 / count);
    return [floats(count, 1), floats(count, 2), floats(count, 3), mass, new Float32Array(3 * count)];
  },
  tolerance: {
    absolute: 3e-5,
    reason: '4096 f32 additions: sqrt(n) epsilons of magnitudes that sum to about 3',
  },
});

const mandelbrot = defineCase({
  name: 'mandelbrot',
  size: '1024x1024, 256 steps',
  body: (counts: Int32Array, height: number, width: number, limit: number) => {
    for (const [y, x] of parallel(height, width)) {
      const real = -2 + (3 * x) / width;
      const imaginary = -1.5 + (3 * y) / height;
      let a = 0;
      let b = 0;
      let steps = 0;
      while (steps < limit && a * a + b * b <= 4) {
        const next = a * a - b * b + real;
        b = 2 * a * b + imaginary;
        a = next;
        steps++;
      }
      counts[y * width + x] = steps;
    }
  },
  precision: 'f32',
  inputs: (scale) => {
    const side = scale(1024, 8);
    return [new Int32Array(side * side), side, side, 256];
  },
  tolerance: {
    outliers: 0.003,
    reason: 'orbits at the edge of the set are chaotic, so f32 and f64 part there',
  },
});

/** Abramowitz and Stegun 26.2.17. */
function normalDistribution(d: number): number {
  const k = 1 / (1 + 0.2316419 * Math.abs(d));
  const series =
    k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const tail = 0.3989422804 * Math.exp(-0.5 * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

const blackScholes = defineCase({
  name: 'black-scholes',
  size: '4M',
  body: (
    spot: Float32Array,
    strike: Float32Array,
    years: Float32Array,
    rate: number,
    volatility: number,
    call: Float32Array,
    put: Float32Array,
  ) => {
    for (const i of parallel(spot.length)) {
      const spread = volatility * Math.sqrt(years[i]);
      const d = (Math.log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
      const discounted = strike[i] * Math.exp(-rate * years[i]);
      const price = spot[i] * normalDistribution(d) - discounted * normalDistribution(d - spread);
      call[i] = price;
      put[i] = price - spot[i] + discounted;
    }
  },
  helpers: { normalDistribution },
  inputs: (scale) => {
    const count = scale(2 ** 22, 64);
    const [call, put] = [new Float32Array(count), new Float32Array(count)];
    return [
      floats(count, 1, 5, 30),
      floats(count, 2, 1, 100),
      floats(count, 3, 0.25, 10),
      0.02,
      0.3,
      call,
      put,
    ];
  },
  tolerance: { absolute: 1e-4, reason: 'differences of prices up to 100, each good to 8 f32 epsilons' },
});

/** The distance to a ball melted into a ring, above a floor. */
function sceneDistance(x: number, y: number, z: number): number {
  const ball = Math.sqrt(x * x + (y - 0.3) * (y - 0.3) + z * z) - 0.8;
  const radial = Math.sqrt(x * x + z * z) - 1.3;
  const ring = Math.sqrt(radial * radial + y * y) - 0.3;
  const blend = Math.max(0.5 - Math.abs(ball - ring), 0);
  return Math.min(Math.min(ball, ring) - 0.5 * blend * blend, y + 0.8);
}

const rayMarch = defineCase({
  name: 'ray-march',
  size: '768x768, 128 steps',
  body: (image: Float32Array, height: number, width: number) => {
    for (const [row, column] of parallel(height, width)) {
      const u = (column + 0.5) / width - 0.5;
      const v = 0.25 - (row + 0.5) / height;
      const dz = 1 / Math.sqrt(u * u + v * v + 1);
      const dx = u * dz;
      const dy = v * dz;
      let travelled = 0;
      let shade = 0;
      for (let step = 0; step < 128 && travelled < 20; step++) {
        const x = dx * travelled;
        const y = dy * travelled + 1.2;
        const z = dz * travelled - 4;
        const distance = sceneDistance(x, y, z);
        if (distance < 0.001) {
          // The slope of the distance towards the light is the cosine that Lambert's law needs.
          shade = Math.max((sceneDistance(x + 0.006, y + 0.0064, z - 0.0048) - distance) * 100, 0.1);
          break;
        }
        travelled += distance;
      }
      image[row * width + column] = shade;
    }
  },
  helpers: { sceneDistance },
  inputs: (scale) => {
    const side = scale(768, 8);
    return [new Float32Array(side * side), side, side];
  },
  tolerance: {
    absolute: 2e-4,
    outliers: 0.001,
    reason: 'a finite difference magnifies f32 rounding 100 times, and a ray may stop one step apart',
  },
});

function xorshift(state: number): number {
  state ^= state << 13;
  state ^= state >>> 17;
  return state ^ (state << 5);
}

const monteCarlo = defineCase({
  name: 'monte-carlo',
  size: '64K streams of 256',
  body: (seeds: Int32Array, samples: number) => {
    let hits = 0;
    for (const i of parallel(seeds.length)) {
      let state = seeds[i];
      for (let sample = 0; sample < samples; sample++) {
        state = xorshift(state);
        const x = (state >>> 8) / 16777216;
        state = xorshift(state);
        const y = (state >>> 8) / 16777216;
        if (x * x + y * y < 1) hits++;
      }
    }
    return hits;
  },
  helpers: { xorshift },
  precision: 'f32',
  inputs: (scale) => [uniform(Int32Array, scale(2 ** 16, 32), [1, 2 ** 31], 1), 256],
  tolerance: { absolute: 8, reason: 'about 2 of 16M points lie within f32 rounding of the circle' },
});

const integrator = defineCase({
  name: 'integrator',
  size: '16K pendulums, 100 RK4 steps',
  body: (start: Float64Array, end: Float64Array, dt: number, steps: number) => {
    for (const i of parallel(start.length)) {
      let angle = start[i];
      let speed = 0;
      for (let step = 0; step < steps; step++) {
        const pull1 = -Math.sin(angle);
        const speed2 = speed + 0.5 * dt * pull1;
        const pull2 = -Math.sin(angle + 0.5 * dt * speed);
        const speed3 = speed + 0.5 * dt * pull2;
        const pull3 = -Math.sin(angle + 0.5 * dt * speed2);
        const speed4 = speed + dt * pull3;
        const pull4 = -Math.sin(angle + dt * speed3);
        angle += (dt / 6) * (speed + 2 * speed2 + 2 * speed3 + speed4);
        speed += (dt / 6) * (pull1 + 2 * pull2 + 2 * pull3 + pull4);
      }
      end[i] = angle;
    }
  },
  inputs: (scale) => {
    const count = scale(2 ** 14, 32);
    return [uniform(Float64Array, count, [-3, 3], 1), new Float64Array(count), 0.05, 100];
  },
  tolerance: {
    absolute: 1e-12,
    reason: '100 steps of f64 rounding, grown about 20 times near the top of the swing',
  },
});

export const suite: readonly Case[] = [
  saxpy,
  sum,
  jacobi,
  histogram,
  gather,
  blur,
  nbody,
  mandelbrot,
  blackScholes,
  rayMarch,
  monteCarlo,
  integrator,
];

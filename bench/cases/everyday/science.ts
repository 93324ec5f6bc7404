/** Physics, numerical methods and finance. */
import { parallel } from 'isokernel';
import { type Case, defineCase, exact } from '../../case.ts';
import { doubles, floats, uniform } from '../../inputs.ts';

function chance(seed: number): number {
  let state = Math.imul(seed ^ (seed >>> 16), 0x45d9f3b);
  state = Math.imul(state ^ (state >>> 16), 0x45d9f3b);
  return ((state ^ (state >>> 16)) >>> 0) / 4294967296;
}

const ising = defineCase({
  name: 'ising',
  size: '1000x1000, one Metropolis sweep',
  body: (spins: Int8Array, n: number, beta: number, seed: number) => {
    for (let colour = 0; colour < 2; colour++) {
      for (const y of parallel(n)) {
        for (let x = (y + colour) % 2; x < n; x += 2) {
          const around =
            spins[((y + 1) % n) * n + x] +
            spins[((y - 1 + n) % n) * n + x] +
            spins[y * n + ((x + 1) % n)] +
            spins[y * n + ((x - 1 + n) % n)];
          const change = 2 * spins[y * n + x] * around;
          if (change <= 0 || chance(seed + y * n + x) < Math.exp(-beta * change)) spins[y * n + x] *= -1;
        }
      }
    }
  },
  helpers: { chance },
  inputs: (scale) => {
    const n = scale(1000, 8);
    return [uniform(Int8Array, n * n, [0, 2], 1).map((bit) => 2 * bit - 1), n, 0.2, 7];
  },
  tolerance: exact,
});

const latticeBoltzmann = defineCase({
  name: 'lattice-boltzmann',
  size: 'D2Q9 on 400x200 f64',
  body: (f: Float64Array, next: Float64Array, solid: Uint8Array, nx: number, ny: number, omega: number) => {
    const cx = [0, 1, 0, -1, 0, 1, -1, -1, 1];
    const cy = [0, 0, 1, 0, -1, 1, 1, -1, -1];
    const opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6];
    const weights = [4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36];
    for (const [y, x] of parallel(ny, nx)) {
      const cell = y * nx + x;
      const arrived = new Float64Array(9);
      let density = 0;
      let ux = 0;
      let uy = 0;
      for (let q = 0; q < 9; q++) {
        const from = ((y - cy[q] + ny) % ny) * nx + ((x - cx[q] + nx) % nx);
        arrived[q] = f[from * 9 + q];
        density += arrived[q];
        ux += cx[q] * arrived[q];
        uy += cy[q] * arrived[q];
      }
      ux /= density;
      uy /= density;
      for (let q = 0; q < 9; q++) {
        if (solid[cell]) {
          next[cell * 9 + q] = arrived[opposite[q]];
        } else {
          const along = 3 * (cx[q] * ux + cy[q] * uy);
          const rest = density * weights[q] * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy));
          next[cell * 9 + q] = arrived[q] + omega * (rest - arrived[q]);
        }
      }
    }
  },
  inputs: (scale) => {
    const [nx, ny] = [scale(400, 8), scale(200, 4)];
    const solid = new Uint8Array(nx * ny).map((_, n) =>
      Number(Math.hypot((n % nx) - nx / 4, n / nx - ny / 2) < ny / 8),
    );
    return [doubles(9 * nx * ny, 1, 0.1, 0.2), new Float64Array(9 * nx * ny), solid, nx, ny, 1.7];
  },
  tolerance: { absolute: 1e-14, reason: 'some tens of f64 roundings of values near 1' },
});

const tridiagonal = defineCase({
  name: 'tridiagonal',
  size: '2000 systems of 100, f64',
  body: (a: Float64Array, b: Float64Array, c: Float64Array, d: Float64Array, x: Float64Array, n: number) => {
    for (const system of parallel(x.length / n)) {
      const base = system * n;
      const upper = new Float64Array(n);
      upper[0] = c[base] / b[base];
      x[base] = d[base] / b[base];
      for (let i = 1; i < n; i++) {
        const pivot = b[base + i] - a[base + i] * upper[i - 1];
        upper[i] = c[base + i] / pivot;
        x[base + i] = (d[base + i] - a[base + i] * x[base + i - 1]) / pivot;
      }
      for (let i = n - 2; i >= 0; i--) x[base + i] -= upper[i] * x[base + i + 1];
    }
  },
  inputs: (scale) => {
    const size = 100 * scale(2000, 8);
    const [a, c, d] = [1, 2, 3].map((seed) => doubles(size, seed, -1, 1));
    return [a, doubles(size, 4, 3, 4), c, d, new Float64Array(size), 100];
  },
  tolerance: { absolute: 1e-14, reason: 'a dominant diagonal keeps f64 roundings from growing' },
});

const rowsOf = (values: Float64Array, width: number): Float64Array[] =>
  Array.from({ length: values.length / width }, (_, row) => values.subarray(row * width, (row + 1) * width));

const elimination = defineCase({
  name: 'elimination',
  size: 'LU of 400 rows of f64',
  body: (matrix: Float64Array[], lu: Float64Array[]) => {
    const n = matrix.length;
    for (const [i, j] of parallel(n, n)) lu[i][j] = matrix[i][j];
    for (let k = 0; k < n - 1; k++) {
      for (const i of parallel([k + 1, n])) {
        const factor = lu[i][k] / lu[k][k];
        lu[i][k] = factor;
        for (let j = k + 1; j < n; j++) lu[i][j] -= factor * lu[k][j];
      }
    }
  },
  helpers: { rowsOf },
  inputs: (scale) => {
    const n = scale(400, 12);
    const matrix = doubles(n * n, 1, -1, 1).map((value, at) => (at % (n + 1) === 0 ? value + n : value));
    return [matrix, new Float64Array(n * n), n];
  },
  arrange: (matrix: Float64Array, lu: Float64Array, n: number) => [rowsOf(matrix, n), rowsOf(lu, n)],
  tolerance: { absolute: 1e-11, reason: '400 f64 updates of values up to 400' },
});

interface Orbits {
  readonly anomaly: Float64Array;
  readonly eccentricity: Float64Array;
  readonly axis: Float64Array;
}

function solveKepler(mean: number, eccentricity: number): number {
  let anomaly = eccentricity < 0.8 ? mean : Math.PI;
  for (let step = 0; step < 30; step++) {
    const change =
      (anomaly - eccentricity * Math.sin(anomaly) - mean) / (1 - eccentricity * Math.cos(anomaly));
    anomaly -= change;
    if (Math.abs(change) < 1e-12) break;
  }
  return anomaly;
}

const kepler = defineCase({
  name: 'kepler',
  size: "50,000 orbits by Newton's method",
  body: (orbits: Orbits, positions: Float64Array) => {
    for (const i of parallel(orbits.axis.length)) {
      const e = orbits.eccentricity[i];
      const anomaly = solveKepler(orbits.anomaly[i], e);
      positions[2 * i] = orbits.axis[i] * (Math.cos(anomaly) - e);
      positions[2 * i + 1] = orbits.axis[i] * Math.sqrt(1 - e * e) * Math.sin(anomaly);
    }
  },
  helpers: { solveKepler },
  inputs: (scale) => {
    const count = scale(50_000, 32);
    const [anomaly, eccentricity] = [doubles(count, 1, 0, 6.28), doubles(count, 2, 0, 0.95)];
    return [anomaly, eccentricity, doubles(count, 3, 1, 5), new Float64Array(2 * count)];
  },
  arrange: (anomaly: Float64Array, eccentricity: Float64Array, axis: Float64Array, out: Float64Array) => [
    { anomaly, eccentricity, axis },
    out,
  ],
  tolerance: { absolute: 1e-12, reason: 'the iteration stops within this' },
});

class Tracker {
  position: number;
  velocity = 0;
  covariance = [
    [1, 0],
    [0, 1],
  ];

  constructor(position: number) {
    this.position = position;
  }

  predict(dt: number, noise: number): void {
    const p = this.covariance;
    this.position += this.velocity * dt;
    p[0][0] += dt * (p[1][0] + p[0][1] + dt * p[1][1]) + noise;
    p[0][1] += dt * p[1][1];
    p[1][0] += dt * p[1][1];
    p[1][1] += noise;
  }

  update(measured: number, noise: number): void {
    const p = this.covariance;
    const gain = [p[0][0] / (p[0][0] + noise), p[1][0] / (p[0][0] + noise)];
    const surprise = measured - this.position;
    this.position += gain[0] * surprise;
    this.velocity += gain[1] * surprise;
    this.covariance = [
      [(1 - gain[0]) * p[0][0], (1 - gain[0]) * p[0][1]],
      [p[1][0] - gain[1] * p[0][0], p[1][1] - gain[1] * p[0][1]],
    ];
  }
}

const kalman = defineCase({
  name: 'kalman',
  size: '1000 tracks of 300, with gaps',
  body: (readings: Float64Array, smooth: Float64Array, steps: number, dt: number) => {
    for (const track of parallel(readings.length / steps)) {
      const tracker = new Tracker(0);
      for (let t = 0; t < steps; t++) {
        tracker.predict(dt, 0.01);
        const reading = readings[track * steps + t];
        if (reading >= 0) tracker.update(reading, 0.5);
        smooth[track * steps + t] = tracker.position;
      }
    }
  },
  helpers: { Tracker },
  inputs: (scale) => {
    const size = 300 * scale(1000, 8);
    return [doubles(size, 1, -1, 10), new Float64Array(size), 300, 0.1];
  },
  tolerance: { absolute: 1e-12, reason: 'a stable filter of values up to 10, in f64' },
});

const deposit = defineCase({
  name: 'deposit',
  size: '500,000 charges on 128x128',
  body: (xs: Float32Array, ys: Float32Array, charges: Float32Array, grid: Float32Array, n: number) => {
    for (const cell of parallel(grid.length)) grid[cell] = 0;
    for (const p of parallel(xs.length)) {
      const i = Math.floor(xs[p] * n);
      const j = Math.floor(ys[p] * n);
      const fx = xs[p] * n - i;
      const fy = ys[p] * n - j;
      const right = (i + 1) % n;
      const up = (j + 1) % n;
      grid[j * n + i] += charges[p] * (1 - fx) * (1 - fy);
      grid[j * n + right] += charges[p] * fx * (1 - fy);
      grid[up * n + i] += charges[p] * (1 - fx) * fy;
      grid[up * n + right] += charges[p] * fx * fy;
    }
  },
  inputs: (scale) => {
    const count = scale(500_000, 64);
    const [xs, ys] = [1, 2].map((seed) => floats(count, seed, 0, 0.9999));
    return [xs, ys, floats(count, 3), new Float32Array(128 * 128), 128];
  },
  tolerance: { relative: 1e-5, reason: 'about 120 positive f32 terms in any order' },
});

const planck = (x: number, power: number): number => x ** power / (Math.exp(x) - 1);

const simpson = defineCase({
  name: 'simpson',
  size: '3 integrals of 100,000 steps',
  body: (powers: Float64Array, integrals: Float64Array, from: number, to: number, steps: number) => {
    for (const k of parallel(powers.length)) {
      const h = (to - from) / steps;
      let sum = planck(from, powers[k]) + planck(to, powers[k]);
      for (let i = 1; i < steps; i++) sum += (i % 2 === 0 ? 2 : 4) * planck(from + i * h, powers[k]);
      integrals[k] = (sum * h) / 3;
    }
  },
  helpers: { planck },
  inputs: (scale) => [Float64Array.of(1.5, 2.5, 3.5), new Float64Array(3), 0.01, 40.5, scale(100_000, 64)],
  tolerance: { relative: 1e-12, reason: '100,000 positive f64 terms in any order' },
});

const binomial = defineCase({
  name: 'binomial',
  size: '1000 American puts, 100 steps',
  body: (spots: Float64Array, strikes: Float64Array, prices: Float64Array, rate: number, sigma: number) => {
    const steps = 100;
    for (const option of parallel(prices.length)) {
      const dt = 1 / steps;
      const up = Math.exp(sigma * Math.sqrt(dt));
      const p = (Math.exp(rate * dt) - 1 / up) / (up - 1 / up);
      const discount = Math.exp(-rate * dt);
      const stock = new Float64Array(steps + 1);
      const value = new Float64Array(steps + 1);
      for (let i = 0; i <= steps; i++) {
        stock[i] = spots[option] * Math.pow(up, 2 * i - steps);
        value[i] = Math.max(strikes[option] - stock[i], 0);
      }
      for (let step = steps - 1; step >= 0; step--) {
        for (let i = 0; i <= step; i++) {
          stock[i] *= up;
          const held = discount * (p * value[i + 1] + (1 - p) * value[i]);
          value[i] = Math.max(held, strikes[option] - stock[i]);
        }
      }
      prices[option] = value[0];
    }
  },
  inputs: (scale) => {
    const count = scale(1000, 8);
    return [doubles(count, 1, 80, 120), doubles(count, 2, 80, 120), new Float64Array(count), 0.03, 0.25];
  },
  tolerance: { absolute: 1e-10, reason: '100 steps of f64 rounding of values near 100' },
});

const drawdown = defineCase({
  name: 'drawdown',
  size: '6 series of 200,000 returns',
  body: (returns: Float64Array, worst: Float64Array, days: number) => {
    for (const fund of parallel(worst.length)) {
      let wealth = 1;
      let peak = 1;
      let deepest = 0;
      for (let day = 0; day < days; day++) {
        wealth *= 1 + returns[fund * days + day];
        if (wealth > peak) peak = wealth;
        const fall = (peak - wealth) / peak;
        if (fall > deepest) deepest = fall;
      }
      worst[fund] = deepest;
    }
  },
  inputs: (scale) => {
    const days = scale(200_000, 32);
    return [doubles(6 * days, 1, -0.002, 0.00202), new Float64Array(6), days];
  },
  tolerance: { relative: 1e-10, reason: 'a product of 200,000 f64 factors' },
});

export const science: readonly Case[] = [
  ising,
  latticeBoltzmann,
  tridiagonal,
  elimination,
  kepler,
  kalman,
  deposit,
  simpson,
  binomial,
  drawdown,
];

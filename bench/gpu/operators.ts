/** Operators beside PyTorch, at sizes for a large card. Each body is the plain JavaScript that checks both. */
import type { DeviceArray } from 'isokernel';
import { embeddingLayerNorm, layerNorm, scan, sort, sortByKey } from 'isokernel/ops';
import { type Argument, type Case, defineCase, exact, type Tolerance } from '../case.ts';
import { floats, uniform } from '../inputs.ts';
import type { GpuCase } from './cases.ts';

type F32 = Float32Array;

function operator<Args extends Argument[]>(
  definition: Case<Args> & Pick<GpuCase, 'passes'>,
  enqueue: (...args: DeviceArray[]) => unknown,
): GpuCase {
  return { ...defineCase(definition), enqueue: enqueue as GpuCase['enqueue'] };
}

const ROUNDED: Tolerance = { absolute: 2e-5, reason: 'f32 sums of a row, in another order' };

const signed = (length: number, seed: number): F32 => floats(length, seed, -1, 1);

function normalise(row: F32, gamma: F32, beta: F32): void {
  const mean = row.reduce((total, value) => total + value, 0) / row.length;
  const variance = row.reduce((total, value) => total + (value - mean) ** 2, 0) / row.length;
  for (let k = 0; k < row.length; k++)
    row[k] = ((row[k] - mean) / Math.sqrt(variance + 1e-5)) * gamma[k] + beta[k];
}

const sorting = (name: string, size: string, full: number): GpuCase =>
  operator(
    {
      name,
      size,
      body: (x: F32, out: F32) => {
        out.set(x);
        out.sort();
      },
      inputs: (scale) => [signed(scale(full, 999), 1), new Float32Array(scale(full, 999))],
      tolerance: exact,
    },
    (x, out) => sort.enqueue(x, { out }),
  );

/** Small whole numbers of both signs, so that every order of adding gives the same floats. */
const scanning = (name: string, size: string, full: number): GpuCase =>
  operator(
    {
      name,
      size,
      body: (x: F32, out: F32) => {
        for (let i = 0, total = 0; i < x.length; i++) out[i] = total += x[i];
      },
      inputs: (scale) => [
        new Float32Array(uniform(Int32Array, scale(full, 999), [-9, 9], 1)),
        new Float32Array(scale(full, 999)),
      ],
      passes: [1, 1],
      tolerance: exact,
    },
    (x, out) => scan.enqueue(x, { out }),
  );

export const OPERATORS: readonly GpuCase[] = [
  sorting('sort-small', '100K f32', 100_000),
  sorting('sort', '16M f32', 2 ** 24),
  operator(
    {
      name: 'sort-by-key',
      size: '4M i32 with f32',
      body: (x: Int32Array, y: F32, keys: Int32Array, values: F32) => {
        const order = Int32Array.from(x.keys()).sort((a, b) => x[a] - x[b] || a - b);
        order.forEach((from, to) => ([keys[to], values[to]] = [x[from], y[from]]));
      },
      inputs: (scale) => {
        const length = scale(2 ** 22, 999);
        return [
          uniform(Int32Array, length, [-(2 ** 31), 2 ** 31], 1),
          signed(length, 2),
          new Int32Array(length),
          new Float32Array(length),
        ];
      },
      tolerance: exact,
    },
    (x, y, keys, values) => sortByKey.enqueue(x, y, { out: { keys, values } }),
  ),
  scanning('scan-small', '100K f32', 100_000),
  scanning('scan', '64M f32', 2 ** 26),
  operator(
    {
      name: 'layer-norm',
      size: '32768x1024, with a residual',
      helpers: { normalise },
      body: (x: F32, residual: F32, gamma: F32, beta: F32, out: F32) => {
        for (let i = 0; i < x.length; i++) out[i] = x[i] + residual[i];
        for (let at = 0; at < x.length; at += gamma.length)
          normalise(out.subarray(at, at + gamma.length), gamma, beta);
      },
      inputs: (scale) => {
        const size = 1024 * scale(32768, 2);
        return [signed(size, 1), signed(size, 2), signed(1024, 3), signed(1024, 4), new Float32Array(size)];
      },
      passes: [1, 1, 1, 1, 1],
      tolerance: ROUNDED,
    },
    (x, residual, gamma, beta, out) =>
      layerNorm.enqueue(x, { residual, gamma, beta, shape: [x.size / gamma.size, gamma.size], out }),
  ),
  operator(
    {
      name: 'embedding-norm',
      size: '32768x768, three tables',
      helpers: { normalise },
      body: (
        a: Int32Array,
        ofA: F32,
        b: Int32Array,
        ofB: F32,
        c: Int32Array,
        ofC: F32,
        gamma: F32,
        beta: F32,
        out: F32,
      ) => {
        const width = gamma.length;
        for (let token = 0; token < a.length; token++) {
          const row = out.subarray(token * width, (token + 1) * width);
          for (let k = 0; k < width; k++)
            row[k] = ofA[a[token] * width + k] + ofB[b[token] * width + k] + ofC[c[token] * width + k];
          normalise(row, gamma, beta);
        }
      },
      inputs: (scale) => {
        const tokens = scale(32768, 2);
        const [words, positions, segments] = [scale(30522, 4), scale(512, 4), 2].map(
          (entries, n) =>
            [uniform(Int32Array, tokens, [0, entries], n + 1), signed(entries * 768, n + 4)] as const,
        );
        return [
          ...words,
          ...positions,
          ...segments,
          signed(768, 7),
          signed(768, 8),
          new Float32Array(tokens * 768),
        ];
      },
      tolerance: ROUNDED,
    },
    (a, ofA, b, ofB, c, ofC, gamma, beta, out) =>
      embeddingLayerNorm.enqueue([a, b, c], [ofA, ofB, ofC], { gamma, beta, out }),
  ),
];

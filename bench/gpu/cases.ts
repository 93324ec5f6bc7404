/** The CPU's cases at sizes for a large card: its cache holds 50 MB, and it runs 270,000 threads at once. */
import { groups, parallel } from 'isokernel';
import { type Argument, type Case, defineCase, type Scale, type Tolerance } from '../case.ts';
import { suite } from '../cases/suite.ts';
import { wider } from '../cases/wider.ts';
import { floats } from '../inputs.ts';

export interface GpuCase extends Case {
  /** For a kernel that memory limits: how many times it must move each of its arrays, in order. */
  readonly passes?: readonly number[];
  /** For an operator: queues it on the device's copies of the inputs. The body then only gives the answer. */
  readonly enqueue?: (...args: unknown[]) => unknown;
}

interface Growth extends Pick<GpuCase, 'size' | 'passes'> {
  /** Each of the case's full sizes becomes this. */
  readonly grow: (full: number) => number;
  /** Only where the reason for the case's own tolerance depends on the size. */
  readonly tolerance?: Tolerance;
}

const by = (factor: number) => (full: number) => factor * full;

function enlarge(name: string, { grow, ...changes }: Growth): GpuCase {
  const original = [...suite, ...wider].find((one) => one.name === name)!;
  const inputs = (scale: Scale): Argument[] => original.inputs((full, tiny) => scale(grow(full), tiny));
  return { ...original, ...changes, inputs };
}

const tiledMatmul = defineCase({
  name: 'tiled-matmul',
  size: '2048x2048, tiles of 32',
  body: (a: Float32Array, b: Float32Array, product: Float32Array, side: number) => {
    for (const [down, across] of groups(side / 32, side / 32)) {
      const left = new Float32Array(1024);
      const right = new Float32Array(1024);
      const sums = new Float32Array(1024);
      for (let start = 0; start < side; start += 32) {
        for (const [i, j] of parallel(32, 32)) {
          left[i * 32 + j] = a[(down * 32 + i) * side + start + j];
          right[i * 32 + j] = b[(start + i) * side + across * 32 + j];
        }
        for (const [i, j] of parallel(32, 32)) {
          let total = sums[i * 32 + j];
          for (let k = 0; k < 32; k++) total += left[i * 32 + k] * right[k * 32 + j];
          sums[i * 32 + j] = total;
        }
      }
      for (const [i, j] of parallel(32, 32))
        product[(down * 32 + i) * side + across * 32 + j] = sums[i * 32 + j];
    }
  },
  inputs: (scale) => {
    const side = scale(2048, 32);
    return [floats(side * side, 1), floats(side * side, 2), new Float32Array(side * side), side];
  },
  tolerance: { relative: 1e-5, reason: '2048 positive f32 terms: twice sqrt(n) epsilons' },
});

export const SETS: Readonly<Record<string, readonly GpuCase[]>> = {
  suite: [
    enlarge('saxpy', { size: '64M', grow: by(2), passes: [1, 2] }),
    enlarge('sum', { size: '128M', grow: by(8), passes: [1] }),
    enlarge('jacobi', { size: '8192x8192', grow: by(4), passes: [1, 1] }),
    enlarge('histogram', { size: '256M bytes', grow: by(16), passes: [1, 2] }),
    enlarge('gather', { size: '64M from 16M', grow: by(16), passes: [1, 1, 1] }),
    enlarge('blur', { size: '7680x4320 RGBA, 5x5', grow: by(4), passes: [1, 1] }),
    enlarge('nbody', {
      size: '64K',
      grow: by(16),
      tolerance: {
        absolute: 1.2e-4,
        reason: '64K f32 additions: sqrt(n) epsilons of magnitudes that sum to about 3',
      },
    }),
    enlarge('mandelbrot', { size: '4096x4096, 256 steps', grow: by(4) }),
    enlarge('black-scholes', { size: '32M', grow: by(8), passes: [1, 1, 1, 1, 1] }),
    enlarge('ray-march', { size: '3072x3072, 128 steps', grow: by(4) }),
    enlarge('monte-carlo', {
      size: '1M streams of 256',
      grow: by(16),
      tolerance: { absolute: 128, reason: 'about 32 of 256M points lie within f32 rounding of the circle' },
    }),
    enlarge('integrator', { size: '512K pendulums, 100 RK4 steps', grow: by(32) }),
  ],
  wider: [
    enlarge('matrix-vector', { size: '8192x8192', grow: by(4), passes: [1, 1, 1] }),
    enlarge('softmax', {
      size: '65536x1000',
      grow: (full) => (full === 1000 ? full : 16 * full),
      passes: [1, 1],
    }),
    enlarge('transpose', { size: '8000x8000', grow: by(4), passes: [1, 1] }),
    tiledMatmul,
  ],
};

/** The fewest bytes that a launch must read and write, if memory limits it. */
export function trafficOf({ passes }: GpuCase, inputs: readonly Argument[]): number | undefined {
  const arrays = inputs.filter((input) => typeof input !== 'number');
  return passes?.reduce((total, count, n) => total + count * arrays[n].byteLength, 0);
}

/** Kernel code that the linear and fused operators share. */
import { library } from 'isokernel';
import type { Flat } from '../core/tensor.ts';

/** What an operator computes in. f16 is only storage. */
export type Precision = 'f32' | 'f64';

/** A zeroed local array. */
export function floats(precision: Precision, length: number): Flat {
  return precision === 'f64' ? new Float64Array(length) : (new Float32Array(length) as unknown as Flat);
}

/** The least finite float. Unlike `-Infinity`, it can be taken from itself. */
export function lowest(precision: Precision): number {
  return precision === 'f64' ? -Number.MAX_VALUE : -3.4028234663852886e38;
}

/** Makes a size from the launch a constant, as it is for the length of a local array. Each value is compiled separately. */
export function fixed(size: number): number {
  return new Uint8Array(size).length;
}

/**
 * The `count` sums of `left(n, p) * right(p)`, for `p` below `depth`. They stay in registers, and share each `right`.
 * `count` is a constant, 8 at most.
 */
export function dots(
  count: number,
  depth: number,
  left: (n: number, p: number) => number,
  right: (p: number) => number,
): number[] {
  const sums = Array.from({ length: count }, () => 0);
  for (let p = 0; p < depth; p++) {
    const shared = right(p);
    for (let n = 0; n < count; n++) sums[n] += left(n, p) * shared;
  }
  return sums;
}

library(() => ({ floats, lowest, fixed, dots }));

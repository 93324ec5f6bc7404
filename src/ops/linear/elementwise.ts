/** The kernels of the operators on vectors. */
import { library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';

export function scaleInto(alpha: number, x: Flat, out: Flat): void {
  for (const i of parallel(x.length)) out[i] = alpha * x[i];
}

export function addScaled(alpha: number, x: Flat, y: Flat, out: Flat): void {
  for (const i of parallel(x.length)) out[i] = alpha * x[i] + y[i];
}

export function sumProducts(x: Flat, y: Flat, out: Flat | undefined): number {
  let total = 0;
  for (const i of parallel(x.length)) total += x[i] * y[i];
  if (out) out[0] = total;
  return total;
}

export const firstOf = (x: Flat): number => x[0];

library(() => ({ parallel, firstOf, scaleInto, addScaled, sumProducts }));

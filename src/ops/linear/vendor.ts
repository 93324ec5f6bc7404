/** Hands work to cuBLAS or rocBLAS, where there is one. */
import { type BlasCall, type DeviceArray, f32, f64, library, parallel, vendorBlas } from 'isokernel';
import type { Call } from '../core/call.ts';
import type { Flat } from '../core/tensor.ts';
import { conclude, matrixOf, type Product } from './matrix.ts';

export const hasVendor = (call: Call): boolean => call.isGpu && vendorBlas(call.device) !== undefined;

/** Gives false if the portable kernel must do it. */
export function byVendor(call: Call, work: BlasCall<Flat>): boolean {
  // With an `alpha` of 0, the libraries differ on whether NaN is kept.
  if (!call.isGpu || ('alpha' in work && work.alpha === 0)) return false;
  const isQueued = vendorBlas(call.device)?.enqueue(work as unknown as BlasCall<DeviceArray>);
  if (isQueued) call.queued();
  return !!isQueued;
}

function concludeAll(product: Product, sums: Flat): void {
  const { count, m, n } = product;
  for (const [z, i, j] of parallel(count, m, n)) conclude(product, z, i, j, sums[(z * m + i) * n + j]);
}

export function multiplyByVendor(call: Call, product: Product): boolean {
  if (!hasVendor(call)) return false;
  const { count, m, n, k, a, b, out, alpha, addend } = product;
  const gemm = { routine: 'gemm', count, m, n, k, a, b } as const;
  if (product.activation === 'none' && !product.residual && (!addend || addend === out))
    return byVendor(call, { ...gemm, alpha, beta: addend ? product.beta : 0, out });
  const { data } = call.scratch(product.precision === 'f64' ? f64 : f32, count * m * n);
  if (!byVendor(call, { ...gemm, alpha: 1, beta: 0, out: matrixOf(data, n, m * n) })) return false;
  call.launch(concludeAll, product, data);
  return true;
}

library(() => ({ parallel, conclude, concludeAll }));

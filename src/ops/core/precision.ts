/** For kernels whose arrays do not imply the precision that they need. */
import { f16, f32, f64, kernel, type Kernel, type ScalarType } from 'isokernel';
import type { Call } from './call.ts';
import { isFloat } from './elements.ts';

const kernels = { f32: new WeakMap<object, unknown>(), f64: new WeakMap<object, unknown>() };

/** The floats that stand for a type's values: f64 for integers, unless the device has none. */
export function floatFor(call: Call, type: ScalarType): ScalarType {
  if (type === f16 || type === f32) return f32;
  return type === f64 || call.device.capabilities.f64 ? f64 : f32;
}

/** Whether a type holds integers that those floats do not. */
export const isRounded = (call: Call, type: ScalarType): boolean =>
  !isFloat(type) && type.bytes >= floatFor(call, type).bytes;

/** The kernel of a function that computes its floats as f32 or f64. */
export function computingIn<Args extends unknown[], Result>(
  type: ScalarType,
  body: (...args: Args) => Result,
): Pick<Kernel<Args, Result>, 'fn'> {
  const known = type === f64 ? kernels.f64 : kernels.f32;
  return (known.get(body) ??
    known.set(body, kernel(body, { precision: type === f64 ? 'f64' : 'f32' })).get(body)) as Kernel<
    Args,
    Result
  >;
}

/** `isokernel/runtime`: devices, their arrays and modules, with no parser and no compiler. */
export type { CopyOptions, DeviceArray, DeviceList } from '../data/api.ts';
export type { DeviceField } from '../data/field-api.ts';
export {
  type ElementType,
  type ScalarType,
  f16,
  f32,
  f64,
  i8,
  i16,
  i32,
  i64,
  u8,
  u8c,
  u16,
  u32,
  u64,
} from '../data/types.ts';
export type { LayoutTree } from '../data/tree.ts';
export type { Capabilities, OpenOptions } from '../device/driver.ts';
export { CompileError, DeviceError, KernelError } from '../diagnostics/errors.ts';
export type { DeviceImage, SampledImage, UnsampledImage } from '../images/api.ts';
export type { StructInstance } from '../records/api.ts';
export type { Argument, Shaped } from '../runtime/arguments.ts';
export type { Device } from '../runtime/device.ts';
export type { Graph } from '../runtime/graph.ts';
export type { DeviceName } from '../runtime/kinds.ts';
export type { Mat2, Mat3, Mat4 } from '../std/matrices.ts';
export type { Quat } from '../std/quaternions.ts';
export type { Mat } from '../std/rectangular.ts';
export { type Vec2, vec2, type Vec3, vec3, type Vec4, vec4 } from '../std/vectors.ts';
export type { LoadedGraph, LoadedKernel, LoadedModule, LoadOptions } from './api.ts';
export { openDevice } from './devices.ts';
export { ModuleError, type ModuleProblem } from './error.ts';
export { loadModule } from './load.ts';

export type { CopyOptions, DeviceArray, DeviceList } from './data/api.ts';
export type { DeviceField, DeviceFields, FieldsOptions } from './data/field-api.ts';
export type { ArrayRange } from './data/options.ts';
export {
  type ElementType,
  f16,
  f32,
  f64,
  i8,
  i16,
  i32,
  i64,
  type ScalarType,
  u8,
  u8c,
  u16,
  u32,
  u64,
} from './data/types.ts';
export { layout, type LayoutTree } from './data/tree.ts';
export type { BlasCall } from './device/blas.ts';
export type { Capabilities, OpenOptions } from './device/driver.ts';
export type { Canvas } from './device/picture.ts';
export type { MemoryUse } from './device/pool.ts';
export type { ExternalMemoryType, ExternalSemaphoreType } from './device/sharing.ts';
export { CompileError, DeviceError, KernelError } from './diagnostics/errors.ts';
export { bitmasked, dense, dynamic, type LayoutNode, place, pointer } from './layouts/nodes.ts';
export type {
  ExportedMemory,
  ExternalMemory,
  ExternalMemoryDescriptor,
  ExternalSemaphore,
} from './external/api.ts';
export type {
  DeviceImage,
  ImageHandle,
  ImageOrigin,
  ImageRegion,
  SampledImage,
  UnsampledImage,
} from './images/api.ts';
export type { ImageFormat } from './images/formats.ts';
export { sampledImage, unsampledImage } from './images/handle.ts';
export type { ImageDescription } from './images/layout.ts';
export type { AddressMode, SamplerOptions } from './images/sampler.ts';
export type { FieldType, Struct, StructInstance, StructLayout } from './records/api.ts';
export type { BoolType, FixedArrayType, ListType, RefType } from './records/api.ts';
export { array, bool, list, ref, struct } from './records/struct.ts';
export type { Argument, Shaped } from './runtime/arguments.ts';
export { vendorBlas, type VendorBlas } from './runtime/blas.ts';
export type { CheckReport, Difference } from './runtime/check.ts';
export { defaultDevice } from './runtime/default-device.ts';
export type { ArrayOptions, Device } from './runtime/device.ts';
export { type DeviceListing, listDevices, openDevice } from './runtime/devices.ts';
export type { Graph } from './runtime/graph.ts';
export { func, type FuncOptions, kernel, type Kernel, type KernelOptions } from './runtime/kernel.ts';
export type { DeviceName } from './runtime/kinds.ts';
export type { Profile, ProfileEvent, ProfileTotal } from './runtime/profile.ts';
export type { DeviceEvent, DeviceStream } from './runtime/streams.ts';
export * from './std/index.ts';

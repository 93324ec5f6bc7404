/** `isokernel/aot`: compiles kernels ahead of time. It needs Node. */
export { ModuleError } from '../modules/error.ts';
export { buildModule, type ModuleOptions, type TargetName } from './build.ts';
export type { KernelSample } from './contents.ts';
export { declarationsOf, inspectModule, type ModuleContents } from './inspect.ts';
export { type BuiltLibrary, buildLibrary, type LibraryOptions } from './library/build.ts';

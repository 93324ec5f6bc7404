/** `isokernel/ops`: operators on whole arrays, for every device. */
export type { HostTensor, Input, Like, Operator, OutOptions, Output, ShapeOptions } from './core/types.ts';
export { transpose, type TransposeOptions } from './transpose.ts';
export * from './linear/index.ts';

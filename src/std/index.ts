/** The public part of the library. */
export { activate, active, append, deactivate, deactivateBlock, isActive } from './activity.ts';
export type { Eigen, Polar, Svd } from './decompositions.ts';
export type { Coordinates } from './images/sampling.ts';
export { library } from './library.ts';
export { type Extent, groups, parallel } from './loops.ts';
export { Mat2, mat2, Mat3, mat3, Mat4, mat4 } from './matrices.ts';
export { Quat, quat } from './quaternions.ts';
export { random } from './random.ts';
export { Mat, mat, type MatMaker } from './rectangular.ts';
export { Vec2, vec2, Vec3, vec3, Vec4, vec4 } from './vectors.ts';

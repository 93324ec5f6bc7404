/**
 * `isokernel/runtime/data`: structs, matrices and images, with no compiler. In a browser, importing it also gives devices
 * from `isokernel/runtime` their methods for those, for lists and for external memory.
 */
export { sampledImage, unsampledImage } from '../images/handle.ts';
export { array, bool, list, ref, struct } from '../records/struct.ts';
export { mat2, mat3, mat4 } from '../std/matrices.ts';
export { quat } from '../std/quaternions.ts';
export { mat } from '../std/rectangular.ts';

/** The faces of a cubemap, as OpenGL, Vulkan and CUDA lay them out. */
import { library } from '../library.ts';
import { Vec3 } from '../vectors.ts';

/** On a tie, z wins over y, and y over x. */
export function faceOf({ x, y, z }: Vec3): number {
  if (Math.abs(z) >= Math.abs(x) && Math.abs(z) >= Math.abs(y)) return z < 0 ? 5 : 4;
  if (Math.abs(y) >= Math.abs(x)) return y < 0 ? 3 : 2;
  return x < 0 ? 1 : 0;
}

/** A vector along a face's rows, down its columns, and out through it. */
export function onFace(face: number, { x, y, z }: Vec3): Vec3 {
  const sign = face & 1 ? -1 : 1;
  if (face < 2) return new Vec3(-sign * z, -y, sign * x);
  return face < 4 ? new Vec3(x, sign * z, sign * y) : new Vec3(sign * x, -y, sign * z);
}

/** The inverse of `onFace`. */
function offFace(face: number, { x, y, z }: Vec3): Vec3 {
  const sign = face & 1 ? -1 : 1;
  if (face < 2) return new Vec3(sign * z, -y, -sign * x);
  return face < 4 ? new Vec3(x, sign * z, sign * y) : new Vec3(sign * x, -y, sign * z);
}

/** The column, row and face of a texel that may be one past an edge. Past a corner, it is the one past the side. */
export function acrossEdge(face: number, size: number, column: number, row: number): Vec3 {
  const inside = (index: number): number => Math.min(Math.max(index, 0), size - 1);
  const centre = (index: number): number => 2 * Math.min(Math.max(index, -1), size) + 1 - size;
  const down = column === inside(column) ? row : inside(row);
  const direction = offFace(face, new Vec3(centre(column), centre(down), size));
  const next = faceOf(direction);
  const { x, y } = onFace(next, direction);
  return new Vec3(inside((x + size - 1) >> 1), inside((y + size - 1) >> 1), next);
}

library(() => ({ faceOf, onFace, offFace, acrossEdge, Vec3 }));

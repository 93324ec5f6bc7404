/** Moves the elements of a field between an image of its tree and a flat list of them, which lie end to end. */
import { indicesAt, type RunVisitor, type TreeImage } from './image.ts';
import {
  extentOf,
  type Field,
  holdsChunks,
  isSparse,
  type Level,
  listAlong,
  pathTo,
  type Plan,
  productOf,
} from './plan.ts';

/** Elements from a position on. If they `repeat`, the bytes are one element, which stands for them all. */
export interface Elements {
  readonly offset: number;
  readonly length: number;
  readonly bytes: Uint8Array;
  readonly repeat?: boolean;
}

type Mover = (to: number, toStride: number, from: number, fromStride: number, count: number) => void;

/** Copies elements of so many bytes, each a stride after the one before. */
function moverOf(target: Uint8Array, source: Uint8Array, size: number): Mover {
  const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Int32Array | undefined =>
    byteOffset % 4 === 0 ? new Int32Array(buffer, byteOffset, length >>> 2) : undefined;
  const [targetWords, sourceWords] = [wordsOf(target), wordsOf(source)];
  return (to, toStride, from, fromStride, count) => {
    if (toStride === size && fromStride === size && count * size > 256)
      return target.set(source.subarray(from, from + count * size), to);
    const isWide = targetWords && sourceWords && ((size | to | toStride | from | fromStride) & 3) === 0;
    const [into, outOf, unit] = isWide ? [targetWords, sourceWords, 4] : [target, source, 1];
    for (let n = 0, parts = size / unit; n < count; n++) {
      const [a, b] = [(to + n * toStride) / unit, (from + n * fromStride) / unit];
      for (let part = 0; part < parts; part++) into[a + part] = outOf[b + part];
    }
  };
}

export const isDense = (field: Field): boolean => !pathTo(field.parent).some(isSparse);

/** True if a field lies as a plain array does. */
export function isContiguous(field: Field): boolean {
  const digits = pathTo(field.parent)
    .flatMap(({ axis, extents, stride }) =>
      extents.map((extent, n) => ({
        axis: axis + n,
        extent,
        stride: stride * productOf(extents.slice(n + 1)),
      })),
    )
    .filter(({ extent }) => extent > 1);
  const isInOrder = ({ axis, stride }: (typeof digits)[0], n: number): boolean =>
    axis >= (digits[n - 1]?.axis ?? 0) &&
    stride === field.bytes * productOf(digits.slice(n + 1).map(({ extent }) => extent));
  return isDense(field) && digits.every(isInOrder);
}

/** The runs of some elements, for moving them. */
function eachMove(image: TreeImage, field: Field, { offset, length }: Elements, move: RunVisitor): void {
  image.eachRun(field, offset, offset + length, (first, at, count, step, stride) => {
    image.watcher?.touch(at, (count - 1) * stride + field.bytes);
    if (!image.watcher?.isShort) move(first - offset, at, count, step, stride);
  });
}

/** Inactive elements are zero. */
export function gather(image: TreeImage, field: Field, elements: Elements): void {
  const { bytes } = elements;
  const move = moverOf(bytes, image.bytes, field.bytes);
  if (!isDense(field)) bytes.fill(0);
  eachMove(image, field, elements, (first, at, count, step, stride) =>
    move(first * field.bytes, step * field.bytes, at, stride, count),
  );
}

/** How many elements along the last axis become active together. */
function runOf(field: Field): number {
  const [path, axis] = [pathTo(field.parent), field.shape.length - 1];
  const inner = listAlong(path, axis) ? [] : path.slice(path.findLastIndex(isSparse) + 1);
  return productOf(inner.map((level) => extentOf(level, axis)));
}

/** In each such run, visits the indices of the first element that is not all zero bytes. */
function eachNonZero(field: Field, elements: Elements, visit: (indices: readonly number[]) => void): void {
  const { offset, length, bytes, repeat } = elements;
  const [size, run, indices] = [field.bytes, runOf(field), [0]];
  if (repeat && !bytes.some(Boolean)) return;
  for (let n = 0; n < length; n++) {
    let any = repeat ? 1 : 0;
    for (let at = n * size; !any && at < (n + 1) * size; at++) any = bytes[at];
    if (!any) continue;
    visit(indicesAt(field.shape, offset + n, indices));
    n += run - 1 - ((offset + n) % run);
  }
}

/** A zero leaves an inactive cell as it is, and any other value activates it. */
export function scatter(image: TreeImage, field: Field, elements: Elements): void {
  const { bytes, repeat } = elements;
  const [move, size] = [moverOf(image.bytes, bytes, field.bytes), repeat ? 0 : field.bytes];
  if (!isDense(field)) eachNonZero(field, elements, (indices) => image.activate(field, indices));
  eachMove(image, field, elements, (first, at, count, step, stride) =>
    move(at, stride, first * size, step * size, count),
  );
}

/** For each pool, how many blocks `scatter` would touch. */
export function blocksTouched({ pointers }: Plan, field: Field, elements: Elements): number[] {
  const path = pathTo(field.parent);
  const count = (pointer: Level): number => {
    const inner = path.slice(path.indexOf(pointer) + 1);
    const sizes = field.shape.map((_, axis) => productOf(inner.map((level) => extentOf(level, axis))));
    const blocks = new Set<number>();
    let latest = -1;
    eachNonZero(field, elements, (indices) => {
      let block = 0;
      for (let axis = 0; axis < sizes.length; axis++)
        block = block * field.shape[axis] + Math.floor(indices[axis] / sizes[axis]);
      if (block === latest) return;
      blocks.add((latest = block));
      // A list has all the chunks before its last.
      const earlier = holdsChunks(pointer) ? Math.floor(indices[pointer.axis] / sizes[pointer.axis]) : 0;
      const apart = earlier && productOf(field.shape.slice(pointer.axis + 1));
      for (let n = 1; n <= earlier && !blocks.has(block - n * apart); n++) blocks.add(block - n * apart);
    });
    return blocks.size;
  };
  return pointers.map((pointer) => (path.includes(pointer) ? count(pointer) : 0));
}

/** The positions of the active elements, in order. */
export function activePositions(image: TreeImage, field: Field): Float64Array {
  const positions = new Float64Array(countActive(image, field));
  let filled = 0;
  image.eachRun(field, 0, Infinity, (first, _, count, step) => {
    for (let n = 0; n < count; n++) positions[filled++] = first + n * step;
  });
  return positions.sort();
}

export function countActive(image: TreeImage, field: Field): number {
  let total = 0;
  image.eachRun(field, 0, Infinity, (_, __, count) => (total += count));
  return total;
}

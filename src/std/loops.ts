import { library } from './library.ts';

/** A count, or the half-open range `[from, to]`. */
export type Extent = number | readonly [from: number, to: number];

function* range(extent: Extent): Generator<number, void, undefined> {
  const [from, to] = typeof extent === 'number' ? [0, extent] : extent;
  for (let index = from; index < to; index++) yield index;
}

function* tuples([first, ...rest]: readonly Extent[]): Generator<number[], void, undefined> {
  for (const index of range(first)) {
    if (rest.length === 1) for (const last of range(rest[0])) yield [index, last];
    else for (const others of tuples(rest)) yield [index, ...others];
  }
}

/** The indices of a loop: numbers for one extent, and tuples for more, with the last index fastest. */
export interface Indices {
  (length: Extent): Iterable<number>;
  (height: Extent, width: Extent): Iterable<[number, number]>;
  (depth: Extent, height: Extent, width: Extent): Iterable<[number, number, number]>;
}

const indices = (): Indices =>
  ((...extents: Extent[]) => (extents.length === 1 ? range(extents[0]) : tuples(extents))) as Indices;

/**
 * A loop whose iterations may run in any order, on every core and vector lane.
 *
 * @example
 * for (const i of parallel(x.length)) y[i] += a * x[i];
 * for (const [row, column] of parallel([1, h - 1], [1, w - 1])) out[row * w + column] = 0;
 */
export const parallel: Indices = indices();

/**
 * A parallel loop over workgroups. Its statements act once a group, and the `parallel` loops inside it share the
 * group's variables and arrays.
 *
 * @example
 * for (const g of groups(rows)) {
 *   let total = 0;
 *   for (const t of parallel(256)) total += x[g * 256 + t];
 *   sums[g] = total;
 * }
 */
export const groups: Indices = indices();

library(() => ({ parallel, groups }));

/** Binary searches of an ascending array, as plain functions that run on the host and in kernels. NaN sorts last. */
import { library } from 'isokernel';

type Item = number | bigint;

/** Whether an element comes before a bound of a value. */
export type Precedes = (item: Item, value: Item) => boolean;

// Only a comparison with itself is sure to see NaN on every GPU.
// oxlint-disable-next-line no-self-compare
const isNumber = (item: Item): boolean => item === item;

export const isBelow: Precedes = (item, value) => isNumber(item) && (!isNumber(value) || item < value);
export const isAtMost: Precedes = (item, value) => !isNumber(value) || (isNumber(item) && item <= value);

/**
 * It takes as many rounds for every value, and has no branch, so that lanes keep in step. It can go on from where the
 * first `done` rounds have come to.
 */
export function boundOf(x: ArrayLike<Item>, value: Item, precedes: Precedes, done = 0, reached = 0): number {
  let first = reached;
  for (let round = done; round < 32 - Math.clz32(x.length); round++) {
    const count = x.length >> round;
    first = (first + (precedes(x[(first + (count >> 1)) | 0], value) ? count - (count >> 1) : 0)) | 0;
  }
  return first;
}

/**
 * The first index whose element is not less than `value`, or the length if there is none.
 *
 * @example
 * lowerBound([1, 2, 2, 3], 2); // 1
 */
export function lowerBound(x: ArrayLike<Item>, value: Item): number {
  return boundOf(x, value, isBelow);
}

/**
 * The first index whose element is greater than `value`, or the length if there is none.
 *
 * @example
 * upperBound([1, 2, 2, 3], 2); // 3
 */
export function upperBound(x: ArrayLike<Item>, value: Item): number {
  return boundOf(x, value, isAtMost);
}

/**
 * An index whose element equals `value`, or -1. It probes the floor midpoint of inclusive bounds, so among equal
 * elements it finds the same one on every device.
 *
 * @example
 * binarySearch([1, 2, 2, 3], 2); // 1
 */
export function binarySearch(x: ArrayLike<Item>, value: Item): number {
  let low = 0;
  let high = x.length - 1;
  while (low <= high) {
    const middle = low + ((high - low) >> 1);
    if (x[middle] < value) low = middle + 1;
    else if (x[middle] <= value) return middle;
    else high = middle - 1;
  }
  return -1;
}

library(() => ({ isNumber, isBelow, isAtMost, boundOf, lowerBound, upperBound, binarySearch }));

/** A quicksort's loop: it splits codes about pivots, until each stretch is all alike or fits a sheet. */
import { groups, kernel, library } from 'isokernel';
import type { Flat, FlatConstructor } from '../core/tensor.ts';
import { greater, lesser } from '../scans/combiners.ts';
import { Sheet, SHEET } from './sheet.ts';

/** The shorter side is taken first, so no more stretches than this ever wait. */
const DEPTH = 32;

export interface Settings {
  readonly Codes: FlatConstructor;
  readonly lanes: number;
  /** The greatest code that there can be. */
  readonly most: number;
  readonly seed: number;
}

const medianOf = (a: number, b: number, c: number): number => greater(lesser(a, b), lesser(greater(a, b), c));

const medianAt = (codes: Flat, first: number, step: number): number =>
  medianOf(codes[first], codes[(first + step) | 0], codes[(first + 2 * step) | 0]);

/** The median of three medians, of nine codes spread evenly from a random place, so that no input is slow every time. */
function pivotOf(codes: Flat, from: number, count: number, luck: number): number {
  const step = ((count >>> 0) / 9) | 0;
  const first = (from + (luck % Math.max(step, 1))) | 0;
  const [a, b, c] = [
    medianAt(codes, first, step),
    medianAt(codes, (first + 3 * step) | 0, step),
    medianAt(codes, (first + 6 * step) | 0, step),
  ];
  return medianOf(a, b, c);
}

function move(from: Flat, first: number, to: Flat, place: number, count: number): void {
  for (let k = 0; k < count; k++) to[(place + k) | 0] = from[(first + k) | 0];
}

/** `step` is 1 or -1. */
const beside = (code: number, step: number): number =>
  typeof code === 'bigint'
    ? (BigInt.asIntN(64, (code as bigint) + BigInt(step)) as never)
    : (code + step) | 0;

/**
 * Sorts a stretch, or only splits it once and gives where. A split leaves its low side in `codes`, and its high side
 * away in `spare`, from which the next split reads it. A stretch may use as much of `spare` as it has codes, from its `room` on.
 */
function splitAll(
  codes: Flat,
  spare: Flat,
  start: number,
  end: number,
  isOnce: boolean,
  { Codes, lanes, most, seed }: Settings,
): number {
  const sheet = new Sheet(Codes, lanes);
  const [waiting, ranges] = [new Int32Array(4 * DEPTH), new Codes(2 * DEPTH)];
  let luck = seed ^ start;
  let [from, to, room, isAway, depth] = [start, end, start, false, 0];
  // No code of the stretch lies outside these. The codes below `limit` go low.
  let [floor, ceiling, limit] = [~most, most, most];
  const split = (source: Flat, first: number, count: number): number => {
    const pivot = pivotOf(source, first, count, luck >>> 8);
    // A pivot that is known to be the least takes its equals low, so each split narrows the range.
    limit = pivot > floor ? pivot : beside(floor, 1);
    let [low, high] = [from, room];
    for (let i = first; i < ((first + count) | 0); i++) {
      const code = source[i];
      if (code < limit) codes[low++] = code;
      else spare[high++] = code;
    }
    return low;
  };
  for (;;) {
    const count = (to - from) | 0;
    if (floor >= ceiling || count <= SHEET) {
      if (floor < ceiling && count > 1 && !isOnce) {
        if (isAway) move(spare, room, sheet.cells, 0, count);
        else move(codes, from, sheet.cells, 0, count);
        sheet.sort(count, most);
        move(sheet.sorted, 0, codes, from, count);
      } else if (isAway) move(spare, room, codes, from, count);
      if (depth === 0) return to;
      depth = (depth - 4) | 0;
      [from, to, room, isAway] = [
        waiting[depth],
        waiting[depth | 1],
        waiting[depth | 2],
        waiting[depth | 3] === 1,
      ];
      [floor, ceiling] = [ranges[depth >> 1], ranges[(depth >> 1) | 1]];
      continue;
    }
    luck = (Math.imul(luck, 1664525) + 1013904223) | 0;
    const middle = isAway ? split(spare, room, count) : split(codes, from, count);
    const above = (to - middle) | 0;
    if (middle === from) [floor, isAway] = [limit, true];
    else if (isOnce) {
      move(spare, room, codes, middle, above);
      return middle;
    } else {
      isAway = above <= ((middle - from) | 0);
      waiting[depth] = isAway ? from : middle;
      waiting[depth | 1] = isAway ? middle : to;
      waiting[depth | 2] = room;
      waiting[depth | 3] = isAway ? 0 : 1;
      ranges[depth >> 1] = isAway ? floor : limit;
      ranges[(depth >> 1) | 1] = isAway ? beside(limit, -1) : ceiling;
      depth = (depth + 4) | 0;
      if (isAway) [from, floor] = [middle, limit];
      else [to, ceiling, room] = [middle, beside(limit, -1), (room + above) | 0];
    }
  }
}

function sortPartsBody(codes: Flat, spare: Flat, bounds: Flat, first: number, settings: Settings): void {
  const parts = bounds.length - 1;
  bounds[0] = 0;
  bounds[parts] = codes.length;
  for (let step = first; step > 0; step >>= 1) {
    for (const n of groups(Math.floor(parts / step))) {
      const middle = splitAll(codes, spare, bounds[n * step], bounds[n * step + step], step > 1, settings);
      if (step > 1) bounds[n * step + (step >> 1)] = middle;
    }
  }
}

function sortLongRowsBody(codes: Flat, spare: Flat, length: number, settings: Settings): void {
  for (const row of groups(Math.floor(codes.length / length)))
    splitAll(codes, spare, Math.imul(row, length), Math.imul(row + 1, length), false, settings);
}

// Whatever the codes are, the two sides of a split have as many as it read, so no index leaves its stretch.

/**
 * `spare` is as long as `codes`. Each round splits every stretch in two, until there is one between each two `bounds`, for
 * the threads to share. Those bounds that are `first` apart, a power of two, are known already, but for the two ends.
 */
export const sortParts = kernel(sortPartsBody, { name: 'sortParts', unchecked: true });

export const sortLongRows = kernel(sortLongRowsBody, { name: 'sortLongRows', unchecked: true });

library(() => ({
  groups,
  DEPTH,
  greater,
  lesser,
  Sheet,
  SHEET,
  medianOf,
  medianAt,
  pivotOf,
  move,
  beside,
  splitAll,
  sortPartsBody,
  sortLongRowsBody,
}));

/** The first half of a quicksort: puts codes in stretches that are in order among themselves, each short or all alike. */
import { library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { greater, lesser } from '../scans/combiners.ts';

/** The shorter side is taken first, so no more stretches than this ever wait. */
const DEPTH = 32;

interface Settings {
  /** The greatest code that there can be. */
  readonly most: number;
  /** A stretch that is no longer than this is left as it is. */
  readonly longest: number;
  readonly seed: number;
}

const medianOf = (a: number, b: number, c: number): number => greater(lesser(a, b), lesser(greater(a, b), c));

const medianAt = (codes: Flat, first: number, step: number): number =>
  medianOf(codes[first], codes[(first + step) | 0], codes[(first + 2 * step) | 0]);

/** The median of three medians, of nine codes spread evenly from a random place, so that no input is slow every time. */
function pivotOf(codes: Flat, from: number, to: number, luck: number): number {
  const step = (((to - from) >>> 0) / 9) | 0;
  const first = (from + (luck % Math.max(step, 1))) | 0;
  const [a, b, c] = [
    medianAt(codes, first, step),
    medianAt(codes, (first + 3 * step) | 0, step),
    medianAt(codes, (first + 6 * step) | 0, step),
  ];
  return medianOf(a, b, c);
}

/** Puts the codes below `limit` first, and gives where the others start. Those go by way of `spare`, from `room` on. */
function split(codes: Flat, from: number, to: number, limit: number, spare: Flat, room: number): number {
  let low = from;
  let high = room;
  for (let i = from; i < to; i++) {
    const code = codes[i];
    if (code < limit) codes[low++] = code;
    else spare[high++] = code;
  }
  const distance = (room - low) | 0;
  for (let i = low; i < to; i++) codes[i] = spare[(i + distance) | 0];
  return low;
}

const successorOf = (code: number): number =>
  typeof code === 'bigint' ? (BigInt.asIntN(64, (code as bigint) + 1n) as never) : (code + 1) | 0;

/** Splits a stretch until no part is too long, or only once. Gives where it last did. */
function splitAll(
  codes: Flat,
  spare: Flat,
  start: number,
  end: number,
  isOnce: boolean,
  { most, seed, longest }: Settings,
): number {
  const waiting = new Int32Array(2 * DEPTH);
  let luck = seed ^ start;
  let [from, to, depth] = [start, end, 0];
  // The pivot's equals go high, unless that leaves nothing low. They then go low, and are done with.
  let pivot = most;
  let isRetry = false;
  for (;;) {
    if (((to - from) | 0) <= longest || (isRetry && pivot === most)) {
      if (depth === 0) return to;
      depth = (depth - 2) & (2 * DEPTH - 1);
      [from, to, isRetry] = [waiting[depth], waiting[depth | 1], false];
      continue;
    }
    luck = (Math.imul(luck, 1664525) + 1013904223) | 0;
    pivot = isRetry ? successorOf(pivot) : pivotOf(codes, from, to, luck >>> 8);
    const middle = split(codes, from, to, pivot, spare, start);
    if (middle === from) isRetry = true;
    else if (isOnce) return middle;
    else if (isRetry) [from, isRetry] = [middle, false];
    else {
      const isLowShorter = ((middle - from) | 0) < ((to - middle) | 0);
      waiting[depth] = isLowShorter ? middle : from;
      waiting[depth | 1] = isLowShorter ? to : middle;
      depth = (depth + 2) & (2 * DEPTH - 1);
      [from, to] = isLowShorter ? [from, middle] : [middle, to];
    }
  }
}

/**
 * `spare` is as long as the codes that count, and the rest of `codes` is filled with the greatest. Each round splits every
 * stretch in two, until there is one between each two `bounds`, for the threads to share. Those bounds that are `first`
 * apart, a power of two, are known already, but for the two ends.
 */
export function partition(codes: Flat, spare: Flat, bounds: Flat, first: number, settings: Settings): void {
  const parts = bounds.length - 1;
  bounds[0] = 0;
  bounds[parts] = spare.length;
  for (let i = spare.length; i < codes.length; i++) codes[i] = settings.most;
  for (let step = first; step > 0; step >>= 1) {
    for (const n of parallel(Math.floor(parts / step))) {
      const middle = splitAll(codes, spare, bounds[n * step], bounds[n * step + step], step > 1, settings);
      if (step > 1) bounds[n * step + (step >> 1)] = middle;
    }
  }
}

/** Splits `length` codes from `start` on in each row, of which there is one at every `stride`. */
export function partitionRows(
  codes: Flat,
  spare: Flat,
  start: number,
  length: number,
  stride: number,
  settings: Settings,
): void {
  for (const row of parallel(Math.floor(codes.length / stride))) {
    const from = (row * stride + start) | 0;
    splitAll(codes, spare, from, (from + length) | 0, false, settings);
  }
}

library(() => ({
  parallel,
  DEPTH,
  greater,
  lesser,
  medianOf,
  medianAt,
  pivotOf,
  split,
  successorOf,
  splitAll,
  partition,
  partitionRows,
}));

/** A scan on a GPU, with a workgroup for each tile. No workgroup waits for another, so the order of a sum is fixed. */
import { groups, library, parallel } from 'isokernel';
import type { Lines } from '../core/axes.ts';
import type { Flat, FlatConstructor } from '../core/tensor.ts';
import type { Start } from './blocks.ts';
import type { Combine } from './combiners.ts';

export const THREADS = 256;

/** An odd number keeps the threads in separate banks, and a tile of words fits the 16 KiB that every GPU shares. */
export const ITEMS = 13;
export const TILE = THREADS * ITEMS;

/** Scans a value for each thread in place, as 16 runs of 16. `spare` is as long. */
export function scanThreads(combine: Combine, values: Flat, spare: Flat): void {
  for (const t of parallel(THREADS)) {
    let running = values[t & ~15];
    for (let k = 1; k < 16; k++) if (k <= (t & 15)) running = combine(running, values[(t & ~15) | k]);
    spare[t] = running;
  }
  for (const t of parallel(THREADS)) {
    let running = spare[t];
    for (let run = 14; run >= 0; run--) if (run < t >> 4) running = combine(spare[16 * run + 15], running);
    values[t] = running;
  }
}

/** The scan of one tile, in shared memory. From `end` on the last element repeats, which no result depends on. */
class ScannedTile {
  readonly combine: Combine;
  readonly items: Flat;
  readonly totals: Flat;
  readonly first: number;
  readonly end: number;

  constructor(combine: Combine, Held: FlatConstructor, x: Flat, first: number, end: number) {
    const items = new Held(TILE);
    const totals = new Held(THREADS);
    for (const t of parallel(THREADS))
      for (let k = 0; k < ITEMS; k++) items[k * THREADS + t] = x[Math.min(first + k * THREADS + t, end - 1)];
    for (const t of parallel(THREADS)) {
      let running = items[t * ITEMS];
      for (let k = 1; k < ITEMS; k++) items[t * ITEMS + k] = running = combine(running, items[t * ITEMS + k]);
      totals[t] = running;
    }
    scanThreads(combine, totals, new Held(THREADS));
    this.combine = combine;
    this.items = items;
    this.totals = totals;
    this.first = first;
    this.end = end;
  }

  at(k: number): number {
    const thread = Math.floor(k / ITEMS);
    return thread === 0 ? this.items[k] : this.combine(this.totals[thread - 1], this.items[k]);
  }

  /** An exclusive scan always has something `before`. */
  write(out: Flat, before: number, hasBefore: boolean, exclusive: boolean): void {
    const { combine, first, end } = this;
    for (const t of parallel(THREADS)) {
      for (let n = 0; n < ITEMS; n++) {
        const k = n * THREADS + t;
        const own = this.at(exclusive ? Math.max(k - 1, 0) : k);
        const result = exclusive && k === 0 ? before : hasBefore ? combine(before, own) : own;
        if (first + k < end) out[first + k] = result;
      }
    }
  }
}

/** `totals` has an element for each tile but the last. */
export function totalTiles(combine: Combine, Held: FlatConstructor, x: Flat, totals: Flat): void {
  for (const tile of groups(totals.length))
    totals[tile] = new ScannedTile(combine, Held, x, tile * TILE, x.length).totals[THREADS - 1];
}

/** `totals` has been scanned. The last tile goes first, as its elements are the likeliest to be cached still. */
export function scanTiles(
  combine: Combine,
  Held: FlatConstructor,
  x: Flat,
  out: Flat,
  totals: Flat,
  { initial, hasInitial, exclusive }: Start,
): void {
  for (const group of groups(totals.length + 1)) {
    const tile = totals.length - group;
    const scanned = new ScannedTile(combine, Held, x, tile * TILE, x.length);
    let before = initial;
    if (tile > 0) before = hasInitial ? combine(initial, totals[tile - 1]) : totals[tile - 1];
    scanned.write(out, before, hasInitial || tile > 0, exclusive);
  }
}

/** A workgroup takes the tiles of its row in turn. */
export function scanRowsInTiles(
  combine: Combine,
  Held: FlatConstructor,
  x: Flat,
  out: Flat,
  { outer, length }: Lines,
  { initial, hasInitial, exclusive }: Start,
): void {
  for (const row of groups(outer)) {
    let before = initial;
    for (let done = 0; done < length; done += TILE) {
      const scanned = new ScannedTile(combine, Held, x, row * length + done, row * length + length);
      const hasBefore = hasInitial || done > 0;
      scanned.write(out, before, hasBefore, exclusive);
      const total = scanned.totals[THREADS - 1];
      before = hasBefore ? combine(before, total) : total;
    }
  }
}

library(() => ({
  groups,
  parallel,
  THREADS,
  ITEMS,
  TILE,
  scanThreads,
  ScannedTile,
  totalTiles,
  scanTiles,
  scanRowsInTiles,
}));

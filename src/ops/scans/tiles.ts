/** A scan on a GPU, with a workgroup for each tile. No workgroup waits for another, so the order of a sum is fixed. */
import { groups, library, parallel } from 'isokernel';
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

/** The scan of one tile, in shared memory. Past the end of `x` its last element repeats, which no result depends on. */
class ScannedTile {
  readonly combine: Combine;
  readonly items: Flat;
  readonly totals: Flat;

  constructor(combine: Combine, Held: FlatConstructor, x: Flat, first: number) {
    const items = new Held(TILE);
    const totals = new Held(THREADS);
    for (const t of parallel(THREADS))
      for (let k = 0; k < ITEMS; k++)
        items[k * THREADS + t] = x[Math.min(first + k * THREADS + t, x.length - 1)];
    for (const t of parallel(THREADS)) {
      let running = items[t * ITEMS];
      for (let k = 1; k < ITEMS; k++) items[t * ITEMS + k] = running = combine(running, items[t * ITEMS + k]);
      totals[t] = running;
    }
    scanThreads(combine, totals, new Held(THREADS));
    this.combine = combine;
    this.items = items;
    this.totals = totals;
  }

  at(k: number): number {
    const thread = Math.floor(k / ITEMS);
    return thread === 0 ? this.items[k] : this.combine(this.totals[thread - 1], this.items[k]);
  }
}

/** `totals` has an element for each tile but the last. */
export function totalTiles(combine: Combine, Held: FlatConstructor, x: Flat, totals: Flat): void {
  for (const tile of groups(totals.length))
    totals[tile] = new ScannedTile(combine, Held, x, tile * TILE).totals[THREADS - 1];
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
    const scanned = new ScannedTile(combine, Held, x, tile * TILE);
    let before = initial;
    if (tile > 0) before = hasInitial ? combine(initial, totals[tile - 1]) : totals[tile - 1];
    for (const t of parallel(THREADS)) {
      for (let n = 0; n < ITEMS; n++) {
        const k = n * THREADS + t;
        const own = scanned.at(exclusive ? Math.max(k - 1, 0) : k);
        const result = exclusive && k === 0 ? before : hasInitial || tile > 0 ? combine(before, own) : own;
        if (tile * TILE + k < out.length) out[tile * TILE + k] = result;
      }
    }
  }
}

library(() => ({ groups, parallel, THREADS, ITEMS, TILE, scanThreads, ScannedTile, totalTiles, scanTiles }));

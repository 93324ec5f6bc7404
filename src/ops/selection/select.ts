/** Gives the elements that pass a test consecutive places, in order: counts them, scans the counts, and tests again. */
import { groups, i32, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { combineOf, type Combine } from '../scans/combiners.ts';
import { countsToOffsets } from '../scans/scan.ts';
import { ITEMS, scanThreads, THREADS, TILE } from '../scans/tiles.ts';

export interface Selection {
  keeps(index: number): boolean;
  put(index: number, place: number): void;
}

const BLOCK = 16384;

/** `counts` has one more element than there are stretches of `size`, so that its scan ends with the total. */
function countKept(selection: Selection, length: number, size: number, counts: Flat): void {
  for (const n of groups(counts.length)) {
    let count = 0;
    for (const i of parallel([n * size, Math.min(n * size + size, length)]))
      count += selection.keeps(i) ? 1 : 0;
    counts[n] = count;
  }
}

function putRange(selection: Selection, from: number, to: number, first: number): number {
  let place = first;
  for (let i = from; i < to; i++) if (selection.keeps(i)) selection.put(i, place++);
  return place;
}

function putAll(selection: Selection, length: number, count: Flat): void {
  count[0] = putRange(selection, 0, length, 0);
}

function putBlocks(selection: Selection, length: number, offsets: Flat, count: Flat): void {
  for (const n of parallel(offsets.length - 1))
    putRange(selection, n * BLOCK, Math.min(n * BLOCK + BLOCK, length), offsets[n]);
  count[0] = offsets[offsets.length - 1];
}

/** A tile's kept indices are packed in shared memory first, so that its threads write side by side. */
function putTiles(add: Combine, selection: Selection, length: number, offsets: Flat, count: Flat): void {
  for (const tile of groups(offsets.length - 1)) {
    const first = tile * TILE;
    const kept = new Int32Array(TILE);
    const masks = new Int32Array(THREADS);
    const ends = new Int32Array(THREADS);
    for (const k of parallel(TILE)) kept[k] = first + k < length && selection.keeps(first + k) ? 1 : 0;
    for (const t of parallel(THREADS)) {
      for (let k = 0; k < ITEMS; k++) {
        masks[t] |= kept[t * ITEMS + k] << k;
        ends[t] += kept[t * ITEMS + k];
      }
    }
    scanThreads(add, ends as never, new Int32Array(THREADS) as never);
    for (const t of parallel(THREADS)) {
      let place = ends[t];
      for (let k = ITEMS - 1; k >= 0; k--) if ((masks[t] >> k) & 1) kept[--place] = t * ITEMS + k;
    }
    for (const k of parallel(TILE))
      if (k < ends[THREADS - 1]) selection.put((first + kept[k]) | 0, (offsets[tile] + k) | 0);
  }
  count[0] = offsets[offsets.length - 1];
}

/** Puts the kept ones of `length` indices, and leaves their number in `count`. */
export function select(call: Call, selection: Selection, length: number, count: Tensor): void {
  if (!call.isGpu && (length <= 2 * BLOCK || call.device.threads === 1))
    return call.launch(putAll, selection, length, count.data);
  const size = call.isGpu ? TILE : BLOCK;
  const offsets = call.scratch(i32, Math.ceil(length / size) + 1);
  call.launch(countKept, selection, length, size, offsets.data);
  countsToOffsets(call, offsets);
  if (call.isGpu)
    call.launch(putTiles, combineOf(call, 'sum', i32), selection, length, offsets.data, count.data);
  else call.launch(putBlocks, selection, length, offsets.data, count.data);
}

library(() => ({
  groups,
  parallel,
  BLOCK,
  ITEMS,
  THREADS,
  TILE,
  scanThreads,
  countKept,
  putRange,
  putAll,
  putBlocks,
  putTiles,
}));

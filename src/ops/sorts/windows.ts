/** Sorts many short windows of codes, with a window to each lane. */
import { kernel, library, parallel } from 'isokernel';
import type { Flat, FlatConstructor } from '../core/tensor.ts';
import { Column } from './network.ts';

export const WIDEST = 512;

function sortWindowsBody(Codes: FlatConstructor, codes: Flat, width: number): void {
  for (const n of parallel(Math.floor(codes.length / width))) {
    const window = new Codes(WIDEST);
    for (let k = 0; k < width; k++) window[k] = codes[n * width + k];
    const column = new Column(window, 0, Math.min(width, WIDEST), { pitch: 1, held: 16, longest: WIDEST });
    column.sortRuns();
    for (let size = 32; size <= width; size <<= 1) column.merge(size, true);
    for (let k = 0; k < width; k++) codes[n * width + k] = window[k];
  }
}

/** No index depends on the data. `width` must be a power of two from 32 to `WIDEST`. */
export const sortWindows = kernel(sortWindowsBody, { name: 'sortWindows', unchecked: true });

library(() => ({ parallel, WIDEST, Column, sortWindowsBody }));

/** Scans each line along an axis. */
import { library, parallel } from 'isokernel';
import type { Lines } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { type Flat, makerOf, type Tensor } from '../core/tensor.ts';
import { BLOCK, type Start } from './blocks.ts';
import { type Combine, widened } from './combiners.ts';
import { scanRowsInTiles, THREADS } from './tiles.ts';

/** It adds up from the start of each block, where a float sum is small and so rounds less. */
function scanLine(
  combine: Combine,
  x: Flat,
  out: Flat,
  first: number,
  length: number,
  step: number,
  { initial, hasInitial, exclusive }: Start,
): void {
  let before = hasInitial ? combine(initial, x[first]) : x[first];
  out[first] = exclusive ? initial : before;
  for (let from = 1; from < length; from += BLOCK) {
    let running = x[first + from * step];
    out[first + from * step] = exclusive ? before : combine(before, running);
    const to = Math.min(from + BLOCK, length);
    for (let k = from + 1; k < to; k++) {
      const earlier = running;
      running = combine(running, x[first + k * step]);
      out[first + k * step] = combine(before, exclusive ? earlier : running);
    }
    before = combine(before, running);
  }
}

function scanRows(combine: Combine, x: Flat, out: Flat, { outer, length }: Lines, start: Start): void {
  for (const row of parallel(outer)) scanLine(combine, x, out, row * length, length, 1, start);
}

function scanColumns(
  combine: Combine,
  x: Flat,
  out: Flat,
  { outer, length, inner }: Lines,
  start: Start,
): void {
  for (const [o, i] of parallel(outer, inner))
    scanLine(combine, x, out, o * length * inner + i, length, inner, start);
}

/** There are two lines or more. `out` may be `x`. */
export function scanLines(
  call: Call,
  combine: Combine,
  x: Tensor,
  out: Tensor,
  lines: Lines,
  start: Start,
): void {
  if (call.isGpu && lines.inner === 1 && lines.length >= THREADS)
    call.launch(scanRowsInTiles, combine, makerOf(widened(out.type)), x.data, out.data, lines, start);
  else call.launch(lines.inner === 1 ? scanRows : scanColumns, combine, x.data, out.data, lines, start);
}

library(() => ({ parallel, BLOCK, scanLine, scanRows, scanColumns }));

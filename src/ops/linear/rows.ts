/** The ways to run an operator that makes three passes over each row. Each way reads the input once. */
import { groups, library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { fixed, floats } from './parts.ts';
import type { Rows } from './row-plans.ts';

/** What an operator does to a row. */
export interface Passes {
  /** The first pass reads the row's values, and folds them into one. `start` and `offset` add up to a place in the output. */
  read(row: number, start: number): (offset: number) => number;
  readonly initial: number;
  fold(folded: number, value: number): number;
  /** The second replaces each value. The new values and their squares are summed. */
  revise(folded: number): (value: number) => number;
  /** The third gives the results. */
  finish(sum: number, squares: number): (value: number, column: number) => number;
}

/** The row waits in `work` between passes. */
function passThrough(
  { width, work }: Rows,
  passes: Passes,
  out: Flat,
  row: number,
  start: number,
  stride: number,
): void {
  const read = passes.read(row, start);
  let [folded, sum, squares] = [passes.initial, 0, 0];
  for (const column of parallel(width))
    folded = passes.fold(folded, (work![start + column * stride] = read(column * stride)));
  const revise = passes.revise(folded);
  for (const column of parallel(width)) {
    const value = (work![start + column * stride] = revise(work![start + column * stride]));
    sum += value;
    squares += value * value;
  }
  const finish = passes.finish(sum, squares);
  for (const column of parallel(width))
    out[start + column * stride] = finish(work![start + column * stride], column);
}

/** Neighbouring threads have neighbouring columns. The loop over a list is unrolled, so each slot is a register. */
function eachSlot(rows: Rows, visit: (slot: number, column: number) => void): void {
  const [threads, each] = [fixed(rows.threads), fixed(rows.each)];
  for (const thread of parallel(threads))
    for (const turn of Array.from({ length: each }, (_, n) => n))
      visit(thread * each + turn, turn * threads + thread);
}

/** The row waits in registers. */
function passHeld(rows: Rows, passes: Passes, out: Flat, row: number, width: number): void {
  const held = floats(rows.precision, fixed(rows.threads) * fixed(rows.each));
  const read = passes.read(row, row * width);
  let [folded, sum, squares] = [passes.initial, 0, 0];
  // With no test before them, all of a thread's loads are in flight together.
  eachSlot(rows, (slot, column) => {
    held[slot] = read(Math.min(column, width - 1));
  });
  eachSlot(rows, (slot, column) => {
    if (column < width) folded = passes.fold(folded, held[slot]);
  });
  const revise = passes.revise(folded);
  eachSlot(rows, (slot, column) => {
    const value = (held[slot] = column < width ? revise(held[slot]) : 0);
    sum += value;
    squares += value * value;
  });
  const finish = passes.finish(sum, squares);
  eachSlot(rows, (slot, column) => {
    if (column < width) out[row * width + column] = finish(held[slot], column);
  });
}

/**
 * For a core: one loop makes the first pass over a row, the second over an earlier row, and the third over one earlier
 * still, so that reading, arithmetic and writing overlap. Short rows are two steps apart, so that no step waits for the
 * reductions of the one before it.
 */
function passInStages(rows: Rows, passes: Passes, out: Flat, top: number): void {
  const { precision, count, width, each } = rows;
  const room = fixed(rows.room);
  const lag = room <= 256 ? 2 : 1;
  const [fresh, revised] = [floats(precision, lag * room), floats(precision, lag * room)];
  const own = Math.min(each, count - top);
  let [older, latest] = [[0, 0, 0], [0, 0, 0]]; // prettier-ignore
  for (let step = 0; step < each + 2 * lag; step++) {
    const [row, done, slot] = [Math.min(top + step, count - 1), step - 2 * lag, (step & (lag - 1)) * room];
    const due = lag === 2 ? older : latest;
    const read = passes.read(row, row * width);
    const [revise, finish] = [passes.revise(due[0]), passes.finish(due[1], due[2])];
    let [folded, sum, squares] = [passes.initial, 0, 0];
    for (const column of parallel(width)) {
      if (done >= 0 && done < own)
        out[(top + done) * width + column] = finish(revised[slot + column], column);
      const value = (revised[slot + column] = revise(fresh[slot + column]));
      sum += value;
      squares += value * value;
      if (step < own) folded = passes.fold(folded, (fresh[slot + column] = read(column)));
    }
    [older, latest] = [latest, [folded, sum, squares]];
  }
}

export function passRows(rows: Rows, out: Flat, passes: Passes): void {
  const { way, count, width, inner } = rows;
  if (way === 'lanes') for (const n of parallel(count)) passHeld(rows, passes, out, n, fixed(width));
  else if (way === 'workgroups') for (const n of groups(count)) passHeld(rows, passes, out, n, width);
  else if (way === 'stages')
    for (const n of groups(Math.ceil(count / rows.each))) passInStages(rows, passes, out, n * rows.each);
  else if (way === 'groups') for (const n of groups(count)) passThrough(rows, passes, out, n, n * width, 1);
  else if (way === 'device') for (let n = 0; n < count; n++) passThrough(rows, passes, out, n, n * width, 1);
  else
    for (const [n, i] of parallel(count, inner))
      passThrough(rows, passes, out, n * inner + i, n * width * inner + i, inner);
}

library(() => ({ groups, parallel, fixed, floats, passThrough, eachSlot, passHeld, passInStages, passRows }));

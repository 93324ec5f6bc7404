/** For operators that pass over each row several times, and read their input only in the first. */
import { f16, f32, groups, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { precisionOf } from './operands.ts';
import { fixed, floats, type Precision } from './parts.ts';

export interface Rows {
  readonly precision: Precision;
  /** What works on one row: a lane or a thread, a core or a workgroup, or the whole device. `column` is a lane too. */
  readonly span: 'lane' | 'column' | 'group' | 'device';
  readonly count: number;
  readonly width: number;
  /** For `column`: how far apart a row's elements are, and so how many rows are interleaved. */
  readonly inner: number;
  /** Where rows are between passes: in `work`, which is the output if that is exact enough, or else in registers. */
  readonly work: Flat | undefined;
  /** How many threads hold a row in registers, and how many elements each has. */
  readonly threads: number;
  readonly each: number;
}

/** The longest row for a lane. */
const SHORT = 8;
/** A workgroup's threads, the elements that each should have to keep enough loads in flight, and the most that it can hold. */
const GROUP = { fewest: 32, most: 256, wanted: 16, room: 32 };
/** A row this long gets the whole device, if there are too few to keep that busy. */
const LONG = { cpu: 2 ** 14, gpu: 2 ** 18, rowsOnGpu: 32 };

export function rowsOf(call: Call, out: Tensor, width: number, inner = 1): Rows {
  const [precision, count] = [precisionOf(out), out.size / width / inner];
  const held = (span: Rows['span'], threads: number, each: number): Rows => ({
    precision,
    span,
    count,
    width,
    inner,
    work: undefined,
    threads,
    each,
  });
  if (inner === 1 && width <= SHORT) return held('lane', 1, width);
  if (inner === 1 && call.isGpu && width <= GROUP.most * GROUP.room) {
    // Each capacity is compiled separately.
    const capacity = Math.max(2 ** Math.ceil(Math.log2(width)), GROUP.fewest);
    const threads = Math.min(Math.max(capacity / GROUP.wanted, GROUP.fewest), GROUP.most);
    return held('group', threads, capacity / threads);
  }
  const isSpread = call.isGpu
    ? width >= LONG.gpu && count < LONG.rowsOnGpu
    : width >= LONG.cpu && count < call.device.threads;
  const span = inner > 1 ? 'column' : isSpread ? 'device' : 'group';
  const { data: work } = out.type === f16 ? call.scratch(f32, out.size) : out;
  return { precision, span, count, width, inner, work, threads: 0, each: 0 };
}

/** Gives the element's new value, or nothing to leave it. */
type Visit = (value: number, column: number) => number | void;

/** A row between passes. Each pass is a parallel loop, so what it visits may add to a reduction. */
export class Row {
  readonly rows: Rows;
  readonly index: number;
  readonly start: number;
  readonly stride: number;
  readonly held: Flat | undefined;

  constructor(rows: Rows, index: number, start: number, stride: number) {
    this.rows = rows;
    this.index = index;
    this.start = start;
    this.stride = stride;
    this.held = rows.work ? undefined : floats(rows.precision, fixed(rows.threads) * fixed(rows.each));
  }

  /** Where an element is, in an array of the output's shape. */
  at(column: number): number {
    return this.start + column * this.stride;
  }

  /** The first pass. */
  load(source: (column: number) => number, visit: (value: number) => void): void {
    const { held, rows } = this;
    if (held) {
      // With no test before them, all of a thread's loads are in flight together.
      this.eachHeld((slot, column) => (held[slot] = source(Math.min(column, rows.width - 1))));
      return this.pass((value) => void visit(value));
    }
    for (const column of parallel(rows.width)) visit((rows.work![this.at(column)] = source(column)));
  }

  pass(visit: Visit): void {
    const { held, rows } = this;
    if (held) this.eachHeld((slot, column) => column < rows.width && revise(held, slot, column, visit));
    else for (const column of parallel(rows.width)) revise(rows.work!, this.at(column), column, visit);
  }

  /** Neighbouring threads have neighbouring columns. The loop over a list is unrolled, so each slot is a register. */
  eachHeld(visit: (slot: number, column: number) => unknown): void {
    const [threads, each] = [fixed(this.rows.threads), fixed(this.rows.each)];
    for (const thread of parallel(threads))
      for (const turn of Array.from({ length: each }, (_, n) => n))
        visit(thread * each + turn, turn * threads + thread);
  }
}

function revise(values: Flat, at: number, column: number, visit: Visit): void {
  const value = visit(values[at], column);
  if (value !== undefined) values[at] = value;
}

export function eachRow(rows: Rows, visit: (row: Row) => void): void {
  const { span, count, width, inner } = rows;
  if (span === 'group') for (const n of groups(count)) visit(new Row(rows, n, n * width, 1));
  else if (span === 'lane') for (const n of parallel(count)) visit(new Row(rows, n, n * fixed(width), 1));
  else if (span === 'device') for (let n = 0; n < count; n++) visit(new Row(rows, n, n * width, 1));
  else
    for (const [n, i] of parallel(count, inner))
      visit(new Row(rows, n * inner + i, n * width * inner + i, inner));
}

library(() => ({ groups, parallel, fixed, floats, Row, revise, eachRow }));

/** What one launcher copies one list with. It has loops of its own, and keeps the memory of its last launch if it may. */
import type { Element } from '../ir/types.ts';
import { constructorOf, elementOf, type TypedArray } from '../ir/views.ts';
import { Leftover } from './leftover.ts';
import { requireAttached, type Row, Staged } from './staging.ts';

interface Loops {
  /** False if it meets something other than a number. */
  copyIn(list: readonly unknown[], copy: TypedArray, at: number): boolean;
  copyOut(list: Row, copy: TypedArray, at: number): void;
}

let made = 0;

/**
 * V8 holds lists of integers, of doubles and of other things differently, and a loop that has met several kinds is
 * slower, and may convert the user's lists to the slowest. So no two share a text. Four a round is 1.7 times as fast.
 */
function freshLoops(): Loops {
  const each = (text: (n: number) => string): string => [0, 1, 2, 3].map(text).join('');
  const loop = (step: (n: number) => string): string =>
    `let i = 0; const { length } = list; for (; i < length - 3; i += 4) { ${each(step)} } for (; i < length; i++) { ${step(0)} }`;
  return new Function(`'use strict'; /* ${made++} */ return {
    copyIn(list, copy, at) {
      ${loop((n) => `const v${n} = list[i + ${n}]; if (typeof v${n} !== 'number') return false; copy[at + i + ${n}] = v${n};`)}
      return true;
    },
    copyOut(list, copy, at) { ${loop((n) => `list[i + ${n}] = copy[at + i + ${n}];`)} },
  };`)();
}

/** If a loop also met lists of rows, V8 would box every number of the lists that it met afterwards, for good. */
const mayBeNumbers = (value: unknown): value is unknown[] =>
  Array.isArray(value) && typeof value.at(0) !== 'object';

export class Stager {
  readonly loops = freshLoops();
  readonly spare = new Leftover<TypedArray>();
  private readonly element: Element | 'plain';

  constructor(element: Element | 'plain') {
    this.element = element;
  }

  private borrow(length: number): TypedArray {
    const spare = this.spare.take();
    if (spare?.length === length) return spare;
    return new (constructorOf(this.element === 'plain' ? 'f64' : this.element))(length);
  }

  /** Undefined if the value is not an array of numbers. */
  numbers(value: unknown): Staged | undefined {
    if (!mayBeNumbers(value)) return undefined;
    const copy = this.borrow(value.length);
    return this.loops.copyIn(value, copy, 0) ? new StagedList(this, value, copy) : undefined;
  }

  /** Undefined if the value is not a list of rows that hold the element. */
  rows(value: unknown, name: string): Staged | undefined {
    if (!Array.isArray(value) || value.length === 0 || typeof value.at(0) !== 'object') return undefined;
    const [rows, starts] = [value.slice() as Row[], new Int32Array(value.length + 1)];
    for (let n = 0; n < rows.length; n++) {
      const row = rows[n];
      if (this.element === 'plain' ? !mayBeNumbers(row) : elementOf(row) !== this.element) return undefined;
      if (row.length === 0) requireAttached(row, `${name}[${n}]`);
      starts[n + 1] = starts[n] + row.length;
      if (starts[n + 1] < 0) return undefined;
    }
    const staged = new StagedRows(this, rows, this.borrow(starts[rows.length]), starts);
    if (this.element !== 'plain') staged.refresh();
    else if (!rows.every((row, n) => this.loops.copyIn(row as number[], staged.elements, starts[n])))
      return undefined;
    return staged;
  }
}

class StagedList<Item = unknown> extends Staged<Item[]> {
  protected readonly stager: Stager;

  constructor(stager: Stager, source: Item[], elements: TypedArray) {
    super(source, elements);
    this.stager = stager;
  }

  refresh(): void {
    (this.elements as Float64Array).set(this.source as number[]);
  }

  restore(): void {
    this.stager.loops.copyOut(this.source as Row, this.elements, 0);
  }

  override release(): void {
    this.stager.spare.leave(this.elements);
  }
}

class StagedRows extends StagedList<Row> {
  readonly starts: Int32Array;

  constructor(stager: Stager, rows: Row[], elements: TypedArray, starts: Int32Array) {
    super(stager, rows, elements);
    this.starts = starts;
  }

  override get arrays(): readonly Row[] {
    return this.source;
  }

  override refresh(): void {
    this.source.forEach((row, n) => (this.elements as Float64Array).set(row, this.starts[n]));
  }

  override restore(): void {
    this.source.forEach((row, n) => this.stager.loops.copyOut(row, this.elements, this.starts[n]));
  }
}

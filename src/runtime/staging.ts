/** Copies `number[]` arguments and lists of rows into typed arrays for a launch, and back. */
import { KernelError } from '../diagnostics/errors.ts';
import type { Element } from '../ir/types.ts';
import {
  constructorOf,
  elementOfRows,
  hasLostMemory,
  LOST_MEMORY,
  isSparse,
  overlap,
  type TypedArray,
} from '../ir/views.ts';

type Row = number[] | Float64Array;

/** A typed copy of a list, which a kernel works on in its place. */
export abstract class Staged<Source extends unknown[] = unknown[]> {
  readonly source: Source;
  readonly elements: TypedArray;

  constructor(source: Source, elements: TypedArray) {
    this.source = source;
    this.elements = elements;
  }

  /** The arrays that hold the user's numbers. */
  get arrays(): readonly Row[] {
    return [this.source as Row];
  }

  /** Copies the source again, as an earlier launch may have written it since. */
  abstract refresh(): void;
  abstract restore(): void;
}

function restoreNumbers(target: Row, copy: TypedArray, from = 0): void {
  for (let at = 0; at < target.length; at++) target[at] = copy[from + at] as number;
}

class StagedNumbers extends Staged<number[]> {
  refresh(): void {
    (this.elements as Float64Array).set(this.source);
  }

  restore(): void {
    restoreNumbers(this.source, this.elements);
  }
}

/** Undefined if the value is not an array of numbers. */
export function stageNumbers(value: unknown): Staged | undefined {
  if (!Array.isArray(value)) return undefined;
  const copy = new Float64Array(value.length);
  for (let at = 0; at < copy.length; at++) {
    const item: unknown = value[at];
    if (typeof item !== 'number') return undefined;
    copy[at] = item;
  }
  return new StagedNumbers(value, copy);
}

/** A signalling NaN, which no arithmetic gives, so that an element that still holds it was not written. */
const UNSET = 0x7ff0000000000001n;

class StagedSparse extends Staged<(number | undefined)[]> {
  refresh(): void {
    new BigUint64Array(this.elements.buffer).fill(UNSET);
    this.source.forEach((item, at) => {
      if (item !== undefined) this.elements[at] = item;
    });
  }

  restore(): void {
    const { source } = this;
    const bits = new BigUint64Array(this.elements.buffer);
    (this.elements as Float64Array).forEach((item, at) => {
      if (!Number.isNaN(item) || bits[at] !== UNSET || source[at] !== undefined) source[at] = item;
    });
  }
}

/** Undefined unless the value is an array of numbers with some unset, as `new Array(n)` is. */
export function stageSparse(value: unknown): Staged | undefined {
  if (!isSparse(value)) return undefined;
  const staged = new StagedSparse(value, new Float64Array(value.length));
  staged.refresh();
  return staged;
}

/** Throws if a `number[]`, or a row of a list of them, is frozen. */
export function requireWritable(array: readonly unknown[], name: string): void {
  const arrays = typeof array[0] === 'object' ? array : [array];
  if (arrays.some((one) => Array.isArray(one) && Object.isFrozen(one)))
    throw new KernelError(`\`${name}\` is frozen, and the kernel writes to it.`, { hint: 'Pass a copy.' });
}

class StagedRows extends Staged<Row[]> {
  readonly starts: Int32Array;

  constructor(rows: Row[], elements: TypedArray, starts: Int32Array) {
    super(rows, elements);
    this.starts = starts;
  }

  override get arrays(): readonly Row[] {
    return this.source;
  }

  refresh(): void {
    this.source.forEach((row, n) => (this.elements as Float64Array).set(row, this.starts[n]));
  }

  restore(): void {
    this.source.forEach((row, n) => restoreNumbers(row, this.elements, this.starts[n]));
  }
}

/** Undefined if the value is not a list of such rows. */
export function stageRows(value: unknown, element: Element | 'plain', name: string): Staged | undefined {
  if (!Array.isArray(value) || value.length === 0 || elementOfRows(value) !== element) return undefined;
  const rows = [...value] as Row[];
  rows.forEach((row, n) => row.length === 0 && requireAttached(row, `${name}[${n}]`));
  const starts = new Int32Array(rows.length + 1);
  rows.forEach((row, n) => (starts[n + 1] = starts[n] + row.length));
  if (starts.some((start) => start < 0)) return undefined;
  const elements = new (constructorOf(element === 'plain' ? 'f64' : element))(starts[rows.length]);
  const staged = new StagedRows(rows, elements, starts);
  staged.refresh();
  return staged;
}

/** A view whose memory is gone has the length 0, and would pass for an empty array. */
export function requireAttached(view: unknown, name: string): void {
  if (hasLostMemory(view)) throw new KernelError(`\`${name}\` ${LOST_MEMORY}`);
}

export function overlapError(first: string, second: string): KernelError {
  return new KernelError(
    `\`${first}\` and \`${second}\` share memory, and the kernel writes to one of them.`,
    {
      hint: 'Pass the very same view for both, views that do not overlap, or a copy.',
    },
  );
}

export interface Holder {
  readonly name: string;
  readonly value: unknown;
  readonly rows: boolean;
  readonly written: boolean;
}

/** Rows are copied, so a row that is also another row or another argument would lose writes. */
export function requireSeparateRows(holders: readonly Holder[]): void {
  const byMemory = new Map<unknown, { name: string; array: Row; written: boolean }[]>();
  for (const { name, value, rows, written } of holders) {
    (rows ? (value as Row[]) : [value as Row]).forEach((array, n) => {
      const memory = Array.isArray(array) ? array : array.buffer;
      if (!byMemory.has(memory)) byMemory.set(memory, []);
      if (array.length > 0)
        byMemory.get(memory)!.push({ name: rows ? `${name}[${n}]` : name, array, written });
    });
  }
  for (const sharing of byMemory.values()) {
    const startOf = (array: Row): number => (Array.isArray(array) ? 0 : array.byteOffset);
    let open: typeof sharing = [];
    for (const one of sharing.sort((a, b) => startOf(a.array) - startOf(b.array))) {
      open = open.filter(({ array }) => Array.isArray(array) || overlap(array, one.array as Float64Array));
      const clash = open.find((other) => other.written || one.written);
      if (clash) throw overlapError(clash.name, one.name);
      if (!open.some(({ array }) => array === one.array)) open.push(one);
    }
  }
}

/** Copies `number[]` arguments and lists of rows into typed arrays for a launch, and back. */
import { KernelError } from '../diagnostics/errors.ts';
import type { Element } from '../ir/types.ts';
import { constructorOf, elementOfRows, isSparse, overlap, type TypedArray } from '../ir/views.ts';

type Row = number[] | Float64Array;

export interface StagedRows {
  readonly elements: TypedArray;
  readonly starts: Int32Array;
}

/** Undefined if the value is not an array of numbers. */
export function stageNumbers(value: unknown): Float64Array | undefined {
  if (!Array.isArray(value)) return undefined;
  const copy = new Float64Array(value.length);
  for (let at = 0; at < copy.length; at++) {
    const item: unknown = value[at];
    if (typeof item !== 'number') return undefined;
    copy[at] = item;
  }
  return copy;
}

export function restoreNumbers(target: Row, copy: Float64Array, from = 0): void {
  for (let at = 0; at < target.length; at++) target[at] = copy[from + at];
}

/** A signalling NaN, which no arithmetic gives, so that an element that still holds it was not written. */
const UNSET = 0x7ff0000000000001n;

/** Undefined unless the value is an array of numbers with some unset, as `new Array(n)` is. */
export function stageSparse(value: unknown): Float64Array | undefined {
  if (!isSparse(value)) return undefined;
  const copy = new Float64Array(new BigUint64Array(value.length).fill(UNSET).buffer);
  value.forEach((item, at) => {
    if (item !== undefined) copy[at] = item;
  });
  return copy;
}

export function restoreSparse(target: (number | undefined)[], copy: Float64Array): void {
  const bits = new BigUint64Array(copy.buffer);
  copy.forEach((item, at) => {
    if (!Number.isNaN(item) || bits[at] !== UNSET || target[at] !== undefined) target[at] = item;
  });
}

/** Throws if a `number[]`, or a row of a list of them, is frozen. */
export function requireWritable(array: readonly unknown[], name: string): void {
  const arrays = typeof array[0] === 'object' ? array : [array];
  if (arrays.some((one) => Array.isArray(one) && Object.isFrozen(one)))
    throw new KernelError(`\`${name}\` is frozen, and the kernel writes to it.`, { hint: 'Pass a copy.' });
}

/** Undefined if the value is not a list of such rows. */
export function stageRows(value: unknown, element: Element | 'plain'): StagedRows | undefined {
  if (!Array.isArray(value) || value.length === 0 || elementOfRows(value) !== element) return undefined;
  const rows = value as Row[];
  const starts = new Int32Array(rows.length + 1);
  rows.forEach((row, n) => (starts[n + 1] = starts[n] + row.length));
  if (starts.some((start) => start < 0)) return undefined;
  const elements = new (constructorOf(element === 'plain' ? 'f64' : element))(starts[rows.length]);
  rows.forEach((row, n) => (elements as Float64Array).set(row, starts[n]));
  return { elements, starts };
}

export function restoreRows(rows: Row[], { elements, starts }: StagedRows): void {
  rows.forEach((row, n) => restoreNumbers(row, elements as Float64Array, starts[n]));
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

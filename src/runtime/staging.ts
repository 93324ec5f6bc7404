/** Lists that a launch works on a copy of, and what it must refuse of them. */
import { KernelError } from '../diagnostics/errors.ts';
import { hasLostMemory, isSparse, LOST_MEMORY, overlap, type TypedArray } from '../ir/views.ts';

export type Row = number[] | Float64Array;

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
  /** Says that nothing will use the copy again. */
  release?(): void;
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
  // An index that met both kinds of list would make V8 box the numbers of the user's own, for good.
  const arrays = typeof array.at(0) === 'object' ? array : [array];
  if (arrays.some((one) => Array.isArray(one) && Object.isFrozen(one)))
    throw new KernelError(`\`${name}\` is frozen, and the kernel writes to it.`, { hint: 'Pass a copy.' });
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
  /** Or what gives the name of each row. */
  readonly name: string | ((row: number) => string);
  readonly value: unknown;
  readonly rows: boolean;
  readonly written: boolean;
}

/** True if no written row even has the buffer of another array, which is usual and quick to see. */
function areApart(holders: readonly Holder[]): boolean {
  const seen = new Set<unknown>();
  const all = (isWritten: boolean, test: (memory: unknown) => boolean): boolean =>
    holders.every(
      ({ value, rows, written }) =>
        written !== isWritten ||
        (rows ? (value as Row[]) : [value as Row]).every((row) =>
          test(Array.isArray(row) ? row : row.buffer),
        ),
    );
  return (
    all(true, (memory) => seen.size < seen.add(memory).size) && all(false, (memory) => !seen.has(memory))
  );
}

/** Rows are copied, so a row that is also another row or another argument would lose writes. */
export function requireSeparateRows(holders: readonly Holder[]): void {
  if (areApart(holders)) return;
  const byMemory = new Map<unknown, { name: () => string; array: Row; written: boolean }[]>();
  for (const { name, value, rows, written } of holders) {
    (rows ? (value as Row[]) : [value as Row]).forEach((array, n) => {
      const memory = Array.isArray(array) ? array : array.buffer;
      if (!byMemory.has(memory)) byMemory.set(memory, []);
      const own = (): string => (typeof name !== 'string' ? name(n) : rows ? `${name}[${n}]` : name);
      if (array.length > 0) byMemory.get(memory)!.push({ name: own, array, written });
    });
  }
  for (const sharing of byMemory.values()) {
    const startOf = (array: Row): number => (Array.isArray(array) ? 0 : array.byteOffset);
    let open: typeof sharing = [];
    for (const one of sharing.sort((a, b) => startOf(a.array) - startOf(b.array))) {
      open = open.filter(({ array }) => Array.isArray(array) || overlap(array, one.array as Float64Array));
      const clash = open.find((other) => other.written || one.written);
      if (clash) throw overlapError(clash.name(), one.name());
      if (!open.some(({ array }) => array === one.array)) open.push(one);
    }
  }
}

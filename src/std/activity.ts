/** Which cells of a field are active. Kernels know these functions by value; this is what they mean as JavaScript. */
import { library } from './library.ts';

/** What a field answers these functions with. Anything else is a dense array. */
export interface Activity {
  cells(): Iterable<readonly number[]>;
  isActive(indices: readonly number[]): boolean;
  activate(indices: readonly number[]): void;
  deactivate(indices: readonly number[], isBlock: boolean): void;
}

export const ACTIVITY = Symbol.for('isokernel.activity');

type Items = { [index: number]: unknown; length: number };

/** The indices of a cell, one by one or as the tuple that `active` gives. */
export type Cell = readonly number[] | readonly [readonly number[]];

type Depth<Field, Outer extends number[] = []> = Outer['length'] extends 8
  ? Outer
  : Field extends ArrayLike<infer Item>
    ? Depth<Item, [...Outer, number]>
    : Outer;

/** A number for one extent, and a tuple for more. */
export type IndicesOf<Field> = Depth<Field> extends [number] ? number : Depth<Field>;

const activityOf = (field: object): Activity | undefined => (field as { [ACTIVITY]?: Activity })[ACTIVITY];

const isList = (value: unknown): value is Items => Array.isArray(value) || ArrayBuffer.isView(value);

function* everyCell(items: Items): Generator<number[], void, undefined> {
  for (let index = 0, { length } = items; index < length; index++) {
    const item = items[index];
    if (!isList(item)) yield [index];
    else for (const inner of everyCell(item)) yield [index, ...inner];
  }
}

const itemAt = (field: object, indices: readonly number[]): unknown =>
  indices.reduce<unknown>((items, index) => (items as Items | undefined)?.[index], field);

function zeroLike(value: unknown): unknown {
  if (typeof value !== 'object') return (value!.constructor as (from: number) => unknown)(0);
  if (isList(value)) return (value as unknown[]).map(zeroLike);
  const zero = (value as { clone?(): object }).clone?.() ?? Object.create(Object.getPrototypeOf(value));
  for (const [key, part] of Object.entries(value!)) zero[key] = zeroLike(part);
  return zero;
}

function clear(field: object, cell: Cell, isBlock: boolean): void {
  const indices = cell.flat();
  const activity = activityOf(field);
  if (activity) return activity.deactivate(indices, isBlock);
  const item = itemAt(field, indices);
  if (Array.isArray(item)) item.length = 0;
  else (itemAt(field, indices.slice(0, -1)) as Items)[indices.at(-1)!] = zeroLike(item);
}

/**
 * A parallel loop over the cells of a field that are active when it begins. Every cell of a dense field or of an array is.
 *
 * @example
 * for (const [i, j] of active(mass)) total += mass[i][j];
 */
export function* active<Field extends ArrayLike<unknown>>(field: Field): Iterable<IndicesOf<Field>> {
  for (const indices of activityOf(field)?.cells() ?? everyCell(field))
    yield (indices.length === 1 ? indices[0] : indices) as IndicesOf<Field>;
}

/**
 * Whether a cell is active. One outside the field is not.
 *
 * @example
 * if (isActive(mass, i - 1, j)) neighbours++;
 */
export function isActive(field: ArrayLike<unknown>, ...cell: Cell): boolean {
  return activityOf(field)?.isActive(cell.flat()) ?? itemAt(field, cell.flat()) !== undefined;
}

/**
 * Makes a cell active, as a write would, and leaves its value alone.
 *
 * @example
 * activate(mass, i + 1, j);
 */
export function activate(field: ArrayLike<unknown>, ...cell: Cell): void {
  activityOf(field)?.activate(cell.flat());
}

/**
 * Zeroes and deactivates what holds a cell in the innermost sparse node around the field: a block of a `pointer`, a cell
 * of a `bitmasked`, or a whole list. The other fields under that node go with it. With no such node it zeroes the cell.
 *
 * @example
 * for (const [i, j] of active(alive)) if (alive[i][j] === 0) deactivate(alive, i, j);
 */
export function deactivate(field: ArrayLike<unknown>, ...cell: Cell): void {
  clear(field, cell, false);
}

/**
 * The same for the innermost `pointer`, whatever lies below it, so that the block goes back to the pool.
 *
 * @example
 * for (const [i, j] of parallel(64, 64)) if (isEmpty[i][j]) deactivateBlock(alive, 8 * i, 8 * j);
 */
export function deactivateBlock(field: ArrayLike<unknown>, ...cell: Cell): void {
  clear(field, cell, true);
}

/**
 * Adds an item to a list, as `push` does, and gives its index. Indices before the item pick the list.
 *
 * @example
 * const slot = append(members[i][j], id);
 * weights[i][j][slot] = w;
 */
export function append<Item>(list: Item[], item: Item): number;
export function append(lists: ArrayLike<unknown>, ...cellAndItem: [...Cell, unknown]): number;
export function append(lists: ArrayLike<unknown>, ...rest: unknown[]): number {
  return (itemAt(lists, (rest.slice(0, -1) as unknown as Cell).flat()) as unknown[]).push(rest.at(-1)) - 1;
}

library(() => ({ active, isActive, activate, deactivate, deactivateBlock, append }));

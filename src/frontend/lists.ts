/** Lists: the kernel's own plain arrays. One is held as separate values until it proves better off in memory. */
import { constant, numberOf } from '../ir/constants.ts';
import { type Memory, parameter, type Statement, type Value } from '../ir/nodes.ts';
import { allocate, loadElement, storageFor, storeElement } from './arrays.ts';
import type { Context } from './context.ts';
import { branch } from './control.ts';
import { START_AGAIN } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { allocateLinks, areLinks } from './links.ts';
import { type AnyObject, exposed, ownField } from './objects.ts';
import {
  ABSENT,
  type ArrayValue,
  type Known,
  listLength,
  literal,
  type LocalObject,
  scalar,
} from './values.ts';

/** A longer list goes into memory if it is indexed by a variable; a shorter one is faster as choices. */
const SHORT_LIST = 8;
/** The same for all the elements of a list of lists. */
const SMALL_MATRIX = 16;

/** The loop that marks every element of a new list as a hole. */
const markings = new WeakMap<Memory, Statement>();

/** `[a, b, c]`. */
export function makeList(context: Context, items: readonly Known[]): Known {
  const { storage } = context.site;
  if (!storage || storage === 'fields') return context.list(items);
  const array =
    storage === 'links' ? allocateLinks(context, items.length) : allocate(context, 'number', items.length);
  const holes = !array.links && items.some((item) => item.kind !== 'scalar');
  const list: ArrayValue = { ...array, holes: items.includes(ABSENT) ? 'unset' : holes };
  items.forEach((item, n) => storeElement(context, list, constant(n), item));
  return list;
}

/** A list of `count` elements that are all undefined, or with `ABSENT`, were never set. */
export function makeEmptyList(context: Context, count: number, blank: Known): Known {
  const { builder, site } = context;
  if (site.storage === 'links') return allocateLinks(context, count);
  if (count <= LIMITS.listLength && (site.storage ?? 'fields') === 'fields') {
    return context.list(Array.from({ length: count }, () => blank));
  }
  const array = allocate(context, 'number', count);
  builder.forRange(constant(0), array.length, 1, [], (at) => {
    builder.store(array.memory, [builder.op('add', [array.offset, at]), constant(NaN)]);
    return [];
  });
  markings.set(array.memory, builder.body.at(-1)!);
  return { ...array, holes: blank !== ABSENT || 'unset' };
}

/** For a list that is about to be set throughout: if it is new, it need never hold NaN, which no integer can. */
export function skipMarking({ builder }: Context, list: Known): void {
  if (
    list.kind !== 'array' ||
    !markings.has(list.memory) ||
    builder.body.at(-1) !== markings.get(list.memory)
  )
    return;
  builder.body.pop();
  Object.assign(list, { holes: true });
}

export const itemsOf = (context: Context, list: AnyObject): Known[] =>
  Array.from({ length: listLength(list)! }, (_, n) => ownField(context, list, String(n)));

const fixedNumber = (item: Known): number | undefined =>
  item.kind === 'scalar' && item.value.type === 'number' ? numberOf(item.value) : undefined;

function dependsOn(value: Value, on: Value, depth = 0): boolean {
  return (
    value === on || (depth < 6 && 'args' in value && value.args.some((one) => dependsOn(one, on, depth + 1)))
  );
}

/** Gives true if the list will be in memory from the next reading on, so that this one need not follow it. */
function moveToMemory(context: Context, list: AnyObject, items: readonly Known[]): boolean {
  const storage = storageFor(items);
  if (!storage || list.kind !== 'object' || !list.site || list.site.storage || context.routine) return false;
  return context.lessons.learn(list.site, 'storage', storage);
}

/** If the items are local rows of one kind, asks for them to be laid end to end. Gives true if that is news. */
function poolRows(context: Context, items: readonly Known[]): boolean {
  const { lessons } = context;
  const rows = items.flatMap((row) => {
    if (row.kind === 'array' && row.site && !row.cast)
      return { site: row.site, length: numberOf(row.length) ?? NaN, element: row.memory.element };
    if (row.kind !== 'object' || !row.site || row.site.storage || row.length === undefined) return [];
    const storage = storageFor(itemsOf(context, row));
    return storage ? { site: row.site, length: row.length, element: 'number', storage } : [];
  });
  const length = rows.reduce((sum, row) => sum + row.length, 0);
  const suits =
    rows.length === items.length &&
    length <= LIMITS.localLength &&
    rows.every((row) => !row.site.pool && row.element === rows[0].element) &&
    (length > SMALL_MATRIX || items.every((row) => row.kind === 'array'));
  if (!suits || rows.length < 2 || context.routine) return false;
  const pool = { length };
  for (const row of rows) {
    lessons.learn(row.site, 'pool', pool);
    if ('storage' in row) lessons.learn(row.site, 'storage', row.storage);
  }
  return true;
}

/** Before a list of other things than scalars is indexed by a variable: looks for a way to avoid the choice. */
function reconsider(context: Context, items: readonly Known[], index: Value): void {
  if (storageFor(items) || items.every((item) => item.kind === 'scalar')) return;
  if (poolRows(context, items)) throw START_AGAIN;
  if (items.every((item) => item.kind === 'array' && item.site?.pool)) return;
  const loops = context.counters.filter(({ site, counter }) => !site.unrolled && dependsOn(index, counter));
  for (const { site } of loops) context.lessons.learn(site, 'unrolled', true);
  if (loops.length > 0) throw START_AGAIN;
}

/** The first of the items, if they are rows of one length that follow one another in a memory. */
function firstOfEvenRows(items: readonly Known[]): ArrayValue | undefined {
  const [first] = items;
  if (first?.kind !== 'array') return undefined;
  const [start, length] = [numberOf(first.offset) ?? NaN, numberOf(first.length) ?? NaN];
  const follows = (row: Known, n: number): boolean =>
    row.kind === 'array' &&
    row.memory === first.memory &&
    row.length === first.length &&
    row.cast === first.cast &&
    row.holes === first.holes &&
    row.booleans === first.booleans &&
    numberOf(row.offset) === start + n * length;
  return items.every(follows) ? first : undefined;
}

export function readList(context: Context, list: AnyObject, index: Value, name: string): Known {
  const { builder } = context;
  const items = itemsOf(context, list);
  if (items.length > SHORT_LIST && !context.routine) {
    const numbers = items.map(fixedNumber);
    if (numbers.every((one) => one !== undefined))
      return loadElement(context, context.hostValues.table(numbers, name), index, name);
    if (moveToMemory(context, list, items)) context.dropped.add(list);
  }
  if (context.dropped.has(list))
    return scalar(parameter(storageFor(items) === 'booleans' ? 'bool' : 'number'));
  const at = builder.checkIndex(name, [index, constant(items.length)]);
  const row = firstOfEvenRows(items);
  if (row) return { ...row, offset: builder.op('add', [row.offset, builder.op('mul', [at, row.length])]) };
  reconsider(context, items, index);
  const pick = (from: number, to: number): Known => {
    if (to - from <= 1) return exposed(items[from] ?? literal(NaN));
    const middle = (from + to) >> 1;
    return branch(
      context,
      builder.math('lt', at, middle),
      () => pick(from, middle),
      () => pick(middle, to),
    );
  };
  return pick(0, items.length);
}

export function writeList(
  context: Context,
  list: LocalObject,
  index: Value,
  value: Known,
  name: string,
): void {
  const { builder, iteration } = context;
  const all = [...itemsOf(context, list), value];
  // Only memory can take accumulations from several iterations.
  const isShared = iteration !== undefined && list.birth.time < iteration.start;
  const { site } = list;
  if (
    list.length! > SHORT_LIST &&
    site &&
    !site.storage &&
    areLinks(all) &&
    context.lessons.learn(site, 'storage', 'links')
  )
    throw START_AGAIN;
  if ((list.length! > SHORT_LIST || isShared) && moveToMemory(context, list, all)) context.dropped.add(list);
  if (context.dropped.has(list)) return;
  reconsider(context, all, index);
  const at = builder.checkIndex(name, [index, constant(list.length!)]);
  for (let n = 0; n < list.length!; n++)
    branch(context, builder.math('eq', at, n), () => context.writeField(list, String(n), value));
}

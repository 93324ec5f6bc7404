/** Arrays, which live in memory. */
import { sourceTypeOf } from '../ir/builder.ts';
import { constant, isFixed, numberOf } from '../ir/constants.ts';
import { type Memory, newId, type Update, type Value } from '../ir/nodes.ts';
import { type Element, ELEMENTS, isBig } from '../ir/types.ts';
import { access } from '../std/buffers.ts';
import { CONVERSIONS } from '../std/conversions.ts';
import { noteWrite, store, type Stored } from './accumulations.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { countOf } from './growth.ts';
import { type Pool, START_AGAIN } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { decodeLink, encodeLink, isLink } from './links.ts';
import { holds, toBigInt, toNumber } from './operators.ts';
import { noteItemChange, noteItemUse } from './records.ts';
import {
  ABSENT,
  type ArrayValue,
  describe,
  elementIn,
  isInMemory,
  type Known,
  listLength,
  literal,
  optionsOf,
  type Rows,
  scalar,
  type Single,
  typeName,
  UNDEFINED,
} from './values.ts';

export function lengthOf(context: Context, value: Single): Value | undefined {
  if (value.kind === 'sequence' && value.counter) return countOf(context, value);
  const list = value.kind === 'sequence' && value.graph.cells?.listOf(value);
  if (list) return value.graph.cells!.lengthOf(value, list);
  if (isInMemory(value)) return context.pinned.get(value.length) ?? value.length;
  const length = listLength(value);
  return length === undefined ? undefined : constant(length);
}

/**
 * For a number that is used as a row or an object. An empty list of those looks like one of numbers, so if that is where it
 * comes from, there is no mistake: no launch of this variant gets here.
 */
export function stopIfNoItem(context: Context, item: Single): void {
  const { host } = context.builder;
  const memory = item.kind === 'scalar' && item.value.kind === 'load' ? item.value.memory : undefined;
  if (memory?.length.kind !== 'input' || memory.length.expression.sample !== 0) return;
  host.require(host.apply('eq', memory.length.expression, 0));
  context.fail([`\`${memory.name}\` is empty.`]);
}

/** A length that must be known now. One that comes from the launch is fixed for this variant. */
export function fixedLength(context: Context, length: Value, limit: number, what: string): number {
  const { host } = context.builder;
  const width = !isFixed(length) && context.widths.get(length);
  if (width) {
    context.require(context.builder.op('eq', [length, width]), [
      'A subarray that is copied or spread must not pass the end of its array.',
    ]);
    return fixedLength(context, width, limit, what);
  }
  if (length.kind !== 'constant' && length.kind !== 'input') {
    context.refuse(
      `The length of ${what} must not depend on the iteration or on array contents.`,
      'Give it a fixed length that is large enough. For part of an array, use `subarray`.',
    );
  }
  const count = Number(length.kind === 'input' ? length.expression.sample : length.value);
  if (!Number.isInteger(count) || count < 0) context.mistake(`${count} is not a valid array length.`);
  if (count > limit)
    context.refuse(
      `The length of ${what} is ${count}; the limit is ${limit}.`,
      'Pass large arrays as arguments, and index them.',
    );
  if (length.kind === 'input') {
    host.require(host.apply('eq', length.expression, count));
    context.pinned.set(length, constant(count));
  }
  return count;
}

/** Zeroed room for an array: the next stretch of its pool if there is one, else a new memory. */
function reserve(
  context: Context,
  element: Element,
  count: number,
  pool: Pool | undefined,
): { memory: Memory; offset: number } {
  const { pools, state } = context;
  const open = pool && pools.get(pool);
  if (open?.memory.element === element && open.used + count <= pool!.length && state.follows(open.birth)) {
    open.used += count;
    return { memory: open.memory, offset: open.used - count };
  }
  const memory: Memory = {
    id: newId(),
    name: 'local',
    element,
    length: constant(Math.max(count, pool?.length ?? 0)),
  };
  context.builder.emit({ kind: 'allocate', memory, args: [], span: context.span });
  if (element === 'number' && (pool ?? context.site).isMarked)
    context.marks.set(memory, reserve(context, 'i32', numberOf(memory.length)!, undefined).memory);
  if (pool) pools.set(pool, { memory, birth: state.now(), used: count });
  return { memory, offset: 0 };
}

export function allocate(context: Context, element: Element, count: number, mayPool = true): ArrayValue {
  const { site } = context;
  const { memory, offset } = reserve(context, element, count, mayPool ? site.pool : undefined);
  const plain = element === 'number';
  return {
    kind: 'array',
    memory,
    offset: constant(offset),
    length: constant(count),
    plain,
    booleans: plain && site.storage === 'booleans',
    birth: context.state.now(),
    site,
  };
}

/** How a plain array in memory could hold these items, if it could. */
export function storageFor(items: readonly Known[]): 'numbers' | 'booleans' | undefined {
  const types = new Set(items.flatMap((item) => optionsOf(item).map(({ value }) => typeName(value))));
  types.delete('undefined');
  if (types.size > 1) return undefined;
  return types.has('boolean') ? 'booleans' : types.has('number') || types.size === 0 ? 'numbers' : undefined;
}

function address(context: Context, array: ArrayValue, index: Value, name: string): Value {
  const { builder } = context;
  if (array.anchor) noteItemUse(context, array.anchor);
  const checked = builder.checkIndex(name, [index, array.length]);
  return numberOf(array.offset) === 0 ? checked : builder.op('add', [array.offset, checked]);
}

/** `count` elements of a typed array, all within its length. */
export function windowOf({ builder }: Context, array: ArrayValue, from: Value, count: Value): ArrayValue {
  const index = (value: Value): Value => builder.math('and', value, 2 ** 31 - 1);
  return { ...array, offset: index(builder.op('add', [array.offset, from])), length: index(count) };
}

/** Reads or writes an element of a view of a buffer. */
function accessCast(context: Context, { memory, cast }: ArrayValue, ...args: Value[]): Known {
  const words = { kind: 'array', memory, offset: constant(0), length: memory.length, plain: false } as const;
  const wrap = context.hostValues.fixed(CONVERSIONS[cast!]);
  return callLibrary(context, access, [words, literal(ELEMENTS[cast!].bytes), wrap, ...args.map(scalar)]);
}

export function loadElement(
  context: Context,
  array: ArrayValue,
  index: Value,
  name = array.memory.name,
): Known {
  const { builder } = context;
  const at = address(context, array, index, name);
  if (array.cast) return accessCast(context, array, at);
  const value = builder.load(array.memory, [at], sourceTypeOf(array.memory));
  if (array.links) return decodeLink(context, array, value);
  const item = scalar(array.booleans ? builder.math('eq', value, 1) : value);
  const marks = context.marks.get(array.memory);
  if (!array.holes && !marks) return item;
  const isSet = builder.op('eq', marks ? [builder.load(marks, [at], 'number'), constant(2)] : [value, value]);
  return {
    kind: 'union',
    numeric: value,
    options: [
      { when: isSet, value: item },
      { when: builder.op('not', [isSet]), value: UNDEFINED },
    ],
  };
}

/** A plain array in memory holds one type. If this value is of another, finds another way to hold the array. */
function requireFit(context: Context, { booleans, site, length }: ArrayValue, value: Known): void {
  const type = booleans ? 'boolean' : 'number';
  const odd = optionsOf(value).find((one) => ![type, 'undefined'].includes(typeName(one.value)))?.value;
  if (!odd) return;
  if (odd.kind === 'invalid') context.refuse(odd.reason, odd.hint);
  const isShort = numberOf(length)! <= LIMITS.listLength;
  const inMemory = storageFor([value]) === 'booleans' ? 'booleans' : isLink(odd) ? 'links' : undefined;
  const storage = isShort ? 'fields' : inMemory;
  if (site && storage && site.storage !== 'fields' && context.lessons.learn(site, 'storage', storage))
    throw START_AGAIN;
  context.refuse(
    `This array holds ${type}s, and this may be ${describe(odd)}.`,
    `Only a list of up to ${LIMITS.listLength} that the kernel makes can hold objects or mixed values. Keep each field in a typed array.`,
  );
}

export function toElement(context: Context, array: ArrayValue, value: Known): Value {
  if (array.links) return encodeLink(context, array, value);
  if (array.plain) requireFit(context, array, value);
  if (value.kind === 'undefined' && array.plain && array.site) return constant(NaN);
  return isBig(elementIn(array)) ? toBigInt(context, value) : toNumber(context, value);
}

/** From the next reading on, a plain array of the kernel's own tells NaN from undefined. */
export function mark({ lessons }: Context, { site }: ArrayValue): void {
  if (site) lessons.learn(site.pool ?? site, 'isMarked', true);
}

export function storeElement(
  context: Context,
  array: ArrayValue,
  index: Value,
  known: Known,
  name = array.memory.name,
): Stored | undefined {
  context.aliases.noteStore(array, context.span);
  const value = toElement(context, array, known);
  if (array.anchor) noteItemChange(context, array.anchor);
  const at = address(context, array, index, name);
  const marks = context.marks.get(array.memory);
  if (marks) {
    const isUndefined = holds(context, known, (one) => one.kind === 'undefined');
    context.builder.store(marks, [
      at,
      context.builder.op('select', [isUndefined, constant(+(known !== ABSENT)), constant(2)]),
    ]);
  } else if (known.kind === 'undefined' && array.plain && !array.holes && !array.links) mark(context, array);
  if (!array.cast) return store(context, array.memory, at, value);
  if (array.birth!.time < (context.iteration?.start ?? 0))
    context.refuse(
      'The iterations of a parallel loop cannot share a buffer that they write.',
      'Declare it inside the loop.',
    );
  accessCast(context, array, at, value);
}

/** `Atomics.*`. */
export function updateElement(
  context: Context,
  array: ArrayValue,
  index: Value,
  op: Update['op'],
  operands: Value[],
): Value {
  const at = address(context, array, index, array.memory.name);
  noteWrite(context, array.memory, at);
  return context.builder.update(array.memory, op, [at, ...operands], sourceTypeOf(array.memory), true);
}

export function rowOf(context: Context, rows: Rows, index: Value, name: string): ArrayValue {
  const { builder } = context;
  const at = builder.checkIndex(name, [index, rows.length]);
  const row = { kind: 'array', memory: rows.elements, plain: rows.plain } as const;
  if (rows.width) return { ...row, offset: builder.op('mul', [at, rows.width]), length: rows.width };
  const [offset, end] = [at, builder.math('add', at, 1)].map((one) =>
    builder.math('and', builder.load(rows.starts, [one], 'number'), 2 ** 31 - 1),
  );
  const length = builder.math('and', builder.op('sub', [end, offset]), 2 ** 31 - 1);
  return { ...row, offset, length };
}

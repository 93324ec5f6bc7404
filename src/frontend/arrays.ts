/** Arrays, which live in memory, and lists, which are held element by element. */
import { sourceTypeOf } from '../ir/builder.ts';
import { constant, isOp, numberOf } from '../ir/constants.ts';
import { type Memory, newId, type Update, type Value } from '../ir/nodes.ts';
import { type Element, isBig } from '../ir/types.ts';
import { type Context, START_AGAIN } from './context.ts';
import { branch } from './control.ts';
import { LIMITS } from './limits.ts';
import { type AnyObject, ownField } from './objects.ts';
import { toBigInt, toNumber } from './operators.ts';
import {
  type ArrayValue,
  describe,
  type Known,
  listLength,
  literal,
  type LocalObject,
  optionsOf,
  type Rows,
  scalar,
  type Single,
  UNDEFINED,
} from './values.ts';

/** A longer list of numbers goes into memory if it is indexed by a variable; a shorter one is faster as choices. */
const SHORT_LIST = 8;

export function lengthOf(context: Context, value: Single): Value | undefined {
  if (value.kind === 'array' || value.kind === 'rows')
    return context.pinned.get(value.length) ?? value.length;
  const length = listLength(value);
  return length === undefined ? undefined : constant(length);
}

/** A length that must be known now. One that comes from the launch is fixed for this variant. */
export function fixedLength(context: Context, length: Value, limit: number, what: string): number {
  const { host } = context.builder;
  if (length.kind !== 'constant' && length.kind !== 'input') {
    context.refuse(
      `The length of ${what} must not depend on the iteration or on array contents.`,
      'Give it a fixed length that is large enough.',
    );
  }
  const count = Number(length.kind === 'input' ? length.expression.sample : length.value);
  if (!Number.isInteger(count) || count < 0) context.mistake(`${count} is not a valid array length.`);
  if (count > limit)
    context.refuse(
      `The length of ${what} is ${count}; the limit is ${limit}.`,
      'Pass a larger array as an argument.',
    );
  if (length.kind === 'input') host.assume(host.apply('eq', length.expression, count));
  if (length.kind === 'input') context.pinned.set(length, constant(count));
  return count;
}

export function allocate(context: Context, element: Element, count: number): ArrayValue {
  const length = constant(count);
  const memory: Memory = { id: newId(), name: 'local', element, length };
  context.builder.emit({ kind: 'allocate', memory, args: [], span: context.span });
  return {
    kind: 'array',
    memory,
    offset: constant(0),
    length,
    plain: element === 'number',
    birth: context.state.now(),
  };
}

/** Sets every element of a new array. */
function fillWith(context: Context, array: ArrayValue, value: Value): void {
  const { builder } = context;
  builder.forRange(constant(0), array.length, 1, [], (at) => (builder.store(array.memory, [at, value]), []));
}

/** `[a, b, c]`. */
export function makeList(context: Context, items: readonly Known[]): Known {
  if (!context.lessons.listsInMemory.has(context.node) || !items.every(isNumber)) return context.list(items);
  const array = allocate(context, 'number', items.length);
  items.forEach((item, n) => storeElement(context, array, constant(n), item));
  return array;
}

/** `new Array(count)`. */
export function makeEmptyList(context: Context, count: number): Known {
  if (count <= LIMITS.listLength && !context.lessons.listsInMemory.has(context.node)) {
    return context.list(Array.from({ length: count }, () => UNDEFINED));
  }
  const array = allocate(context, 'number', count);
  fillWith(context, array, constant(NaN));
  return { ...array, holes: true };
}

function address(context: Context, array: ArrayValue, index: Value, name: string): Value {
  const { builder } = context;
  const checked = builder.checkIndex(name, [index, array.length]);
  return numberOf(array.offset) === 0 ? checked : builder.op('add', [array.offset, checked]);
}

export function loadElement(
  context: Context,
  array: ArrayValue,
  index: Value,
  name = array.memory.name,
): Known {
  const { builder } = context;
  const value = builder.load(
    array.memory,
    [address(context, array, index, name)],
    sourceTypeOf(array.memory),
  );
  if (!array.holes) return scalar(value);
  const isSet = builder.op('eq', [value, value]);
  return {
    kind: 'union',
    options: [
      { when: isSet, value: scalar(value) },
      { when: builder.op('not', [isSet]), value: UNDEFINED },
    ],
  };
}

export function toElement(context: Context, { memory, plain }: ArrayValue, value: Known): Value {
  const odd = plain && optionsOf(value).find((one) => !isNumber(one.value) && one.value.kind !== 'undefined');
  if (odd)
    context.refuse(
      `This array holds only numbers, and this may be ${describe(odd.value)}.`,
      'Store 0 or 1 for a boolean.',
    );
  return isBig(memory.element) ? toBigInt(context, value) : toNumber(context, value);
}

/** What is left of `op(old, operand)` without `old`. */
function operandOf(
  context: Context,
  value: Value,
  old: Value,
): { op: Update['op']; operand: Value } | undefined {
  const { builder } = context;
  if (isOp(value, 'sub'))
    return value.args[0] === old ? { op: 'add', operand: builder.op('neg', [value.args[1]]) } : undefined;
  if (!isOp(value, 'add', 'mul', 'min', 'max', 'and', 'or', 'xor')) return undefined;
  const { op, args } = value;
  if (args.includes(old)) return { op, operand: args[args[0] === old ? 1 : 0] };
  // These give the same however they are bracketed, so `Math.max(a[i], b, c)` is one update.
  const inner =
    op !== 'add' && op !== 'mul' && isOp(args[0], op) ? operandOf(context, args[0], old) : undefined;
  return inner && { op, operand: builder.op(op, [inner.operand, args[1]]) };
}

/** What an assignment found in an element and what it computed, where other iterations may update it too. */
export interface Stored {
  readonly before: Value;
  readonly after: Value;
}

export function storeElement(
  context: Context,
  array: ArrayValue,
  index: Value,
  known: Known,
  name = array.memory.name,
): Stored | undefined {
  const { builder } = context;
  const { memory } = array;
  const value = toElement(context, array, known);
  const at = address(context, array, index, name);
  const old = builder.loaded(memory, at);
  if (old === value) return undefined;
  const found = old && operandOf(context, value, old);
  if (!found) return void builder.store(memory, [at, value]);
  const before = builder.update(memory, found.op, [at, found.operand], value.type, false);
  return { before, after: builder.op(found.op as 'add', [before, found.operand]) };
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
  return context.builder.update(array.memory, op, [at, ...operands], sourceTypeOf(array.memory), true);
}

export function rowOf(context: Context, rows: Rows, index: Value, name: string): ArrayValue {
  const { builder } = context;
  const at = builder.checkIndex(name, [index, rows.length]);
  const [offset, end] = [at, builder.math('add', at, 1)].map((one) =>
    builder.math('and', builder.load(rows.starts, [one], 'number'), 2 ** 31 - 1),
  );
  const length = builder.math('and', builder.op('sub', [end, offset]), 2 ** 31 - 1);
  return { kind: 'array', memory: rows.elements, offset, length, plain: rows.plain };
}

const isNumber = (value: Known): boolean => value.kind === 'scalar' && value.value.type === 'number';

export const itemsOf = (context: Context, list: AnyObject): Known[] =>
  Array.from({ length: listLength(list)! }, (_, n) => ownField(context, list, String(n)));

function dependsOn(value: Value, on: Value, depth = 0): boolean {
  return (
    value === on || (depth < 6 && 'args' in value && value.args.some((one) => dependsOn(one, on, depth + 1)))
  );
}

/** Before a list is indexed by a variable: reads the kernel again if there is a better way to hold it. */
function reconsider(
  context: Context,
  list: AnyObject,
  items: readonly Known[],
  index: Value,
  written?: Known,
): void {
  const { lessons } = context;
  const all = written ? [...items, written] : items;
  const numeric = all.every((item) =>
    optionsOf(item).every(({ value }) => isNumber(value) || value.kind === 'undefined'),
  );
  if (numeric && items.length > SHORT_LIST && list.kind === 'object' && list.site && !context.routine) {
    if (lessons.listsInMemory.has(list.site)) return;
    lessons.listsInMemory.add(list.site);
    throw START_AGAIN;
  }
  if (all.every((item) => item.kind === 'scalar')) return;
  const loops = context.counters.filter(
    ({ node, counter }) => dependsOn(index, counter) && !lessons.unrolled.has(node),
  );
  for (const { node } of loops) lessons.unrolled.add(node);
  if (loops.length > 0) throw START_AGAIN;
}

export function readList(context: Context, list: AnyObject, index: Value, name: string): Known {
  const { builder } = context;
  const items = itemsOf(context, list);
  const numbers = items.map((item) =>
    item.kind === 'scalar' && isNumber(item) ? numberOf(item.value) : undefined,
  );
  if (items.length > SHORT_LIST && !context.routine && numbers.every((one) => one !== undefined)) {
    return loadElement(context, context.hostValues.table(numbers, name), index, name);
  }
  reconsider(context, list, items, index);
  const at = builder.checkIndex(name, [index, constant(items.length)]);
  const pick = (from: number, to: number): Known => {
    if (to - from <= 1) return items[from] ?? literal(NaN);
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
  const { builder } = context;
  reconsider(context, list, itemsOf(context, list), index, value);
  const at = builder.checkIndex(name, [index, constant(list.length!)]);
  for (let n = 0; n < list.length!; n++)
    branch(context, builder.math('eq', at, n), () => context.writeField(list, String(n), value));
}

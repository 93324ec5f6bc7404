/** Stores to an array's elements. One that combines the element with something else becomes an `update`. */
import { isOp, numberOf } from '../ir/constants.ts';
import { type Combiner, type Load, type Memory, newId, type Value } from '../ir/nodes.ts';
import { ELEMENTS } from '../ir/types.ts';
import type { Context } from './context.ts';

/** How far into an expression these questions look. Past it, a store stays a store. */
const DEPTH = 8;

/** What an assignment found in an element and what it computed, where other iterations may update it too. */
export interface Stored {
  readonly before: Value;
  readonly after: Value;
}

export function noteWrite({ writes }: Context, memory: Memory, index: Value): void {
  if (!writes.has(memory)) writes.set(memory, []);
  writes.get(memory)!.push({ id: newId(), index });
}

const unchecked = (value: Value): Value => (value.kind === 'index' ? unchecked(value.args[0]) : value);

/** The values that an index is the sum of, and its constant part. */
function termsOf(index: Value, depth = 0): { terms: Value[]; offset: number } {
  const value = unchecked(index);
  if (value.kind === 'constant') return { terms: [], offset: Number(value.value) };
  if (isOp(value, 'sub') && value.args[1].kind === 'constant' && depth <= DEPTH) {
    const { terms, offset } = termsOf(value.args[0], depth + 1);
    return { terms, offset: offset - Number(value.args[1].value) };
  }
  if (!isOp(value, 'add') || depth > DEPTH) return { terms: [value], offset: 0 };
  const [left, right] = value.args.map((one) => termsOf(one, depth + 1));
  return { terms: [...left.terms, ...right.terms], offset: left.offset + right.offset };
}

function isSame(context: Context, left: Value, right: Value, depth = 0): boolean {
  const [a, b] = [unchecked(left), unchecked(right)];
  if (a === b) return true;
  if (depth > DEPTH || !('args' in a) || !('args' in b)) return false;
  const alike =
    a.kind === 'load' && b.kind === 'load'
      ? a.memory === b.memory && [a, b].every((one) => isCurrent(context, one, () => false))
      : a.kind === 'operation' && b.kind === 'operation' && a.op === b.op;
  return alike && a.args.every((one, n) => isSame(context, one, b.args[n], depth + 1));
}

/** `a - b`, if that is a constant. */
export function distance(context: Context, a: Value, b: Value): number | undefined {
  const [left, right] = [termsOf(a), termsOf(b)];
  const parallel =
    left.terms.length === right.terms.length &&
    left.terms.every((term, n) => isSame(context, term, right.terms[n]));
  return parallel ? left.offset - right.offset : undefined;
}

/** True if the element still holds what was loaded: in this round of the loop, and with no write to it since. */
export function isCurrent(
  context: Context,
  load: Pick<Load, 'id' | 'memory'>,
  misses: (index: Value) => boolean,
): boolean {
  if (load.id < context.roundStart) return false;
  const writes = context.writes.get(load.memory) ?? [];
  for (let at = writes.length - 1; at >= 0 && writes[at].id > load.id; at--) {
    if (writes.length - at > 2 * DEPTH || !misses(writes[at].index)) return false;
  }
  return true;
}

/** True if the index moves with the innermost parallel loop, so that the element most likely has one owner. */
function looksOwned(context: Context, index: Value, depth = 0): boolean {
  const value = unchecked(index);
  if (context.iteration?.indices.includes(value)) return true;
  return (
    depth < DEPTH &&
    isOp(value, 'add', 'sub', 'mul') &&
    value.args.some((one) => looksOwned(context, one, depth + 1))
  );
}

interface Form {
  readonly op: Combiner;
  /** Emits what the element is combined with. */
  readonly operand: () => Value;
}

/** `value` as `op(old, operand)`. Sums and products are bracketed anew only if `reorder` allows it. */
function formOf(
  context: Context,
  value: Value,
  isOld: (value: Value) => boolean,
  reorder: boolean,
  depth = 0,
): Form | undefined {
  const { builder } = context;
  if (depth > DEPTH || !isOp(value, 'add', 'sub', 'mul', 'min', 'max', 'and', 'or', 'xor')) return undefined;
  const { args } = value;
  const op = value.op === 'sub' ? 'add' : value.op;
  const sides = value.op === 'sub' ? [0] : [0, 1];
  const side = sides.find((n) => isOld(args[n]));
  if (side !== undefined) {
    const other = args[1 - side];
    return { op, operand: () => (value.op === 'sub' ? builder.op('neg', [other]) : other) };
  }
  if (!reorder && (op === 'add' || op === 'mul')) return undefined;
  for (const n of sides) {
    const inner = formOf(context, args[n], isOld, reorder, depth + 1);
    if (inner?.op === op) return { op, operand: () => builder.op(value.op, [inner.operand(), args[1 - n]]) };
  }
  return undefined;
}

/** Drops a `| 0` or a `>>> 0` that the store repeats. */
function unwrapped({ element }: Memory, value: Value): Value {
  const wraps = ELEMENTS[element].range && element !== 'u8c';
  return wraps && isOp(value, 'or', 'ushr') && numberOf(value.args[1]) === 0 ? value.args[0] : value;
}

/** `index` has been checked. Gives the outcome if the store became an update and `value` is its result. */
export function store(context: Context, memory: Memory, index: Value, value: Value): Stored | undefined {
  const { iteration } = context;
  const isOld = (one: Value): boolean =>
    one.kind === 'load' &&
    one.memory === memory &&
    distance(context, one.args[0], index) === 0 &&
    isCurrent(context, one, (other) => !!distance(context, other, index));
  const isOuter = !!iteration && (memory.binding !== undefined || memory.id < iteration.indices[0].id);
  return storeOrUpdate(context, memory, index, value, isOld, isOuter && !looksOwned(context, index));
}

/** `isOld` knows what the element holds now, and `isShared` says that other iterations most likely update it too. */
export function storeOrUpdate(
  context: Context,
  memory: Memory,
  index: Value,
  value: Value,
  isOld: (value: Value) => boolean,
  isShared: boolean,
): Stored | undefined {
  const { builder } = context;
  if (isOld(value)) return undefined;
  const direct = formOf(context, value, isOld, isShared);
  const form = direct ?? (isShared ? formOf(context, unwrapped(memory, value), isOld, true) : undefined);
  noteWrite(context, memory, index);
  if (!form) {
    builder.store(memory, [index, value]);
    return undefined;
  }
  const operand = form.operand();
  const before = builder.update(memory, form.op, [index, operand], value.type, false);
  const after = builder.op(form.op, [before, operand]);
  const rewrapped = !direct && isOp(value, 'or', 'ushr');
  return { before, after: rewrapped ? builder.math(value.op, after, 0) : after };
}

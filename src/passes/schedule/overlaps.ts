/** Whether the rounds of a serial loop keep to their own elements of the arrays that it writes. */
import type { Builder } from '../../ir/builder.ts';
import { numberOf, splitIndex, TRUE } from '../../ir/constants.ts';
import type { Parallel, Statement, Value } from '../../ir/nodes.ts';
import { isAssociative } from '../../ir/updates.ts';
import { type Access, accessesIn, definedIn, partsOf, some } from '../../ir/walk.ts';
import { allOf } from '../vectorise/lanes.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';
import type { Running } from './running.ts';

type Cells = Running['cells'];

/**
 * A row that the loop writes, and another row or an element of the same array, as a pivot's is. What is written may also
 * be at a running count, as when an array is filtered in place.
 */
export type Overlap = readonly [written: Value, read: Value];

const MOST_OVERLAPS = 6;

/** No vector has more: see `registersInFlight`. */
const MOST_LANES = 128;

/** The elements of one array that a round may write, as the fields of a record. */
const MOST_WRITTEN = 16;

/** They divide 2^32, so an element that lies between those of two rounds does so however the index wraps. */
const STRIDES = [1, -1, 2, -2];

export const unchecked = (index: Value): Value => (index.kind === 'index' ? index.args[0] : index);

/** How many rounds later the element that a round reads is written, if the two indices differ by a constant. */
function leadOf(written: Value, read: Value, stride: number): number | undefined {
  const [[base, offset], [other, place]] = [written, read].map((one) => splitIndex(unchecked(one)));
  return base === other ? (place - offset) / stride : undefined;
}

/**
 * Each array that is written must be written at indices that move alike with the round, or only accumulated, or stored
 * to in `turns`. Gives the pairs of indices that `separate` must then clear; undefined if the rounds may well depend on
 * one another.
 */
export function overlapsOf(
  loop: Parallel,
  counter: Value,
  users: ReadonlyMap<Value, readonly Statement[]>,
  cells: Cells | undefined,
  turns: ReadonlyMap<Statement, unknown> | undefined,
  mayBeOrdered: boolean,
): Overlap[] | undefined {
  const shapes = shapesOf(loop, 0);
  const inside = definedIn([loop]);
  /** True if the value follows from the round's number alone, and not from an inner loop or from memory. */
  const isDirect = (value: Value): boolean => {
    const sources = new Set([value]);
    for (const one of sources) {
      if (one === counter || !inside.has(one)) continue;
      if (one.kind !== 'index' && one.kind !== 'operation') return false;
      for (const arg of one.kind === 'index' ? one.args.slice(0, 1) : one.args) sources.add(arg);
    }
    return true;
  };
  const overlaps: Overlap[] = [];
  /** One store at a running value, which lanes make in order. Loads come before it, and keep ahead of a count. */
  const isAtRunning = (all: readonly Access[]): boolean => {
    const [store, loads] = [all.at(-1)!, all.slice(0, -1)];
    const place = unchecked(store.args[0]);
    if (store.kind !== 'store' || place.kind !== 'update' || !cells?.has(place.memory)) return false;
    if (some(loop.body, (one) => one.kind === 'loop' && some(one.body, (inner) => inner === store)))
      return false;
    overlaps.push(...loads.map(({ args }): Overlap => [place, args[0]]));
    const isCount = place.op === 'add' && place.type === 'i32' && numberOf(place.args[1]) === 1;
    return loads.every(
      ({ kind, args: [index] }) =>
        isCount &&
        kind === 'load' &&
        shapes.of(index) === 1 &&
        unchecked(index).type === 'i32' &&
        isDirect(index),
    );
  };
  const mayBeApart = (index: Value, other: Value, stride: number): boolean => {
    const lead = leadOf(index, other, stride);
    // An index that wraps could reach another field only in a much later vector, or with a stride that does not divide 2^32.
    const isOtherField = lead !== undefined && lead % 1 !== 0 && (mayBeOrdered || 2 ** 32 % stride === 0);
    if (other === index || lead === 0 || isOtherField) return true;
    if (!overlaps.some((pair) => pair.includes(index) && pair.includes(other))) overlaps.push([index, other]);
    const isAlike = STRIDES.includes(stride) && [0, stride].includes(shapes.of(other));
    const isClear = lead === undefined || (lead > 0 && mayBeOrdered && isReadFirst(loop, other));
    const areWords = [index, other].every((one) => unchecked(one).type === 'i32');
    return isAlike && isClear && areWords && isDirect(other);
  };
  const isApart = [...accessesIn(loop.body)].every(([memory, all]) => {
    const write = all.find((one) => one.kind !== 'load');
    if (!write || cells?.has(memory)) return true;
    if (
      shapes.own.has(memory) ||
      all.some((one) => (one.kind === 'update' && one.atomic) || one.memory.viewOf)
    )
      return false;
    if (turns?.has(write)) return true;
    if (all.length === 1 && write.kind === 'update' && !users.has(write) && isAssociative(write)) return true;
    const written = new Set(all.flatMap(({ kind, args }) => (kind === 'load' ? [] : args[0])));
    const stride = shapes.of(write.args[0]);
    if (stride === 0 || isVarying(stride) || !isDirect(write.args[0])) return isAtRunning(all);
    const others = [...new Set(all.map(({ args }) => args[0]))];
    return (
      written.size <= MOST_WRITTEN &&
      [...written].every(
        (index) => shapes.of(index) === stride && others.every((other) => mayBeApart(index, other, stride)),
      )
    );
  });
  const isWorthTest = overlaps.length <= MOST_OVERLAPS && !some(loop.body, ({ kind }) => kind === 'loop');
  return isApart && (overlaps.length === 0 || isWorthTest) ? overlaps : undefined;
}

export interface Separation {
  /** That no round reads what an earlier one of its piece writes, nor, unless they are in order, a later one. */
  readonly condition: Value;
  /** Where the second of two pieces starts, if an element that every round reads may be written by one of them. */
  readonly middle: Value | undefined;
}

/** True if each round only reads at this index, and before it writes anything, so that a round that writes there may end a piece. */
function isReadFirst(loop: Parallel, index: Value): boolean {
  let hasWritten = false;
  return !some(loop.body, (one) => {
    hasWritten ||= one.kind === 'store' || one.kind === 'update';
    return hasWritten && 'memory' in one && one.args[0] === index;
  });
}

export function separate(
  builder: Builder,
  loop: Parallel,
  overlaps: readonly Overlap[],
  cells: Cells | undefined,
  [counter, first]: readonly Value[],
  mayBeOrdered: boolean,
): Separation {
  const [shapes, inside] = [shapesOf(loop, 0), definedIn([loop])];
  const {
    from: [from],
    to: [to],
  } = partsOf(loop);
  const atFirst = (old: Value): Value => {
    if (old === counter) return first;
    if (!inside.has(old)) return old;
    return old.kind === 'operation'
      ? builder.op(old.op, old.args.map(atFirst), old.type, old)
      : builder.convert(atFirst(unchecked(old)), 'i32');
  };
  const count = builder.op('sub', [to, from]);
  const gap = (start: Value, other: Value): Value =>
    builder.convert(builder.convert(builder.op('sub', [other, start]), 'u32'), 'i64');
  let middle: Value | undefined;
  const conditions = overlaps.map(([written, read]) => {
    if (written.kind === 'update') return builder.op('le', [cells!.get(written.memory)!, atFirst(read)]);
    const stride = shapes.of(written);
    if (leadOf(written, read, stride) !== undefined) return TRUE;
    // Vectors run in order, so two rows need only keep out of each other's way within one.
    const reach = mayBeOrdered && shapes.of(read) !== 0 ? builder.math('min', count, MOST_LANES) : count;
    const isPast = (start: Value, other: Value): Value =>
      builder.op('le', [builder.math('mul', reach, Math.abs(stride)), gap(start, other)]);
    const [a, b] = (stride > 0 ? [written, read] : [read, written]).map(atFirst);
    const isInOrder = mayBeOrdered && isReadFirst(loop, read);
    if (shapes.of(read) !== 0)
      return builder.op('either', [
        builder.op('eq', [a, b]),
        builder.op('both', [isInOrder ? TRUE : isPast(a, b), isPast(b, a)]),
      ]);
    if (!isInOrder || cells || middle || loop.parameters.length > 0 || stride !== 1) return isPast(a, b);
    middle = builder.op('min', [builder.op('add', [from, builder.math('add', gap(a, b), 1)]), to]);
    return TRUE;
  });
  return { condition: allOf(builder, ...conditions), middle };
}

/** One update of one element, as a plain load and store or as an atomic operation. */
import { reinterpret, updated } from './arithmetic.ts';
import type { Builder } from './builder.ts';
import { FALSE, TRUE } from './constants.ts';
import type { Combiner, Memory, Update, Value } from './nodes.ts';
import { isFloat, type Type } from './types.ts';

export const isCombiner = (op: Update['op']): op is Combiner =>
  op !== 'exchange' && op !== 'compareExchange' && op !== 'read';

/** True if the operands of several such updates can be combined first, and applied as one. */
export function isAssociative({ op, memory, type, args }: Update): boolean {
  if (!isCombiner(op) || memory.element === 'u8c' || memory.element === 'f16') return false;
  return isFloat(type) ? op !== 'and' && op !== 'or' && op !== 'xor' : args[1].type === type;
}

/** True if an update of a 64-bit element comes out exact when it is done a word at a time. */
export const worksByHalves = ({ op, type }: Update, isUsed: boolean): boolean =>
  !isUsed && !isFloat(type) && (op === 'add' || op === 'and' || op === 'or' || op === 'xor');

/** Whether an update needs no atomic, given whether this thread has the shared arrays to itself. */
export const isAlone = (update: Update, exclusive: Value): Value =>
  update.atomic || !isCombiner(update.op) ? FALSE : update.owned ? TRUE : exclusive;

export function updatePlainly(
  builder: Builder,
  memory: Memory,
  op: Combiner,
  [index, operand]: readonly Value[],
): Value {
  const old = builder.load(memory, [index]);
  builder.store(memory, [index, updated(builder, memory, op, old, operand)]);
  return old;
}

/**
 * Stores `change(old)` by compare-and-swap, trying again until no other thread comes between. Gives `old`. With
 * `seldomChanges`, an element that would stay as it is is only read, so that threads can share its cache line.
 */
export function retryUpdate(
  builder: Builder,
  memory: Memory,
  index: Value,
  type: Type,
  change: (old: Value) => Value,
  seldomChanges = false,
): Value {
  const bits = (value: Value): Value =>
    isFloat(type) ? reinterpret(builder, value, type === 'f32' ? 'i32' : 'i64') : value;
  const first = builder.update(memory, 'read', [index], type, true);
  const retry = builder.block([first], (end) =>
    builder.loop([first], ([old]) => {
      const endIfOld = (value: Value): void =>
        builder.if(builder.op('eq', [bits(value), bits(old)]), () => builder.jump(end, [old]));
      const changed = change(old);
      if (seldomChanges) endIfOld(changed);
      if (!builder.reachable) return [];
      const seen = builder.update(memory, 'compareExchange', [index, old, changed], type, true);
      endIfOld(seen);
      return [seen];
    }),
  );
  return retry.label.parameters[0];
}

export function updateAtomically(
  builder: Builder,
  memory: Memory,
  { op, type }: Update,
  args: Value[],
): Value {
  const [index, operand] = args;
  const isInstruction = op === 'add' || op === 'and' || op === 'or' || op === 'xor';
  if (
    !isCombiner(op) ||
    (isInstruction &&
      !isFloat(type) &&
      operand.type === type &&
      memory.element !== 'u8c' &&
      memory.element !== 'f16')
  ) {
    return builder.update(memory, op, args, type, true);
  }
  const change = (old: Value): Value => updated(builder, memory, op, old, operand);
  return retryUpdate(builder, memory, index, type, change, op === 'min' || op === 'max');
}

export function updateOnce(
  builder: Builder,
  memory: Memory,
  update: Update,
  args: Value[],
  alone: Value,
): Value {
  const { op } = update;
  const like = { ...update, lanes: 1 };
  const plainly = (): Value[] => [updatePlainly(builder, memory, op as Combiner, args)];
  return builder.choose(alone, [like], plainly, () => [updateAtomically(builder, memory, update, args)])[0];
}

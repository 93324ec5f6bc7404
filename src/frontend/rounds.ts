/** Carries the values of variables from one round of a loop to the next. */
import type { Node } from 'acorn';
import { zeroOf } from '../ir/constants.ts';
import { newId, parameter, type Parameter, type Statement, type Value } from '../ir/nodes.ts';
import { type Context, UNREACHABLE } from './context.ts';
import { reaches } from './control.ts';
import { build, type Getter, type Join, prune, type Slot, widen } from './merge.ts';
import { type Scope, summarise } from './scope.ts';
import { type Cell, isLive } from './state.ts';
import { Survivors } from './survivors.ts';
import type { HostValue, LocalObject } from './values.ts';

/** A loop's body, with what it carries from round to round. */
export interface Rounds {
  readonly body: Statement[];
  readonly parameters: Parameter[];
  readonly initial: Value[];
  /** Gives each carried variable its value after a parallel loop, made of these parameters. */
  conclude(results: readonly Parameter[]): void;
}

/** What earlier attempts at this loop found it to carry, less what can no longer matter. */
function recall({ frame, state }: Context, node: Node): Map<Cell, Slot> {
  const earlier = frame.path.loops.get(node);
  const slots = earlier?.slots ?? new Map<Cell, Slot>();
  // If the last attempt stands, this is another copy of the loop, in a later round of one that is unrolled.
  const isCopy = earlier !== undefined && isLive(earlier.built);
  for (const [cell, slot] of slots) {
    if (!isLive(cell.birth) || (isCopy && cell.birth.region.end !== Infinity)) slots.delete(cell);
    else prune(slot);
  }
  frame.path.loops.set(node, { slots, built: state.now() });
  return slots;
}

/**
 * Builds the body of a loop. It starts from the guess that the loop changes only the variables that it visibly
 * assigns, and keeps their kinds; each time that proves wrong, the body is built again.
 */
export function rounds(
  context: Context,
  node: Node,
  scope: Scope,
  also: readonly Cell[],
  round: () => void,
  survivors?: Survivors,
): Rounds {
  const { builder, state, aliases, roundStart } = context;
  const slots = recall(context, node);
  const carry = (cell: Cell | undefined): boolean => {
    if (!cell || slots.has(cell)) return false;
    slots.set(cell, new Map());
    return true;
  };
  for (const name of summarise(node).assigned)
    if (!scope.owner(name)?.constants.has(name)) carry(scope.find(name));
  also.forEach(carry);

  for (;;) {
    const [mark, entry, count] = [state.mark(), state.time, builder.count];
    const carried = [...slots].map(([cell, slot]) => ({ cell, slot, first: state.read(cell, entry) }));
    const scalars: { cell: Cell; get: Getter<Value>; parameter: Parameter; initial: Value }[] = [];
    const copies: { cell: Cell; get: Getter<(LocalObject | HostValue)[]>; object: LocalObject }[] = [];
    let [body, settled]: [Statement[], boolean] = [[], true];
    const region = state.within(true, (loop) => {
      for (const { cell, slot, first } of carried) {
        while (widen(context, slot, first, entry, entry));
        const join: Join = {
          birth: state.now(),
          scalar(type, name, get) {
            const one = parameter(type, name);
            scalars.push({ cell, get, parameter: one, initial: get(first, entry) ?? zeroOf(type) });
            return one;
          },
          copy(object, get) {
            copies.push({ cell, get, object });
            for (const source of get(first, entry) ?? []) aliases.noteCopy(object, source);
          },
        };
        state.write(cell, build(context, slot, join, cell.name, entry));
      }
      body = builder.repeated(() => {
        context.roundStart = newId();
        const repeats = reaches(round);
        context.roundStart = roundStart;
        if (!repeats) return;
        survivors?.rescue(state.outerWrites(mark, loop));
        const { time } = state.now();
        for (const cell of state.outerWrites(mark, loop)) {
          if (!slots.has(cell) && state.read(cell) === state.read(cell, entry)) continue;
          const isNew = carry(cell);
          if (widen(context, slots.get(cell)!, state.read(cell), time, entry) || isNew) settled = false;
        }
        if (!settled) return;
        for (const { cell, get, object } of copies) {
          for (const source of get(state.read(cell), time) ?? []) aliases.noteCopy(object, source, loop);
        }
        const args = scalars.map(
          ({ cell, get, parameter: one }) => get(state.read(cell), time) ?? zeroOf(one.type),
        );
        builder.emit({ kind: 'next', args });
      });
    });
    if (!settled) {
      state.discard(mark, region);
      builder.count = count;
      continue;
    }
    survivors?.finish(slots);
    for (const { cell, parameter: one } of scalars) Object.assign(one, { span: cell.span });
    return {
      body,
      parameters: scalars.map((one) => one.parameter),
      initial: scalars.map((one) => one.initial),
      conclude(results) {
        let [nextScalar, nextCopy] = [0, 0];
        const join: Join = {
          birth: state.now(),
          scalar: () => results[nextScalar++],
          copy: (object) => aliases.noteCopy(object, copies[nextCopy++].object),
        };
        for (const { cell, slot } of carried) state.write(cell, build(context, slot, join, cell.name, entry));
      },
    };
  }
}

/** Repeats `round` until it leaves an enclosing block. */
export function repeat(
  context: Context,
  node: Node,
  scope: Scope,
  also: readonly Cell[],
  round: () => void,
): never {
  const { body, parameters, initial } = rounds(context, node, scope, also, round, new Survivors(context));
  context.builder.emit({ kind: 'loop', parameters, args: initial, body });
  throw UNREACHABLE;
}

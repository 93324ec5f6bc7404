/** Finds the integer sums of a loop in which it does not matter which lane takes which term. */
import { constant, isOp } from '../../ir/constants.ts';
import type { Parallel, Statement, Value } from '../../ir/nodes.ts';
import { nextOf } from '../../ir/walk.ts';

export interface Addition {
  readonly total: Value;
  /** The term, or the arguments of a `select` that gives it. */
  readonly terms: readonly Value[];
}

/** By the operation that gives each sum's next value. */
export function findAdditions(
  loop: Parallel,
  users: ReadonlyMap<Value, readonly Statement[]>,
): Map<Value, Addition> {
  const found = new Map<Value, Addition>();
  nextOf(loop).forEach((next, n) => {
    const [total, reduction] = [loop.parameters[n], loop.reductions![n]];
    if (total.type !== 'i32' || reduction.kind !== 'combine' || reduction.op !== 'add') return;
    const termOf = (value: Value): Value | undefined =>
      value === total
        ? constant(0, 'i32')
        : isOp(value, 'add') && value.args[0] === total
          ? value.args[1]
          : undefined;
    const terms = isOp(next, 'select') ? [next.args[0], ...next.args.slice(1).map(termOf)] : [termOf(next)];
    if (next !== total && users.get(next)!.length === 1 && terms.every((one) => one !== undefined))
      found.set(next, { total, terms });
  });
  return found;
}

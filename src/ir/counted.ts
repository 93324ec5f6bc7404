/** Recognises `for (let k = from; k < to; k += step)`. */
import { isFixed, isOp, numberOf } from './constants.ts';
import { stepsTo } from './counters.ts';
import type { If, Jump, Label, Loop, Statement, Value } from './nodes.ts';
import type { Type } from './types.ts';
import { definedIn, nextOf, some, walk } from './walk.ts';

export interface Counted {
  /** The position of the counter among the loop's parameters. */
  readonly counter: number;
  readonly from: Value;
  readonly to: Value;
  /** True for `k <= to`. */
  readonly inclusive: boolean;
  readonly step: number;
  readonly loop: Loop;
  /** The test, which only pure statements come before, and the one way out of the loop. */
  readonly test: If;
  readonly exit: Jump;
}

/** The jumps that leave these statements. */
export function exitsOf(body: readonly Statement[]): Jump[] {
  const [inner, exits] = [new Set<Label>(), [] as Jump[]];
  walk(body, (one) => {
    if (one.kind === 'block') inner.add(one.label);
    else if (one.kind === 'jump' && !inner.has(one.label)) exits.push(one);
  });
  return exits;
}

export function asCounted(loop: Loop, type: Type = 'i32'): Counted | undefined {
  const test = loop.body.find((one) => one.kind !== 'operation');
  if (test?.kind !== 'if' || test.whenTrue.length > 0 || test.whenFalse.length !== 1) return undefined;
  const [[condition], [exit]] = [test.args, test.whenFalse];
  if (exit.kind !== 'jump' || !isOp(condition, 'lt', 'le') || exitsOf(loop.body).length !== 1)
    return undefined;
  const counter = loop.parameters.findIndex((one) => one === condition.args[0]);
  const [next, to] = [nextOf(loop)[counter], condition.args[1]];
  if (!next || next.type !== type || !isOp(next, 'add') || next.args[0] !== condition.args[0])
    return undefined;
  const step = numberOf(next.args[1]) ?? 0;
  // Until `hoist` has run, an end that does not change may be worked out in the loop.
  const moves = (inside: ReadonlySet<Value>): boolean =>
    type === 'i32' ? inside.has(to) : !stepsTo(to, undefined, inside);
  if (step < 1 || (!isFixed(to) && moves(definedIn([loop])))) return undefined;
  return { counter, from: loop.args[counter], to, inclusive: condition.op === 'le', step, loop, test, exit };
}

/** What one round does, without its test and its `next`. */
export const roundOf = ({ loop, test }: Counted): Statement[] =>
  loop.body.slice(0, -1).filter((one) => one !== test);

/** Whether a condition can hold only until an integer counter, which moves up or down, passes a fixed bound. */
function limits(loop: Loop, condition: Value): boolean {
  if (isOp(condition, 'both')) return condition.args.some((one) => limits(loop, one));
  if (!isOp(condition, 'lt', 'le')) return false;
  return condition.args.some((side, n) => {
    const [next, bound] = [
      nextOf(loop)[loop.parameters.findIndex((one) => one === side)],
      condition.args[1 - n],
    ];
    if (next?.type !== 'i32' && next?.type !== 'i64') return false;
    if (!isOp(next, 'add', 'sub') || next.args[0] !== side) return false;
    const step = (numberOf(next.args[1]) ?? 0) * (next.op === 'add' ? 1 : -1);
    return (n === 0 ? step > 0 : step < 0) && (isFixed(bound) || !definedIn([loop]).has(bound));
  });
}

/** Whether a counter ends the loop, if nothing else does sooner. */
export const surelyEnds = (loop: Loop): boolean =>
  loop.sweeps ||
  Number(loop.most?.most) <= 2 ** 32 ||
  loop.body.some(
    (one) => one.kind === 'if' && one.whenFalse.at(-1)?.kind === 'jump' && limits(loop, one.args[0]),
  );

export const mayNeverEnd = (body: readonly Statement[]): boolean =>
  some(body, (one) => one.kind === 'loop' && !surelyEnds(one));

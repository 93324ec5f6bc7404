/**
 * In `out[at++] = v`, where every round of a counted loop moves `at` equally, `at` follows from the counter. Written that
 * way, its checks can be proved and its row is seen to be one. It must only be an index, so that any first value for which
 * the two could differ faults.
 */
import { isOp, numberOf } from '../ir/constants.ts';
import type { Loop, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { nextOf, some, usersOf } from '../ir/walk.ts';

/** The values that a parameter goes through in a round, last first, if it only grows by whole constants. */
function stagesOf(loop: Loop, position: number): { stages: Value[]; step: number } | undefined {
  const stages = [nextOf(loop)[position]];
  let step = 0;
  for (const value of stages) {
    if (value === loop.parameters[position]) return step === 0 ? undefined : { stages, step };
    if (!value || !isOp(value, 'add', 'sub') || !Number.isInteger(numberOf(value.args[1]))) break;
    step += numberOf(value.args[1])! * (value.op === 'add' ? 1 : -1);
    stages.push(value.args[0]);
  }
  return undefined;
}

function findCursors(loop: Loop): { counter: number; steps: Map<number, number> } | undefined {
  const all = loop.parameters.map((one, n) => (one.type === 'number' ? stagesOf(loop, n) : undefined));
  const counter = all.findIndex(
    (one, n) =>
      one?.step === 1 &&
      Number.isSafeInteger(numberOf(loop.args[n])) &&
      loop.body[0].args[0] === loop.parameters[n],
  );
  if (counter < 0 || all.filter(Boolean).length < 2) return undefined;
  const users = usersOf(loop.body);
  const steps = new Map<number, number>();
  all.forEach((one, n) => {
    const isPlace = (value: Value): boolean =>
      users.get(value)!.every((user) => {
        if (user === loop.body.at(-1)) return user.args.every((other, at) => other !== value || at === n);
        return user.kind === 'index'
          ? user.args.lastIndexOf(value) === 0
          : one!.stages.includes(user as Value);
      });
    if (n !== counter && one?.stages.every(isPlace)) steps.set(n, one.step);
  });
  return steps.size > 0 ? { counter, steps } : undefined;
}

class Cursors extends Rewriter {
  /** Each is worked out where it is used, which is after the test that bounds the counter. */
  private readonly cursors = new Map<Value, () => Value>();

  protected override value(old: Value): Value {
    return this.cursors.get(old)?.() ?? super.value(old);
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const found = findCursors(old);
    if (!found) return super.loop(old, args);
    const { counter, steps } = found;
    const kept = <Item>(items: readonly Item[]): Item[] => items.filter((_, n) => !steps.has(n));
    const parameters = this.declare(kept(old.parameters));
    for (const [n, step] of steps) {
      this.cursors.set(old.parameters[n], () => {
        const rounds = builder.op('sub', [this.value(old.parameters[counter]), args[counter]]);
        return builder.op('add', [args[n], builder.math('mul', rounds, step)]);
      });
    }
    const body = builder.repeated(() =>
      this.body([...old.body.slice(0, -1), { kind: 'next', args: kept(nextOf(old)) }]),
    );
    builder.emit({ ...old, args: kept(args), parameters, body });
  }
}

const hasCursors = (one: Statement): boolean =>
  one.kind === 'loop' && one.parameters.length > 1 && !!findCursors(one);

export const countCursors = (program: Program): Program =>
  some(program.body, hasCursors) ? new Cursors(program).run() : program;

/**
 * Works out again what a round would pass to the next, where that is only something that it loaded, as `last` is in
 * `out[k] = x[k] - last; last = x[k]`. The first round is written out, and the others no longer depend on one another.
 */
import { chainOf } from '../ir/chains.ts';
import { costOf } from '../ir/cost.ts';
import { asCounted, roundOf } from '../ir/counted.ts';
import { type Loop, type Operation, type Program, rootOf, type Statement, type Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { accessesIn, definedIn, nextOf, size, some, usersOf } from '../ir/walk.ts';
import { simplify } from './simplify.ts';

const [LARGEST_BODY, MOST_COST] = [60, 12];

/** A delay of a delay is found once the first has gone. */
const DEEPEST = 3;

/** For each parameter that is such a delay, by its position: what makes its next value from the counter. */
function delaysOf(loop: Statement): Map<number, Statement[]> {
  const found = new Map<number, Statement[]>();
  const counted = loop.kind === 'loop' && loop.parameters.length > 1 && asCounted(loop);
  if (
    !counted ||
    size(loop.body) > LARGEST_BODY ||
    some(loop.body, ({ kind }) => kind === 'loop' || kind === 'parallel' || kind === 'allocate')
  )
    return found;
  const [inside, accesses, users] = [definedIn([loop]), accessesIn(loop.body), usersOf(loop.body)];
  const makingOf = (value: Value): Statement[] | undefined => {
    const needed = new Set([value]);
    for (const one of needed) {
      if (one === loop.parameters[counted.counter] || !inside.has(one)) continue;
      const isSteady =
        one.kind === 'load' && accesses.get(rootOf(one.memory))!.every(({ kind }) => kind === 'load');
      if (one.kind !== 'operation' && one.kind !== 'index' && !isSteady) return undefined;
      for (const part of (one as Statement).args) needed.add(part);
    }
    return loop.body.filter((one) => needed.has(one as Value));
  };
  const isHelped = nextOf(loop).every((next, n) => {
    if (n === counted.counter) return true;
    const steps = makingOf(next);
    if (
      steps?.some(({ kind }) => kind === 'load') &&
      steps.reduce((sum, one) => sum + costOf(one), 0) <= MOST_COST
    )
      return found.set(n, steps);
    return loop.parameters.some((one) => one === next) || !chainOf(loop, n, users).escapes;
  });
  return isHelped ? found : new Map();
}

class Delays extends Rewriter {
  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const delays = delaysOf(old);
    if (delays.size === 0) return super.loop(old, args);
    const counted = asCounted(old)!;
    const { counter, to, step, test, exit } = counted;
    const second = this.once(old, args);
    if (!builder.reachable) return;
    const kept = <Item>(items: readonly Item[]): Item[] => items.filter((_, n) => !delays.has(n));
    const at = kept(old.parameters).indexOf(old.parameters[counter]);
    /** The last round has made these loads, and passed their checks. */
    const enter = (carried: readonly Value[]): void => {
      this.values.set(old.parameters[counter], builder.math('sub', carried[at], step));
      const earlier = [...delays];
      for (const [, steps] of earlier) {
        for (const one of steps) {
          if (one.kind === 'index') this.values.set(one, builder.convert(this.value(one.args[0]), 'i32'));
          else this.body([one]);
        }
      }
      this.bind(
        earlier.map(([n]) => old.parameters[n]),
        earlier.map(([n]) => this.value(nextOf(old)[n])),
      );
      this.bind(kept(old.parameters), carried);
    };
    const end = this.value(to);
    const last = builder.block(kept(second), (after) =>
      builder.loop(kept(second), (carried) => {
        const [condition] = test.args as Operation[];
        builder.if(
          builder.op(condition.op, [carried[at], end], 'bool', condition),
          () => {},
          () => builder.jump(after, carried),
        );
        enter(carried);
        this.body(roundOf(counted));
        return builder.reachable ? kept(this.args(old.body.at(-1)!)) : [];
      }),
    );
    enter(last.label.parameters);
    this.body([...old.body.slice(0, old.body.indexOf(test)), exit]);
  }
}

export function recomputeDelays(program: Program, depth = DEEPEST): Program {
  const hasDelays = depth > 0 && some(program.body, (one) => delaysOf(one).size > 0);
  return hasDelays ? recomputeDelays(simplify(new Delays(program).run(), 'none'), depth - 1) : program;
}

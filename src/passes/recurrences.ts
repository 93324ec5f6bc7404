/**
 * Carries the element that a round stores into the next round, where that would load it again, as in
 * `sums[k] = sums[k - 1] + x[k]`. The chain then does not wait on memory, and the loop reaches one index of the array.
 */
import { parameterLike } from '../ir/builder.ts';
import { splitIndex } from '../ir/constants.ts';
import { asCounted } from '../ir/counted.ts';
import { slopeOf, stepsTo } from '../ir/counters.ts';
import type { Load, Loop, Program, Statement, Store, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { accessesIn, definedIn, nextOf, some } from '../ir/walk.ts';

interface Recurrence {
  readonly load: Load;
  readonly store: Store;
  /** What makes the load's index. */
  readonly steps: readonly Statement[];
}

function recurrencesOf(loop: Statement): Recurrence[] {
  if (loop.kind !== 'loop' || !loop.body.some(({ kind }) => kind === 'store')) return [];
  const counted = asCounted(loop);
  // A check could be what proves the first load.
  if (counted?.step !== 1 || some(loop.body, ({ kind }) => kind === 'index' || kind === 'fail')) return [];
  const [counter, inside] = [loop.parameters[counted.counter], definedIn([loop])];
  return [...accessesIn(loop.body)].flatMap(([memory, all]) => {
    const [store, other] = all.filter(({ kind }) => kind !== 'load');
    if (
      other ||
      store?.kind !== 'store' ||
      store.args[1].type !== memory.element ||
      !loop.body.includes(store)
    )
      return [];
    const [base, offset] = splitIndex(store.args[0]);
    const making = stepsTo(store.args[0], counter, inside);
    const slope = making ? slopeOf(store.args[0], making, counter) : NaN;
    const load = loop.body.find((one): one is Load => {
      const [otherBase, otherOffset] =
        one.kind === 'load' && one.memory === memory ? splitIndex(one.args[0]) : [];
      return Math.abs(slope) === 1 && otherBase === base && otherOffset === offset - slope;
    });
    return load ? [{ load, store, steps: stepsTo(load.args[0], counter, inside)! }] : [];
  });
}

class Recurrences extends Rewriter {
  protected override loop(old: Loop, args: Value[]): void {
    const found = recurrencesOf(old);
    if (found.length === 0) return super.loop(old, args);
    // The first round's load may only be made if there is a first round.
    this.bind(old.parameters, args);
    this.body(old.body.slice(0, old.body.indexOf(asCounted(old)!.test) + 1));
    if (!this.builder.reachable) return;
    for (const { steps, load } of found) this.body([...steps, load]);
    const loads = found.map(({ load }) => load);
    const initial = [...args, ...loads.map((load) => this.value(load))];
    const parameters = [...this.declare(old.parameters), ...loads.map(parameterLike)];
    this.bind(loads, parameters.slice(args.length));
    const body = this.builder.repeated(() =>
      this.body([
        ...old.body.slice(0, -1).filter((one) => !loads.some((load) => load === one)),
        { kind: 'next', args: [...nextOf(old), ...found.map(({ store }) => store.args[1])] },
      ]),
    );
    this.builder.emit({ ...old, args: initial, parameters, body });
  }
}

export const carryRecurrences = (program: Program): Program =>
  some(program.body, (one) => recurrencesOf(one).length > 0) ? new Recurrences(program).run() : program;

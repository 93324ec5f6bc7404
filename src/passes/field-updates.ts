/**
 * Makes loads and stores of the updates that each round of a serial loop makes to the fields of its own record, as in
 * `xyz[3 * k] += x; xyz[3 * k + 1] += y`, where no other thread has them. The record can then be loaded and stored whole.
 * Likewise for an update beside a load of its neighbour, which `recurrences` can then carry.
 */
import { splitIndex } from '../ir/constants.ts';
import { asCounted } from '../ir/counted.ts';
import { stepsTo } from '../ir/counters.ts';
import type { Combiner, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isCombiner, updatePlainly } from '../ir/updates.ts';
import { bodiesOf, definedIn } from '../ir/walk.ts';

/** The iterations of a parallel loop inside another may share what their thread owns. */
function find(body: readonly Statement[], found: Set<Statement>, isInParallel: boolean): void {
  for (const one of body) {
    if (one.kind === 'parallel' && isInParallel) continue;
    for (const inner of bodiesOf(one)) find(inner, found, isInParallel || one.kind === 'parallel');
    if (one.kind !== 'loop') continue;
    const updates = one.body.filter((each) => each.kind === 'update');
    const counted = updates.length > 0 && asCounted(one);
    if (!counted) continue;
    const [counter, inside] = [one.parameters[counted.counter], definedIn([one])];
    for (const update of updates) {
      const [base] = splitIndex(update.args[0]);
      const fields = one.body.filter(
        (each) => 'memory' in each && each.memory === update.memory && splitIndex(each.args[0])[0] === base,
      );
      const isOwn = update.owned && !update.atomic && isCombiner(update.op);
      if (isOwn && fields.length > 1 && stepsTo(base, counter, inside)) found.add(update);
    }
  }
}

class FieldUpdates extends Rewriter {
  private readonly found: ReadonlySet<Statement>;

  constructor(program: Program, found: ReadonlySet<Statement>) {
    super(program);
    this.found = found;
  }

  protected override statement(old: Statement): Value | void {
    return old.kind === 'update' && this.found.has(old)
      ? updatePlainly(this.builder, this.memory(old.memory), old.op as Combiner, this.args(old))
      : super.statement(old);
  }
}

export function splitFieldUpdates(program: Program): Program {
  const found = new Set<Statement>();
  find(program.body, found, false);
  return found.size > 0 ? new FieldUpdates(program, found).run() : program;
}

/**
 * A neighbour of an active cell is read by a branch for each tile that it can lie in, which suits a vector unit. The threads
 * of a wave take all those branches, so here each gives only its index, and one load follows. A slot is loaded again after its
 * activation only by the threads that found it empty.
 */
import { constant } from '../../ir/constants.ts';
import type { Block, If, Label, Load, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { some } from '../../ir/walk.ts';

/** The loads that the paths through a body end with and give to `end`, and the blocks on the way. Empty if one does not. */
function endingsOf(body: readonly Statement[], end: Label): (Load | Block)[] {
  const [last, before] = [body.at(-1), body.at(-2)];
  if (some(body.slice(0, -1), (one) => one.kind === 'jump' && one.label === end)) return [];
  if (last?.kind === 'if') {
    const arms = [last.whenTrue, last.whenFalse].map((arm) => endingsOf(arm, end));
    return arms.every((arm) => arm.length > 0) ? arms.flat() : [];
  }
  if (last?.kind !== 'jump' || last.label !== end || last.args.length !== 1) return [];
  if (before?.kind === 'load') return before === last.args[0] && before.memory.region ? [before] : [];
  if (before?.kind !== 'block' || before.label.parameters[0] !== last.args[0]) return [];
  const inner = endingsOf(before.body, before.label);
  return inner.length > 0 ? [before, ...inner] : [];
}

class Neighbours extends Rewriter {
  /** What gives an index in place of an element. */
  private readonly deferred = new Set<Statement>();
  private readonly reloads = new Map<If, Load>();
  private readonly loaded = new Map<Statement, Value>();

  private indexFrom(old: Block): Value {
    const { label } = this.builder.block([constant(0, 'i32')], (end) => {
      this.labels.set(old.label, end);
      this.body(old.body);
    });
    return label.parameters[0];
  }

  protected override body(statements: readonly Statement[]): void {
    statements.forEach((one, n) => {
      const next = statements[n + 1];
      const isSlot = next?.kind === 'load' && next.memory.region?.isUnwatched && !this.deferred.has(next);
      if (one.kind === 'if' && one.usually !== undefined && isSlot) this.reloads.set(one, next);
    });
    super.body(statements);
  }

  /** In the usual arm, the builder finds the load that the test was of. */
  private withReload(old: If, load: Load): void {
    const { builder } = this;
    const arm = (end: Label, body: readonly Statement[]) => (): void => {
      this.body(body);
      if (builder.reachable) builder.jump(end, [super.statement(load)!]);
    };
    const { label } = builder.block([load], (end) =>
      builder.if(this.value(old.args[0]), arm(end, old.whenTrue), arm(end, old.whenFalse), old.usually),
    );
    this.loaded.set(load, label.parameters[0]);
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'if' && this.reloads.has(old)) return this.withReload(old, this.reloads.get(old)!);
    if (this.loaded.has(old)) return this.loaded.get(old);
    if (old.kind === 'load' && this.deferred.has(old)) return this.value(old.args[0]);
    if (old.kind !== 'block') return super.statement(old);
    if (this.deferred.has(old)) return this.bind(old.label.parameters, [this.indexFrom(old)]);
    const endings = endingsOf(old.body, old.label);
    const loads = endings.filter((one) => one.kind === 'load');
    const areAlike = loads.every(({ memory, args }) => memory === loads[0].memory && args[0].type === 'i32');
    if (loads.length < 2 || !areAlike) return super.statement(old);
    for (const one of endings) this.deferred.add(one);
    const { memory, type } = loads[0];
    this.bind(old.label.parameters, [this.builder.load(memory, [this.indexFrom(old)], type)]);
  }
}

export const joinNeighbours = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'parallel' && !!one.isHidden)
    ? new Neighbours(program).run()
    : program;

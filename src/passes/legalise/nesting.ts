/**
 * Keeps control flow shallow. Dawn refuses WGSL that nests about 60 deep, and llvmpipe silently ignores the conditions
 * past 80. Mesa nests whatever follows an early exit, so a long row of checked indices is deep too.
 *
 * A chain of `else if` becomes a row of early exits, and a long row is cut into stretches that are each left only once.
 */
import { exitsOf } from '../../ir/counted.ts';
import type { ThreadProgram } from '../../ir/gpu.ts';
import type { Label, Statement, Value } from '../../ir/nodes.ts';
import { bodiesOf, terminates, usersOf } from '../../ir/walk.ts';
import { resultsOf } from '../gpu/spine.ts';
import { statementsOf, ThreadRewriter } from './threads.ts';

/** A program up to this deep is left as it is. A driver that unrolls a loop may add a level for each of 32 rounds. */
const SHALLOW = 40;

/** What llvmpipe can follow, less a margin. */
export const DEEPEST = 76;

/** The most links in a chain, and the most exits in a row, in a program that is too deep. */
const LONGEST = 8;

const mayLeave = (statement: Statement): boolean => exitsOf([statement]).length > 0;

/** How deep a driver may nest it. */
export function depthOf(body: readonly Statement[]): number {
  let [exits, deepest] = [0, 0];
  for (const one of body) {
    const parts = bodiesOf(one);
    if (parts.length === 0) continue;
    deepest = Math.max(deepest, exits + Number(one.kind !== 'block') + Math.max(...parts.map(depthOf)));
    if (mayLeave(one)) exits++;
  }
  return deepest;
}

/** The position of the statement that only a jump follows. */
const tailOf = (body: readonly Statement[]): number => body.length - (body.at(-1)?.kind === 'jump' ? 2 : 1);

/** How many branches each end the one before. */
function chainOf(body: readonly Statement[]): number {
  const tail: Statement | undefined = body[tailOf(body)];
  if (tail?.kind === 'block') return chainOf(tail.body);
  return tail?.kind === 'if' ? 1 + Math.max(chainOf(tail.whenTrue), chainOf(tail.whenFalse)) : 0;
}

class Unchaining extends ThreadRewriter {
  /** What follows the end of each block that has been dissolved. */
  private readonly sequels = new Map<Label, () => void>();

  /** Copies statements with their chain as a row. `sequel` leaves, where they would carry on. */
  private row(body: readonly Statement[], sequel: () => void): void {
    const { builder } = this;
    const finish = (statements: readonly Statement[], then: () => void): void => {
      this.body(statements);
      if (builder.reachable) then();
    };
    if (chainOf(body) === 0) return finish(body, sequel);
    const at = tailOf(body);
    const [tail, then] = [body[at], (): void => finish(body.slice(at + 1), sequel)];
    finish(body.slice(0, at), () => {
      if (tail.kind === 'block') {
        this.sequels.set(tail.label, then);
        return this.row(tail.body, then);
      }
      const [condition, [whenTrue, whenFalse]] = [this.value(tail.args[0]), bodiesOf(tail)];
      const goesOn = chainOf(whenTrue) > chainOf(whenFalse);
      builder.if(goesOn ? builder.op('not', [condition]) : condition, () =>
        finish(goesOn ? whenFalse : whenTrue, then),
      );
      if (builder.reachable) this.row(goesOn ? whenTrue : whenFalse, then);
    });
  }

  protected override statement(old: Statement): Value | void {
    const { builder, sequels } = this;
    if (old.kind === 'jump' && sequels.has(old.label)) {
      this.bind(old.label.parameters, this.args(old));
      return sequels.get(old.label)!();
    }
    if (chainOf([old]) <= LONGEST) return super.statement(old);
    const results = old.kind === 'block' ? old.label.parameters : [];
    const leave = (end: Label) => (): void => builder.jump(end, results.map(this.value, this));
    this.bind(results, builder.block(results, (end) => this.row([old], leave(end))).label.parameters);
  }
}

class Cutting extends ThreadRewriter {
  private readonly users = usersOf(statementsOf(this.source));

  /** A loop of one round, as `exits` follows that with a single test for all the jumps that leave it. */
  private stretch(statements: readonly Statement[]): void {
    const { builder } = this;
    const results = resultsOf(statements, this.users);
    const { label } = builder.block(results, (end) =>
      builder.loop([], () => {
        this.body(statements);
        if (builder.reachable) builder.jump(end, results.map(this.value, this));
        return [];
      }),
    );
    this.bind(results, label.parameters);
  }

  protected override body(statements: readonly Statement[]): void {
    const cuts = statements.flatMap((one, n) => (mayLeave(one) && !terminates([one]) ? n + 1 : []));
    // Short rows add up where each ends in the next, so the exits before a deep statement become one.
    const deep = statements.findIndex((one) => depthOf([one]) > 2 * LONGEST);
    if (cuts.filter((cut) => cut <= deep).length > 1) {
      this.stretch(statements.slice(0, deep));
      if (this.builder.reachable) this.body(statements.slice(deep));
      return;
    }
    if (cuts.length <= LONGEST) return super.body(statements);
    const each = Math.max(Math.ceil(cuts.length / LONGEST), LONGEST);
    let from = 0;
    for (let n = each - 1; n < cuts.length && this.builder.reachable; n += each)
      this.stretch(statements.slice(from, (from = cuts[n])));
    if (this.builder.reachable) this.body(statements.slice(from));
  }
}

export function limitNesting(program: ThreadProgram): ThreadProgram {
  return depthOf(program.body) <= SHALLOW
    ? program
    : new Cutting(new Unchaining(program).rewrite()).rewrite();
}

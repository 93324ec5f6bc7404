/**
 * Leaves out of a parallel loop the iterations at its ends that do nothing, as those on a stencil's border. The tests
 * that skipped them go too.
 */
import { constant, expressionOf, fixedOf, isFixed, isOp } from '../ir/constants.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Label, Operation, Parallel, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { nextOf, some } from '../ir/walk.ts';

/** A comparison, and the value for which an iteration does nothing. */
type Skip = readonly [test: Operation, truth: boolean];

const partsOf = (test: Value, truth: boolean): Skip[] =>
  isOp(test, 'not', truth ? 'either' : 'both')
    ? test.args.flatMap((one) => partsOf(one, test.op === 'not' ? !truth : truth))
    : isOp(test, 'eq', 'lt', 'le') && !test.note
      ? [[test, truth]]
      : [];

function skipsOf(loop: Parallel): Skip[] {
  const areSame = (a: readonly Value[], b: readonly Value[]): boolean =>
    a.length === b.length && a.every((one, n) => one === b[n]);
  /** `end` is a label from which the iteration only passes on what it is given. */
  const visit = (body: readonly Statement[], end?: Label): Skip[] => {
    const at = body.findIndex(({ kind }) => kind !== 'operation' && kind !== 'load');
    const [one, rest] = [body[at], body.slice(at + 1)];
    if (one?.kind === 'block' && !end)
      return rest[0]?.kind === 'next' && areSame(nextOf(loop), one.label.parameters)
        ? visit(one.body, one.label)
        : [];
    if (one?.kind !== 'if') return [];
    const arms = [one.whenFalse, one.whenTrue].map((arm) => [...arm, ...rest]);
    const idle = arms.findIndex(
      ([first]) =>
        (first?.kind === 'next' || (first?.kind === 'jump' && first.label === end)) &&
        areSame(first.args, loop.parameters),
    );
    return idle < 0 ? [] : [...partsOf(one.args[0], idle === 1), ...visit(arms[1 - idle], end)];
  };
  return visit(loop.body).filter(
    ([test]) =>
      test.args.some(isFixed) &&
      loop.indices.some((index) => index.type === 'i32' && test.args.includes(index)),
  );
}

/** True for a bound like `n - 1`. A bare argument, as a pivot is, would be at an end only by chance, and cost a variant. */
const isOffset = (bound: HostExpression): boolean =>
  bound.kind === 'known'
    ? isOffset(bound.args[0])
    : bound.kind === 'constant' || (bound.kind === 'operation' && bound.args[1]?.kind === 'constant');

class Borders extends Rewriter {
  private readonly known = new Map<Statement, Value>();

  protected override statement(old: Statement): Value | void {
    return this.known.get(old) ?? super.statement(old);
  }

  protected override parallel(old: Parallel, given: Value[]): void {
    const { host } = this.program;
    const args = [...given];
    for (const [test, truth] of skipsOf(old)) {
      const side = isFixed(test.args[0]) ? 1 : 0;
      const start = old.indices.findIndex((index) => index === test.args[side]);
      const end = start + old.indices.length;
      if (!isFixed(args[start]) || !isFixed(args[end])) continue;
      const [from, to, bound] = [args[start], args[end], test.args[1 - side]].map((one) =>
        expressionOf(host, one),
      );
      const above = host.apply('add', bound, 1);
      const move = (at: number, place: HostExpression): void => {
        args[at] = fixedOf(host, place, 'i64');
        this.known.set(test, constant(!truth));
      };
      if (test.op !== 'eq') {
        const edge = (test.op === 'lt') === (side === 0) ? bound : above;
        if (truth === (side === 0)) move(start, host.apply('max', from, edge));
        else move(end, host.apply('min', to, edge));
      } else if (!truth) continue;
      else if (bound.kind === 'constant' && from.kind === 'constant' && bound.sample === from.sample)
        move(start, above);
      else if (isOffset(bound) && host.decide(host.apply('eq', above, to))) move(end, bound);
    }
    super.parallel(old, args);
  }
}

export const trimBorders = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'parallel' && skipsOf(one).length > 0)
    ? new Borders(program).run()
    : program;

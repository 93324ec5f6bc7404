/**
 * A loop that adds small integers to a total that may pass 32 bits, as a quantised dot product does, adds them up in 32
 * bits and joins that sum to the total afterwards. The launch's count of its rounds shows that the sum fits.
 */
import { constant, isOp } from '../../ir/constants.ts';
import { asCounted } from '../../ir/counted.ts';
import {
  label,
  type Loop,
  newId,
  type Operation,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { nextOf, some, usersOf } from '../../ir/walk.ts';
import { I32 } from '../ranges/intervals.ts';
import { distance } from '../schedule/flight.ts';
import { Bounds } from './bounds.ts';

/** The integer that each round adds to one of a loop's doubles. */
function termOf(loop: Loop, position: number): Value | undefined {
  const [total, next] = [loop.parameters[position], nextOf(loop)[position]];
  if (total.type !== 'f64' || !next || !isOp(next, 'add') || next.note || next.args[0] !== total)
    return undefined;
  const [, term] = next.args;
  return isOp(term, 'convert') && term.args[0].type === 'i32' ? term.args[0] : undefined;
}

const hasTerms = (one: Statement): boolean =>
  one.kind === 'loop' && one.parameters.some((_, n) => termOf(one, n));

class Subtotals extends Rewriter {
  private readonly bounds = new Bounds(this.program.host, new Map());

  protected override loop(old: Loop, args: Value[]): void {
    const { bounds, builder } = this;
    const { host } = this.program;
    const counted = hasTerms(old) && asCounted(old);
    const rounds = counted && distance(host, counted.from, counted.to);
    if (!rounds) return super.loop(old, args);
    const { test, exit } = counted;
    const users = usersOf(old.body);
    const fits = (_: Value, n: number): boolean => {
      const term = termOf(old, n);
      const limits = term && bounds.of(term);
      const isOnlyAdded = users
        .get(old.parameters[n])
        ?.every((one) => one === exit || one === nextOf(old)[n]);
      if (!limits || !isOnlyAdded || users.get(nextOf(old)[n])!.length > 1) return false;
      const most = Math.floor(I32[1] / Math.max(-limits[0], limits[1], 1));
      // With no rounds, adding their sum would turn a total of -0 into 0.
      return host.assume(host.apply('lt', 0, rounds), host.apply('lt', rounds, most));
    };
    const at = old.parameters.findIndex(fits);
    const [total, term] = [old.parameters[at], at >= 0 && termOf(old, at)];
    if (!term) return super.loop(old, args);
    bounds.rely(term);

    const part = parameter('i32', total.name);
    const sum: Operation = {
      kind: 'operation',
      id: newId(),
      op: 'add',
      type: 'i32',
      lanes: 1,
      args: [part, term],
    };
    const given = exit.args.map((one) => (one === total ? part : one));
    const end = label(given.map(({ type }) => parameter(type)));
    const body = old.body.flatMap((one): Statement | Statement[] => {
      if (one === test) return { ...test, whenFalse: [{ ...exit, label: end, args: given }] };
      if (one.kind === 'next') return [sum, { ...one, args: one.args.with(at, sum) }];
      return one === nextOf(old)[at] ? [] : one;
    });
    const parameters = old.parameters.with(at, part);
    const loop = { ...old, parameters, body, args: old.args.with(at, constant(0, 'i32')) };
    this.block({ kind: 'block', label: end, args: [], body: [loop] });
    const results = end.parameters.map((one, n) =>
      given[n] === part
        ? builder.op('add', [args[at], builder.convert(this.value(one), 'f64')])
        : this.value(one),
    );
    builder.jump(this.labels.get(exit.label)!, results);
  }
}

export const narrowTotals = (program: Program): Program =>
  some(program.body, hasTerms) ? new Subtotals(program).run() : program;

/**
 * Keeps a parallel loop's float sum accurate where a serial loop inside it adds the terms: that loop sums them in
 * short runs, and adds each run to a compensated total.
 */
import { addCompensated, identityOf, settle } from '../ir/arithmetic.ts';
import { chainOf } from '../ir/chains.ts';
import { constant, isOp, numberOf } from '../ir/constants.ts';
import { exitsOf } from '../ir/counted.ts';
import type { Jump, Loop, Parallel, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isFloat } from '../ir/types.ts';
import { usersOf, walk } from '../ir/walk.ts';

/** How many rounds are added plainly. The promised error leaves room for 64 roundings in a row. */
export const RUN = 16;

interface Open {
  readonly exits: ReadonlySet<Jump>;
  /** For the values of each sum that the loop carries: what has been set aside so far. */
  readonly totals: readonly {
    readonly chain: ReadonlySet<Value>;
    readonly sum: Value;
    readonly error: Value;
  }[];
}

class Sums extends Rewriter {
  private readonly chains: ReadonlyMap<Value, ReadonlySet<Value>>;
  private readonly open: Open[] = [];

  constructor(program: Program, chains: ReadonlyMap<Value, ReadonlySet<Value>>) {
    super(program);
    this.chains = chains;
  }

  protected override args(old: Statement): Value[] {
    const { builder } = this;
    const left =
      old.kind === 'jump'
        ? this.open.filter(({ exits }) => exits.has(old)).flatMap(({ totals }) => totals)
        : [];
    return old.args.map((one) =>
      left.reduceRight(
        (value, { chain, sum, error }) =>
          chain.has(one) ? builder.op('add', [settle(builder, sum, error), value]) : value,
        this.value(one),
      ),
    );
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    super.parallel(
      old.parameters.some((one) => this.chains.has(one)) && old.role === 'found'
        ? { ...old, role: 'parallel' }
        : old,
      args,
    );
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const sums = old.parameters.flatMap((one, n) => (this.chains.has(one) ? [n] : []));
    const last = old.body.at(-1)!;
    if (sums.length === 0 || last.kind !== 'next') return super.loop(old, args);
    const zeros = sums.map((n) => identityOf('add', args[n].type));
    const initial = [
      ...args.map((one, n) => zeros[sums.indexOf(n)] ?? one),
      ...sums.flatMap((n, at) => [args[n], zeros[at]]),
      constant(1, 'i32'),
    ];
    builder.loop(initial, (parameters) => {
      this.bind(old.parameters, parameters);
      const [aside, count] = [parameters.slice(args.length, -1), parameters.at(-1)!];
      const totals = sums.map((n, at) => ({
        chain: this.chains.get(old.parameters[n])!,
        sum: aside[2 * at],
        error: aside[2 * at + 1],
      }));
      this.open.push({ exits: new Set(exitsOf(old.body)), totals });
      this.body(old.body.slice(0, -1));
      this.open.pop();
      const next = this.args(last);
      const running = [...sums.map((n) => next[n]), ...aside];
      const flush = (): Value[] => [
        ...zeros,
        ...totals.flatMap(({ sum, error }, at) => addCompensated(builder, sum, error, running[at])),
      ];
      const after = builder.choose(
        builder.math('eq', builder.math('and', count, RUN - 1), 0),
        running,
        flush,
        () => running,
      );
      return [
        ...next.map((one, n) => (sums.includes(n) ? after[sums.indexOf(n)] : one)),
        ...after.slice(sums.length),
        builder.math('add', count, 1),
      ];
    });
  }
}

/** True if a parameter of a parallel loop is a sum of floats that rounds. */
export function isFloatSum(loop: Parallel, position: number): boolean {
  const reduction = loop.reductions![position];
  return (
    loop.role !== 'found' &&
    reduction.kind === 'combine' &&
    reduction.op === 'add' &&
    isFloat(loop.parameters[position].type)
  );
}

/** True if a chain only counts up or down by one, which in f64 does not round. */
const isCount = (chain: ReadonlySet<Value>): boolean =>
  [...chain].every(
    (value) =>
      value.type === 'f64' &&
      (!isOp(value, 'add', 'sub') || value.args.some((term) => Math.abs(numberOf(term) ?? 0) === 1)),
  );

export function compensateSums(program: Program): Program {
  const chains = new Map<Value, ReadonlySet<Value>>();
  walk(program.body, (loop) => {
    if (loop.kind !== 'parallel' && !(loop.kind === 'loop' && loop.reduces)) return;
    loop.parameters.forEach((one, n) => {
      if (!(loop.kind === 'loop' ? isFloat(one.type) : isFloatSum(loop, n)) || chains.has(one)) return;
      const { values, ops, escapes, assignments } = chainOf(loop, n, usersOf(loop.body));
      if (ops.size === 1 && ops.has('add') && !escapes && assignments.length === 0 && !isCount(values))
        for (const value of values) chains.set(value, values);
    });
  });
  return chains.size === 0 ? program : new Sums(program, chains).run();
}

/**
 * Divides vectors of f64 by a number that a parallel loop does not change, without the divider, which takes as long as
 * twenty other instructions.
 *
 * The reciprocal is held in two parts, good to 100 bits, and `a * high + a * low` is rounded once. So a quotient that a
 * float can hold comes out exact, and any other is the divider's unless it is below 2^-960 or within 2^-100 of a tie
 * between two floats. Such a tie is beside a whole number or a half below 2^31 only for a divisor that just misses having
 * 33 bits, as 0.9999999999999999 does, and those are left to the divider. So `Math.floor(x / width)` agrees with JavaScript.
 */
import { constant, isFixed, isOp } from '../ir/constants.ts';
import type { Program, Statement, Tasks, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { definedIn, walk, walkUsual } from '../ir/walk.ts';
import { splat } from './vectorise/totals.ts';

/** Within this factor of 1, neither part of a divisor's reciprocal overflows or loses bits. */
const RANGE = 2 ** 500;

/** Keeps `high` short of the reciprocal, so that `low` has its sign, and the infinities and -0 come through both alike. */
const SHORT = 1 - 2 ** -51;

/** A product with this, less its difference from the other factor, leaves that factor's first 33 bits. */
const SPLITTER = 2 ** 20 + 1;
const NEAR_MISS = 2 ** -44;

interface Reciprocal {
  readonly high: Value;
  readonly low: Value;
  readonly isUsable: Value;
}

/** The divisions to replace, each with its divisor as a scalar. */
function divisionsIn(tasks: Tasks): Map<Statement, Value> {
  const found = new Map<Statement, Value>();
  let inside: ReadonlySet<Value> | undefined;
  walkUsual(tasks.body, (one) => {
    if (one.kind !== 'operation' || one.op !== 'div' || one.type !== 'f64' || one.lanes === 1) return;
    const [, lanes] = one.args;
    if (lanes.kind === 'constant') found.set(one, constant(lanes.value, 'f64'));
    else if (isOp(lanes, 'splat')) {
      const [divisor] = lanes.args;
      if (isFixed(divisor) || !(inside ??= definedIn([tasks])).has(divisor)) found.set(one, divisor);
    }
  });
  return found;
}

class Reciprocals extends Rewriter {
  private readonly divisions: ReadonlyMap<Statement, ReadonlyMap<Statement, Value>>;
  private readonly reciprocals = new Map<Statement, Reciprocal>();

  constructor(program: Program, divisions: ReadonlyMap<Statement, ReadonlyMap<Statement, Value>>) {
    super(program);
    this.divisions = divisions;
  }

  private reciprocalOf(divisor: Value): Reciprocal {
    const { builder } = this;
    const nearest = builder.math('div', 1, divisor);
    const high = builder.math('mul', nearest, SHORT);
    const rest = builder.math('fma', builder.op('neg', [high]), divisor, 1);
    const size = builder.op('abs', [divisor]);
    const lifted = builder.op('mul', [size, constant(SPLITTER, 'f64')], 'f64', { note: 'rounds' });
    const head = builder.op('sub', [lifted, builder.op('sub', [lifted, size])]);
    const miss = builder.op('abs', [builder.op('sub', [size, head])]);
    const isUsable = [
      builder.math('lt', 1 / RANGE, size),
      builder.math('lt', size, RANGE),
      builder.op('either', [
        builder.math('eq', miss, 0),
        builder.op('lt', [builder.math('mul', size, NEAR_MISS), miss]),
      ]),
    ].reduce((a, b) => builder.op('both', [a, b]));
    return { high, low: builder.op('div', [rest, divisor]), isUsable };
  }

  protected override statement(old: Statement): Value | void {
    const { builder } = this;
    for (const [division, divisor] of this.divisions.get(old) ?? [])
      this.reciprocals.set(division, this.reciprocalOf(this.value(divisor)));
    const reciprocal = this.reciprocals.get(old);
    if (!reciprocal) return super.statement(old);
    const [dividend, divisor] = this.args(old);
    const [high, low] = [reciprocal.high, reciprocal.low].map((one) => splat(builder, one, dividend.lanes));
    return builder.choose(
      reciprocal.isUsable,
      [dividend],
      () => [builder.op('fma', [dividend, high, builder.op('mul', [dividend, low])])],
      () => [builder.op('div', [dividend, divisor])],
      true,
    )[0];
  }
}

/** For a machine whose `fma` always rounds once. */
export function useReciprocals(program: Program): Program {
  const divisions = new Map<Statement, ReadonlyMap<Statement, Value>>();
  walk(program.body, (one) => {
    const found = one.kind === 'tasks' && divisionsIn(one);
    if (found && found.size > 0) divisions.set(one, found);
  });
  return divisions.size > 0 ? new Reciprocals(program, divisions).run() : program;
}

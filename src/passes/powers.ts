/** Turns `**` with a small constant exponent into products and square roots. */
import { constant, isOp, numberOf } from '../ir/constants.ts';
import { inferKinds, type Kinds, WHOLE } from '../ir/kinds.ts';
import type { Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { some } from '../ir/walk.ts';

/** Each product of floats adds half an ulp, and the result must stay within four. Whole products are exact. */
const MOST = { float: 6, whole: 53 };

class Powers extends Rewriter {
  private readonly kinds: Kinds = inferKinds(this.program.body);

  private product(base: Value, count: number): Value {
    if (count <= 1) return count === 1 ? base : constant(1);
    const half = this.product(base, count >> 1);
    const square = this.builder.op('mul', [half, half]);
    return count % 2 === 1 ? this.builder.op('mul', [square, base]) : square;
  }

  protected override statement(old: Statement): Value | void {
    const exponent = old.kind === 'operation' && old.op === 'pow' ? numberOf(old.args[1]) : undefined;
    if (exponent === undefined) return super.statement(old);
    const { builder } = this;
    const [base] = this.args(old);
    const isWhole = this.kinds.of(old.args[0]) === WHOLE;
    if (Number.isInteger(exponent) && exponent >= 0 && exponent <= MOST[isWhole ? 'whole' : 'float'])
      return this.product(base, exponent);
    if (isWhole || ![0.5, 1.5, -0.5, -1, -1.5, -2].includes(exponent)) return super.statement(old);
    let result = this.product(base, Math.floor(Math.abs(exponent)));
    if (!Number.isInteger(exponent)) {
      // Unlike the square root, the power takes -0 to 0 and -Infinity to Infinity.
      const root = builder.op('sqrt', [
        builder.math('select', builder.math('eq', base, -Infinity), Infinity, builder.math('add', base, 0)),
      ]);
      result = builder.op('mul', [builder.op('abs', [result]), root]);
    }
    return exponent < 0 ? builder.math('div', 1, result) : result;
  }
}

export function expandPowers(program: Program): Program {
  return some(program.body, (one) => one.kind === 'operation' && isOp(one, 'pow'))
    ? new Powers(program).run()
    : program;
}

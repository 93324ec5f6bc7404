/**
 * Rewrites `a * b + c * d + k` to add `k` first, when `k` does not change in the loop: every product is then part of a
 * fused multiply-add, which saves an instruction and its latency. It runs before the maths routines are inlined,
 * since those depend on their order.
 */
import { isOp } from '../ir/constants.ts';
import type { Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isFloat } from '../ir/types.ts';
import { some, usersOf } from '../ir/walk.ts';

const isPlain = (value: Value, ...ops: ('add' | 'sub' | 'mul')[]): boolean =>
  isOp(value, ...ops) && isFloat(value.type) && !value.note;

class Products extends Rewriter {
  private readonly users = usersOf(this.program.body);
  /** Values with a lower id are made before the innermost open loop. */
  private loopStart = 0;

  /** The products of a sum of nothing else, each with whether it is added. */
  private productsOf(value: Value, isAdded = true): [Value, boolean][] | undefined {
    if (isPlain(value, 'mul')) return [[value, isAdded]];
    if (
      value.kind !== 'operation' ||
      !isPlain(value, 'add', 'sub') ||
      this.users.get(value)!.length > 1 ||
      !isPlain(value.args[1], 'mul')
    )
      return undefined;
    const earlier = this.productsOf(value.args[0], isAdded);
    return earlier && [...earlier, [value.args[1], isAdded === (value.op === 'add')]];
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'loop' || old.kind === 'parallel') {
      const outer = this.loopStart;
      this.loopStart = (old.kind === 'parallel' ? old.indices : old.parameters)[0]?.id ?? 0;
      super.statement(old);
      this.loopStart = outer;
      return;
    }
    const [sum, last] = old.args;
    const isSteady =
      old.kind === 'operation' &&
      isPlain(old, 'add') &&
      (last.kind === 'constant' || last.kind === 'input' || last.id < this.loopStart);
    const products = isSteady ? this.productsOf(sum) : undefined;
    if (!products || products.length < 2) return super.statement(old);
    return products.reduceRight(
      (total, [product, isAdded]) => this.builder.op(isAdded ? 'add' : 'sub', [total, this.value(product)]),
      this.value(last),
    );
  }
}

export function chainProducts(program: Program): Program {
  const isCandidate = (one: Statement): boolean =>
    one.kind === 'operation' && isPlain(one, 'add') && isPlain(one.args[0], 'add', 'sub');
  return some(program.body, isCandidate) ? new Products(program).run() : program;
}

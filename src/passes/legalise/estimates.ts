/**
 * GLSL, WGSL and SYCL let a quotient or a square root be off by a few ulp, and cards take them up on it: `49 / 49` may be
 * just below 1, and its floor 0. One step of Newton's method, on a residual that loses nothing, gives the nearest float.
 * Every f64 gets that, and each f32 on which a rounding, a conversion or a comparison closely depends.
 */
import { reinterpret } from '../../ir/arithmetic.ts';
import { isOp } from '../../ir/constants.ts';
import type { ThreadProgram } from '../../ir/gpu.ts';
import type { Statement, Value } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import { isFloat, type Precision } from '../../ir/types.ts';
import { sourcesOf, walk } from '../../ir/walk.ts';
import { statementsOf, ThreadRewriter } from './threads.ts';

/** How many operations that round may lie between an estimate and what it decides. More would blur it anyway. */
const REACH = 3;

/** `high` keeps half of a float's digits. Below `least`, a card may flush the parts of a residual to zero. */
const FORMATS = {
  f32: { bits: 'i32', high: -(2 ** 12), least: 2 ** -78 },
  f64: { bits: 'i64', high: -(2 ** 27), least: 2 ** -916 },
} as const;

/** A larger share of the estimate than this is no correction: something was zero, infinite or NaN. */
const LARGEST_STEP = 2 ** -16;

function decisiveIn(body: readonly Statement[]): Map<Value, number> {
  const [sources, reached] = [sourcesOf(body), new Map<Value, number>()];
  const pending: [Value, number][] = [];
  walk(body, (one) => {
    if (one.kind !== 'operation') return;
    if (!isFloat(one.type) ? one.op !== 'reinterpret' : isOp(one, 'floor', 'ceil', 'trunc', 'roundEven'))
      for (const value of one.args) pending.push([value, REACH]);
  });
  for (const [value, left] of pending) {
    if (!isFloat(value.type) || left <= (reached.get(value) ?? -1)) continue;
    reached.set(value, left);
    const cost = Number(isOp(value, 'add', 'sub', 'mul', 'fma', 'div', 'sqrt'));
    for (const one of value.kind === 'operation' ? value.args : (sources.get(value) ?? []))
      pending.push([one, left - cost]);
  }
  return reached;
}

class Corrector extends ThreadRewriter {
  private readonly chosen: ReadonlySet<Statement>;

  constructor(program: ThreadProgram, chosen: ReadonlySet<Statement>) {
    super(program);
    this.chosen = chosen;
  }

  /** An operation that the device's compiler must not merge with the next. */
  private rounded(op: Op, ...args: Value[]): Value {
    return this.builder.op(op, args, args[0].type, { note: 'rounds' });
  }

  /** Two floats that add up to a value, whose products with others like them are exact. */
  private halves(value: Value): Value[] {
    const { builder } = this;
    const { bits, high } = FORMATS[value.type as Precision];
    const first = reinterpret(
      builder,
      builder.math('and', reinterpret(builder, value, bits), high),
      value.type,
    );
    return [first, this.rounded('sub', value, first)];
  }

  /** `whole - a * b`. Not every language promises that its `fma` is fused. */
  private residual(whole: Value, a: Value, b: Value): Value {
    return this.halves(a)
      .flatMap((one) => this.halves(b).map((other) => this.builder.op('mul', [one, other])))
      .reduce((rest, product) => this.rounded('sub', rest, product), whole);
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind !== 'operation' || !this.chosen.has(old)) return super.statement(old);
    const { builder } = this;
    const estimate = this.rounded(old.op, ...this.args(old));
    const [whole, factor = estimate] = this.args(old);
    const slope = old.op === 'div' ? factor : builder.op('add', [estimate, estimate]);
    const step = this.rounded('div', this.residual(whole, estimate, factor), slope);
    const size = (value: Value): Value => builder.op('abs', [value]);
    const isSound = builder.op('both', [
      builder.op('lt', [size(step), builder.math('mul', size(estimate), LARGEST_STEP)]),
      builder.math('lt', FORMATS[whole.type as Precision].least, size(whole)),
    ]);
    return builder.op('select', [isSound, builder.op('add', [estimate, step]), estimate]);
  }
}

/** `estimated` lists the types whose quotients and roots need not be correctly rounded. */
export function correctEstimates(program: ThreadProgram, estimated: readonly Precision[]): ThreadProgram {
  const statements = statementsOf(program);
  const found: (Statement & Value)[] = [];
  walk(statements, (one) => {
    if (one.kind === 'operation' && isOp(one, 'div', 'sqrt') && estimated.includes(one.type as Precision))
      found.push(one);
  });
  if (found.length === 0) return program;
  const decisive = decisiveIn(statements);
  const chosen = new Set(found.filter((one) => one.type === 'f64' || decisive.has(one)));
  return chosen.size > 0 ? new Corrector(program, chosen).rewrite() : program;
}

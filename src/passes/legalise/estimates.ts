/**
 * GLSL, WGSL and SYCL let a quotient or a square root be off by a few ulp, and cards take them up on it: `49 / 49` may be
 * just below 1, and its floor 0. One step of Newton's method, on a residual that loses nothing, gives the nearest float.
 * Every f64 gets that, and each f32 on which a rounding, a conversion or a comparison closely depends.
 */
import { reinterpret } from '../../ir/arithmetic.ts';
import { isOp, numberOf } from '../../ir/constants.ts';
import type { ThreadProgram } from '../../ir/gpu.ts';
import type { Operation, Statement, Value } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import { isFloat, type Precision } from '../../ir/types.ts';
import { sourcesOf, walk } from '../../ir/walk.ts';
import { statementsOf, ThreadRewriter } from './threads.ts';

/** How many operations that round may lie between an estimate and what it decides. More would blur it anyway. */
const REACH = 3;

/**
 * `high` keeps half of a float's digits. Below `least`, a card may flush the parts of a residual to zero. `twice` is a little
 * over 2, so that a root within rounding of halfway between two floats stays on the side of its estimate.
 */
const FORMATS = {
  f32: { bits: 'i32', high: -(2 ** 12), least: 2 ** -78, twice: 2 + 2 ** -20 },
  f64: { bits: 'i64', high: -(2 ** 27), least: 2 ** -916, twice: 2 + 2 ** -46 },
} as const;

/** A larger share of the estimate than this is no correction: something was zero, infinite or NaN. */
const LARGEST_STEP = 2 ** -16;

/** True of a constant such as 0.8, which is not JavaScript's number in f32. One with up to 16 binary digits is taken to be. */
function isRounded(value: Value): boolean {
  const size = Math.abs(numberOf(value) ?? 0);
  return size % 1 > 0 && (size * 2 ** (15 - Math.floor(Math.log2(size)))) % 1 > 0;
}

/** True of a constant that only tells signs and special values apart, which no estimate gets wrong. */
function isExtreme(value: Value): boolean {
  const size = Math.abs(numberOf(value) ?? 1);
  return size < FORMATS.f32.least || size === Infinity;
}

/** The sums whose signs make up that of a value. */
function sumsIn(value: Value, left: number = REACH): Value[] {
  if (!isOp(value, 'mul', 'div', 'sqrt', 'neg', 'abs')) return [value];
  return left > 0 ? value.args.flatMap((one) => sumsIn(one, left - 1)) : [];
}

/** The values whose last digits can change what an operation decides, each with how far back that goes. */
function decidedBy(one: Operation): [Value, number][] {
  const { op, args } = one;
  const decides = isFloat(one.type) ? isOp(one, 'floor', 'ceil', 'trunc', 'roundEven') : op !== 'reinterpret';
  if (!decides || !args.some(({ type }) => isFloat(type))) return [];
  const values = args.some(isExtreme) ? args.flatMap((value) => sumsIn(value)) : args;
  return values.map((value) => [value, args.some(isRounded) ? 0 : REACH]);
}

function decisiveIn(body: readonly Statement[]): Map<Value, number> {
  const [sources, reached] = [sourcesOf(body), new Map<Value, number>()];
  const pending: [Value, number][] = [];
  walk(body, (one) => {
    if (one.kind === 'operation') pending.push(...decidedBy(one));
  });
  for (const [value, left] of pending) {
    if (!isFloat(value.type) || left <= (reached.get(value) ?? -1)) continue;
    reached.set(value, left);
    const rounds = isOp(value, 'add', 'sub', 'mul', 'fma', 'div', 'sqrt');
    const operands = value.kind === 'operation' ? value.args : (sources.get(value) ?? []);
    if (rounds && operands.some(isRounded)) continue;
    for (const one of operands) pending.push([one, left - Number(rounds)]);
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
    const { least, twice } = FORMATS[old.type as Precision];
    const slope = old.op === 'div' ? factor : builder.math('mul', estimate, twice);
    const step = this.rounded('div', this.residual(whole, estimate, factor), slope);
    const size = (value: Value): Value => builder.op('abs', [value]);
    const isSound = (old.op === 'div' ? [whole, factor] : [whole]).reduce(
      (others, one) => builder.op('both', [others, builder.math('lt', least, size(one))]),
      builder.op('lt', [size(step), builder.math('mul', size(estimate), LARGEST_STEP)]),
    );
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

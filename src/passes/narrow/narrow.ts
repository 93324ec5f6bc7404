/**
 * Does arithmetic on bytes and 16-bit integers in lanes of that size, so that a register holds two or four times as
 * many. A narrow value holds the low bits of the one that it stands for, and a condition is all ones or all zeros.
 */
import { constant, isOp, numberOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type Block,
  label,
  type Label,
  type Load,
  type Operation,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { ELEMENTS, type NarrowType } from '../../ir/types.ts';
import { type Bits, Plan, SIZES } from './plan.ts';

const BITWISE = { both: 'and', either: 'or' } as const;

class Narrower extends Rewriter {
  private readonly plan: Plan;
  private readonly isUnzipped: boolean;
  private readonly loose = new Map<Value, Value>();
  private readonly narrowed = { 8: new Map<Value, Value>(), 16: new Map<Value, Value>() };

  constructor(program: Program, plan: Plan) {
    super(program);
    this.plan = plan;
    this.isUnzipped = plan.isUnzipped;
  }

  private narrow(old: Value, bits: Bits, type: NarrowType = `u${bits}`): Value {
    if (old.kind !== 'constant') return this.builder.op('reinterpret', [this.narrowed[bits].get(old)!], type);
    return constant(old.type === 'bool' ? -Number(old.value) : old.value, type, old.lanes);
  }

  private shiftRight(old: Operation): Value {
    const { builder, plan } = this;
    const product = plan.highProduct(old);
    if (product)
      return builder.math(
        'shr',
        builder.math('mulHigh', this.narrow(product.operand, 16), product.factor),
        product.rest,
      );
    const [value, count] = old.args;
    return builder.math('shr', this.narrow(value, 16, plan.typeFor([value], 16)), numberOf(count)!);
  }

  /** A weighted sum of many bytes is made from loose ones and tightened once, which saves a mask for each. */
  private looseSum(old: Operation | Load): Value | undefined {
    const { builder, loose, plan } = this;
    if (old.kind === 'load') {
      if (old.memory.element !== 'i8')
        loose.set(
          old,
          builder.op('unzipLoosely', [builder.load(old.memory, this.args(old), 'u8', 1)], 'u16'),
        );
      return undefined;
    }
    const isWeight = (value: Value, position: number): boolean =>
      (old.op === 'mul' || old.op === 'shl') &&
      position === 1 &&
      (value.kind === 'constant' || isOp(value, 'splat'));
    const args = old.args.map((one, n) =>
      isWeight(one, n) ? this.narrow(one, 16) : old.op === 'mul' && n === 1 ? undefined : loose.get(one),
    );
    if (!isOp(old, 'add', 'sub', 'neg', 'mul', 'shl') || !args.every((one) => one !== undefined))
      return undefined;
    loose.set(old, builder.op(old.op, args));
    return plan.isLarge(old, 16) ? builder.op('tighten', [loose.get(old)!]) : undefined;
  }

  private compute(old: Operation | Load, bits: Bits): Value {
    const { builder, plan } = this;
    const type = `u${bits}` as const;
    const sum = bits === 16 && this.isUnzipped && this.looseSum(old);
    if (sum) return sum;
    if (old.kind === 'load') {
      if (bits === 8 || !this.isUnzipped) return builder.load(old.memory, this.args(old), type, 1);
      return builder.op(
        'unzip',
        [builder.load(old.memory, this.args(old), old.memory.element === 'i8' ? 'i8' : 'u8', 1)],
        type,
      );
    }
    if (old.op === 'shr') return this.shiftRight(old);
    if (old.op === 'butterfly')
      return builder.op(old.op, [this.narrow(old.args[0], bits), old.args[1]], type);
    if (old.op === 'splat') {
      const [scalar] = this.args(old);
      const word =
        old.type === 'bool'
          ? builder.op('select', [scalar, constant(-1, 'i32'), constant(0, 'i32')])
          : scalar;
      return builder.op('splat', [word], type, { lanes: old.lanes });
    }
    const isExact = isOp(old, 'abs', 'min', 'max', 'eq', 'lt', 'le');
    const capped = plan.saturated(old, bits);
    const held = isExact && !capped ? plan.typeFor(old.args, bits, old.op === 'abs') : type;
    const args = old.args.map((one) =>
      one === capped
        ? builder.op('zip', [builder.math('min', this.narrow(one, 16), 255)], type)
        : this.narrow(one, bits, held),
    );
    const [a, b, c] = args;
    switch (old.op) {
      case 'convert':
        return a;
      case 'not':
        return builder.math('xor', a, -1);
      case 'both':
      case 'either':
        return builder.op(BITWISE[old.op], args);
      case 'select':
        return builder.op('xor', [builder.op('and', [builder.op('xor', [b, c]), a]), c]);
      case 'eq':
        return builder.op('equalBits', args);
      case 'lt':
        return builder.op('lessBits', args);
      case 'le':
        return builder.math('xor', builder.op('lessBits', [b, a]), -1);
      default:
        return builder.op(old.op, args);
    }
  }

  private addUp({ args: [total, term] }: Statement, bits: Bits): Value {
    const { builder } = this;
    const factors = isOp(term, 'mul') ? term.args : [term, constant(1, 'i32', term.lanes)];
    const sum =
      bits === 8
        ? builder.op('sumBytes', [this.narrow(term, 8)], 'i32')
        : builder.op(
            'sumProducts',
            factors.map((one) => this.narrow(one, 16, 'i16')),
            'i32',
          );
    return builder.op('add', [this.value(total), sum]);
  }

  private widen(old: Value): void {
    const type = this.plan.widened.get(old);
    if (!type) return;
    const whole = this.builder.convert(this.narrow(old, ELEMENTS[type].bytes === 1 ? 8 : 16, type), 'i32');
    this.values.set(old, this.builder.convert(whole, old.type));
  }

  /** What a block's parameters become: positions among them, each in its own type or in narrow lanes. */
  private formsOf({ parameters }: Label): [position: number, bits: Bits | undefined][] {
    const { plan } = this;
    return parameters.flatMap((one, n) =>
      [undefined, ...SIZES]
        .filter((bits) => (bits ? plan.narrow[bits].has(one) : plan.keepsWide(one)))
        .map((bits): [number, Bits | undefined] => [n, bits]),
    );
  }

  protected override block(old: Block): void {
    const { parameters } = old.label;
    const end = label(
      this.formsOf(old.label).map(([n, bits]) => {
        const fresh = { ...this.parameter(parameters[n]), ...(bits && { type: `u${bits}` as const }) };
        (bits ? this.narrowed[bits] : this.values).set(parameters[n], fresh);
        return fresh;
      }),
    );
    this.labels.set(old.label, end);
    this.builder.emit({ ...old, label: end, body: this.builder.nested(() => this.body(old.body)) });
    for (const one of parameters) this.widen(one);
  }

  protected override statement(old: Statement): Value | void {
    const { builder, plan } = this;
    if (old.kind === 'jump')
      return builder.jump(
        this.labels.get(old.label)!,
        this.formsOf(old.label).map(([n, bits]) =>
          bits ? this.narrow(old.args[n], bits) : this.value(old.args[n]),
        ),
      );
    if (old.kind === 'store' && plan.stores.has(old)) {
      const [index, value, mask] = old.args;
      const lanes = this.narrow(value, plan.stores.get(old)!);
      const stored = lanes.type === 'u16' && this.isUnzipped ? builder.op('zip', [lanes], 'u8') : lanes;
      return builder.store(old.memory, [this.value(index), stored, this.value(mask)], 1);
    }
    if (old.kind !== 'operation' && old.kind !== 'load') return super.statement(old);
    if (plan.totals.has(old)) return this.addUp(old, plan.totals.get(old)!);
    for (const bits of SIZES)
      if (plan.narrow[bits].has(old)) this.narrowed[bits].set(old, this.compute(old, bits));
    return plan.keepsWide(old) ? super.statement(old) : this.widen(old);
  }
}

export function narrowLanes(program: Program, machine: Machine): Program {
  const zipped = new Plan(program, machine, true);
  const plan = zipped.isUnzipped ? zipped : new Plan(program, machine, false);
  return plan.stores.size + plan.widened.size + plan.totals.size > 0
    ? new Narrower(program, plan).run()
    : program;
}

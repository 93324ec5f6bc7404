/**
 * Gives every number a machine type, and spells JavaScript's operators in machine operations. Checks of indices that
 * the ranges prove are dropped. The maths functions are left for `expandMath`.
 */
import { fromElement, leadingZeros, reinterpret, toElement, toInt32 } from '../../ir/arithmetic.ts';
import { constant, isFixed, isOp, numberOf, TRUE, zeroOf } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import { EXACT, inferKinds, type Kinds } from '../../ir/kinds.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type CheckIndex,
  type If,
  type Loop,
  type Memory,
  newId,
  type Operation,
  type Parallel,
  parameter,
  type Parameter,
  type Program,
  type Statement,
  type Update,
  type Value,
} from '../../ir/nodes.ts';
import { BITWISE, ROUNDINGS } from '../../ir/ops.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { ELEMENTS, isBig, isFloat, type MachineType, type Precision, type Type } from '../../ir/types.ts';
import { isCombiner, updatePlainly } from '../../ir/updates.ts';
import { WidthsWithoutDoubles } from '../legalise/wholes.ts';
import { Ranges } from '../ranges/analysis.ts';
import { I32, type Interval, type Limits, SAFE } from '../ranges/intervals.ts';
import { Sharing } from '../ranges/sharing.ts';
import { compare } from './comparisons.ts';
import {
  divide,
  type Division,
  floatRemainder,
  powerOfTwo,
  round,
  wholeQuotient,
  wholeRemainder,
} from './division.ts';
import { safeLoads, type Speculation } from './speculation.ts';
import { Widths } from './widths.ts';
import { refuseInexactWraps } from './wraps.ts';

export interface NumberOptions {
  readonly precision: Precision;
  readonly unchecked: boolean;
  readonly machine: Machine;
}

class Numbers extends Rewriter {
  private readonly options: NumberOptions;
  private readonly kinds: Kinds;
  private readonly ranges: Ranges;
  private readonly widths: Widths;
  private readonly owned: ReadonlySet<Statement>;
  /** The loads that were made in front of their branch, at an index clamped to their array. */
  private readonly clamped = new Map<Statement, Value>();
  private readonly loops: (Loop | Parallel)[] = [];

  constructor(program: Program, options: NumberOptions, free: ReadonlyMap<Value, Value>) {
    super(program);
    const sharing = new Sharing(program);
    this.options = options;
    this.kinds = inferKinds(program.body);
    this.ranges = new Ranges(program, this.kinds, sharing.observe);
    this.owned = sharing.analyse(this.ranges, options.machine.lanes === 1);
    refuseInexactWraps(program, this.ranges);
    const Choice = options.machine.emulatesDoubles ? WidthsWithoutDoubles : Widths;
    this.widths = new Choice(program, this.kinds, this.ranges, options.precision, options.unchecked);
    this.bind([...free.keys()], [...free.values()]);
  }

  /** A value in a type that holds it, or in a float type that it is rounded to. */
  private as(old: Value, type: Type): Value {
    if (old.type !== 'number') return this.value(old);
    if (old.kind === 'constant') return constant(old.value, type);
    if (old.kind === 'input') return this.input(old.expression, type);
    if (type === 'f32' && isOp(old, 'mixed')) return this.mixed(old, (n) => this.as(old.args[n], type));
    const value = this.value(old);
    return type === 'u32' && isFloat(value.type)
      ? this.builder.convert(this.wrapped(value, true), type)
      : this.builder.convert(value, type);
  }

  /** Users that convert the result convert each side in its place, and so need no f64. */
  private mixed(old: Operation, side: (position: number) => Value): Value {
    const isFloating = this.builder.math('eq', this.bits(old, 0), 0);
    return this.builder.op('select', [isFloating, side(2), side(1)]);
  }

  private input(expression: HostExpression, type: Type): Value {
    const { host } = this.program;
    const [least, most] = type === 'u32' ? [0, 2 ** 32 - 1] : I32;
    const holds =
      isFloat(type) ||
      isBig(type) ||
      (expression.whole && expression.least >= least && expression.most <= most);
    return host.input(holds ? expression : host.apply(type === 'u32' ? 'ushr' : 'or', expression, 0), type);
  }

  /** A value as it is held, but for a number in an `i64`, which would be taken for a bigint. */
  private natural(old: Value): Value {
    return old.type === 'number' && (isFixed(old) || isBig(this.value(old).type))
      ? this.as(old, 'f64')
      : this.value(old);
  }

  /** The low 32 bits of a machine value. `bounded` says that it is finite and below 2^63. */
  private wrapped(value: Value, bounded: boolean): Value {
    const { builder } = this;
    const direct = bounded && value.type === 'f64' && this.options.machine.wideConversions;
    return toInt32(builder, direct ? builder.convert(value, 'i64') : value);
  }

  /** `argument | 0`. */
  private bits(statement: Statement, position: number): Value {
    const old = statement.args[position];
    if (isFixed(old)) return this.as(old, 'i32');
    if (isOp(old, 'mixed')) return this.mixed(old, (n) => this.bits(old, n));
    const value = isOp(old, 'quotient') ? wholeQuotient(this.division(old), 'trunc') : this.value(old);
    if (!isFloat(value.type)) return this.builder.convert(value, 'i32');
    const interval = this.ranges.rounded(statement, position, 'trunc');
    if (!this.ranges.fits({ ...interval, nan: false }, I32))
      return this.wrapped(value, this.ranges.fits(interval, [-(2 ** 62), 2 ** 62]));
    // A number that has been clamped may still be NaN.
    const { builder } = this;
    const word = builder.convert(value, 'i32');
    return interval.nan
      ? builder.op('select', [builder.op('eq', [value, value]), word, constant(0, 'i32')])
      : word;
  }

  /** An argument for a sum, a product or a parameter of this type. Integers may wrap. */
  private operand(statement: Statement, position: number, type: Type): Value {
    const old = statement.args[position];
    return old.type === 'number' && !isFloat(type) && !isBig(type)
      ? this.builder.convert(this.bits(statement, position), type)
      : this.as(old, type);
  }

  private passed(statement: Statement, parameters: readonly Parameter[], offset = 0): Value[] {
    return parameters.map((one, n) => this.operand(statement, offset + n, this.typeOf(one)));
  }

  private typeOf(old: Value): Type {
    return old.type === 'number' ? this.widths.typeOf(old) : old.type;
  }

  protected override parameter(old: Parameter): Parameter {
    return parameter(this.typeOf(old), old.name, old.span);
  }

  protected override memory(old: Memory): Memory {
    if (!this.memories.has(old)) {
      const element =
        old.element !== 'number'
          ? old.element
          : old.binding === undefined
            ? this.widths.floatFor(this.kinds.ofElements(old))
            : 'f64';
      this.memories.set(old, {
        ...old,
        element,
        length: this.as(old.length, 'i32') as Memory['length'],
        viewOf: old.viewOf && this.memory(old.viewOf),
      });
    }
    return this.memories.get(old)!;
  }

  private division(node: Operation): Division {
    const { builder, ranges, widths } = this;
    return { builder, ranges, widths, node, operands: (type) => node.args.map((one) => this.as(one, type)) };
  }

  /** A whole result that was computed as a float, as an integer if its range allows. */
  private narrowed(value: Value, interval: Interval): Value {
    const type = isFloat(value.type) || isBig(value.type) ? this.widths.integerFor([interval]) : undefined;
    return type === 'i32' ? this.builder.convert(value, type) : value;
  }

  private bitwise(old: Operation): Value {
    const { builder } = this;
    const [a, b] = old.args.map((_, n) => this.bits(old, n));
    if (old.op === 'clz32') return leadingZeros(builder, a);
    // The start and the length of a view are masked only to say that they are natural numbers.
    const isMasked = old.op === 'and' && numberOf(b) === I32[1] && this.widths.isWhole(old.args[0]);
    if (isMasked && this.ranges.fits(this.ranges.at(old, 0), [0, I32[1]])) return a;
    if (!isOp(old, 'shl', 'shr', 'ushr')) return builder.op(old.op === 'imul' ? 'mul' : old.op, [a, b]);
    const count = builder.math('and', b, 31);
    if (old.op !== 'ushr') return builder.op(old.op, [a, count]);
    const shifted = builder.op('shr', [builder.convert(a, 'u32'), builder.convert(count, 'u32')]);
    return numberOf(count) ? builder.convert(shifted, 'i32') : shifted;
  }

  private float(old: Operation): Value {
    const { builder } = this;
    const type = this.typeOf(old);
    const [a, b] = old.args.map((one) => this.as(one, type));
    if (old.op === 'div' || old.op === 'quotient') return divide(builder, a, b);
    if (old.op === 'rem' && (powerOfTwo(b) ?? -1) >= 0)
      return builder.op('copySign', [floatRemainder(builder, a, b), a]);
    if (
      old.op === 'pow' &&
      numberOf(a) === 2 &&
      this.widths.isWhole(old.args[1]) &&
      !this.ranges.at(old, 1).nan
    ) {
      const most = type === 'f32' ? 200 : 1100;
      return builder.op('scale', [
        constant(1, type),
        builder.math('max', builder.math('min', b, most), -most),
      ]);
    }
    return builder.op(old.op, b ? [a, b] : [a]);
  }

  private whole(old: Operation): Value {
    const { builder, widths, ranges } = this;
    const [first] = old.args;
    if (old.op === 'rem') return this.narrowed(wholeRemainder(this.division(old)), ranges.of(old));
    if (isOp(old, ...ROUNDINGS)) {
      if (widths.isWhole(first)) return this.operand(old, 0, this.typeOf(old));
      const rounded = isOp(first, 'quotient')
        ? wholeQuotient(this.division(first), old.op)
        : this.options.machine.native.has(old.op)
          ? builder.op(old.op, [this.natural(first)])
          : round(builder, old.op, this.natural(first));
      return this.narrowed(rounded, ranges.of(old));
    }
    const type = widths.common(
      old,
      old.args.map((_, n) => n),
    );
    const args = old.args.map((one) => this.as(one, type));
    const [a] = args;
    // An end of a view that lies within its array.
    const limit = old.op === 'min' && old.args[1].kind === 'input' ? old.args[1].expression : undefined;
    if (limit?.kind === 'length' && type === 'i32' && ranges.fits(ranges.at(old, 0), [0, limit])) return a;
    if (old.op === 'sign') {
      const negative = type === 'u32' ? a : builder.math('select', builder.math('lt', a, 0), -1, a);
      return builder.math('select', builder.math('lt', 0, a), 1, negative);
    }
    if (old.op !== 'abs' || isFloat(type) || isBig(type))
      return this.narrowed(builder.op(old.op, args), ranges.of(old));
    return type === 'u32'
      ? a
      : builder.convert(builder.op('abs', args), widths.integerFor([ranges.of(old)]) ?? 'u32');
  }

  private operation(old: Operation): Value {
    const { builder, ranges } = this;
    const [first] = old.args;
    const word = (value: Value, shift: number): Value =>
      builder.convert(builder.math('shr', reinterpret(builder, this.as(value, 'f64'), 'u64'), shift), 'i32');
    const long = (position: number): Value =>
      builder.convert(builder.convert(this.bits(old, position), 'u32'), 'u64');
    if (old.op === 'toNumber')
      return isBig(first.type) ? builder.convert(this.value(first), 'f64') : this.value(first);
    if (old.op === 'toBigInt')
      return isFixed(first) ? this.as(first, old.type) : builder.convert(this.value(first), old.type);
    if (!old.args.some((one) => one.type === 'number')) return builder.op(old.op, this.args(old), old.type);
    if (isOp(old, ...BITWISE)) return this.bitwise(old);
    switch (old.op) {
      case 'eq':
      case 'lt':
      case 'le':
        return compare(
          { builder, kinds: this.kinds, ranges, widths: this.widths, as: this.as.bind(this) },
          old,
        );
      case 'add':
      case 'sub':
      case 'mul':
      case 'neg':
      case 'select': {
        const type = this.typeOf(old);
        const rounds = isFloat(type) && this.kinds.of(old) <= EXACT && !ranges.fits(ranges.of(old), SAFE);
        return builder.op(
          old.op,
          old.args.map((_, n) => this.operand(old, n, type)),
          type,
          { note: rounds ? 'rounds' : undefined },
        );
      }
      case 'unit': {
        const part = (position: number, shift: number, type: Type): Value =>
          builder.convert(
            builder.convert(
              builder.math('shr', builder.convert(this.bits(old, position), 'u32'), shift),
              shift ? 'i32' : 'u32',
            ),
            type,
          );
        if (this.options.precision === 'f32') return builder.math('mul', part(0, 8, 'f32'), 2 ** -24);
        return builder.op('add', [
          builder.math('mul', part(0, 0, 'f64'), 2 ** -32),
          builder.math('mul', part(1, 11, 'f64'), 2 ** -53),
        ]);
      }
      case 'fround': {
        // A product that the user has rounded must not be fused into the sum that takes it.
        const single = this.as(first, 'f32');
        return builder.convert(
          isOp(single, 'mul') ? builder.op('mul', single.args, 'f32', { note: 'rounds' }) : single,
          this.typeOf(old),
        );
      }
      case 'mixed':
        return this.mixed(old, (n) => this.as(old.args[n], this.typeOf(old)));
      case 'wide':
        return this.as(first, 'f64');
      case 'floatBits':
        return reinterpret(builder, this.as(first, 'f32'), 'i32');
      case 'fromFloatBits':
        return builder.convert(reinterpret(builder, this.bits(old, 0), 'f32'), this.typeOf(old));
      case 'highWord':
      case 'lowWord':
        return word(first, old.op === 'highWord' ? 32 : 0);
      case 'fromWords':
        return reinterpret(builder, builder.op('or', [builder.math('shl', long(0), 32), long(1)]), 'f64');
      case 'texel': {
        const args = old.args.map((one, n) => (n === 2 || n === 3 ? this.as(one, 'f32') : this.bits(old, n)));
        return builder.convert(builder.op('texel', args, 'f32'), this.typeOf(old));
      }
      case 'isUnwritten':
        return builder.op(old.op, [this.bits(old, 0)], 'i32');
      case 'toInt':
        return builder.convert(this.natural(first), 'i32');
      default:
        return this.widths.isWhole(old) ? this.whole(old) : this.float(old);
    }
  }

  /**
   * Checks `row + column` in 32 bits, where only the row needs a float, as when data picks it. The column is natural, so a
   * row that converts to -2^31 fails as it should.
   */
  private inRow(old: CheckIndex): Value | undefined {
    const { builder, ranges, widths } = this;
    let [row, span, column]: [Value, Interval, Value] = [old.args[0], ranges.math.of(0, 0), zeroOf('i32')];
    while (isOp(row, 'add') && widths.isWhole(row)) {
      const sum = row;
      const side = sum.args.findIndex((one) => isFixed(one) || !isFloat(this.value(one).type));
      const wider = side >= 0 && ranges.math.add(span, ranges.at(sum, side));
      if (!wider || isFixed(sum.args[1 - side]) || !ranges.fits(wider, [0, I32[1]])) break;
      [row, span, column] = [sum.args[1 - side], wider, builder.op('add', [column, this.bits(sum, side)])];
    }
    if (row === old.args[0] || !isFloat(this.value(row).type)) return undefined;
    const index = builder.op('add', [builder.convert(this.value(row), 'i32'), column]);
    const others = [...old.args.slice(2), row].map((one) => this.natural(one));
    return builder.checkIndex(old.name, [index, this.as(old.args[1], 'i32'), ...others], 'i32', {
      wrapped: 'row',
    });
  }

  private index(old: CheckIndex): Value {
    const { builder, widths } = this;
    const [value, length, ...iteration] = old.args;
    if (widths.isProved(old)) return this.bits(old, 0);
    const type = widths.indexBits(old);
    const term = widths.termOf(old);
    const inRow = !type && this.options.machine.lanes > 1 && this.inRow(old);
    if (inRow) return inRow;
    const index = type ? this.operand(old, 0, type) : this.natural(value);
    // A loop along a view, or a ragged row, has just compared its index with the length.
    const isBelow = (note: Operation['note']): boolean =>
      builder.op('lt', [index, this.as(length, 'i32')], 'bool', { note }) === TRUE;
    const isExact = type === 'i32' && !term && this.ranges.at(old, 0).low.least >= 0;
    if (isExact && !isFixed(length) && (isBelow('near') || isBelow(undefined))) return index;
    return builder.checkIndex(
      old.name,
      [
        index,
        this.as(length, 'i32'),
        ...[...iteration, ...(term ? [term.value] : [])].map((one) => this.natural(one)),
      ],
      'i32',
      { whole: widths.isWhole(value), wrapped: term?.sign },
    );
  }

  /** A loaded element, as the number that it stands for. */
  private loaded(old: Value, memory: Memory, value: Value): Value {
    const number = fromElement(this.builder, memory.element, value);
    return isFloat(number.type) && !this.widths.isWhole(old)
      ? this.builder.convert(number, this.typeOf(old))
      : number;
  }

  private speculate({ load, steps, isClamped }: Speculation): void {
    const { builder } = this;
    const [check] = load.args as CheckIndex[];
    if (this.clamped.has(load)) return;
    this.body(steps);
    if (!isClamped) return this.body([check, load]);
    const memory = this.memory(load.memory);
    const index = this.bits(check, 0);
    const within = builder.op('min', [builder.math('max', index, 0), builder.math('sub', memory.length, 1)]);
    this.clamped.set(load, this.loaded(load, memory, builder.load(memory, [within])));
  }

  /**
   * An extreme of an integer element and a number that it may not hold. A number past one end of its range loses, as
   * that end would. Only one past the other end wraps, and needs a float.
   */
  private extreme(old: Update, range: Limits, register: Type): Value {
    const { builder, ranges } = this;
    const isMin = old.op === 'min';
    const wide = this.as(old.args[1], 'f64');
    const limits: Limits = isMin ? [range[0], Infinity] : [-Infinity, range[1]];
    const inWords = (): Value[] => {
      const capped = builder.math(old.op as 'min' | 'max', wide, range[Number(isMin)]);
      return [this.updateWith(old, [builder.convert(this.wrapped(capped, true), register)])];
    };
    if (ranges.fits(ranges.at(old, 1), limits)) return inWords()[0];
    const stays = isMin ? builder.math('le', range[0], wide) : builder.math('le', wide, range[1]);
    return builder.choose(stays, [zeroOf(register)], inWords, () => [this.updateWith(old, [wide])], true)[0];
  }

  private update(old: Update): Value {
    const { ranges, widths } = this;
    const { element } = this.memory(old.memory);
    const { register, range } = ELEMENTS[element];
    const isExtreme = old.op === 'min' || old.op === 'max';
    let type: MachineType = register;
    if (range && !widths.wraps(old) && !(isExtreme && ranges.fits(ranges.at(old, 1), range))) {
      if (isExtreme && element !== 'u8c' && !this.owned.has(old) && this.options.machine.lanes > 1)
        return this.extreme(old, range, register);
      const isSmall =
        element === 'u8c' && old.op === 'add' && ranges.fits(ranges.at(old, 1), [-(2 ** 30), 2 ** 30]);
      type = isSmall ? 'i32' : 'f64';
    } else if (element === 'f16' || element === 'f32') {
      type = old.op === 'and' || old.op === 'or' || old.op === 'xor' ? 'f64' : this.options.precision;
    }
    return this.updateWith(
      old,
      old.args.slice(1).map((_, n) => this.operand(old, n + 1, type)),
    );
  }

  private updateWith(old: Update, operands: readonly Value[]): Value {
    const { builder } = this;
    const memory = this.memory(old.memory);
    const { register } = ELEMENTS[memory.element];
    const args = [this.bits(old, 0), ...operands];
    // In memory that only this launch can see, an atomic operation is an accumulation like any other.
    const { host } = this.program;
    const atomic = old.atomic && !!memory.shared && !host.assume(host.apply('not', memory.shared));
    const [outermost, inner] = this.loops.slice(this.loops.findIndex(({ kind }) => kind === 'parallel'));
    // Inside a further loop it stays an update, which that loop can turn into lanes even if its rounds share the element.
    if (!atomic && isCombiner(old.op) && this.owned.has(old) && outermost?.kind === 'parallel' && !inner) {
      return this.loaded(old, memory, updatePlainly(builder, memory, old.op, args));
    }
    return this.loaded(
      old,
      memory,
      builder.emit({ ...old, id: newId(), type: register, memory, args, atomic, owned: this.owned.has(old) }),
    );
  }

  /** Extents become `i64`, so that stepping past the last index cannot overflow. */
  private extents(old: Parallel): Value[] {
    const { builder, ranges } = this;
    const rank = old.indices.length;
    const ends = old.args.slice(0, 2 * rank).map((one, n) => {
      if (ranges.fits(ranges.at(old, n), SAFE))
        return isFixed(one) ? this.as(one, 'i64') : builder.convert(this.value(one), 'i64');
      const value = builder.math('max', builder.math('min', this.as(one, 'f64'), SAFE[1]), SAFE[0]);
      return builder.convert(
        builder.math('select', builder.op('eq', [value, value]), value, n < rank ? SAFE[1] : SAFE[0]),
        'i64',
      );
    });
    return [...ends, ...this.passed(old, old.parameters, 2 * rank)];
  }

  /** True for a check of the launch's scalars, such as of a divisor, that this variant's launches all pass. */
  private isNeverTaken({ args: [condition], whenTrue, whenFalse }: If): boolean {
    const { host } = this.program;
    if (condition.kind !== 'input') return false;
    const { expression } = condition;
    const [taken, other] = expression.sample ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
    if (taken.length > 0 || other.at(-1)?.kind !== 'fail') return false;
    return host.assume(expression.sample ? expression : host.apply('not', expression));
  }

  protected override statement(old: Statement): Value | void {
    const { builder } = this;
    switch (old.kind) {
      case 'operation':
        return this.operation(old);
      case 'index':
        return this.index(old);
      case 'load':
        return (
          this.clamped.get(old) ??
          this.loaded(
            old,
            this.memory(old.memory),
            builder.load(this.memory(old.memory), [this.bits(old, 0)]),
          )
        );
      case 'store': {
        const memory = this.memory(old.memory);
        const [, value] = old.args;
        const { range, register } = ELEMENTS[memory.element];
        const truncates =
          range &&
          memory.element !== 'u8c' &&
          (this.widths.isWhole(value) || isFixed(value) || isOp(value, 'quotient', 'mixed'));
        const isSingle = this.widths.isWhole(value) && !isFixed(value) && this.value(value).type === 'f32';
        const number =
          truncates && !isSingle
            ? this.bits(old, 1)
            : isFloat(register)
              ? this.as(value, register)
              : this.natural(value);
        return builder.store(memory, [this.bits(old, 0), toElement(builder, memory.element, number)]);
      }
      case 'update':
        return this.update(old);
      case 'call':
        return builder.emit({
          ...old,
          id: newId(),
          type: 'f64',
          args: old.args.map((one) => this.as(one, 'f64')),
        });
      case 'fail':
      case 'log':
      case 'return':
        return void builder.emit({ ...old, args: old.args.map((one) => this.natural(one)) });
      case 'if':
      case 'block': {
        if (old.kind === 'if' && this.isNeverTaken(old)) return;
        const indices = this.loops.flatMap((one) => (one.kind === 'parallel' ? one.indices : []));
        if (indices.length > 0) for (const one of safeLoads(old, this.ranges, indices)) this.speculate(one);
        return super.statement(old);
      }
      case 'jump':
        return builder.jump(this.labels.get(old.label)!, this.passed(old, old.label.parameters));
      case 'next':
        return void builder.emit({ ...old, args: this.passed(old, this.loops.at(-1)!.parameters) });
      case 'loop':
      case 'parallel':
        this.loops.push(old);
        if (old.kind === 'loop')
          this.loop({ ...old, most: this.ranges.mostRounds(old) }, this.passed(old, old.parameters));
        else this.parallel({ ...old, results: old.parameters }, this.extents(old));
        if (old.kind === 'parallel') this.bind(old.results, (builder.body.at(-1) as Parallel).results);
        return void this.loops.pop();
      default:
        return super.statement(old);
    }
  }
}

/** `free` gives the machine values that stand for a routine's parameters. */
export function lowerNumbers(
  program: Program,
  options: NumberOptions,
  free: ReadonlyMap<Value, Value> = new Map(),
): Program {
  return new Numbers(program, options, free).run();
}

/** Refuses the races that indices prove. `lowerNumbers` does so too. */
export function refuseRaces(program: Program): void {
  const sharing = new Sharing(program);
  const ranges = new Ranges(program, inferKinds(program.body), sharing.observe);
  sharing.analyse(ranges);
  refuseInexactWraps(program, ranges);
}

/**
 * Chooses how each whole number is held: in 32 bits if its range fits them, or if only its low 32 bits are used and
 * it stays within 2^53; otherwise as a float, which then behaves exactly as JavaScript's number does.
 */
import { isOp } from '../../ir/constants.ts';
import { EXACT, FLOAT, type Kinds, WHOLE } from '../../ir/kinds.ts';
import type { CheckIndex, Program, Statement, Update, Value } from '../../ir/nodes.ts';
import { BITWISE, ROUNDINGS } from '../../ir/ops.ts';
import { ELEMENTS, type MachineType, type Precision } from '../../ir/types.ts';
import { sourcesOf, walk } from '../../ir/walk.ts';
import type { Ranges } from '../ranges/analysis.ts';
import { I32, type Interval, type Limits, SAFE, U32 } from '../ranges/intervals.ts';

/** Every whole number in this range is an f32. */
export const F32_WHOLE: Limits = [-(2 ** 24), 2 ** 24];

/** An index in this range is valid exactly if its low 32 bits are. */
const INDEX_BITS: Limits = [I32[0], U32[1]];

export class Widths {
  protected readonly program: Program;
  protected readonly kinds: Kinds;
  protected readonly ranges: Ranges;
  protected readonly precision: Precision;
  private readonly unchecked: boolean;
  private readonly sources: Map<Value, Value[]>;
  private readonly results = new Set<Value>();
  /** The whole numbers of which more than the low 32 bits matter. */
  private readonly exact = new Set<Value>();
  /** Whole numbers that came from rounding an f32, and so are f32 themselves. */
  protected readonly single = new Set<Value>();

  constructor(program: Program, kinds: Kinds, ranges: Ranges, precision: Precision, unchecked: boolean) {
    this.program = program;
    this.unchecked = unchecked;
    this.kinds = kinds;
    this.ranges = ranges;
    this.precision = precision;
    this.sources = sourcesOf(program.body);
    walk(
      program.body,
      (statement) =>
        statement.kind === 'parallel' && statement.results.forEach((one) => this.results.add(one)),
    );
    walk(program.body, (statement) => this.visit(statement));
    const findSingles = (body: readonly Statement[]): void => {
      for (const statement of body) {
        if (statement.kind === 'if') [statement.whenTrue, statement.whenFalse].forEach(findSingles);
        else if ('body' in statement) findSingles(statement.body);
        for (const value of statement.kind === 'block'
          ? statement.label.parameters
          : statement.kind === 'operation'
            ? [statement]
            : []) {
          if (this.isWhole(value) && this.isSingle(value)) this.single.add(value);
        }
      }
    };
    if (precision === 'f32') findSingles(program.body);
  }

  isWhole(value: Value): boolean {
    return value.type === 'number' && this.kinds.of(value) === WHOLE;
  }

  private isSingle(value: Value): boolean {
    if (isOp(value, ...ROUNDINGS, 'sign')) return this.kinds.of(value.args[0]) === FLOAT;
    const parts = isOp(value, 'min', 'max', 'abs', 'neg') ? value.args : (this.sources.get(value) ?? []);
    return this.areSingle(parts);
  }

  protected areSingle(values: readonly Value[]): boolean {
    const holds = (one: Value): boolean =>
      this.single.has(one) ||
      (one.kind === 'constant'
        ? Object.is(Math.fround(Number(one.value)), one.value)
        : this.ranges.fits(this.ranges.of(one), F32_WHOLE));
    return values.some((one) => this.single.has(one)) && values.every(holds);
  }

  /** What a value's low 32 bits follow from, if they follow from the low 32 bits of other values. */
  private ringParts(value: Value): readonly Value[] | undefined {
    if (isOp(value, 'add', 'sub', 'mul', 'neg', 'select')) return value.args;
    return isOp(value, ...ROUNDINGS) && this.isWhole(value.args[0]) ? value.args : this.sources.get(value);
  }

  private need(start: Value): void {
    const pending = [start];
    for (let value = pending.pop(); value; value = pending.pop()) {
      if (!this.isWhole(value) || this.exact.has(value)) continue;
      this.exact.add(value);
      const parts = this.ringParts(value);
      // The result of a parallel loop is its parameter, and must have its type.
      if (parts && (this.results.has(value) || !this.integerFor([this.ranges.of(value)])))
        pending.push(...parts);
    }
  }

  private visit(statement: Statement): void {
    const needAll = (values: readonly Value[]): void => values.forEach((one) => this.need(one));
    const define = (value: Value): void => {
      if (value.type !== 'number') return;
      if (!this.isWhole(value)) needAll(this.ringParts(value) ?? []);
      else if (!this.ranges.fits(this.ranges.of(value), SAFE)) this.need(value);
    };
    switch (statement.kind) {
      case 'operation':
        if (this.ringParts(statement)) define(statement);
        else if (!isOp(statement, ...BITWISE)) needAll(statement.args);
        return;
      case 'index':
        if (this.isProved(statement)) return;
        if (!this.indexBits(statement)) this.need(statement.args[0]);
        else if (this.termOf(statement)) this.need(this.termOf(statement)!.value);
        return needAll(statement.args.slice(1));
      case 'store':
        return ELEMENTS[statement.memory.element].range && statement.memory.element !== 'u8c'
          ? undefined
          : this.need(statement.args[1]);
      case 'update':
        return this.wraps(statement) ? undefined : needAll(statement.args.slice(1));
      case 'block':
        return statement.label.parameters.forEach(define);
      case 'loop':
        return statement.parameters.forEach(define);
      case 'parallel':
        needAll([...statement.args.slice(0, 2 * statement.indices.length), ...statement.indices]);
        statement.parameters.forEach((one, n) => {
          const reduction = statement.reductions![n];
          define(one);
          // Parts of an extreme are compared, even where the body only passes it to an inner loop.
          const isCompared =
            reduction.kind === 'combine'
              ? reduction.op === 'min' || reduction.op === 'max'
              : reduction.kind !== 'witness';
          if (isCompared) this.need(one);
        });
        return;
      case 'load':
      case 'jump':
      case 'next':
        return;
      default:
        return needAll(statement.args);
    }
  }

  /** True if the launch's ranges show that an index is valid. */
  isProved(check: CheckIndex): boolean {
    const { ranges } = this;
    const length = ranges.at(check, 1);
    return (
      this.unchecked ||
      (!length.nan && ranges.fits(ranges.at(check, 0), [0, ranges.math.apply('add', length.low, -1)]))
    );
  }

  /** The 32-bit type in which an index can be checked, if there is one. */
  indexBits(check: CheckIndex): MachineType | undefined {
    return this.integerFor([this.ranges.at(check, 0)]) ?? (this.termOf(check) && 'i32');
  }

  /** For an index that 32 bits can check but not hold: the term of it from which a fault can work out the rest. */
  termOf(check: CheckIndex): { value: Value; sign: 1 | -1 } | undefined {
    const { ranges } = this;
    const interval = ranges.at(check, 0);
    if (this.integerFor([interval]) || !ranges.fits(interval, INDEX_BITS)) return undefined;
    const sizeOf = ({ low, high }: Interval): number => Number(high.sample) - Number(low.sample);
    const signed = (part: Interval, by: number): Interval => (by < 0 ? ranges.math.neg(part) : part);
    let [value, sign, rest] = [check.args[0], 1 as 1 | -1, ranges.math.of(0, 0)];
    while (isOp(value, 'add', 'sub') && !this.integerFor([ranges.of(value)])) {
      const parts = [ranges.at(value, 0), ranges.at(value, 1)];
      const signs = [sign, value.op === 'add' ? sign : (-sign as 1 | -1)];
      const side = sizeOf(parts[1]) > sizeOf(parts[0]) ? 1 : 0;
      rest = ranges.math.add(rest, signed(parts[1 - side], signs[1 - side]));
      [value, sign] = [value.args[side], signs[side]];
    }
    return this.integerFor([ranges.of(value)]) && ranges.fits(rest, I32) ? { value, sign } : undefined;
  }

  /** True if an update of an integer array can be done in 32 bits that wrap. */
  wraps(update: Update): boolean {
    const { range } = ELEMENTS[update.memory.element];
    if (!range || update.memory.element === 'u8c' || update.op === 'min' || update.op === 'max') return false;
    if (update.op !== 'add' && update.op !== 'mul') return true;
    const { math } = this.ranges;
    return this.ranges.fits(math[update.op](math.of(...range), this.ranges.at(update, 1)), SAFE);
  }

  integerFor(intervals: readonly Interval[]): 'i32' | 'u32' | undefined {
    const fit = (limits: Limits): boolean =>
      this.ranges.math.host.assume(...intervals.flatMap((one) => this.ranges.math.within(one, limits)));
    return fit(I32) ? 'i32' : fit(U32) ? 'u32' : undefined;
  }

  /** The type for whole numbers that need more than 32 bits. */
  wideFor(_intervals: readonly Interval[], _values?: readonly Value[]): MachineType {
    return 'f64';
  }

  /** A type that holds each of a statement's arguments exactly, or else the precision that they mix at. */
  common(statement: Statement, positions: readonly number[]): MachineType {
    const values = positions.map((n) => statement.args[n]);
    const kind = Math.max(...values.map((one) => this.kinds.of(one)));
    if (kind !== WHOLE) return this.floatFor(kind);
    const intervals = positions.map((n) => this.ranges.at(statement, n));
    return this.integerFor(intervals) ?? (this.areSingle(values) ? 'f32' : this.wideFor(intervals));
  }

  floatFor(kind: number): Precision {
    return kind === FLOAT ? this.precision : 'f64';
  }

  /** The type of a parameter, or of a sum, product or choice. */
  typeOf(value: Value): MachineType {
    const kind = this.kinds.of(value);
    if (kind >= EXACT) return this.floatFor(kind);
    if (!this.exact.has(value)) return 'i32';
    const intervals = [this.ranges.of(value)];
    return this.integerFor(intervals) ?? (this.single.has(value) ? 'f32' : this.wideFor(intervals));
  }
}

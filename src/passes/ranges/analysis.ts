/**
 * Finds an interval for every whole number, in terms of the launch's scalars and lengths.
 *
 * A loop's variables first get coarse fixed intervals, widened until one round keeps them inside; that it does is
 * assumed of every launch. Further passes then tighten them to what the first value and one round can give.
 */
import { InternalError } from '../../diagnostics/errors.ts';
import { Conditions, type Fact } from '../../ir/conditions.ts';
import { isFixed, isOp, numberOf } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import { type Kinds, WHOLE } from '../../ir/kinds.ts';
import type { Jump, Label, Loop, Operation, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { nextOf, some, terminates } from '../../ir/walk.ts';
import { roundedFloat } from './floats.ts';
import { I32, type Interval, Intervals, isRegular, type Rounding, SAFE, U32, WORDS } from './intervals.ts';

const LOWS = [0, -(2 ** 30), -(2 ** 31), -(2 ** 53), -Infinity];
const HIGHS = [2 ** 30 - 1, 2 ** 31 - 1, 2 ** 32 - 1, 2 ** 53, Infinity];

/** No loop makes more rounds: at a nanosecond each, they take seven weeks. */
export const MOST_ROUNDS = 2 ** 52;
const TIGHTENING_PASSES = 2;

/** A value without a small natural factor, and that factor. */
function scaled(value: Value): [rest: Value, factor: number] {
  const factor = (isOp(value, 'mul') && numberOf(value.args[1])) || 0;
  return isOp(value, 'mul') && factor > 0 && factor <= 1024 ? [value.args[0], factor] : [value, 1];
}

/** The differences that a bound is at most: itself, or those of a minimum's arguments. */
const differencesIn = (bound: Value): Operation[] =>
  isOp(bound, 'sub') ? [bound] : isOp(bound, 'min') ? bound.args.flatMap(differencesIn) : [];

/** Called for each statement, with the intervals that hold just there. */
export type Observer = (statement: Statement, at: (value: Value) => Interval) => void;

export class Ranges {
  readonly math: Intervals;
  private readonly program: Program;
  private readonly kinds: Kinds;
  private readonly conditions: Conditions;
  private readonly defined = new Map<Value, Interval>();
  private readonly used = new Map<Statement, Interval[]>();
  private readonly refined = new Map<Value, Interval>();
  private readonly undo: [Value, Interval | undefined][] = [];
  /** Facts of the form `offset < end - start` that hold here, as in a loop over one block of an array. */
  private readonly offsets: { readonly offset: Value; readonly rest: Operation }[] = [];
  private readonly jumps = new Map<Label, Jump[]>();
  private readonly labels = new Map<Value, Label>();
  /** For a loop's parameter: its interval for the next pass, and how far it can move from its first value. */
  private readonly carried = new Map<Value, Interval>();
  private readonly coarse = new Map<Value, Interval>();
  private readonly drifts = new Map<Value, { from: Value; by: Interval }>();
  private readonly invariants = new Map<Statement, HostExpression[]>();
  /** The counters that go up from a fixed start by more than 1 at a time. */
  private readonly strides = new Map<Value, { start: Interval; step: Interval }>();
  private readonly rounds = new Map<Statement, HostExpression>();
  private widening = true;
  private observe: Observer | undefined;

  constructor(program: Program, kinds: Kinds, observe?: Observer) {
    this.math = new Intervals(program.host);
    this.program = program;
    this.kinds = kinds;
    this.conditions = new Conditions(program.body);
    if (
      some(
        program.body,
        (one) => (one.kind === 'loop' || one.kind === 'parallel') && one.parameters.length > 0,
      )
    )
      this.body(program.body);
    for (const conditions of this.invariants.values()) {
      if (!program.host.trustsSample) break;
      if (!conditions.every((one) => one.sample))
        throw new InternalError("A loop's intervals do not hold for its own launch.");
      program.host.require(...conditions);
    }
    this.widening = false;
    for (let pass = 1; pass <= TIGHTENING_PASSES; pass++) {
      if (pass === TIGHTENING_PASSES) this.observe = observe;
      else if (this.invariants.size === 0) continue;
      this.body(program.body);
    }
  }

  /** The interval of a value where it is defined. */
  of(value: Value): Interval {
    const { math } = this;
    if (!this.isWhole(value)) return math.any;
    if (value.kind === 'input') return math.of(value.expression, value.expression);
    const fixed = numberOf(value);
    if (fixed === undefined) return this.defined.get(value) ?? math.any;
    return Number.isNaN(fixed) ? math.of(0, 0, true) : math.of(fixed, fixed);
  }

  /** The interval of an argument where a statement uses it. */
  at(statement: Statement, position: number): Interval {
    return this.used.get(statement)?.[position] ?? this.of(statement.args[position]);
  }

  /** Whether an interval lies within limits, which is then required of every launch. */
  fits(interval: Interval, limits: readonly [HostExpression | number, HostExpression | number]): boolean {
    return this.program.host.assume(...this.math.within(interval, limits));
  }

  /** The most rounds that a loop makes, if a 32-bit count would do for them in this launch. */
  mostRounds(loop: Loop): HostExpression | undefined {
    const rounds = this.rounds.get(loop);
    return rounds && Number(rounds.sample) <= U32[1] ? rounds : undefined;
  }

  /** The interval of an argument once it is made whole. */
  rounded(statement: Statement, position: number, rounding: Rounding): Interval {
    const value = statement.args[position];
    if (this.isWhole(value)) return this.at(statement, position);
    if (isOp(value, 'quotient')) return this.quotient(value, rounding);
    return roundedFloat(this.math, value, rounding, (node, n) =>
      this.isWhole(node.args[n]) ? this.at(node, n) : undefined,
    );
  }

  quotient(node: Operation, rounding: Rounding): Interval {
    if (!node.args.every((one) => this.isWhole(one))) return this.math.any;
    return this.math.divide(rounding, this.at(node, 0), this.at(node, 1));
  }

  private isWhole(value: Value): boolean {
    return value.type === 'number' && this.kinds.of(value) === WHOLE;
  }

  private here(value: Value): Interval {
    return this.refined.get(value) ?? this.of(value);
  }

  private scoped<Result>(inside: () => Result): Result {
    const [mark, known] = [this.undo.length, this.offsets.length];
    const result = inside();
    this.offsets.length = known;
    while (this.undo.length > mark) {
      const [value, before] = this.undo.pop()!;
      if (before) this.refined.set(value, before);
      else this.refined.delete(value);
    }
    return result;
  }

  /** Lowers the top of an interval to the last value that a counter can have in it. */
  private onStride(value: Value, interval: Interval): Interval {
    const { math } = this;
    const stride = this.strides.get(value);
    if (!stride || Math.max(interval.high.most, -interval.high.least) > 2 ** 52) return interval;
    const span = math.add(math.of(interval.high, interval.high), math.neg(stride.start));
    const last = math.add(stride.start, math.mul(math.divide('floor', span, stride.step), stride.step));
    return math.meet(interval, math.of(-Infinity, last.high, true));
  }

  private restrict(value: Value, to: Interval, depth = 0): void {
    if (!this.isWhole(value) || value.kind === 'constant') return;
    const { math } = this;
    this.undo.push([value, this.refined.get(value)]);
    this.refined.set(value, this.onStride(value, math.meet(this.here(value), to)));
    if (depth > 1 || value.kind !== 'operation') return;
    const [a, b] = value.args;
    if (value.op === 'mul' && a === b) {
      const square = math.apply('max', to.high, 0);
      const root = math.apply('ceil', math.apply('sqrt', square));
      const size =
        square.most < SAFE[1] ? math.host.known(root, 0, Math.ceil(Math.sqrt(square.most))) : square;
      this.restrict(a, math.of(math.apply('neg', size), size, to.nan), depth + 1);
    } else if (isOp(value, 'add', 'sub')) {
      this.restrictTerm(value, 0, to, depth + 1);
      // A node's number in a tree that starts at some offset is bounded only by the check of their sum.
      if (value.op === 'add' && b.kind === 'parameter' && this.coarse.has(b))
        this.restrictTerm(value, 1, to, depth + 1);
    }
  }

  private restrictTerm(sum: Operation, position: number, to: Interval, depth: number): void {
    const { math } = this;
    const other = sum.args[1 - position];
    const rest = this.here(other);
    const isExact = (interval: Interval): boolean =>
      interval.low.least >= SAFE[0] && interval.high.most <= SAFE[1];
    if (!isRegular(rest)) return;
    const back = math.add(to, sum.op === 'add' ? math.neg(rest) : rest);
    // A sum that is an index has not been rounded, however large the row that a counter is added to may be.
    if (this.coarse.has(sum.args[position]) && to.low.least >= 0 && to.high.most <= I32[1])
      return this.restrict(sum.args[position], { ...back, nan: to.nan }, depth);
    if (!isExact(rest) || (other.kind !== 'constant' && !isExact(this.of(sum)))) return;
    // Undoing a sum is exact only for bounds that are nowhere near rounding.
    const near = (bound: HostExpression, otherwise: number): HostExpression | number =>
      Math.max(-bound.least, bound.most) < 2 ** 52 ? bound : otherwise;
    this.restrict(
      sum.args[position],
      math.of(near(back.low, -Infinity), near(back.high, Infinity), to.nan),
      depth,
    );
  }

  private noteBelow(offset: Value, bound: Value): void {
    for (const rest of differencesIn(bound)) if (this.isWhole(rest)) this.offsets.push({ offset, rest });
  }

  /** If `offset < end - start`, then `start + offset` is below `end`. Rounding keeps order, so it cannot undo that. */
  private sum(node: Operation): Interval {
    const { math } = this;
    const [a, b] = node.args;
    let interval = math.add(this.at(node, 0), this.at(node, 1));
    for (const { offset, rest } of this.offsets) {
      const [end, start] = rest.args;
      if (!((a === start && b === offset) || (a === offset && b === start)) || !this.isWhole(end)) continue;
      interval = math.meet(interval, math.of(-Infinity, math.apply('add', this.here(end).high, -1), true));
    }
    return interval;
  }

  private exclude(value: Value, excluded: HostExpression): void {
    const { math } = this;
    const { low, high } = this.here(value);
    const step = (bound: HostExpression, by: number): HostExpression => {
      if (bound.sample !== excluded.sample || !bound.whole) return bound;
      const next = math.apply('add', excluded, by);
      const moved = math.apply('select', math.apply('eq', bound, excluded), next, bound);
      const least = by < 0 && excluded.least <= bound.least ? bound.least - 1 : bound.least;
      const most = by > 0 && excluded.most >= bound.most ? bound.most + 1 : bound.most;
      return moved.kind === 'constant' ? moved : math.host.known(moved, least, most);
    };
    if (excluded.whole && excluded.least >= SAFE[0] && excluded.most <= SAFE[1])
      this.restrict(value, math.of(step(low, 1), step(high, -1), true));
  }

  private learn([test, truth]: Fact): void {
    if (!isOp(test, 'lt', 'le', 'eq') || !test.args.every((one) => this.isWhole(one))) return;
    const { math } = this;
    const [a, b] = truth ? test.args : test.args.toReversed();
    const [left, right] = [this.here(a), this.here(b)];
    if (test.op === 'eq') {
      const isPoint = (value: Value): boolean =>
        isFixed(value) && !this.of(value).nan && this.of(value).low === this.of(value).high;
      if (truth) {
        this.restrict(a, { ...right, nan: false });
        this.restrict(b, { ...left, nan: false });
      } else if (isPoint(a)) this.exclude(b, this.of(a).low);
      else if (isPoint(b)) this.exclude(a, this.of(b).low);
      return;
    }
    const gap = (test.op === 'lt') === truth ? 1 : 0;
    if (truth && gap) this.noteBelow(a, b);
    // A comparison is also false when either side is NaN.
    if (truth || !right.nan)
      this.restrict(a, math.of(-Infinity, math.apply('add', right.high, -gap), !truth));
    if (truth || !left.nan) this.restrict(b, math.of(math.apply('add', left.low, gap), Infinity, !truth));
    if (truth && gap && numberOf(a) === 0 && isOp(b, 'abs')) this.exclude(b.args[0], math.host.constant(0));
  }

  private assuming(condition: Value, truth: boolean): void {
    for (const fact of this.conditions.implied(condition, truth)) this.learn(fact);
  }

  /** An argument as a bit operator sees it. */
  private truncated(statement: Operation, position: number): Interval {
    return this.rounded(statement, position, 'trunc');
  }

  /** `Math.floor(k / h) * h` is at most `k`, whatever `h` is. Either factor may have a constant one too. */
  private multiple(left: Value, right: Value): Interval | undefined {
    const { math } = this;
    if (left.kind !== 'operation' || right.kind === 'constant') return undefined;
    const [[whole, first], [divisor, second]] = [scaled(left), scaled(right)];
    const quotient = isOp(whole, 'floor', 'trunc') ? whole.args[0] : whole;
    if (whole === quotient || !isOp(quotient, 'quotient') || quotient.args[1] !== divisor) return undefined;
    const [a, b] = [this.at(quotient, 0), this.at(quotient, 1)];
    if (!isRegular(a) || !isRegular(b) || a.low.least < 0 || b.low.least < 0 || a.high.most > U32[1])
      return undefined;
    return math.mul(math.of(0, a.high), math.of(first * second, first * second));
  }

  private operation(node: Operation): Interval {
    const { math } = this;
    const a = this.at(node, 0);
    const b = node.args.length > 1 ? this.at(node, 1) : a;
    switch (node.op) {
      case 'add':
        return this.sum(node);
      case 'sub':
        return math.add(a, math.neg(b));
      case 'mul':
        if (node.args[0] === node.args[1]) return math.mul(math.abs(a), math.abs(a));
        return (
          this.multiple(node.args[0], node.args[1]) ??
          this.multiple(node.args[1], node.args[0]) ??
          math.mul(a, b)
        );
      case 'neg':
      case 'abs':
        return math[node.op](a);
      case 'min':
      case 'max':
        return math.extreme(node.op, a, b);
      case 'rem':
        return math.rem(a, b);
      case 'select':
        return math.join(b, this.at(node, 2));
      case 'floor':
      case 'ceil':
      case 'trunc':
      case 'round':
        return this.rounded(node, 0, node.op);
      case 'sign':
        return math.of(-1, 1, a.nan);
      case 'and':
      case 'or':
      case 'xor':
        return math.bitwise(node.op, this.truncated(node, 0), this.truncated(node, 1));
      case 'shl':
      case 'shr':
      case 'ushr':
        return math.shift(node.op, this.truncated(node, 0), this.truncated(node, 1));
      case 'clz32':
        return math.of(0, 32);
      case 'toNumber': {
        const { type } = node.args[0];
        return type === 'i32'
          ? math.of(...I32)
          : type === 'u32'
            ? math.of(...U32)
            : math.of(type === 'u64' ? 0 : -(2 ** 63), 2 ** 64);
      }
      default:
        return math.of(...I32);
    }
  }

  private body(statements: readonly Statement[]): void {
    this.scoped(() => statements.forEach((statement) => this.statement(statement)));
  }

  private arm(body: readonly Statement[], condition: Value, truth: boolean): void {
    const isIdle = body.every((one) => one.kind === 'jump' && !one.args.some(this.isWhole, this));
    this.scoped(() => (isIdle || this.assuming(condition, truth), this.body(body)));
  }

  private statement(node: Statement): void {
    const { math } = this;
    // Nothing but whole numbers has an interval, and much of a body has none of them.
    if (node.args.some(this.isWhole, this)) this.used.set(node, node.args.map(this.here, this));
    this.observe?.(node, (value) => this.here(value));
    switch (node.kind) {
      case 'operation':
        if (this.isWhole(node)) this.defined.set(node, this.operation(node));
        return;
      case 'load':
      case 'update': {
        const { range } = ELEMENTS[node.memory.element];
        if (range) this.defined.set(node, math.of(...range));
        return;
      }
      case 'index': {
        const valid = math.of(0, math.apply('add', math.apply('min', this.at(node, 1).high, I32[1]), -1));
        this.restrict(node.args[0], valid);
        return void this.defined.set(node, math.meet(this.at(node, 0), valid));
      }
      case 'if':
        this.arm(node.whenTrue, node.args[0], true);
        this.arm(node.whenFalse, node.args[0], false);
        if (terminates(node.whenTrue)) this.assuming(node.args[0], false);
        else if (terminates(node.whenFalse)) this.assuming(node.args[0], true);
        return;
      case 'jump':
        return void this.jumps.get(node.label)!.push(node);
      case 'block':
        this.jumps.set(node.label, []);
        this.body(node.body);
        node.label.parameters.forEach((one, n) => {
          if (!this.isWhole(one)) return;
          this.labels.set(one, node.label);
          const all = this.jumps
            .get(node.label)!
            .reduce<Interval | undefined>((so, jump) => math.join(so, this.at(jump, n)), undefined);
          this.defined.set(one, all ?? math.any);
        });
        return;
      case 'loop':
      case 'parallel':
        return this.scoped(() => this.loop(node));
    }
  }

  /** How much `value` differs from the loop's parameter, if it is that parameter plus other terms. */
  private step(value: Value, parameter: Value, seen: Map<Value, Interval | undefined>): Interval | undefined {
    const { math } = this;
    if (value === parameter) return math.of(0, 0);
    if (seen.has(value) || value.id < parameter.id) return seen.get(value);
    seen.set(value, undefined);
    const from = (other: Value): Interval | undefined => this.step(other, parameter, seen);
    const plus = (start: Interval | undefined, term: Interval): Interval | undefined =>
      start && math.add(start, term);
    let result: Interval | undefined;
    if (isOp(value, 'add'))
      result = plus(from(value.args[0]), this.at(value, 1)) ?? plus(from(value.args[1]), this.at(value, 0));
    else if (isOp(value, 'sub')) result = plus(from(value.args[0]), math.neg(this.at(value, 1)));
    else if (this.drifts.has(value))
      result = plus(from(this.drifts.get(value)!.from), this.drifts.get(value)!.by);
    else if (this.labels.has(value)) {
      const label = this.labels.get(value)!;
      const position = label.parameters.findIndex((one) => one === value);
      const steps = this.jumps.get(label)!.map((jump) => from(jump.args[position]));
      result = steps.every((one) => one !== undefined) ? steps.reduce((a, b) => math.join(a, b)) : undefined;
    }
    seen.set(value, result);
    return result;
  }

  private indices(node: Parallel): HostExpression {
    const { math } = this;
    const rank = node.indices.length;
    return node.indices.reduce((count, index, n) => {
      const [from, to] = [n, rank + n].map((at) => math.meet(this.at(node, at), math.of(...SAFE)));
      this.noteBelow(index, node.args[rank + n]);
      this.defined.set(index, math.of(from.low, math.apply('add', to.high, -1)));
      return math.apply('mul', count, math.apply('max', math.apply('sub', to.high, from.low), 0));
    }, math.host.constant(1));
  }

  /** What each parameter can hold, given what the last visit of the body found. */
  private bounds(node: Loop | Parallel, iterations: HostExpression | undefined): (Interval | undefined)[] {
    const { math } = this;
    const last = node.body.at(-1)?.kind === 'next' ? node.body.at(-1) : undefined;
    const offset = node.args.length - node.parameters.length;
    const facts = node.parameters.map((one, n) => {
      if (!this.isWhole(one)) return undefined;
      const first = this.at(node, offset + n);
      const step = last && this.step(last.args[n], one, new Map());
      return {
        first,
        next: last ? this.at(last, n) : first,
        step: step && isRegular(step) ? step : undefined,
      };
    });
    let rounds = iterations ?? math.host.constant(MOST_ROUNDS);
    for (const { first, next, step } of iterations ? [] : facts.filter((one) => one !== undefined)) {
      if (!step || !isRegular(first)) continue;
      const distance =
        step.low.least >= 1
          ? math.add(next, math.neg(first))
          : step.high.most <= -1
            ? math.add(first, math.neg(next))
            : undefined;
      if (distance && !distance.nan) rounds = math.apply('min', rounds, math.apply('max', distance.high, 0));
    }
    this.rounds.set(node, rounds);
    return facts.map((fact, n) => {
      if (!fact) return undefined;
      const [parameter, reduction] = [
        node.parameters[n],
        node.kind === 'parallel' ? node.reductions![n] : undefined,
      ];
      const op = reduction?.kind === 'combine' ? reduction.op : undefined;
      const by = fact.step && math.mul(math.of(0, rounds), math.join(fact.step, math.of(0, 0)));
      for (const one of node.kind === 'parallel' ? [parameter, node.results[n]] : [parameter]) {
        if (by) this.drifts.set(one, { from: node.args[offset + n], by });
        else this.drifts.delete(one);
      }
      // Parts of a reduction start from the identity, and are combined with one another.
      if (reduction?.kind === 'combine' && reduction.wraps)
        return math.join(fact.first, math.of(...WORDS[reduction.wraps]));
      if (op === 'add') return by ? math.add(math.join(fact.first, math.of(0, 0)), by) : math.any;
      if (op === 'mul') return math.any;
      if (op === 'and' || op === 'or' || op === 'xor') return math.join(fact.first, math.of(...I32));
      const reached = math.join(fact.first, fact.next);
      return by ? math.meet(reached, math.add(fact.first, by)) : reached;
    });
  }

  private loop(node: Loop | Parallel): void {
    const { math, carried, coarse } = this;
    const iterations = node.kind === 'parallel' ? this.indices(node) : undefined;
    const offset = node.args.length - node.parameters.length;
    const widen = (one: Value, bound: Interval): boolean => {
      const before = coarse.get(one);
      const [least, most] = math.host.trustsSample
        ? [Number(bound.low.sample), Number(bound.high.sample)]
        : [bound.low.least, bound.high.most];
      const low =
        LOWS.find((level) => level <= least && level <= Number(before?.low.sample ?? 0)) ?? -Infinity;
      const high =
        HIGHS.find((level) => level >= most && level >= Number(before?.high.sample ?? 0)) ?? Infinity;
      const after = math.of(low, high, bound.nan || !!before?.nan);
      coarse.set(one, after);
      return after.low !== before?.low || after.high !== before.high || after.nan !== before.nan;
    };
    const whole = node.parameters.flatMap((one, n) => (this.isWhole(one) ? [{ one, n }] : []));
    for (const { one, n } of node.kind === 'loop' ? whole : []) {
      const [start, next] = [numberOf(node.args[n]) ?? NaN, nextOf(node)[n]];
      const step = (next && isOp(next, 'add') && next.args[0] === one && numberOf(next.args[1])) || 0;
      if (step > 1 && Math.max(Math.abs(start), step) <= I32[1])
        this.strides.set(one, { start: math.of(start, start), step: math.of(step, step) });
    }
    if (this.widening) for (const { one, n } of whole) widen(one, this.at(node, offset + n));
    for (;;) {
      for (const { one } of whole) this.defined.set(one, (this.widening ? coarse : carried).get(one)!);
      this.body(node.body);
      const bounds = this.bounds(node, iterations);
      if (this.widening && whole.filter(({ one, n }) => widen(one, bounds[n]!)).length > 0) continue;
      for (const { one, n } of whole) {
        carried.set(one, bounds[n]!);
        if (node.kind === 'parallel') this.defined.set(node.results[n], this.defined.get(one)!);
      }
      if (this.widening && whole.length > 0) {
        const inside = ({ one, n }: (typeof whole)[number]): HostExpression[] =>
          math.within({ ...bounds[n]!, nan: false }, [coarse.get(one)!.low, coarse.get(one)!.high]);
        this.invariants.set(node, whole.flatMap(inside));
      }
      return;
    }
  }
}

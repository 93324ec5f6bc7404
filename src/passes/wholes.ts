/**
 * Makes whole arithmetic exact. Classes each scalar that needs it as 32-bit, wider or fractional for this variant;
 * turns `/` into an exact `quotient` where a whole result is taken from it; and faults on whole division by zero.
 * Afterwards an input is whole exactly if its expression says so.
 */
import { isFixed, isOp } from '../ir/constants.ts';
import type { HostExpression, HostScope } from '../ir/host.ts';
import { EXACT, inferKinds, type Kinds, WHOLE } from '../ir/kinds.ts';
import type { Input, Operation, Program, Statement, Value } from '../ir/nodes.ts';
import { BITWISE, type Op, ROUNDINGS } from '../ir/ops.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { ELEMENTS, type Precision } from '../ir/types.ts';
import { sourcesOf, walk } from '../ir/walk.ts';

const TRUNCATING: readonly Op[] = BITWISE;
const ROUNDING: readonly Op[] = ROUNDINGS;

/** The arguments of a statement that it takes as whole numbers. */
export function wholeArguments(statement: Statement): readonly Value[] {
  switch (statement.kind) {
    case 'index':
      return statement.args;
    case 'parallel':
      return statement.args.slice(0, 2 * statement.indices.length);
    case 'store':
    case 'update':
      return ELEMENTS[statement.memory.element].range ? statement.args : statement.args.slice(0, 1);
    case 'operation':
      return TRUNCATING.includes(statement.op) ||
        ROUNDING.includes(statement.op) ||
        isOp(statement, 'rem', 'toBigInt')
        ? statement.args
        : [];
    default:
      return [];
  }
}

function markExact(values: readonly Value[]): void {
  for (const one of values) if (one.kind === 'load' && one.memory.isLoose) one.memory.isExact = true;
}

/**
 * The inputs whose being whole would change a result. Fields of ordinary objects that are so are marked exact.
 * `offsets` are the parts of sums with whole data that an f32 may not hold, as in `times[i] - start`.
 */
function findClassed(program: Program, precision: Precision): { classed: Set<Value>; offsets: Value[] } {
  const hopeful = inferKinds(
    program.body,
    () => ({ whole: true }),
    (memory) => !!memory.isLoose,
  );
  const sources = sourcesOf(program.body);
  const stored = new Map<unknown, Value[]>();
  walk(program.body, (one) => {
    if (one.kind === 'store' || one.kind === 'update')
      stored.set(one.memory, [...(stored.get(one.memory) ?? []), ...one.args.slice(1)]);
  });
  const reached = { exactly: new Set<Value>(), bySums: new Set<Value>(), offsets: new Set<Value>() };
  const reach = (start: Value, seen: Set<Value>): void => {
    const pending = [start];
    for (let value = pending.pop(); value; value = pending.pop()) {
      if (value.type !== 'number' || seen.has(value) || hopeful.of(value) > EXACT) continue;
      seen.add(value);
      // A product that is only compared or returned is far more often a float's, and classing it would cost compiles.
      if (value.kind === 'operation' && (seen !== reached.bySums || !isOp(value, 'mul', 'pow')))
        pending.push(...value.args);
      else if (value.kind === 'load' && value.memory.element === 'number')
        pending.push(...(stored.get(value.memory) ?? []));
      else pending.push(...(sources.get(value) ?? []));
    }
  };
  walk(program.body, (statement) => {
    for (const value of wholeArguments(statement)) {
      for (const part of isOp(value, 'div') ? value.args : [value]) reach(part, reached.exactly);
    }
    const compares =
      statement.kind === 'operation' &&
      isOp(statement, 'eq', 'lt', 'le') &&
      statement.args.every((one) => hopeful.of(one) <= EXACT);
    if (!compares && statement.kind !== 'return') return;
    // A bound that is compared directly is rounded instead, which serves whole and fractional values alike.
    for (const value of statement.args)
      if (!isFixed(value) || isOp(statement as Value, 'eq')) reach(value, reached.bySums);
  });
  const all = [...reached.exactly, ...reached.bySums];
  markExact(all);
  const classed = withRelatives(
    program,
    all.filter((one) => one.kind === 'input'),
  );
  if (precision === 'f32')
    for (const one of findWide(program, hopeful, sources))
      if (isOp(one, 'add', 'sub')) reach(one, reached.offsets);
  return { classed, offsets: [...reached.offsets] };
}

/** The whole numbers that are made of data, and may have more digits than an f32 holds. */
function findWide(program: Program, hopeful: Kinds, sources: Map<Value, Value[]>): Set<Value> {
  const wide = new Set<Value>();
  const isWide = (value: Value): boolean => {
    if (value.kind === 'load')
      return ELEMENTS[value.memory.element].bytes >= 4 && value.memory.looksWhole?.() !== false;
    if (value.kind !== 'operation') return !!sources.get(value)?.some((one) => wide.has(one));
    // Data that a scalar has scaled is a float.
    if (value.op === 'mul' && value.args.some((one) => one.kind === 'input' && !one.expression.whole))
      return false;
    return isOp(value, 'toNumber', 'shl') || value.args.some((one) => wide.has(one));
  };
  const pending = new Set<Value>(sources.keys());
  walk(program.body, (one) => (one.kind === 'load' || one.kind === 'operation') && pending.add(one));
  for (let size = -1; size < wide.size;) {
    size = wide.size;
    for (const one of pending)
      if (one.type === 'number' && hopeful.of(one) <= EXACT && !wide.has(one) && isWide(one)) wide.add(one);
  }
  return wide;
}

const WHOLE_ARITHMETIC: readonly Op[] = ['add', 'sub', 'mul', 'neg', 'abs', 'min', 'max', 'rem', 'select'];

/**
 * An input may be a whole expression of scalars. A scalar that is needed whole in one, or that the host puts through
 * a bit operator or `%`, is whole wherever it appears, and so is whatever whole arithmetic makes of such scalars.
 */
function withRelatives(program: Program, classed: readonly Input[]): Set<Value> {
  const inputs = new Set<Input>();
  walk(program.body, ({ args }) =>
    args.forEach((one) => one.kind === 'input' && one.type === 'number' && inputs.add(one)),
  );
  const operands = (value: HostExpression & { kind: 'operation' }): readonly HostExpression[] =>
    value.args.slice(value.op === 'select' ? 1 : 0);
  const parts = new Set([...inputs].map(({ expression }) => expression));
  const needed = new Set(classed.map(({ expression }) => expression));
  for (const value of parts) {
    if (value.kind !== 'operation') continue;
    for (const one of value.args) parts.add(one);
    if (TRUNCATING.includes(value.op) || value.op === 'rem') for (const one of value.args) needed.add(one);
  }
  for (const value of needed) {
    if (value.kind === 'operation' && (WHOLE_ARITHMETIC.includes(value.op) || value.op === 'ceil'))
      for (const one of operands(value)) needed.add(one);
  }
  const whole = new Set<HostExpression>();
  // An expression is newer than its operands.
  for (const value of [...parts].sort((a, b) => a.id - b.id)) {
    const isMade =
      value.kind === 'operation' &&
      (TRUNCATING.includes(value.op) || ROUNDING.includes(value.op) || value.op === 'sign');
    const isKept =
      value.kind === 'operation' &&
      WHOLE_ARITHMETIC.includes(value.op) &&
      operands(value).every((one) => whole.has(one));
    if (value.whole || isMade || isKept || (value.kind === 'path' && needed.has(value))) whole.add(value);
  }
  return new Set([...classed, ...[...inputs].filter(({ expression }) => whole.has(expression))]);
}

function classify(host: HostScope, value: HostExpression): HostExpression {
  if (value.whole || value.kind === 'constant') return value;
  if (!host.trustsSample && value.kind === 'operation' && TRUNCATING.includes(value.op))
    return value.op === 'ushr'
      ? host.known(value, 0, 2 ** 32 - 1)
      : host.known(value, -(2 ** 31), 2 ** 31 - 1);
  if (host.breadth?.relies === 'types' || value.late) return host.exactly(value);
  const isWord = host.apply('eq', host.apply('or', value, 0), value);
  if (!host.trustsSample) host.require(isWord);
  if (!host.trustsSample || host.settle(isWord)) return host.known(value, -(2 ** 31), 2 ** 31 - 1);
  const isWhole = host.apply(
    'both',
    host.apply('eq', host.apply('floor', value), value),
    host.apply('le', host.apply('abs', value), 2 ** 64),
  );
  return host.settle(isWhole) ? host.known(value, -(2 ** 64), 2 ** 64) : value;
}

/** Whether these must keep all their digits. Whole data that is near a small offset is itself exact as an f32. */
function mayCancel(host: HostScope, offsets: readonly Input[]): boolean {
  const sizes = offsets.map(({ expression }) => host.apply('abs', expression));
  const largest = sizes.reduce((a, b) => host.apply('max', a, b));
  return !host.trustsSample || host.settle(host.apply('lt', 2 ** 23, largest));
}

class Wholes extends Rewriter {
  private readonly classes = new Map<Value, Value>();
  private readonly kinds: Kinds;

  constructor(program: Program, precision: Precision) {
    super(program);
    const { host } = program;
    const { classed, offsets } = findClassed(program, precision);
    for (const input of classed) this.values.set(input, this.classed(input));
    const scalars = offsets.filter((one): one is Input => {
      const now = this.values.get(one) ?? one;
      return now.kind === 'input' && !now.expression.whole && !(classed.has(one) && now.expression.exact);
    });
    if (scalars.length > 0 && mayCancel(host, scalars)) {
      markExact(offsets);
      for (const one of scalars) this.values.set(one, host.input(host.exactly(one.expression), 'number'));
    }
    this.kinds = inferKinds(program.body, (input) => (this.value(input) as typeof input).expression);
  }

  private classed(value: Value): Value {
    const { host } = this.program;
    if (value.kind === 'input' && !this.classes.has(value))
      this.classes.set(value, host.input(classify(host, value.expression), 'number'));
    return this.classes.get(value) ?? value;
  }

  private isExact(old: Value): boolean {
    return this.kinds.of(old) <= EXACT;
  }

  private requireDivisor(old: Operation): void {
    if (!old.args.every((one) => this.kinds.of(one) === WHOLE)) return;
    const { builder } = this;
    const span = builder.span;
    builder.span = old.span;
    const isZero = builder.math('eq', this.value(old.args[1]), 0);
    builder.require(
      builder.op('not', [isZero]),
      ['The whole number ', ' is divided by zero.'],
      [this.value(old.args[0])],
    );
    builder.span = span;
  }

  /** A value for a user that needs it exact. */
  private exact(old: Value, mustBeFinite: boolean): Value {
    if (!isOp(old, 'div') || old.type !== 'number' || !old.args.every((one) => this.isExact(one)))
      return this.value(old);
    if (mustBeFinite) this.requireDivisor(old);
    return this.builder.op('quotient', this.args(old));
  }

  private compare(old: Operation): Value {
    const { builder } = this;
    const fixed = old.args.findIndex(isFixed);
    if (fixed >= 0 && old.op !== 'eq' && this.kinds.of(old.args[1 - fixed]) === WHOLE) {
      const args = this.args(old);
      args[fixed] = this.classed(
        builder.op((fixed === 1) === (old.op === 'lt') ? 'ceil' : 'floor', [args[fixed]]),
      );
      // Only an infinity or NaN is left unclassed, and those compare alike in any precision.
      return builder.op(old.op, args);
    }
    const isExact = (one: Value): boolean =>
      isFixed(one) || this.isExact(one) || (isOp(one, 'div') && one.args.every((part) => this.isExact(part)));
    return builder.op(
      old.op,
      old.args.every(isExact) ? old.args.map((one) => this.exact(one, false)) : this.args(old),
    );
  }

  protected override args(old: Statement): Value[] {
    const needed = old.kind === 'operation' && old.op === 'rem' ? [] : wholeArguments(old);
    return old.args.map((one) =>
      needed.includes(one) ? this.exact(one, old.kind !== 'index') : this.value(one),
    );
  }

  protected override statement(old: Statement): Value | void {
    const { body } = this.builder;
    const start = body.length;
    const result = this.rewrite(old);
    // A divisor that is always zero ends the body.
    const end = body.slice(start).findIndex(({ kind }) => kind === 'fail');
    if (end >= 0) body.length = start + end + 1;
    return result;
  }

  private rewrite(old: Statement): Value | void {
    if (old.kind === 'operation' && old.args[0].type === 'number') {
      if (isOp(old, 'eq', 'lt', 'le')) return this.compare(old);
      if (old.op === 'rem') this.requireDivisor(old);
      if (ROUNDING.includes(old.op) && this.kinds.of(old.args[0]) === WHOLE) return this.value(old.args[0]);
    }
    return super.statement(old);
  }
}

export const makeWholesExact = (program: Program, precision: Precision): Program =>
  new Wholes(program, precision).run();

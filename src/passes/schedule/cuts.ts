/**
 * Picks the operations at which a loop is cut into pieces: the clamps, wraps, remainders and guards of its index that
 * change course only here and there. Within a piece they are linear, so memory is reached with no test and no gather.
 */
import { expressionOf, isFixed, isOp } from '../../ir/constants.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Operation, Parallel, Value } from '../../ir/nodes.ts';
import { ELEMENTS, isFloat } from '../../ir/types.ts';
import { definedIn, size, some, sourcesOf, walk } from '../../ir/walk.ts';
import { type Interval, Intervals, SAFE } from '../ranges/intervals.ts';
import { Shapes } from '../vectorise/shapes.ts';

/** Each piece ends in a vector that is partly empty, so a row must have this many iterations. */
const SHORTEST_ROW = { straight: 64, looping: 1024 };

/** Iterations that a clamp holds back are a piece each. There may be a few, or one in this many. */
const [FEW, SHARE] = [2, 128];

/** The values that decide which memory is reached, and the tests of an index that would keep bytes from narrow lanes. */
function addressing(loop: Parallel): Set<Value> {
  const found = new Set<Value>();
  const countsBytes =
    loop.parameters.length > 0 &&
    some(loop.body, (one) => one.kind === 'load' && ELEMENTS[one.memory.element].bytes === 1);
  walk(loop.body, (one) => {
    if (countsBytes && one.kind === 'operation' && isOp(one, 'eq', 'lt', 'le') && one.args.some(isFixed))
      found.add(one);
    if (one.kind === 'if' || ('memory' in one && one.kind !== 'allocate')) found.add(one.args[0]);
  });
  const sources = sourcesOf(loop.body);
  for (const value of found) {
    if (value.kind === 'index') found.add(value.args[0]);
    else
      for (const one of value.kind === 'operation' ? value.args : (sources.get(value) ?? [])) found.add(one);
  }
  return found;
}

/** Rough intervals for the launch, which settle only what is faster. */
class Spans {
  private readonly math: Intervals;
  private readonly known = new Map<Value, Interval | undefined>();

  constructor(host: HostScope, indices: ReadonlyMap<Value, readonly [from: Value, to: Value]>) {
    this.math = new Intervals(host);
    for (const [index, ends] of indices) {
      const [from, to] = ends.map((one) => this.of(one));
      this.known.set(index, from && to && this.math.of(from.low, host.apply('add', to.high, -1)));
    }
  }

  of(value: Value): Interval | undefined {
    if (!this.known.has(value)) this.known.set(value, this.compute(value));
    return this.known.get(value);
  }

  private compute(value: Value): Interval | undefined {
    const { math } = this;
    if (isFixed(value)) {
      const fixed = expressionOf(math.host, value);
      if (!Number.isSafeInteger(fixed.sample) || isFloat(value.type)) return undefined;
      const whole = fixed.whole ? fixed : math.host.known(fixed, ...SAFE);
      return math.of(whole, whole);
    }
    if (!isOp(value, 'add', 'sub', 'min', 'max', 'rem', 'div', 'and', 'convert')) return undefined;
    const [a, b] = value.args.map((one) => this.of(one));
    if (value.op === 'convert') return a;
    if (value.op === 'rem') return b && math.of(0, math.apply('add', b.high, -1));
    if (value.op === 'and') return b && math.of(0, b.high);
    if (!a || !b) return undefined;
    if (value.op === 'div') return math.divide('floor', a, b);
    if (value.op === 'min' || value.op === 'max') return math.extreme(value.op, a, b);
    return math.add(a, value.op === 'add' ? b : math.neg(b));
  }

  /** The condition that `a < b`, or `a <= b`, for few iterations. */
  private seldomBelow(a: Value, b: Value, orEqual: boolean): HostExpression {
    const { math } = this;
    const [left, right] = [this.of(a), this.of(b)];
    if (!left || !right) return math.host.constant(false);
    const { low, high } = math.add(right, math.neg(left));
    const count = math.apply('add', high, Number(orEqual));
    const share = math.apply('div', math.apply('sub', high, low), SHARE);
    return Number(count.sample) <= FEW ? math.apply('le', count, FEW) : math.apply('le', count, share);
  }

  /** True if a condition has this value for few iterations. */
  isSeldom(condition: Value, truth: boolean): boolean {
    if (condition.kind !== 'operation') return false;
    const [a, b] = condition.args;
    if (condition.op === 'not') return this.isSeldom(a, !truth);
    if (isOp(condition, 'both', 'either'))
      return condition.args[truth === (condition.op === 'both') ? 'some' : 'every']((one) =>
        this.isSeldom(one, truth),
      );
    if (condition.op === 'eq') return truth && [a, b].some((one) => !isFixed(one) && this.isWide(one));
    return (
      isOp(condition, 'lt', 'le') &&
      this.math.host.decide(
        truth ? this.seldomBelow(a, b, condition.op === 'le') : this.seldomBelow(b, a, condition.op === 'lt'),
      )
    );
  }

  /** True if a `min` or a `max` seldom gives its argument `bound`. */
  isSeldomReached(node: Operation, bound: number): boolean {
    const [limit, other] = [node.args[bound], node.args[1 - bound]];
    return this.math.host.decide(
      node.op === 'min' ? this.seldomBelow(limit, other, false) : this.seldomBelow(other, limit, false),
    );
  }

  private isWide(value: Value): boolean {
    const span = this.of(value);
    const { host } = this.math;
    return (
      !!span &&
      host.decide(host.apply('le', SHORTEST_ROW.straight - 1, host.apply('sub', span.high, span.low)))
    );
  }
}

/** From this size on, a divisor that only the kernel knows makes pieces that are long enough. */
export const LONG_PERIOD = 128;

/** The most statements in a body that is written twice for such a divisor. */
const SHORT_BODY = 60;

const unconverted = (value: Value): Value =>
  isOp(value, 'convert') && value.type === 'u32' ? value.args[0] : value;

/** A divisor of the index that the kernel works out before the loop, as each stage of a butterfly network does. */
export function periodOf(loop: Parallel): Value | undefined {
  const [index, other] = loop.indices;
  if (other || loop.parameters.length > 0 || size(loop.body) > SHORT_BODY) return undefined;
  for (const value of addressing(loop)) {
    if (!isOp(value, 'div', 'rem')) continue;
    const [dividend, divisor] = value.args.map(unconverted);
    if (dividend === index && divisor.type === 'i32' && !isFixed(divisor) && !definedIn([loop]).has(divisor))
      return divisor;
  }
  return undefined;
}

/**
 * `ends` has the bounds of each index. `isWhole` says that the loop runs through its index once a launch, so that a few
 * more pieces cost nothing however short it is. `long` is a divisor that is at least `LONG_PERIOD`.
 */
export function findCuts(
  host: HostScope,
  loop: Parallel,
  along: number,
  ends: ReadonlyMap<Value, readonly [from: Value, to: Value]>,
  isWhole: boolean,
  long?: Value,
): Shapes {
  const [wanted, spans] = [addressing(loop), new Spans(host, ends)];
  const isLooping = some(loop.body, ({ kind }) => kind === 'loop' || kind === 'parallel');
  const isLong = (length: HostExpression | number | undefined): boolean =>
    length !== undefined &&
    host.decide(host.apply('le', SHORTEST_ROW[isLooping ? 'looping' : 'straight'], length));
  const hasLongRows = (): boolean => {
    const span = spans.of(loop.indices[along]);
    return isWhole || isLong(span && host.apply('add', host.apply('sub', span.high, span.low), 1));
  };
  const period = (node: Operation, stride: number): HostExpression | undefined => {
    const operand = spans.of(node.args[1])?.low;
    if (!operand) return undefined;
    if (node.op === 'shr') return host.constant(2 ** Number(operand.sample) / stride);
    const next = host.apply('add', operand, 1);
    if (node.op !== 'and') return host.apply('div', operand, stride);
    const isLowBits =
      isFixed(node.args[1]) && host.decide(host.apply('eq', host.apply('and', operand, next), 0));
    return isLowBits ? host.apply('div', next, stride) : undefined;
  };
  const pays = (node: Operation, strides: readonly number[]): boolean => {
    if (!wanted.has(node) || !hasLongRows()) return false;
    if (isOp(node, 'rem', 'div') && unconverted(node.args[1]) === long) return true;
    if (isOp(node, 'rem', 'div', 'shr', 'and')) return isLong(period(node, strides[0]));
    if (isOp(node, 'min', 'max')) return spans.isSeldomReached(node, strides.indexOf(0));
    return node.op !== 'select' || spans.isSeldom(node.args[0], strides[1] === 0);
  };
  return new Shapes(loop, along, false, pays);
}

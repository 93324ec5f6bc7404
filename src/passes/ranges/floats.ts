/**
 * Bounds for floats that are made from bounded whole numbers and the launch's scalars, as coordinates are. Rounding
 * such a float gives a whole number with a known range. The bounds allow for either precision, fused or reordered.
 */
import { expressionOf, isFixed, isOp } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import type { Operation, Value } from '../../ir/nodes.ts';
import { type Interval, type Intervals, isRegular, type Rounding } from './intervals.ts';

interface Span {
  readonly low: HostExpression;
  readonly high: HostExpression;
  /** For a sum: a bound on the total size of its terms, which its error is in proportion to. */
  readonly size?: HostExpression;
}

const MOST_DEPTH = 6;
/** Eight roundings of an f32. */
const SLACK = 2 ** -21;
/** Bounds are moved out to a multiple of this, so that none rests on a value that underflows. */
const GRAIN = 2 ** -40;
/** No step may pass this, and so none overflows. */
const LARGEST = 2 ** 30;

class Floats {
  /** What the launch must satisfy for the bounds to hold. */
  readonly conditions: HostExpression[] = [];
  private readonly math: Intervals;
  private readonly wholeAt: (node: Operation, position: number) => Interval | undefined;

  constructor(math: Intervals, wholeAt: Floats['wholeAt']) {
    this.math = math;
    this.wholeAt = wholeAt;
  }

  private sizeOf({ low, high, size }: Span): HostExpression {
    return size ?? this.math.apply('max', this.math.apply('neg', low), high);
  }

  /** The span of a result once it is rounded. */
  private loosened({ low, high, size }: Span): Span {
    const { math } = this;
    const move = (end: HostExpression, sign: number): HostExpression => {
      const moved = math.apply('add', end, math.apply('mul', size ?? math.apply('abs', end), sign * SLACK));
      return math.apply(
        'mul',
        math.apply(sign < 0 ? 'floor' : 'ceil', math.apply('div', moved, GRAIN)),
        GRAIN,
      );
    };
    const span = { low: move(low, -1), high: move(high, 1), ...(size && { size }) };
    this.conditions.push(math.apply('le', this.sizeOf(span), LARGEST));
    return span;
  }

  private operand(node: Operation, position: number, depth: number): Span | undefined {
    const whole = this.wholeAt(node, position);
    if (whole) return isRegular(whole) ? this.loosened(whole) : undefined;
    const value = node.args[position];
    if (!isFixed(value)) return this.of(value, depth + 1);
    const exact = expressionOf(this.math.host, value);
    return this.loosened({ low: exact, high: exact });
  }

  of(value: Value, depth = 0): Span | undefined {
    const { math } = this;
    if (depth > MOST_DEPTH || !isOp(value, 'add', 'sub', 'mul', 'div', 'quotient', 'min', 'max'))
      return undefined;
    const a = this.operand(value, 0, depth);
    const b = a && this.operand(value, 1, depth);
    if (!a || !b) return undefined;
    const { op } = value;
    if (op === 'min' || op === 'max')
      return { low: math.apply(op, a.low, b.low), high: math.apply(op, a.high, b.high) };
    if (op === 'add' || op === 'sub') {
      const [toLow, toHigh] = op === 'add' ? [b.low, b.high] : [b.high, b.low];
      const size = math.apply('add', this.sizeOf(a), this.sizeOf(b));
      return this.loosened({ low: math.apply(op, a.low, toLow), high: math.apply(op, a.high, toHigh), size });
    }
    if (op !== 'mul') this.conditions.push(math.apply('lt', 0, b.low));
    const corners = [a.low, a.high].flatMap((x) =>
      [b.low, b.high].map((y) => math.apply(op === 'mul' ? op : 'div', x, y)),
    );
    const [low, high] = (['min', 'max'] as const).map((end) =>
      corners.reduce((x, y) => math.apply(end, x, y)),
    );
    return this.loosened({ low, high });
  }
}

/** `wholeAt` gives the interval of an operation's argument, if that is a whole number. */
export function roundedFloat(
  math: Intervals,
  value: Value,
  rounding: Rounding,
  wholeAt: Floats['wholeAt'],
): Interval {
  const floats = new Floats(math, wholeAt);
  const span = floats.of(value);
  if (!span || !math.host.assume(...floats.conditions)) return math.any;
  const whole = (end: HostExpression): HostExpression =>
    math.host.known(math.apply(rounding, end), -2 * LARGEST, 2 * LARGEST);
  return math.of(whole(span.low), whole(span.high));
}

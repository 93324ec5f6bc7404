/**
 * Interval arithmetic on whole numbers whose bounds are host expressions. Every result holds for every launch; the
 * sample is looked at only to choose between a tight bound and a cheap one.
 */
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { SourceOp } from '../../ir/ops.ts';

export interface Interval {
  readonly low: HostExpression;
  readonly high: HostExpression;
  /** True if the value may also be NaN. */
  readonly nan: boolean;
}

export type Limits = readonly [least: number, most: number];
export const I32: Limits = [-(2 ** 31), 2 ** 31 - 1];
export const U32: Limits = [0, 2 ** 32 - 1];
export const WORDS = { i32: I32, u32: U32 };
export const SAFE: Limits = [-(2 ** 53), 2 ** 53];

type Bound = HostExpression | number;
export type Rounding = 'floor' | 'ceil' | 'trunc' | 'round';

export const isFinite = ({ low, high }: Interval): boolean => low.least > -Infinity && high.most < Infinity;
const isFixed = ({ low, high }: Interval): boolean => low.kind === 'constant' && high.kind === 'constant';
export const isRegular = (interval: Interval): boolean => !interval.nan && isFinite(interval);

export class Intervals {
  readonly host: HostScope;
  readonly any: Interval;

  constructor(host: HostScope) {
    this.host = host;
    this.any = this.of(-Infinity, Infinity, true);
  }

  private bound(value: Bound, widest: 'least' | 'most'): HostExpression {
    if (typeof value === 'number') return this.host.constant(value + 0);
    // Past 2^53 no decision depends on the exact bound, so the launch need not compute it.
    return value.whole && !value.late && Math.abs(Number(value.sample)) <= 2 ** 53
      ? value
      : this.host.constant(value[widest]);
  }

  of(low: Bound, high: Bound, nan = false): Interval {
    return { low: this.bound(low, 'least'), high: this.bound(high, 'most'), nan };
  }

  apply(op: SourceOp, ...args: Bound[]): HostExpression {
    return this.host.apply(op, ...args);
  }

  /** The conditions for lying within limits. */
  within({ low, high, nan }: Interval, [least, most]: readonly [Bound, Bound]): HostExpression[] {
    return nan ? [this.host.constant(false)] : [this.apply('le', least, low), this.apply('le', high, most)];
  }

  /** `tight` for launches where the conditions hold, and `loose`, which always does, for the others. */
  private when(conditions: readonly HostExpression[], tight: () => Interval, loose: Interval): Interval {
    if (!conditions.every((one) => one.sample)) return loose;
    const all = conditions.reduce((a, b) => this.apply('both', a, b));
    const best = tight();
    if (all.kind === 'constant') return best;
    const pick = (side: 'low' | 'high'): HostExpression => {
      const clamped = this.apply('min', this.apply('max', best[side], loose.low), loose.high);
      const choice = this.apply('select', all, clamped, loose[side]);
      return choice.kind === 'constant' || !isFinite(loose)
        ? choice
        : this.host.known(choice, loose.low.least, loose.high.most);
    };
    return this.of(pick('low'), pick('high'), loose.nan);
  }

  join(a: Interval | undefined, b: Interval): Interval {
    return !a || a === b
      ? b
      : this.of(this.apply('min', a.low, b.low), this.apply('max', a.high, b.high), a.nan || b.nan);
  }

  meet(a: Interval, b: Interval): Interval {
    return this.of(this.apply('max', a.low, b.low), this.apply('min', a.high, b.high), a.nan && b.nan);
  }

  extreme(op: 'min' | 'max', a: Interval, b: Interval): Interval {
    return this.of(this.apply(op, a.low, b.low), this.apply(op, a.high, b.high), a.nan || b.nan);
  }

  neg(a: Interval): Interval {
    return this.of(this.apply('neg', a.high), this.apply('neg', a.low), a.nan);
  }

  abs(a: Interval): Interval {
    const { low, high } = this.neg(a);
    return this.of(
      this.apply('max', this.apply('max', a.low, low), 0),
      this.apply('max', a.high, high),
      a.nan,
    );
  }

  add(a: Interval, b: Interval): Interval {
    const side = (x: HostExpression, y: HostExpression, infinity: number): Bound =>
      Math.abs(Number(x.sample)) === Infinity || Math.abs(Number(y.sample)) === Infinity
        ? infinity
        : this.host.apply('add', x, y);
    const opposite =
      (a.low.least === -Infinity && b.high.most === Infinity) ||
      (b.low.least === -Infinity && a.high.most === Infinity);
    return this.of(side(a.low, b.low, -Infinity), side(a.high, b.high, Infinity), a.nan || b.nan || opposite);
  }

  mul(a: Interval, b: Interval): Interval {
    const positive = a.low.least >= 0 && b.low.least >= 0;
    if (!isFinite(a) || !isFinite(b)) {
      const mayBeZero = (one: Interval): boolean => one.low.least <= 0 && one.high.most >= 0;
      return this.of(
        positive ? 0 : -Infinity,
        Infinity,
        a.nan || b.nan || (!isFinite(a) && mayBeZero(b)) || (!isFinite(b) && mayBeZero(a)),
      );
    }
    const product = (x: HostExpression, y: HostExpression): HostExpression =>
      [x, y].some((one) => one.kind === 'constant' && one.sample === 0)
        ? this.host.constant(0)
        : this.apply('mul', x, y);
    if (positive) return this.of(product(a.low, b.low), product(a.high, b.high), a.nan || b.nan);
    if (b.low === b.high && b.low.least >= 0)
      return this.of(product(a.low, b.low), product(a.high, b.low), a.nan || b.nan);
    const corners = [...new Set([a.low, a.high].flatMap((x) => [b.low, b.high].map((y) => product(x, y))))];
    const [low, high] = (['min', 'max'] as const).map((op) => corners.reduce((x, y) => this.apply(op, x, y)));
    return this.of(low, high, a.nan || b.nan);
  }

  /** `a % b`, where `b` is known not to be zero. */
  rem(a: Interval, b: Interval): Interval {
    const most = this.apply('add', this.abs(b).high, -1);
    const low = this.apply('min', this.apply('max', a.low, this.apply('neg', most)), 0);
    return this.of(low, this.apply('max', this.apply('min', a.high, most), 0), !isRegular(a) || b.nan);
  }

  /** `a / b` made whole, where `b` is known not to be zero. */
  divide(rounding: Rounding, a: Interval, b: Interval): Interval {
    if (!isRegular(a) || b.nan) return this.any;
    if (isFixed(a) && isFixed(b) && b.low.least > 0) {
      const ends = [a.low.least, a.high.most].flatMap((x) =>
        [b.low.least, b.high.most].map((y) => Math[rounding](x / y)),
      );
      return this.of(Math.min(...ends), Math.max(...ends));
    }
    const size = this.abs(a).high;
    const loose = this.of(a.low.least >= 0 && b.low.least >= 0 ? 0 : this.apply('neg', size), size);
    const tight = (): Interval => {
      const divisors = [...new Set([this.apply('max', b.low, 1), this.apply('max', b.high, 1)])];
      const side = (op: 'min' | 'max', dividend: HostExpression): HostExpression => {
        const all = divisors.map((one) => {
          const result = this.apply(rounding, this.apply('div', dividend, one));
          const ends = [dividend.least, dividend.most].flatMap((x) =>
            [one.least, one.most].map((y) => Math[rounding](x / y)),
          );
          const [least, most] = [Math.min(...ends), Math.max(...ends)];
          return least === most ? this.host.constant(least + 0) : this.host.known(result, least, most);
        });
        return all.reduce((x, y) => this.apply(op, x, y));
      };
      return this.of(side('min', a.low), side('max', a.high));
    };
    return this.when([this.apply('le', 0, b.low)], tight, loose);
  }

  /** What `| 0` or `>>> 0` leaves. */
  wrap(a: Interval, limits: Limits): Interval {
    if (!a.nan && a.low.least >= limits[0] && a.high.most <= limits[1]) return a;
    return this.when(this.within(a, limits), () => a, this.of(...limits));
  }

  /** `and`, `or` and `xor` of 32-bit values. */
  bitwise(op: 'and' | 'or' | 'xor', left: Interval, right: Interval): Interval {
    const [a, b] = [this.wrap(left, I32), this.wrap(right, I32)];
    const natural = [a, b].filter((one) => one.low.least >= 0);
    if (op === 'and') {
      if (isFixed(a) && isFixed(b) && natural.length > 0)
        return this.of(0, Math.min(...natural.map((one) => one.high.most)));
      const full = this.of(...I32);
      return [a, b].reduce(
        (all, one) =>
          this.meet(
            all,
            this.when([this.apply('le', 0, one.low)], () => this.of(0, one.high), full),
          ),
        full,
      );
    }
    if (b.low === b.high && b.low.kind === 'constant' && b.low.sample === 0) return a;
    const filled = (most: number): number => 2 ** (32 - Math.clz32(most)) - 1;
    const most = filled(Math.max(a.high.most, b.high.most, -a.low.least - 1, -b.low.least - 1, 0));
    const sum = (): Interval => this.of(0, this.apply('min', this.apply('add', a.high, b.high), most));
    return this.when(
      [this.apply('le', 0, a.low), this.apply('le', 0, b.low)],
      sum,
      this.of(natural.length === 2 ? 0 : -most - 1, most),
    );
  }

  shift(op: 'shl' | 'shr' | 'ushr', value: Interval, count: Interval): Interval {
    const [least, most] =
      isRegular(count) && count.low.least >= 0 && count.high.most <= 31
        ? [count.low.least, count.high.most]
        : [0, 31];
    const factor = this.of(2 ** least, 2 ** most);
    if (op === 'shl') return this.wrap(this.mul(this.wrap(value, I32), factor), I32);
    return this.divide('floor', this.wrap(value, op === 'shr' ? I32 : U32), factor);
  }
}

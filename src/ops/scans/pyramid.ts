/**
 * The totals of each 64 elements, then of each 64 of those, and so on. Any stretch is folded from a few of them, in
 * order, and by a tree that depends on nothing but its place.
 */
import { f64, i64, library, parallel, type ScalarType } from 'isokernel';
import type { Call } from '../core/call.ts';
import { isBig, isFloat } from '../core/elements.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { chooses, type Combine, combineOf, type Combiner, widened } from './combiners.ts';

const SHIFT = 6;
export const FAN = 2 ** SHIFT;

export class Pyramid {
  readonly combine: Combine;
  readonly x: Flat;
  /** Each level in turn. The last has one total. */
  readonly totals: Flat;

  constructor(combine: Combine, x: Flat, totals: Flat) {
    this.combine = combine;
    this.x = x;
    this.totals = totals;
  }

  totalAt(n: number): number {
    return this.totals[n];
  }

  keep(n: number, total: number): void {
    this.totals[n] = total;
  }

  totalOf(first: number, count: number): number {
    const { combine, x } = this;
    let total = x[first];
    for (let k = 1; k < count; k++) total = combine(total, x[first + k]);
    return total;
  }

  /** The total of 64 totals, or of those before `end`. */
  merged(first: number, end: number): number {
    let total = this.totalAt(first);
    for (let i = first + 1; i < Math.min(first + FAN, end); i++) total = this.combine(total, this.totalAt(i));
    return total;
  }

  /** `x` is not empty. Each of the first totals is of `run` elements, and `fold` needs that to be 64. */
  build(run: number): void {
    const { x } = this;
    const whole = Math.floor(x.length / run);
    let count = Math.ceil(x.length / run);
    for (const n of parallel(whole)) this.keep(n, this.totalOf(n * run, run));
    if (whole < count) this.keep(whole, this.totalOf(whole * run, x.length - whole * run));
    let start = 0;
    while (count > FAN) {
      const [first, end] = [start, start + count];
      count = ((count - 1) >> SHIFT) + 1;
      for (const n of parallel(count)) this.keep(end + n, this.merged(first + n * FAN, end));
      start = end;
    }
    if (count > 1) this.keep(start + count, this.merged(start, start + count));
  }

  /** The result for `[from, to)`, which is not empty. It works inwards from both ends. */
  fold(from: number, to: number): number {
    const { combine, x } = this;
    let left = x[from];
    if (from + 1 === to) return left;
    let right = x[to - 1];
    let low = from + 1;
    let high = to - 1;
    for (; low < high && low % FAN !== 0; low++) left = combine(left, x[low]);
    for (; low < high && high % FAN !== 0; high--) right = combine(x[high - 1], right);
    for (let start = 0, count = x.length; low < high; start += count) {
      count = ((count - 1) >> SHIFT) + 1;
      low >>= SHIFT;
      high >>= SHIFT;
      for (; low < high && low % FAN !== 0; low++) left = combine(left, this.totalAt(start + low));
      for (; low < high && high % FAN !== 0; high--) right = combine(this.totalAt(start + high - 1), right);
    }
    return combine(left, right);
  }
}

/** For integers on a device with no f64: it keeps its totals as i64, so that they stay exact. */
class WholePyramid extends Pyramid {
  override totalAt(n: number): number {
    return Number(this.totals[n]);
  }

  override keep(n: number, total: number): void {
    this.totals[n] = BigInt(total) as never;
  }
}

/** The type that holds the results of `op` without loss. */
export const resultTypeOf = (op: Combiner<never>, type: ScalarType): ScalarType =>
  chooses(op) || isBig(type) ? type : isFloat(type) ? widened(type) : f64;

/** One that is yet to be built. */
export function pyramidOf(call: Call, op: Combiner<never>, x: Tensor, run: number): Pyramid {
  let size = 1;
  for (let count = Math.ceil(x.size / run); count > 1; count = Math.ceil(count / FAN)) size += count;
  const type = resultTypeOf(op, x.type);
  const isWhole = type === f64 && x.type !== f64 && !call.device.capabilities.f64;
  return new (isWhole ? WholePyramid : Pyramid)(
    combineOf(call, op, type),
    x.data,
    call.scratch(isWhole ? i64 : type, size).data,
  );
}

library(() => ({ parallel, SHIFT, FAN, Pyramid, WholePyramid }));

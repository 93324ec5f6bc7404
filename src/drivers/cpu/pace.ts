/** Learns which launches of a variant are short, from their inputs: its lengths, extents and scalars. */
import type { Pace } from '../../device/artifact.ts';

/** In milliseconds. A longer launch would hold up the event loop, and gives under 3% of its time to move off it. */
export const LONG = 4;

/** A launch that takes less is not timed every time, and vouches for launches with inputs twice as large. */
const [TINY, SHORT] = [0.01, LONG / 16];

const UNTIMED_LAUNCHES = 15;

/** After a launch was long though its inputs did not say so, this many in a row must be short. */
const PROBATION = 32;

/** What leaving this thread may cost: milliseconds for inputs that are new or known, or a share of a long launch. */
const ALLOWANCE = { unknown: 2, known: 0.05, share: 0.1 };

export class LearntPace implements Pace {
  /** True if the latest launch that was timed was long. */
  wasLong = false;
  private readonly limits: Float64Array;
  private lastLong = 0;
  private owed = 1;
  private untimed = 0;
  private began = 0;

  constructor(inputs: number) {
    this.limits = new Float64Array(inputs);
  }

  private covers(exchange: Float64Array): boolean {
    const { limits } = this;
    for (let at = 0; at < limits.length; at++) if (Math.abs(exchange[at]) > limits[at]) return false;
    return true;
  }

  admits(exchange: Float64Array): boolean {
    if (this.owed > 0 || !this.covers(exchange)) return false;
    if (--this.untimed < 0) this.began = performance.now();
    return true;
  }

  ended(exchange: Float64Array): void {
    if (this.untimed < 0) this.learn(exchange, performance.now() - this.began);
  }

  /** The milliseconds that it is worth to run a launch elsewhere, if it is not admitted. */
  allowance(exchange: Float64Array): number {
    if (this.covers(exchange) && !this.wasLong) return ALLOWANCE.known;
    return Math.max(this.wasLong ? ALLOWANCE.known : ALLOWANCE.unknown, ALLOWANCE.share * this.lastLong);
  }

  learn(exchange: Float64Array, milliseconds: number): void {
    const { limits } = this;
    this.wasLong = milliseconds > LONG;
    this.untimed = milliseconds < TINY ? UNTIMED_LAUNCHES : 0;
    if (this.wasLong) {
      this.lastLong = milliseconds;
      if (this.covers(exchange)) this.owed = PROBATION;
      return;
    }
    if (this.owed > 0) this.owed--;
    else if (this.covers(exchange)) return;
    const room = milliseconds < SHORT ? 2 : 1.125;
    for (let at = 0; at < limits.length; at++)
      limits[at] = Math.max(limits[at], room * (Math.abs(exchange[at]) || 0));
  }
}

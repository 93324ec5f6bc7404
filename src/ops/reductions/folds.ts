/**
 * What each reduction does with one line of elements. A fold's loops are parallel ones, so it has the whole device when
 * it stands alone, a workgroup inside `groups`, and one thread inside `parallel`.
 */
// oxlint-disable no-self-compare
import { library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';

/** `length` elements, `step` apart. */
export class Line {
  readonly array: Flat;
  readonly first: number;
  readonly length: number;
  readonly step: number;

  constructor(array: Flat, first: number, length: number, step: number) {
    this.array = array;
    this.first = first;
    this.length = length;
    this.step = step;
  }

  at(k: number): number {
    return this.array[this.first + k * this.step];
  }
}

/** What is known of a part of a line. `extra` is an index or a sum of squares, or else 0. */
export interface State {
  readonly value: number;
  readonly extra: number;
}

export interface Fold {
  /** The state of elements `[from, to)`, of which there is one at least. */
  fold(line: Line, from: number, to: number): State;
  /** The state of a whole line, from those of its parts. */
  merge(values: Line, extras: Line): State;
  finish(state: State, length: number): number;
}

export class Sum implements Fold {
  fold(line: Line, from: number, to: number): State {
    let value = typeof line.at(from) === 'bigint' ? (0n as never) : 0;
    for (const k of parallel([from, to])) value += line.at(k);
    return { value, extra: 0 };
  }

  merge(values: Line, _extras: Line): State {
    return this.fold(values, 0, values.length);
  }

  finish({ value }: State, _length: number): number {
    return value;
  }
}

export class Mean extends Sum {
  override finish({ value }: State, length: number): number {
    return Number(value) / length;
  }
}

export class Least extends Sum {
  override fold(line: Line, from: number, to: number): State {
    let value = line.at(from);
    for (const k of parallel([from, to])) {
      const item = line.at(k);
      if (typeof item !== 'bigint') value = Math.min(value, item);
      else if (item < value) value = item;
    }
    return { value, extra: 0 };
  }
}

export class Greatest extends Sum {
  override fold(line: Line, from: number, to: number): State {
    let value = line.at(from);
    for (const k of parallel([from, to])) {
      const item = line.at(k);
      if (typeof item !== 'bigint') value = Math.max(value, item);
      else if (item > value) value = item;
    }
    return { value, extra: 0 };
  }
}

/** The first NaN wins, and else the first of the least. */
export class IndexOfLeast implements Fold {
  beats(item: number, best: number): boolean {
    return item < best;
  }

  /** `first` is the element at `from`, or one that does not beat it. */
  indexIn(line: Line, from: number, to: number, first: number): number {
    let best = first;
    let at = from;
    let firstNaN = to;
    for (const k of parallel([from, to])) {
      const item = line.at(k);
      if (this.beats(item, best)) {
        best = item;
        at = k;
      }
      if (item !== item) firstNaN = Math.min(firstNaN, k);
    }
    return firstNaN < to ? firstNaN : at;
  }

  fold(line: Line, from: number, to: number): State {
    const extra = this.indexIn(line, from, to, line.at(from));
    return { value: line.at(extra), extra };
  }

  merge(values: Line, extras: Line): State {
    const { value, extra: part } = this.fold(values, 0, values.length);
    return { value, extra: extras.at(part) };
  }

  finish({ extra }: State): number {
    return extra;
  }
}

export class IndexOfGreatest extends IndexOfLeast {
  override beats(item: number, best: number): boolean {
    return item > best;
  }
}

/** The mean of this many elements is within a small part of a deviation from that of all. */
const SAMPLES = 32;

/** Sums the distances from a point near the mean, and their squares, so that one pass loses nothing far from zero. */
export class Variance implements Fold {
  readonly correction: number;

  constructor(correction: number) {
    this.correction = correction;
  }

  distance(item: number, from: number): number {
    return item - from;
  }

  moved(from: number, distance: number): number {
    return from + distance;
  }

  /**
   * The mean of one element from each stretch of the line. They are taken at uneven places, and the least and the greatest
   * are left out, so that no period or outlier misleads it.
   */
  centreOf(line: Line): number {
    const count = Math.min(SAMPLES, line.length);
    const stretch = Math.floor(line.length / count);
    const origin = line.at(0);
    let [total, least, most] = [0, 0, 0];
    for (let n = 0; n < count; n++) {
      const sample = this.distance(
        line.at(n * stretch + ((Math.imul(n + 1, 0x9e3779b1) >>> 1) % stretch)),
        origin,
      );
      total += sample;
      least = n === 0 ? sample : Math.min(least, sample);
      most = n === 0 ? sample : Math.max(most, sample);
    }
    return this.moved(origin, count > 2 ? (total - least - most) / (count - 2) : 0);
  }

  fold(line: Line, from: number, to: number): State {
    const centre = this.centreOf(line);
    let value = 0;
    let extra = 0;
    for (const k of parallel([from, to])) {
      const distance = this.distance(line.at(k), centre);
      value += distance;
      extra += distance * distance;
    }
    return { value, extra };
  }

  merge(values: Line, extras: Line): State {
    let value = 0;
    let extra = 0;
    for (const k of parallel(values.length)) {
      value += values.at(k);
      extra += extras.at(k);
    }
    return { value, extra };
  }

  finish({ value, extra }: State, length: number): number {
    return Math.max(extra - value * (value / length), 0) / Math.max(length - this.correction, 0);
  }
}

/** For integers that would be rounded as floats: it subtracts them first. */
export class WholeVariance extends Variance {
  override distance(item: number, from: number): number {
    return Number(BigInt(item) - BigInt(from));
  }

  override moved(from: number, distance: number): number {
    return (BigInt(from) + BigInt(Math.round(distance))) as never;
  }
}

library(() => ({
  parallel,
  SAMPLES,
  Line,
  Sum,
  Mean,
  Least,
  Greatest,
  IndexOfLeast,
  IndexOfGreatest,
  Variance,
  WholeVariance,
}));

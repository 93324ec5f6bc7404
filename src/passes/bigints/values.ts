/** How a bigint is held in machine words, and how it gets into them and out. */
import type { Builder } from '../../ir/builder.ts';
import { constant, FALSE, TRUE } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import type { Type } from '../../ir/types.ts';
import { CONVERTIBLE } from './numbers.ts';
import { type Pair, Pairs, word } from './pairs.ts';
import {
  checked,
  contains,
  fitsWord,
  isSigned,
  MACHINE,
  meet,
  pairRange,
  type Range,
  spanning,
  wordType,
} from './ranges.ts';

/**
 * `low` is always the value modulo 2^64. Unless `lost`, the pair is the whole value, with a sign if the range has
 * one. A value whose range fits a word is never lost.
 */
export interface Big extends Pair {
  readonly lost: Value;
  readonly range: Range;
}

const WRAP_HINT =
  'If it is meant to wrap, write `BigInt.asUintN(64, x)` or `BigInt.asIntN(64, x)` around the arithmetic.';

export function literal(value: bigint): Big {
  const range = spanning(value);
  return {
    low: word(value),
    high: word(value >> 64n),
    lost: constant(!contains(pairRange(range), range)),
    range,
  };
}

/** The types of the parameters that carry a value of this range. */
export const partTypes = (range: Range): Type[] => (fitsWord(range) ? ['u64'] : ['u64', 'u64', 'bool']);

export class Values {
  readonly builder: Builder;
  readonly pairs: Pairs;
  /** Builds the condition under which what is being computed has any effect. Nothing raises outside it. */
  private readonly matters: () => Value;

  constructor(builder: Builder, matters: () => Value) {
    this.builder = builder;
    this.pairs = new Pairs(builder);
    this.matters = matters;
  }

  /** `rest` is called only if the range needs more than a word. */
  make(range: Range, low: Value, rest: () => { high: Value; lost: Value }): Big {
    if (range.least === range.most) return literal(range.least);
    if (!fitsWord(range)) return { ...rest(), low, range };
    return { low, high: this.pairs.extension(low, isSigned(range)), lost: FALSE, range };
  }

  fromPair(range: Range, { low, high }: Pair, lost: Value = FALSE): Big {
    return this.make(range, low, () => ({ high, lost }));
  }

  /** From an `i64` or a `u64` that is the whole value. */
  fromWord(value: Value, range: Range = MACHINE[value.type === 'i64' ? 'i64' : 'u64']): Big {
    const low = this.pairs.as('u64', value);
    return this.make(range, low, () => ({
      high: this.pairs.extension(low, value.type === 'i64'),
      lost: FALSE,
    }));
  }

  /** The same value, of which more is known. */
  narrowed(value: Big, range: Range): Big {
    return contains(range, value.range) ? value : this.fromPair(meet(value.range, range), value, value.lost);
  }

  /** The same value as one of a range that holds it, which may have a sign where its own has none. */
  widened(value: Big, range: Range): Big {
    const needsTopBit = isSigned(range) && !isSigned(value.range) && value.range.most > pairRange(range).most;
    const lost = needsTopBit ? this.any(value.lost, this.pairs.hasTopBit(value.high)) : value.lost;
    return { ...value, lost, range };
  }

  toParts(value: Big, range: Range): Value[] {
    return fitsWord(range) ? [value.low] : [value.low, value.high, this.widened(value, range).lost];
  }

  fromParts([low, high, lost]: readonly Value[], range: Range): Big {
    return this.make(range, low, () => ({ high, lost }));
  }

  any(...conditions: Value[]): Value {
    return conditions.reduce((a, b) => this.pairs.op('either', a, b));
  }

  /** Each `%` in the message shows one of the holes. */
  raiseIf(condition: Value, message: string, hint: string = WRAP_HINT, holes: Value[] = []): void {
    const { builder, pairs } = this;
    if (builder.resolve(condition) === FALSE) return;
    builder.require(
      pairs.op('not', pairs.op('both', this.matters(), condition)),
      message.split('%'),
      holes,
      hint,
    );
  }

  /** For a user that needs all of the value. It needs it only where `when` holds. */
  exact(value: Big, when: Value = TRUE): Big {
    this.raiseIf(
      this.pairs.op('both', when, value.lost),
      'A bigint that is needed in full here has overflowed.',
    );
    return this.fromPair(checked(value.range), value);
  }

  isNegative({ low, high, range }: Big): Value {
    return isSigned(range) ? this.pairs.hasTopBit(fitsWord(range) ? low : high) : FALSE;
  }

  magnitude(value: Big): Pair {
    const { low, high } = this.pairs.negateIf(this.isNegative(value), value);
    return { low, high: contains(CONVERTIBLE, value.range) ? word(0n) : high };
  }

  /** True unless the low word, as this type, is the whole value. */
  exceeds(value: Big, type: 'i64' | 'u64'): Value {
    const { pairs } = this;
    if (contains(MACHINE[type], value.range)) return FALSE;
    const { high, lost } = this.widened(value, MACHINE[type]);
    return this.any(lost, pairs.op('not', pairs.op('eq', high, pairs.extension(value.low, type === 'i64'))));
  }

  /** As one word of this type, or raises. */
  toWord(value: Big, type: 'i64' | 'u64', message: string, hint?: string): Value {
    this.raiseIf(this.exceeds(value, type), message, hint);
    return this.pairs.as(type, value.low);
  }

  /** `BigInt(value)`, for a whole number of this range. */
  fromNumber(value: Value, range: Range): Big {
    const { builder, pairs } = this;
    if (fitsWord(range)) return this.fromWord(builder.op('toBigInt', [value], wordType(range)), range);
    if (!contains(CONVERTIBLE, range)) {
      const fits = pairs.op(
        'both',
        builder.math('le', -(2 ** 63), value),
        builder.math('lt', value, 2 ** 64),
      );
      const hint = 'Convert a smaller number, and shift or multiply the bigint.';
      this.raiseIf(pairs.op('not', fits), '% is too large to become a bigint of 64 bits.', hint, [value]);
    }
    const isNegative = builder.math('lt', value, 0);
    const [signed, unsigned] = (['i64', 'u64'] as const).map((type) =>
      this.fromWord(builder.op('toBigInt', [value], type)),
    );
    return this.fromPair(meet(range, CONVERTIBLE), pairs.select(isNegative, signed, unsigned));
  }

  toNumber(unchecked: Big): Value {
    const { builder, pairs } = this;
    const value = this.exact(unchecked);
    const type = (['i32', 'u32', 'i64', 'u64'] as const).find((one) => contains(MACHINE[one], value.range));
    if (type) return pairs.op('toNumber', pairs.as(type, value.low));
    const magnitude = pairs.toNumber(this.magnitude(value));
    return pairs.op('select', this.isNegative(value), builder.math('sub', 0, magnitude), magnitude);
  }
}

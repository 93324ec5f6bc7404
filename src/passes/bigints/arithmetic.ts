/** JavaScript's operators on bigints that are held in words. */
import { InternalError } from '../../diagnostics/errors.ts';
import { constant, FALSE, TRUE } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import { type Distance, type Pair, type Pairs, word, ZERO } from './pairs.ts';
import {
  ANY,
  bitLength,
  contains,
  fitsWord,
  isSigned,
  join,
  MACHINE,
  NATURAL,
  pairRange,
  type Range,
  rangeOfResult,
  signedRange,
  spanning,
  wordType,
} from './ranges.ts';
import { type Big, literal, type Values } from './values.ts';

/** The sum or difference of two such values cannot overflow a pair. */
const SAFE_TERMS = signedRange(127n);
/** Leaves room for the rounding of a product of two estimates. */
const MARGIN = 1 - 2 ** -40;

const fitsPair = (range: Range): boolean => contains(pairRange(range), range);
const constantOf = ({ range }: Big): bigint | undefined =>
  range.least === range.most ? range.least : undefined;

export class Arithmetic {
  private readonly values: Values;
  private readonly pairs: Pairs;

  constructor(values: Values) {
    this.values = values;
    this.pairs = values.pairs;
  }

  /** The width of `asIntN` and `asUintN` is given as a bigint. */
  apply(op: Op, a: Big, b: Big = a): Big {
    const range = rangeOfResult(op, a.range, b.range);
    switch (op) {
      case 'neg':
        return this.apply('sub', literal(0n), a);
      case 'add':
      case 'sub':
        return this.sum(op, a, b, range);
      case 'mul':
        return this.product(a, b, range);
      case 'and':
      case 'or':
      case 'xor':
        return this.bitwise(op, a, b, range);
      case 'shl':
      case 'shr':
        return this.shift(op, a, this.values.exact(b), range);
      case 'div':
      case 'rem':
        return this.divide(op, a, b, range);
      case 'pow':
        return this.values.narrowed(this.power(a, b), range);
      case 'asIntN':
      case 'asUintN':
        return range === b.range ? b : this.truncate(b, a.range.most, range);
      default:
        throw new InternalError(`\`${op}\` does not apply to bigints.`);
    }
  }

  select(condition: Value, a: Big, b: Big): Big {
    const { values, pairs } = this;
    const range = join(a.range, b.range);
    const [whenTrue, whenFalse] = [a, b].map((one) => values.toParts(one, range));
    return values.fromParts(
      whenTrue.map((part, n) => pairs.op('select', condition, part, whenFalse[n])),
      range,
    );
  }

  compare(op: 'eq' | 'lt' | 'le', left: Big, right: Big): Value {
    const { values, pairs } = this;
    const { least, most } = rangeOfResult('sub', left.range, right.range);
    if (least > 0n || (op === 'lt' && least === 0n)) return FALSE;
    if (most < 0n || (op === 'le' && most === 0n)) return constant(op !== 'eq');
    const [a, b] = [values.exact(left), values.exact(right)];
    const range = join(a.range, b.range);
    if (fitsWord(range))
      return pairs.op(op, pairs.as(wordType(range), a.low), pairs.as(wordType(range), b.low));
    if (op === 'le') return pairs.op('not', this.compare('lt', b, a));
    const sameSign = pairs.op('eq', values.isNegative(a), values.isNegative(b));
    if (op === 'eq') return pairs.op('both', sameSign, pairs.equal(a, b));
    return pairs.op('select', sameSign, pairs.less(a, b), values.isNegative(a));
  }

  private sum(op: 'add' | 'sub', a: Big, b: Big, range: Range): Big {
    const { values, pairs } = this;
    if (constantOf(b) === 0n) return a;
    if (constantOf(a) === 0n && op === 'add') return b;
    const isLarge = ({ high, range: own }: Big): Value => {
      if (fitsPair(range) || contains(SAFE_TERMS, own)) return FALSE;
      return isSigned(own)
        ? pairs.hasTopBit(pairs.op('add', high, 1n << 62n))
        : pairs.op('le', 1n << 62n, high);
    };
    return values.make(range, pairs.op(op, a.low, b.low), () => ({
      high: (op === 'add' ? pairs.add(a, b) : pairs.subtract(a, b)).high,
      lost: values.any(a.lost, b.lost, isLarge(a), isLarge(b)),
    }));
  }

  private product(a: Big, b: Big, range: Range): Big {
    const { values, pairs } = this;
    if (constantOf(a) === 1n) return b;
    if (constantOf(b) === 1n) return a;
    const overflows = (): Value => {
      const size = pairs.op('mul', pairs.estimate(values.magnitude(a)), pairs.estimate(values.magnitude(b)));
      return values.builder.math('le', Number(pairRange(range).most) * MARGIN, size);
    };
    return values.make(range, pairs.op('mul', a.low, b.low), () => ({
      high: pairs.multiply(a, b).high,
      lost: values.any(a.lost, b.lost, fitsPair(range) ? FALSE : overflows()),
    }));
  }

  private bitwise(op: 'and' | 'or' | 'xor', a: Big, b: Big, range: Range): Big {
    const { values, pairs } = this;
    const keepsAll = op === 'and' && b.low === word(-1n);
    return values.make(range, keepsAll ? a.low : pairs.op(op, a.low, b.low), () => ({
      high: pairs.op(op, a.high, b.high),
      lost: values.any(values.widened(a, range).lost, values.widened(b, range).lost),
    }));
  }

  private truncate({ low }: Big, bits: bigint, range: Range): Big {
    const { values, pairs } = this;
    if (bits === 64n) return values.fromParts([low], range);
    if (!isSigned(range)) return values.fromParts([pairs.op('and', low, range.most)], range);
    const spare = word(64n - bits);
    return values.fromParts([pairs.shiftWordRight(pairs.op('shl', low, spare), spare, true)], range);
  }

  private shift(op: 'shl' | 'shr', value: Big, count: Big, range: Range): Big {
    const { values } = this;
    const [forwards, backwards] = op === 'shl' ? (['left', 'right'] as const) : (['right', 'left'] as const);
    const move = (direction: 'left' | 'right', bits: Big, when: Value): Big => {
      const natural = values.narrowed(bits, NATURAL);
      if (constantOf(natural) === 0n) return value;
      return direction === 'left'
        ? this.shiftLeft(value, natural)
        : this.shiftRight(values.exact(value, when), natural);
    };
    if (!isSigned(count.range)) return values.narrowed(move(forwards, count, TRUE), range);
    const isNegative = values.isNegative(count);
    const size = values.fromPair(spanning(0n, -count.range.least), values.magnitude(count));
    const back = move(backwards, size, isNegative);
    if (count.range.most < 0n) return values.narrowed(back, range);
    const forth = move(forwards, count, this.pairs.op('not', isNegative));
    return values.narrowed(this.select(isNegative, back, forth), range);
  }

  private distance(count: Big): Distance {
    const isBelow = (limit: bigint): Value => this.compare('lt', count, literal(limit));
    return { bits: this.pairs.op('select', isBelow(128n), count.low, 128n), isShort: isBelow(64n) };
  }

  private shiftLeft(value: Big, count: Big): Big {
    const { values, pairs } = this;
    const [range, distance] = [rangeOfResult('shl', value.range, count.range), this.distance(count)];
    const moved = pairs.shiftLeft(value, distance);
    if (fitsPair(range)) return values.fromPair(range, moved, value.lost);
    const isKept = pairs.equal(pairs.shiftRight(moved, distance, isSigned(range)), value);
    return values.fromPair(range, moved, values.any(value.lost, pairs.op('not', isKept)));
  }

  private shiftRight(value: Big, count: Big): Big {
    const { values, pairs } = this;
    const [range, distance] = [rangeOfResult('shr', value.range, count.range), this.distance(count)];
    const signed = isSigned(value.range);
    if (!fitsWord(value.range)) return values.fromPair(range, pairs.shiftRight(value, distance, signed));
    const moved = pairs.shiftWordRight(value.low, pairs.op('and', distance.bits, 63n), signed);
    return values.fromParts([pairs.op('select', distance.isShort, moved, value.high)], range);
  }

  private divide(op: 'div' | 'rem', dividend: Big, divisor: Big, range: Range): Big {
    const { values, pairs } = this;
    const fixed = constantOf(divisor) ?? 0n;
    const exponent = fixed > 0n && (fixed & (fixed - 1n)) === 0n ? literal(bitLength(fixed) - 1n) : undefined;
    const byShifting = (natural: Big, bits: Big): Big =>
      op === 'div' ? this.apply('shr', natural, bits) : this.apply('and', natural, literal(fixed - 1n));
    if (exponent && !isSigned(dividend.range)) {
      const result = byShifting(dividend, exponent);
      return values.narrowed(op === 'div' ? values.exact(result) : result, range);
    }

    const a = values.exact(dividend);
    const both = join(a.range, divisor.range);
    // The quotient of the least `i64` and -1 does not fit, and processors trap on the remainder too.
    const traps = a.range.least === MACHINE.i64.least && contains(divisor.range, spanning(-1n));
    if (fitsWord(both) && !traps) {
      const type = wordType(both);
      return values.fromWord(pairs.op(op, pairs.as(type, a.low), pairs.as(type, divisor.low)), range);
    }

    const size = values.fromPair(spanning(0n, -a.range.least, a.range.most), values.magnitude(a));
    const result = exponent ? byShifting(size, exponent) : this.divideMagnitudes(op, size, divisor);
    const signsDiffer = pairs.op('not', pairs.op('eq', values.isNegative(a), values.isNegative(divisor)));
    const isNegative = op === 'div' ? signsDiffer : values.isNegative(a);
    const overflows = fitsPair(range) ? FALSE : pairs.hasTopBit(result.high);
    return values.fromPair(range, pairs.negateIf(isNegative, result), op === 'div' ? overflows : FALSE);
  }

  private divideMagnitudes(op: 'div' | 'rem', dividend: Pair, divisor: Big): Pair {
    const { values, pairs } = this;
    const { low, high } = values.magnitude(divisor);
    values.raiseIf(
      values.any(divisor.lost, pairs.isNonZero(high)),
      'A bigint divisor does not fit in 64 bits.',
    );
    const { quotient, remainder } = pairs.divide(dividend, low);
    return op === 'div' ? quotient : { low: remainder, high: ZERO };
  }

  /** The frontend has checked that the exponent is not negative. */
  private power(base: Big, exponent: Big): Big {
    const { values, pairs } = this;
    const { builder } = values;
    const count = values.toWord(exponent, 'u64', 'A bigint exponent does not fit in 64 bits.');
    if (constantOf(base) === 2n) return this.apply('shl', literal(1n), values.fromWord(count));
    if (count.kind === 'constant') {
      let result = literal(1n);
      for (const bit of BigInt(count.value).toString(2)) {
        result = this.apply('mul', result, result);
        if (bit === '1') result = this.apply('mul', result, base);
      }
      return result;
    }
    const range = isSigned(base.range) ? ANY : NATURAL;
    const one = values.toParts(literal(1n), range);
    const { label } = builder.block(one, (end) =>
      builder.loop([count, ...one, ...values.toParts(base, range)], ([left, ...carried]) => {
        builder.if(pairs.op('eq', left, 0n), () => builder.jump(end, carried.slice(0, one.length)));
        const [result, square] = [0, one.length].map((at) => values.fromParts(carried.slice(at), range));
        const isOdd = pairs.isNonZero(pairs.op('and', left, 1n));
        const next = [
          this.select(isOdd, this.apply('mul', result, square), result),
          this.apply('mul', square, square),
        ];
        return [pairs.op('shr', left, 1n), ...next.flatMap((value) => values.toParts(value, range))];
      }),
    );
    return values.fromParts(label.parameters, range);
  }
}

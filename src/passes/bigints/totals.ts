/** Sums, products and bitwise reductions of bigints, as reductions of words that may be combined in any order. */
import { constant, FALSE } from '../../ir/constants.ts';
import type { Combiner, Value } from '../../ir/nodes.ts';
import { Arithmetic } from './arithmetic.ts';
import { word, ZERO } from './pairs.ts';
import { contains, fitsWord, pairRange, type Range, rangeOfTotal } from './ranges.ts';
import { type Big, literal, type Values } from './values.ts';

export interface Total {
  /** What one iteration gives to each machine reduction. */
  readonly terms: readonly { readonly op: Combiner; readonly value: Value }[];
  /** Builds the bigint from the reductions' results, after the loop. */
  finish(results: readonly Value[]): Big;
}

/** A product whose estimate is below this has a magnitude that fits a word. */
const LARGEST_PRODUCT = 2 ** 64 * (1 - 2 ** -40);

/** Sums the terms digit by digit, with digits so short that no sum can wrap. */
function sum(values: Values, term: Big, count: bigint, range: Range): Total {
  const { pairs } = values;
  const arithmetic = new Arithmetic(values);
  const width = count <= 1n << 32n ? 32n : 16n;
  const digits: Big[] = [];
  // The digits are those of the pair even if it has overflowed, so that the low word of the sum is right.
  const held = pairRange(term.range);
  let rest = values.fromPair(contains(held, term.range) ? term.range : held, term);
  while (!fitsWord(rangeOfTotal('add', rest.range, count))) {
    digits.push(arithmetic.apply('and', rest, literal((1n << width) - 1n)));
    rest = arithmetic.apply('shr', rest, literal(width));
  }
  digits.push(rest);
  return {
    terms: [
      { op: 'or', value: pairs.bit(term.lost) },
      ...digits.map(({ low }) => ({ op: 'add' as const, value: low })),
    ],
    finish([lost, ...sums]) {
      const total = digits
        .map((digit, n) => values.fromParts([sums[n]], rangeOfTotal('add', digit.range, count)))
        .map((part, n) => arithmetic.apply('shl', part, literal(width * BigInt(n))))
        .reduce((a, b) => arithmetic.apply('add', a, b));
      const anyLost = term.lost === FALSE ? FALSE : pairs.isNonZero(lost);
      return values.fromPair(range, total, values.any(values.widened(total, range).lost, anyLost));
    },
  };
}

/** A float product beside the wrapping one gives the sign, and says whether one word was enough. */
function product(values: Values, term: Big, range: Range): Total {
  const { builder, pairs } = values;
  const size = pairs.op(
    'select',
    term.lost,
    constant(2 ** 64, 'f64'),
    pairs.estimate(values.magnitude(term)),
  );
  return {
    terms: [
      { op: 'mul', value: term.low },
      { op: 'mul', value: pairs.op('select', values.isNegative(term), builder.math('sub', 0, size), size) },
    ],
    // An estimate of NaN comes only from an infinity and a zero. It fails both tests, as a product of zero should.
    finish: ([low, estimate]) =>
      values.fromPair(
        range,
        { low, high: pairs.op('select', builder.math('lt', estimate, 0), word(-1n), ZERO) },
        builder.math('le', LARGEST_PRODUCT, pairs.op('abs', estimate)),
      ),
  };
}

function bitwise(values: Values, op: Combiner, term: Big, range: Range): Total {
  const { pairs } = values;
  return {
    terms: [
      { op, value: term.low },
      { op, value: term.high },
      { op: 'or', value: pairs.bit(values.widened(term, range).lost) },
    ],
    finish: ([low, high, lost]) => values.fromPair(range, { low, high }, pairs.isNonZero(lost)),
  };
}

/** Call at the end of the loop's body, with what one iteration contributes and a bound on the iterations. */
export function planTotal(values: Values, op: Combiner, term: Big, count: bigint): Total {
  const range = rangeOfTotal(op, term.range, count);
  if (fitsWord(range))
    return { terms: [{ op, value: term.low }], finish: (parts) => values.fromParts(parts, range) };
  if (op === 'add') return sum(values, term, count, range);
  return op === 'mul' ? product(values, term, range) : bitwise(values, op, term, range);
}

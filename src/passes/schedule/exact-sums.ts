/** Lets lanes add up 32-bit integers whose total could pass 2^53 and be rounded, in the runs of the loop where it cannot. */
import type { Builder } from '../../ir/builder.ts';
import { isOp } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { allOf } from '../vectorise/lanes.ts';

/** This many 32-bit terms, added to a total of at most that size, come to less than 2^53 in any order. */
const EXACT = { terms: 2 ** 20, total: 2 ** 51 };

const isWord = (term: Value): boolean => isOp(term, 'convert') && ['i32', 'u32'].includes(term.args[0].type);

/** True if a total, with the values that it takes in a round, has one such term added. */
export const addsWord = ([, sum, other]: ReadonlySet<Value>): boolean =>
  !other && isOp(sum, 'add') && sum.args.some(isWord);

/** Whether totals that start with these values stay exact for this many rounds. */
export function stayExact(builder: Builder, totals: readonly Value[], rounds: Value): Value {
  const areSafe = totals.flatMap((one) => [
    builder.math('le', builder.op('abs', [one]), EXACT.total),
    builder.op('eq', [builder.convert(builder.convert(one, 'i64'), one.type), one]),
  ]);
  return allOf(builder, builder.math('le', rounds, EXACT.terms), ...areSafe);
}

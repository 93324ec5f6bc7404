import { constant, isOp } from './constants.ts';
import type { Value } from './nodes.ts';
import { is64, isFloat } from './types.ts';

/**
 * If the indices of a mask's active lanes follow one another, as the slots that they take from a counter do: the scalars
 * that add up to the first.
 */
export function packedFrom(index: Value, mask: Value): Value[] | undefined {
  if (isFloat(index.type) || is64(index.type)) return undefined;
  if (isOp(index, 'activeBelow')) return index.args[0] === mask ? [] : undefined;
  if (isOp(index, 'convert')) return packedFrom(index.args[0], mask);
  if (!isOp(index, 'add')) return undefined;
  for (const [one, other] of [index.args, index.args.toReversed()]) {
    const term = one.kind === 'constant' ? constant(one.value, one.type) : isOp(one, 'splat') && one.args[0];
    const rest = term && packedFrom(other, mask);
    if (rest) return [term, ...rest];
  }
  return undefined;
}

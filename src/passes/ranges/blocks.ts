/** Sees a counter from `b * size` to `(b + 1) * size`, or to the lesser of that and an end, as its start and a place. */
import { isOp } from '../../ir/constants.ts';
import { asCounted, type Counted } from '../../ir/counted.ts';
import type { HostExpression } from '../../ir/host.ts';
import type { Program, Value } from '../../ir/nodes.ts';
import { walk } from '../../ir/walk.ts';
import type { Linear } from './sharing.ts';

export interface Block {
  readonly start: Linear;
  readonly length: HostExpression;
}

/** Gives the block that a value counts through, if its start follows from an index of a parallel loop. */
export type BlockFinder = (value: Value, linear: (value: Value) => Linear) => Block | undefined;

export function blockFinder({ body, host }: Program): BlockFinder | undefined {
  const [indices, counters] = [new Set<Value>(), new Map<Value, Counted>()];
  walk(body, (one) => {
    if (one.kind === 'parallel') for (const index of one.indices) indices.add(index);
    const counted = one.kind === 'loop' && asCounted(one, 'number');
    if (counted && !counted.inclusive && Number.isInteger(counted.step))
      counters.set(one.parameters[counted.counter], counted);
  });
  if (counters.size === 0) return undefined;
  return (value, linear) => {
    if (!counters.has(value)) return undefined;
    const { from, to } = counters.get(value)!;
    const start = linear(from);
    if (![...start.terms.keys()].some((term) => indices.has(term))) return undefined;
    const isAlike = ({ terms }: Linear): boolean =>
      terms.size === start.terms.size && [...start.terms].every(([term, by]) => terms.get(term) === by);
    const end = (isOp(to, 'min') ? to.args : [to]).map(linear).find(isAlike);
    return end && { start, length: host.apply('sub', end.offset, start.offset) };
  };
}

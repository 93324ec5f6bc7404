import { expressionOf, isOp, numberOf } from '../../ir/constants.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Loop, Value } from '../../ir/nodes.ts';
import { accessesIn } from '../../ir/walk.ts';
import { unchecked } from './overlaps.ts';

/** The average rounds of a loop between two entries of a table of offsets, if those share out an array that it walks along. */
export function averageRow(
  host: HostScope,
  loop: Loop,
  counter: Value,
  from: Value,
  to: Value,
): HostExpression | undefined {
  if (from.kind !== 'load' || to.kind !== 'load') return undefined;
  for (const { memory, args } of [...accessesIn(loop.body).values()].flat()) {
    const index = unchecked(args[0]);
    const size =
      index === counter ? 1 : isOp(index, 'mul') && index.args[0] === counter && numberOf(index.args[1]);
    if (!size) continue;
    const [cells, rows] = [memory, to.memory].map(({ length }) => expressionOf(host, length));
    return host.apply('div', cells, host.apply('max', host.apply('mul', rows, size), 1));
  }
  return undefined;
}

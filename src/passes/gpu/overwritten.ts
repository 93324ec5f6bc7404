/** Finds the arrays whose earlier contents do not matter, so that a device with memory of its own need not fetch them. */
import { expressionOf, isFixed, isOp, numberOf } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import type { Memory, Parallel, Program, Value } from '../../ir/nodes.ts';
import { accessesIn, partsOf, some } from '../../ir/walk.ts';
import { iterationsOf } from './extents.ts';

/** The conditions under which an index numbers the iterations from 0, row by row. Undefined if it never does. */
function numbering(
  program: Program,
  loop: Parallel,
  index: Value,
  axis: number,
): HostExpression[] | undefined {
  const { host } = program;
  const { from, to } = partsOf(loop);
  if (numberOf(from[axis]) !== 0) return undefined;
  if (axis === 0) return index === loop.indices[0] ? [] : undefined;
  if (!isOp(index, 'add') || !index.args.includes(loop.indices[axis])) return undefined;
  const [row, end] = [index.args.find((one) => one !== loop.indices[axis]), to[axis]];
  const width = row && isOp(row, 'mul') && row.args.find(isFixed);
  if (!width || !isFixed(end)) return undefined;
  const above = numbering(program, loop, row.args.find((one) => one !== width) ?? width, axis - 1);
  return above && [...above, host.apply('eq', expressionOf(host, width), expressionOf(host, end))];
}

/** Those whose first access in every launch is a store by each iteration of a loop that covers them. */
export function findOverwritten(program: Program): Set<Memory> {
  const { host, body } = program;
  const accesses = accessesIn(body);
  const found = new Set<Memory>();
  // A kernel that refuses its arguments should not hand back whatever the device's block held.
  const refusal = body.findIndex(
    (one) => one.kind !== 'parallel' && some([one], ({ kind }) => kind === 'fail'),
  );
  for (const loop of body
    .slice(0, refusal < 0 ? undefined : refusal)
    .filter((one) => one.kind === 'parallel')) {
    const iterations = iterationsOf(host, loop);
    for (const store of loop.body.filter((one) => one.kind === 'store')) {
      const { memory } = store;
      if (!iterations || memory.binding === undefined || accesses.get(memory)![0] !== store) continue;
      const conditions = numbering(program, loop, store.args[0], loop.indices.length - 1);
      const covers = host.apply('eq', iterations, expressionOf(host, memory.length));
      if (conditions && accessesIn(loop.body).get(memory)!.length === 1 && host.assume(...conditions, covers))
        found.add(memory);
    }
  }
  return found;
}

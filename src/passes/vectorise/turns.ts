/**
 * Finds the stores of a serial loop that two rounds might make to one element, as when each fills both halves of a
 * symmetric matrix. If the loop never reads their array, its rounds can still be lanes, so long as each lane in turn
 * makes them all.
 */
import type { Parallel, Statement, Store } from '../../ir/nodes.ts';
import { accessesIn, bodiesOf } from '../../ir/walk.ts';

/** For each such store, all those to its array. They are made at the last. */
export function findTurns(loop: Parallel): Map<Statement, readonly Store[]> {
  const found = new Map<Statement, readonly Store[]>();
  const accesses = accessesIn(loop.body);
  const visit = (body: readonly Statement[]): void => {
    let stretch: Statement[] = [];
    for (const one of body) {
      if (one.kind === 'store') stretch.push(one);
      else if (one.kind !== 'operation' && one.kind !== 'index' && one.kind !== 'load') stretch = [];
      if (one.kind !== 'loop') bodiesOf(one).forEach(visit);
      const all = (one.kind === 'store' && accesses.get(one.memory)) || [];
      if (all.length > 1 && all.every((other) => stretch.includes(other)))
        for (const store of all) found.set(store, all as Store[]);
    }
  };
  visit(loop.body);
  return found;
}

import { asCounted } from '../../ir/counted.ts';
import { stepsTo } from '../../ir/counters.ts';
import type { Parallel, Statement } from '../../ir/nodes.ts';
import { isFloat } from '../../ir/types.ts';
import { type Access, accessesIn, definedIn, some, walk } from '../../ir/walk.ts';
import type { Shapes } from '../vectorise/shapes.ts';
import { unchecked } from './overlaps.ts';

/** Lanes no further apart than this share their cache lines. */
const CLOSE = 8;

/** The accesses of each lane along a row of its own, in the inner loops that all lanes go through alike. */
export function walksIn({ body }: Parallel, shapes: Shapes): Access[] {
  const found: Access[] = [];
  walk(body, (loop) => {
    const counted = loop.kind === 'loop' && asCounted(loop);
    if (!counted || shapes.of(counted.from) !== 0 || shapes.of(counted.to) !== 0) return;
    const isUneven = (one: Statement): boolean =>
      one.kind === 'loop' || one.kind === 'parallel' || (one.kind === 'if' && shapes.of(one.args[0]) !== 0);
    // Scalar code would wait on a float that passes from round to round, unless it is only added to.
    const waits = (one: Statement): boolean =>
      one.kind === 'operation' &&
      one.op !== 'add' &&
      loop.parameters.some((carried) => isFloat(carried.type) && one.args.includes(carried));
    if (some(loop.body, (one) => isUneven(one) || waits(one))) return;
    const [counter, inside] = [loop.parameters[counted.counter], definedIn([loop])];
    for (const one of [...accessesIn(loop.body).values()].flat()) {
      const isFar = !(Math.abs(shapes.of(one.args[0])) <= CLOSE);
      if (isFar && stepsTo(unchecked(one.args[0]), counter, inside)) found.push(one);
    }
  });
  return found;
}

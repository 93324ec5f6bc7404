import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Parallel, Statement } from '../../ir/nodes.ts';
import { partsOf, some } from '../../ir/walk.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';
import { extentOf } from './flight.ts';

/** Lanes enough for threads to share, and rounds enough to fill a square. */
const FEWEST_CROSSED = [128, 8];

/**
 * A loop over two indices whose lanes would go down the columns of some array, as one over the lanes' index alone. The
 * other index is then an inner loop, which goes along that array's rows.
 */
export function alongRows(host: HostScope, loop: Parallel, along: number): Parallel | undefined {
  if (loop.indices.length !== 2 || loop.parameters.length > 0) return undefined;
  if (
    some(
      loop.body,
      ({ kind }) =>
        kind === 'loop' || kind === 'parallel' || kind === 'index' || kind === 'fail' || kind === 'allocate',
    )
  )
    return undefined;
  const [across, down] = [shapesOf(loop, along, true), shapesOf(loop, 1 - along)];
  const crosses = (one: Statement): boolean =>
    (one.kind === 'load' || one.kind === 'store') &&
    isVarying(across.of(one.args[0])) &&
    down.of(one.args[0]) === 1;
  const extents = [along, 1 - along].map((n) => extentOf(host, loop, n));
  const isLarge = (extent: HostExpression | undefined, n: number): boolean =>
    !!extent && host.decide(host.apply('le', FEWEST_CROSSED[n], extent));
  if (!loop.body.some(crosses) || !extents.every(isLarge)) return undefined;
  const { from, to } = partsOf(loop);
  const only = (n: number, body: Statement[]): Parallel => ({
    ...loop,
    indices: [loop.indices[n]],
    args: [from[n], to[n]],
    body,
  });
  return only(along, [only(1 - along, loop.body), { kind: 'next', args: [] }]);
}

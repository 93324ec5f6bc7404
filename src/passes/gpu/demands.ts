/**
 * Bounds how many blocks a launch can take from each pool of a layout tree: one each time that a search for a block can
 * start. While those bounds leave room, the runtime queues launches without knowing what the earlier ones took.
 */
import { isFixed } from '../../ir/constants.ts';
import { asCounted } from '../../ir/counted.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Input, Loop, Memory, Parallel, Program, Statement } from '../../ir/nodes.ts';
import { bodiesOf } from '../../ir/walk.ts';
import { boundOf, iterationsOf } from './extents.ts';

function roundsOf(host: HostScope, loop: Loop | Parallel): HostExpression | undefined {
  if (loop.kind === 'parallel') return iterationsOf(host, loop);
  const { from, to, inclusive } = asCounted(loop) ?? {};
  if (!from || !to || !isFixed(from) || !isFixed(to)) return undefined;
  const span = host.apply('sub', boundOf(host, to), boundOf(host, from));
  return host.apply('max', inclusive ? host.apply('add', span, 1) : span, 0);
}

/** By each table of owners that is written. */
export function findDemands({ body, host }: Program): Map<Memory, Input> {
  const totals = new Map<Memory, HostExpression>();
  const countOf = (loops: readonly (Loop | Parallel)[]): HostExpression =>
    loops.reduce((product, loop) => {
      const rounds = roundsOf(host, loop);
      // No pool has that many blocks, and unlike infinity it can be multiplied by zero.
      return host.apply('mul', product, rounds && !rounds.late ? rounds : 2 ** 31);
    }, host.constant(1));
  const visit = (statements: readonly Statement[], loops: readonly (Loop | Parallel)[]): void => {
    for (const one of statements) {
      if (one.kind === 'update' && one.memory.region?.isUnwatched && one.memory.name === 'owners') {
        // The innermost loop is the search itself.
        const taken = one.op === 'compareExchange' ? countOf(loops.slice(0, -1)) : 0;
        totals.set(one.memory, host.apply('add', totals.get(one.memory) ?? 0, taken));
      }
      const inner = one.kind === 'loop' || one.kind === 'parallel' ? [...loops, one] : loops;
      for (const nested of bodiesOf(one)) visit(nested, inner);
    }
  };
  visit(body, []);
  return new Map(Array.from(totals, ([owners, total]) => [owners, host.input(total, 'f64')]));
}

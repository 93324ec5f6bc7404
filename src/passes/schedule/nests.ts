/** Sees `for (const i of parallel(n)) for (let j = 0; j < m; j++)` as one loop over two indices. */
import { constant, isFixed } from '../../ir/constants.ts';
import { asCounted } from '../../ir/counted.ts';
import type { HostScope } from '../../ir/host.ts';
import type { Loop, Parallel, Statement } from '../../ir/nodes.ts';
import { partsOf } from '../../ir/walk.ts';
import type { Independent } from './independent.ts';

export interface Nest {
  /** The operations in front of the inner loop. */
  readonly leading: readonly Statement[];
  readonly inner: Loop;
}

export function asNest({ body, indices, parameters, role }: Parallel): Nest | undefined {
  const [block, next] = body.slice(-2);
  if (
    indices.length > 1 ||
    parameters.length > 0 ||
    role !== 'parallel' ||
    block.kind !== 'block' ||
    next?.kind !== 'next'
  )
    return undefined;
  const [leading, inner] = [[...body.slice(0, -2), ...block.body.slice(0, -1)], block.body.at(-1)!];
  return inner.kind === 'loop' && leading.every(({ kind }) => kind === 'operation')
    ? { leading, inner }
    : undefined;
}

/** `found` is the inner loop, proved independent. */
export function mergeNest(
  host: HostScope,
  outer: Parallel,
  { leading, inner }: Nest,
  found: Independent,
): Parallel | undefined {
  const { from, to, step, inclusive } = asCounted(inner)!;
  const { indices, parameters, body } = found.parallel;
  if (found.condition || found.isOrdered) return undefined;
  if (parameters.length > 0 || step !== 1 || inclusive || !isFixed(from) || !isFixed(to)) return undefined;
  const [start, end] = [from, to].map((one) =>
    one.kind === 'input' ? host.input(one.expression, 'i64') : constant(one.value, 'i64'),
  );
  const ends = partsOf(outer);
  return {
    ...outer,
    indices: [...outer.indices, ...indices],
    args: [...ends.from, start, ...ends.to, end],
    body: [...leading, ...body],
  };
}

/**
 * A loop over the active cells of a field comes as `groups` over its tiles, with a loop over the cells of each. The group
 * itself only loads and computes, so each thread can do that for itself. One flat loop then needs no barrier, and no
 * reduction within each tile.
 */
import type { HostExpression } from '../../ir/host.ts';
import type { Input, Memory, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { partsOf, some, walk } from '../../ir/walk.ts';

export const isTable = ({ region, name }: Memory): boolean =>
  !!region?.isUnwatched && (name === 'owners' || name === 'listed');

/** A loop over the tiles in all the blocks of a pool. */
export interface PoolLoop {
  /** Its first statements, up to the load from `table` that says whether an iteration does anything. */
  readonly test: readonly Statement[];
  readonly table: Memory;
  /** How many it has in all, and in each block. */
  readonly count: HostExpression;
  readonly tiles: number;
}

export function poolLoopOf(loop: Statement): PoolLoop | undefined {
  if (loop.kind !== 'parallel' || !loop.isHidden || loop.indices.length > 1) return undefined;
  const at = loop.body.findIndex(({ kind }) => kind !== 'operation');
  const [first, end] = [loop.body[at], loop.args[1]];
  if (first.kind !== 'load' || !isTable(first.memory) || end.kind !== 'input') return undefined;
  const capacity = Number((first.memory.length as Input).expression.sample) - 1;
  const [test, count] = [loop.body.slice(0, at + 1), end.expression];
  return { test, table: first.memory, count, tiles: Number(count.sample) / capacity };
}

/** The loop over the cells of a tile, if all tiles have as many. A best value would need its order, so it stays. */
export function cellsIn({ role, isHidden, body, reductions }: Parallel): Parallel | undefined {
  if (role !== 'groups' || !isHidden || reductions?.some(({ kind }) => kind === 'best')) return undefined;
  const loops: Parallel[] = [];
  walk(body, (one) => one.kind === 'parallel' && loops.push(one));
  if (loops.length !== 1) return undefined;
  const { from, to } = partsOf(loops[0]);
  return [...from, ...to].every(({ kind }) => kind === 'constant') ? loops[0] : undefined;
}

class Merger extends Rewriter {
  private inner: Parallel | undefined;

  protected override statement(old: Statement): Value | void {
    if (old !== this.inner) return super.statement(old);
    const initial = partsOf(old).initial.map((one) => this.value(one));
    this.bind(old.results, this.once(old, initial));
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const inner = (this.inner = cellsIn(old));
    if (!inner) return super.parallel(old, args);
    const [own, theirs] = [partsOf({ ...old, args }), partsOf(inner)];
    const [from, to] = [theirs.from, theirs.to].map((ends) => ends.map((one) => this.value(one)));
    super.parallel({ ...old, role: 'parallel', indices: [...old.indices, ...inner.indices] }, [
      ...own.from,
      ...from,
      ...own.to,
      ...to,
      ...own.initial,
    ]);
  }
}

export const mergeTiles = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'parallel' && !!cellsIn(one))
    ? new Merger(program).run()
    : program;

/**
 * Bounds how many blocks a launch can take from each pool of a layout tree: one for each slot that a search for a block
 * can be for. While those bounds leave room, the runtime queues launches without knowing what the earlier ones took.
 */
import { expressionOf, isFixed } from '../../ir/constants.ts';
import { asCounted } from '../../ir/counted.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Input, Loop, Memory, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { bodiesOf, definedIn } from '../../ir/walk.ts';
import { iterationsOf } from './extents.ts';
import { isTable, type PoolLoop, poolLoopOf } from './tiles.ts';

export interface Demand {
  /** The pool's table of owners. */
  readonly owners: Memory;
  readonly most: Input;
  /** If there is one, `most` is for each block that is in use in the pool with this table. */
  readonly per: Memory | undefined;
}

/** No pool has that many blocks, and unlike infinity it can be multiplied by zero. */
const ANY = 2 ** 31;

function roundsOf(host: HostScope, loop: Loop | Parallel): HostExpression | undefined {
  if (loop.kind === 'parallel') return iterationsOf(host, loop);
  const { from, to, inclusive } = asCounted(loop) ?? {};
  if (!from || !to || !isFixed(from) || !isFixed(to)) return undefined;
  const span = host.apply('sub', expressionOf(host, to), expressionOf(host, from));
  return host.apply('max', inclusive ? host.apply('add', span, 1) : span, 0);
}

/** True if a value is the same throughout the cells of a tile. A slot that a search is below does not change meanwhile. */
function isOfTile(loop: Loop | Parallel, value: Value): boolean {
  if (loop.kind !== 'parallel' || !loop.isHidden) return false;
  const inside = definedIn([loop]);
  const isSame = (one: Value): boolean =>
    !inside.has(one) ||
    ((one.kind === 'operation' || (one.kind === 'load' && !!one.memory.region?.isUnwatched)) &&
      one.args.every(isSame));
  return isSame(value);
}

/** Has one at least for each table of owners that is written. */
export function findDemands({ body, host }: Program): Demand[] {
  const totals: { owners: Memory; per: Memory | undefined; most: HostExpression }[] = [];
  const add = (owners: Memory, per: Memory | undefined, most: HostExpression): void => {
    const total = totals.find((one) => one.owners === owners && one.per === per);
    if (total) total.most = host.apply('add', total.most, most);
    else totals.push({ owners, per, most });
  };
  const search = (owners: Memory, id: Value, loops: readonly (Loop | Parallel)[]): void => {
    let [per, most]: [Memory | undefined, HostExpression] = [undefined, host.constant(1)];
    for (const loop of loops.filter((one) => !isOfTile(one, id))) {
      const pooled: PoolLoop | undefined = per ? undefined : poolLoopOf(loop);
      const rounds = roundsOf(host, loop);
      if (pooled?.table.name === 'owners')
        [per, most] = [pooled.table, host.apply('mul', most, pooled.tiles)];
      else most = host.apply('mul', most, rounds && !rounds.late ? rounds : ANY);
    }
    add(owners, per, most);
  };
  const visit = (statements: readonly Statement[], loops: readonly (Loop | Parallel)[]): void => {
    for (const one of statements) {
      if (one.kind === 'update' && isTable(one.memory)) {
        // The innermost loop is the search itself.
        if (one.op === 'compareExchange') search(one.memory, one.args[2], loops.slice(0, -1));
        else add(one.memory, undefined, host.constant(0));
      }
      const inner = one.kind === 'loop' || one.kind === 'parallel' ? [...loops, one] : loops;
      for (const nested of bodiesOf(one)) visit(nested, inner);
    }
  };
  visit(body, []);
  return totals.map((one) => ({ ...one, most: host.input(one.most, 'f64') }));
}

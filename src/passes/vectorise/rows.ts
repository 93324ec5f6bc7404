/**
 * Finds the inner loops in which each lane walks along a row of its own. Such a loop runs strip by strip, and each
 * strip of the rows is transposed into a tile, in place of a gather or a scatter in every round.
 */
import { asCounted, type Counted } from '../../ir/counted.ts';
import { risesByOne, stepsTo } from '../../ir/counters.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Loop, Memory, Operation, Parallel, Statement, Value } from '../../ir/nodes.ts';
import { type Access, accessesIn, bodiesOf, definedIn, some } from '../../ir/walk.ts';
import { isVarying, shapesOf } from './shapes.ts';

export interface Row {
  readonly memory: Memory;
  /** It goes up by one each round. */
  readonly index: Value;
  /** The operations of the loop that make the index, in order. */
  readonly steps: readonly Operation[];
  /** Every round makes all of them. */
  readonly accesses: readonly Access[];
  /** True if an outer loop comes back to the same row, which nothing changes. */
  readonly isReused: boolean;
}

export interface RowLoop {
  readonly counted: Counted;
  readonly rows: readonly Row[];
}

/** Each is a few thousand bytes of code, and has a tile that should stay in the first cache. */
const MOST_ROWS = 4;

export function findRows(machine: Machine, parallel: Parallel, along: number): [Loop, RowLoop][] {
  const found: [Loop, RowLoop][] = [];
  const reachesMemory = (one: Statement): boolean =>
    one.kind === 'loop' && some(one.body, (inner) => 'memory' in inner);
  if (!machine.interleaves || !some(parallel.body, reachesMemory)) return found;
  const [shapes, likely] = [shapesOf(parallel, along), shapesOf(parallel, along, true)];
  const everywhere = accessesIn(parallel.body);

  const rowsIn = (loop: Loop, counter: Value, outer: Loop | undefined): Row[] => {
    const inside = definedIn([loop]);
    return [...accessesIn(loop.body)].flatMap(([root, all]) => {
      const isRead = all.every(({ kind }) => kind === 'load');
      const indices = new Set(all.map(({ args }) => args[0]));
      const isPlain = (one: Access): boolean =>
        one.kind !== 'update' && one.memory === root && loop.body.includes(one);
      if (shapes.own.has(root) || !machine.strided(root.element, 1, true)) return [];
      if (!isRead && (indices.size > 1 || !all.every(isPlain))) return [];
      return [...indices].flatMap((index): Row[] => {
        const accesses = all.filter((one) => one.args[0] === index && isPlain(one));
        const stride = Math.abs(likely.of(index));
        const isApart = isVarying(stride) || (stride !== 0 && !machine.strided(root.element, stride, false));
        const steps = isApart && accesses.length > 0 && stepsTo(index, counter, inside);
        if (!steps || !risesByOne(index, steps, counter)) return [];
        const isReused =
          !!outer &&
          everywhere.get(root)!.every(({ kind }) => kind === 'load') &&
          !!stepsTo(index, counter, definedIn([outer]));
        return [{ memory: root, index, steps, accesses, isReused }];
      });
    });
  };

  const visit = (one: Statement, outer: Loop | undefined): void => {
    for (const inner of bodiesOf(one).flat()) visit(inner, one.kind === 'loop' ? one : outer);
    const counted = one.kind === 'loop' && asCounted(one);
    if (!counted || counted.step !== 1 || shapes.partial.has(counted.exit)) return;
    const counter = one.parameters[counted.counter];
    // A check could end the loop before it comes to an element that is out of range.
    const mayFail = some(one.body, ({ kind }) => kind === 'index' || kind === 'fail');
    const rows =
      mayFail || shapes.of(counter) !== 0 || shapes.of(counted.to) !== 0 ? [] : rowsIn(one, counter, outer);
    if (rows.length > 0) found.push([one, { counted, rows: rows.slice(0, MOST_ROWS) }]);
  };
  for (const one of parallel.body) visit(one, undefined);
  return found;
}

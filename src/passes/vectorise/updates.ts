/** Finds the accumulations at scattered places that follow one another, so that each lane can make them all in one go. */
import { FALSE, TRUE } from '../../ir/constants.ts';
import type { Parallel, Statement, Update, Value } from '../../ir/nodes.ts';
import { isAlone, isAssociative, updateOnce } from '../../ir/updates.ts';
import { accessesIn, bodiesOf } from '../../ir/walk.ts';
import type { VectorBody } from './accesses.ts';
import { eachLane } from './memory.ts';
import { isVarying, shapesOf } from './shapes.ts';

/** Each keeps two vectors in memory until the last. */
const LONGEST_RUN = 8;

/** For each such update, the whole run. It is made at its last. */
export function findUpdates(
  loop: Parallel,
  along: number,
  used: ReadonlyMap<Value, unknown>,
): Map<Statement, readonly Update[]> {
  const found = new Map<Statement, readonly Update[]>();
  const shapes = shapesOf(loop, along);
  const accesses = accessesIn(loop.body);
  // Their order changes, so nothing else in the loop may reach their array.
  const isFree = (one: Statement): one is Update =>
    one.kind === 'update' &&
    isVarying(shapes.of(one.args[0])) &&
    !shapes.own.has(one.memory) &&
    !!accesses
      .get(one.memory)
      ?.every(
        (other) =>
          other.kind === 'update' &&
          other.op === one.op &&
          !other.atomic &&
          isAssociative(other) &&
          !used.has(other),
      );
  const visit = (body: readonly Statement[]): void => {
    let run: Update[] = [];
    for (const one of body) {
      if (isFree(one)) {
        if (run.length === LONGEST_RUN || run[0]?.owned !== one.owned) run = [];
        if (run.push(one) > 1) for (const member of run) found.set(member, run);
      } else if (one.kind !== 'operation' && one.kind !== 'index' && one.kind !== 'load') run = [];
      bodiesOf(one).forEach(visit);
    }
  };
  visit(loop.body);
  return found;
}

/** Each lane in turn makes these updates, whose results nothing uses. */
export function updateInTurn(body: VectorBody, run: readonly Update[]): void {
  const { builder, mask, exclusive } = body;
  const given = run.flatMap(({ args }) => args.map((one) => body.lanesOf(one)));
  const all = (alone: Value) => (): void =>
    void eachLane(builder, mask, given, (values) =>
      run.forEach((one, n) =>
        updateOnce(builder, body.memory(one.memory), one, values.slice(2 * n, 2 * n + 2), alone),
      ),
    );
  builder.if(isAlone(run[0], exclusive), all(TRUE), all(FALSE));
}

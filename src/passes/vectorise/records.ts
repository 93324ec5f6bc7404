/** Finds the runs of stores to the fields of one record that lanes cannot reach as a stretch of memory. */
import { splitIndex } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Parallel, Statement, Store } from '../../ir/nodes.ts';
import { bodiesOf } from '../../ir/walk.ts';
import type { VectorBody } from './accesses.ts';
import { eachLane } from './memory.ts';
import { isVarying, shapesOf } from './shapes.ts';
import { findWords } from './words.ts';

/** From this many fields on, each lane stores its record sooner than a scatter a field does. */
const FEWEST_FIELDS = 3;

/** For each such store, the whole run. */
export function findRecords(
  machine: Machine,
  loop: Parallel,
  along: number,
): Map<Statement, readonly Store[]> {
  const found = new Map<Statement, readonly Store[]>();
  const words = findWords(loop, along);
  const visit = (first: Statement, at: number, body: readonly Statement[]): void => {
    for (const inner of bodiesOf(first)) inner.forEach(visit);
    if (first.kind !== 'store' || first.memory.binding === undefined || found.has(first)) return;
    const [base] = splitIndex(first.args[0]);
    const isField = (one: Statement | undefined): one is Store =>
      one?.kind === 'store' &&
      !words.has(one) &&
      one.memory === first.memory &&
      splitIndex(one.args[0])[0] === base;
    const fields: Store[] = [];
    for (let one = body[at]; isField(one); one = body[at + fields.length]) fields.push(one);
    if (fields.length < FEWEST_FIELDS) return;
    const stride = shapesOf(loop, along, true).of(base);
    if (isVarying(stride) || (stride !== 0 && !machine.strided(first.memory.element, stride, false, 'store')))
      for (const one of fields) found.set(one, fields);
  };
  loop.body.forEach(visit);
  return found;
}

/** Each lane in turn stores these fields of its record. */
export function storeRecords(body: VectorBody, fields: readonly Store[]): void {
  const { builder, mask } = body;
  const [[{ memory, args }], offsets] = [fields, fields.map((one) => splitIndex(one.args[0])[1])];
  const given = [args[0], ...fields.map((one) => one.args[1])].map((one) => body.lanesOf(one));
  eachLane(builder, mask, given, ([first, ...values]) =>
    values.forEach((value, n) =>
      builder.store(body.memory(memory), [builder.math('add', first, offsets[n] - offsets[0]), value]),
    ),
  );
}

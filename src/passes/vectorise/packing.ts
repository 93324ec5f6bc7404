/** Lanes that take consecutive slots from a counter, on a machine with `activeBelow`. */
import type { Builder } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import type { Statement, Update, Value } from '../../ir/nodes.ts';
import { packedFrom } from '../../ir/packed.ts';
import { updateOnce } from '../../ir/updates.ts';
import type { VectorBody } from './accesses.ts';
import { splat } from './totals.ts';

/** Every lane adds one amount to a counter, and takes the value that it had. */
export function countTogether(body: VectorBody, old: Update, alone: Value): Value {
  const { builder, lanes, mask } = body;
  const [index, amount] = old.args.map((one) => body.value(one));
  const count = builder.convert(builder.op('activeCount', [mask], 'i32', { lanes: 1 }), old.type);
  const total = builder.op('mul', [count, amount]);
  const first = updateOnce(builder, body.memory(old.memory), old, [index, total], alone);
  const before = builder.convert(builder.op('activeBelow', [mask], 'i32'), old.type);
  const steps = builder.op('mul', [before, splat(builder, amount, lanes)]);
  return builder.op('add', [splat(builder, first, lanes), steps]);
}

/** True for an arm that only stores at a running count, which is safe with no lanes. Asking for any would cost as much. */
export function onlyPacks(arm: readonly Statement[]): boolean {
  const [count, store, ...rest] = arm.filter(({ kind }) => kind !== 'operation');
  return (
    count?.kind === 'update' &&
    !!count.owned &&
    count.memory.binding === undefined &&
    count.args[0].kind === 'constant' &&
    store?.kind === 'store' &&
    store.args[0] === count &&
    rest.every(({ kind }) => kind === 'jump')
  );
}

/** The first and the last of the active lanes' indices, if they follow one another. */
export function packedEnds(builder: Builder, index: Value, mask: Value): Value[] | undefined {
  const first = packedFrom(index, mask)?.reduce(
    (sum, term) => builder.op('add', [sum, builder.convert(term, 'i32')]),
    constant(0, 'i32'),
  );
  if (!first) return undefined;
  const end = builder.op('add', [first, builder.op('activeCount', [mask], 'i32', { lanes: 1 })]);
  return [first, builder.math('sub', end, 1)];
}

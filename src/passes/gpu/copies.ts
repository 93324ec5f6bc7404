/** Finds the small arrays that a loop only accumulates into. Each workgroup gets a copy, and merges it at its end. */
import { expressionOf } from '../../ir/constants.ts';
import { identityOf } from '../../ir/arithmetic.ts';
import type { HostScope } from '../../ir/host.ts';
import type { Combiner, Memory, Parallel, Update, Value } from '../../ir/nodes.ts';
import { ELEMENTS, isFloat } from '../../ir/types.ts';
import { isAssociative } from '../../ir/updates.ts';
import { accessesIn, allocatedIn, usersOf } from '../../ir/walk.ts';
import { newMemory } from './pieces.ts';

export interface Copy {
  /** One of the updates, which are all alike. */
  readonly update: Update;
  readonly memory: Memory;
  readonly length: Value;
  readonly identity: Value;
  /** How many copies are interleaved, so that the threads of a wave seldom meet at one address or bank. */
  readonly ways: number;
}

/** The sizes that a copy comes in, so that a new length seldom means a new variant. */
const CAPACITIES = [256, 1024, 4096];

/** More shared memory than this would leave room for fewer workgroups at once. */
const SPREAD_BYTES = 16 * 1024;

export function copiesFor(host: HostScope, loop: Parallel, bytes: number, wave: number): Copy[] {
  const [users, own] = [usersOf(loop.body), allocatedIn(loop.body)];
  let room = bytes;
  const chosen = [...accessesIn(loop.body)].flatMap(([original, [update, ...others]]) => {
    if (update.kind !== 'update' || own.has(original)) return [];
    const { op, type } = update;
    const isAlike = [update, ...others].every(
      (one) =>
        one.kind === 'update' &&
        one.op === op &&
        !one.owned &&
        !users.has(one) &&
        isAssociative(one) &&
        one.args[1].type === type,
    );
    // Products of floats could overflow in one order and not in another.
    if (!isAlike || (op === 'mul' && isFloat(type))) return [];
    const { length } = original;
    const size = ELEMENTS[original.element].bytes === 8 ? 8 : 4;
    const capacity = CAPACITIES.find(
      (count) => count * size <= room && host.decide(host.apply('le', expressionOf(host, length), count)),
    );
    if (!capacity) return [];
    room -= capacity * size;
    return [{ update, length, capacity, identity: identityOf(op as Combiner, type) }];
  });
  const spare = Math.min(bytes, SPREAD_BYTES) / (bytes - room);
  const ways = Math.min(2 ** Math.floor(Math.log2(Math.max(spare, 1))), wave);
  return chosen.map(({ capacity, ...copy }) => {
    const { name, element } = copy.update.memory;
    return { ...copy, ways, memory: newMemory(name, ELEMENTS[element].register, capacity * ways, 'group') };
  });
}

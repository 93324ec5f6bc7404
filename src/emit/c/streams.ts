/** Picks the accesses of a loop that prefetch: one for each stream through a launch's array. */
import { splitIndex } from '../../ir/constants.ts';
import type { EachLane, Load, Loop, Memory, Statement, Store } from '../../ir/nodes.ts';
import { accessesIn, bodiesOf } from '../../ir/walk.ts';

/** How many bytes ahead each of them prefetches. */
export type Streams = ReadonlyMap<Statement, number>;

/** A loop that sweeps reads a few long streams. Lanes that each copy from a row of their own make many slow ones. */
const AHEAD = { loop: 2048, lanes: 192, column: 512 };

/** More streams than this through one array are taken for a stencil's, in which only the later half meet new memory. */
const MOST_STREAMS = 5;

/** Accesses that are a constant of this many elements apart are separate streams, as the rows of a fixed width are. */
const APART = 512;

/** A loop that carries a vector runs less far ahead by itself. This many of its streams fit the first cache even so. */
const CARRYING = { ahead: 8192, streams: 3 };

export function streamsOf(node: Loop | EachLane): Streams {
  const { kind, body } = node;
  const found = new Map<Memory, Map<string, Load | Store>>();
  const visit = (one: Statement): void => {
    if (one.kind !== 'loop' && one.kind !== 'lanes') for (const inner of bodiesOf(one)) inner.forEach(visit);
    if (one.kind !== 'load' && one.kind !== 'store') return;
    if (!one.stride || one.memory.binding === undefined) return;
    const [streams, [base, offset]] = [
      found.get(one.memory) ?? new Map<string, Load | Store>(),
      splitIndex(one.args[0]),
    ];
    const key = `${base?.id} ${Math.round(offset / APART)}`;
    if (!streams.has(key)) found.set(one.memory, streams.set(key, one));
  };
  body.forEach(visit);
  const accesses = [...found.values()].flatMap((streams) =>
    [...streams.values()].slice(streams.size > MOST_STREAMS ? streams.size >> 1 : 0),
  );
  const carries = node.kind === 'loop' && node.parameters.some(({ lanes }) => lanes > 1);
  const ahead = carries && accesses.length <= CARRYING.streams ? CARRYING.ahead : AHEAD[kind];
  return new Map(accesses.map((one) => [one, ahead]));
}

/** A loop inside a sweep that only reads down a column of vectors makes a slow stream of each row. */
export function columnOf({ body }: Loop): Streams | undefined {
  const [only, other] = [...accessesIn(body).values()].flat();
  const isColumn = only?.kind === 'load' && !other && only.stride === 1 && only.memory.binding !== undefined;
  return isColumn && body.includes(only) ? new Map([[only, AHEAD.column]]) : undefined;
}

/** Finds serial loops whose rounds do not depend on one another, so that they too can become lanes. */
import { Builder, parameterLike } from '../../ir/builder.ts';
import { chainOf } from '../../ir/chains.ts';
import { constant, isOp, TRUE } from '../../ir/constants.ts';
import { asCounted, roundOf } from '../../ir/counted.ts';
import type { HostScope } from '../../ir/host.ts';
import {
  label,
  type Loop,
  newId,
  type Operation,
  type Parallel,
  parameter,
  type Reduction,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { isFloat } from '../../ir/types.ts';
import { definedIn, nextOf, partsOf, some, usersOf, walk } from '../../ir/walk.ts';
import { allOf } from '../vectorise/lanes.ts';
import { findTurns } from '../vectorise/turns.ts';
import { addsWord, stayExact } from './exact-sums.ts';
import { overlapsOf, separate, type Separation } from './overlaps.ts';
import { withCells } from './running.ts';

/** What can stand in place of a loop: `before`, the parallel loop, then `after`. */
export interface Independent {
  readonly before: readonly Statement[];
  /** If it is there, the rounds are independent only when it holds, and the loop must otherwise run as it was. */
  readonly condition?: Value | undefined;
  /** If it is there, the rounds before it must all end before the others start. */
  readonly middle?: Value | undefined;
  readonly parallel: Parallel;
  readonly after: readonly Statement[];
  /** True if its rounds pass on running values or store in turn, so that they can be lanes and nothing else. */
  readonly isOrdered: boolean;
}

/** A whole sum that might pass 2^53 counts only with `doubtful`, to which its first value is added. */
function reductionOf(
  loop: Parallel,
  position: number,
  users: ReadonlyMap<Value, readonly Statement[]>,
  doubtful: Value[] | undefined,
): Reduction | undefined {
  const { values, ops, tests, assignments, escapes } = chainOf(loop, position, users);
  if (escapes) return undefined;
  if ([...values].some((one) => one.kind === 'operation' && one.note === 'rounds')) {
    if (!doubtful || !addsWord(values)) return undefined;
    doubtful.push(partsOf(loop).initial[position]);
  }
  if (tests.size === 0)
    return ops.size === 1 && assignments.length === 0 ? { kind: 'combine', op: [...ops][0] } : undefined;
  // `if (x > most) most = x`, and nothing else.
  const [[test], next, carried] = [tests, nextOf(loop)[position], loop.parameters[position]];
  if (
    values.size !== 2 ||
    tests.size !== 1 ||
    users.get(test)?.length !== 1 ||
    !isOp(test, 'lt', 'le') ||
    !isOp(next, 'select')
  )
    return undefined;
  const [condition, better, kept] = next.args;
  if (condition !== test || kept !== carried || !test.args.includes(better)) return undefined;
  return { kind: 'best', least: test.args[0] === better, lastWins: test.op === 'le' };
}

/** Floats that tie can still differ, as 0 and -0, so each lane notes the round in which it found its best. */
function withOrders(loop: Parallel): Parallel {
  return loop.reductions!.reduce((so, reduction, of): Parallel => {
    if (reduction.kind !== 'best' || !isFloat(loop.parameters[of].type)) return so;
    const [order, [test]] = [parameter('i32', 'order'), (nextOf(so)[of] as Operation).args];
    const next: Operation = {
      kind: 'operation',
      id: newId(),
      op: 'select',
      type: 'i32',
      lanes: 1,
      args: [test, so.indices[0], order],
    };
    return {
      ...so,
      parameters: [...so.parameters, order],
      results: [...so.results, parameterLike(order)],
      reductions: [...so.reductions!, { kind: 'order', of }],
      args: [...so.args, constant(-(2 ** 31), 'i32')],
      body: [...so.body.slice(0, -1), next, { kind: 'next', args: [...nextOf(so), next] }],
    };
  }, loop);
}

/** Only with `mayBeOrdered` can the result be ordered, or have a `middle`. */
export function asIndependent(host: HostScope, loop: Loop, mayBeOrdered = false): Independent | undefined {
  const counted = asCounted(loop);
  if (!counted || some(loop.body, ({ kind }) => kind === 'parallel' || kind === 'log')) return undefined;
  // Lanes would raise the error that comes first in the text, and not the one that the earliest round meets.
  let failures = 0;
  walk(loop.body, ({ kind }) => kind === 'fail' && failures++);
  if (failures > 1) return undefined;
  const { counter, from, to, inclusive, step, exit } = counted;
  const others = <Item>(items: readonly Item[]): Item[] => items.filter((_, n) => n !== counter);
  const [position, parameters] = [loop.parameters[counter], others(loop.parameters)];
  const inside = definedIn([loop]);
  if (exit.args.some((one) => inside.has(one) && !loop.parameters.some((carried) => carried === one)))
    return undefined;

  const builder = new Builder(host);
  const long = (value: Value): Value => builder.convert(value, 'i64');
  let [start, end, last] = [from, to, to];
  const before = builder.nested(() => {
    const distance = builder.math(
      'max',
      builder.op('sub', [builder.math('add', long(to), inclusive ? 1 : 0), long(from)]),
      0,
    );
    const count = builder.math('div', builder.math('add', distance, step - 1), step);
    start = step === 1 ? long(from) : constant(0, 'i64');
    end = builder.op('add', [start, count]);
    last = builder.convert(builder.op('add', [long(from), builder.math('mul', count, step)]), 'i32');
  });
  const index = step === 1 ? position : parameter('i32', 'round');
  const prologue = builder.nested(() => {
    if (step === 1) return;
    const [defined, value] = [label([position]), builder.op('add', [from, builder.math('mul', index, step)])];
    builder.emit({
      kind: 'block',
      label: defined,
      args: [],
      body: builder.nested(() => builder.jump(defined, [value])),
    });
  });
  const body: Statement[] = [...prologue, ...roundOf(counted), { kind: 'next', args: others(nextOf(loop)) }];
  const results = parameters.map(parameterLike);
  const candidate: Parallel = {
    kind: 'parallel',
    role: 'found',
    indices: [index],
    parameters,
    results,
    body,
    args: [start, end, ...others(loop.args)],
  };
  let users = usersOf(body);
  const doubtful: Value[] = [];
  const all = parameters.map((_, n) => reductionOf(candidate, n, users, mayBeOrdered ? doubtful : undefined));
  const [reductions, unknown] = [all.filter((one) => !!one), all.flatMap((one, n) => (one ? [] : n))];
  const running =
    unknown.length > 0 && mayBeOrdered && step === 1 ? withCells(host, candidate, unknown) : undefined;
  if (unknown.length > 0 && !running) return undefined;
  const { parallel = candidate, cells } = running ?? {};
  if (running) users = usersOf(parallel.body);
  // Only an inner loop is work enough to repay stores that go one by one.
  const turns = mayBeOrdered && some(body, ({ kind }) => kind === 'loop') ? findTurns(parallel) : undefined;
  const overlaps = overlapsOf(parallel, position, users, cells, turns, mayBeOrdered);
  if (!overlaps) return undefined;
  let separation: Separation | undefined;
  if (overlaps.length > 0)
    before.push(
      ...builder.nested(
        () => (separation = separate(builder, parallel, overlaps, cells, [position, from], mayBeOrdered)),
      ),
    );
  let condition = separation?.condition;
  if (doubtful.length > 0)
    before.push(
      ...builder.nested(() => {
        condition = allOf(
          builder,
          condition ?? TRUE,
          stayExact(builder, doubtful, builder.op('sub', [end, start])),
        );
      }),
    );
  const args = exit.args
    .map((one) =>
      one === position ? last : (results[parameters.findIndex((carried) => carried === one)] ?? one),
    )
    .map((one) => running?.results.get(one) ?? one);
  return {
    before: [...before, ...(running?.before ?? [])],
    ...separation,
    condition,
    parallel: withOrders({ ...parallel, reductions, takesTurns: !!turns?.size }),
    after: [...(running?.after ?? []), { ...exit, args }],
    isOrdered: !!running || !!turns?.size,
  };
}

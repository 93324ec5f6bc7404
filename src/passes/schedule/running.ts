/**
 * Lets a serial loop have lanes although its rounds read a running value, as in `out[i] = total += x[i]` or
 * `if (keep) out[n++] = v`. The value moves to a cell in memory, and one update of that gives each round the value that
 * it starts with. Lanes update in order, and together.
 */
import { identityOf } from '../../ir/arithmetic.ts';
import { constant, isOp } from '../../ir/constants.ts';
import { exitsOf } from '../../ir/counted.ts';
import type { HostScope } from '../../ir/host.ts';
import {
  type Combiner,
  type Memory,
  newId,
  type Parallel,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { isFloat } from '../../ir/types.ts';
import { bodiesOf, definedBy, nextOf, partsOf, some, usersOf } from '../../ir/walk.ts';

/** The one place at which a round changes a running value. */
interface Change {
  readonly carried: Value;
  readonly op: Combiner;
  /** What it becomes, and the values on the way there. */
  readonly changed: Value;
  readonly chain: ReadonlySet<Value>;
  /** The first statement to read it, and the later ones that the size of the change needs. */
  readonly anchor: Statement;
  readonly early: readonly Statement[];
  /** The jumps that take it to the next round. */
  readonly passed: ReadonlySet<Statement>;
}

/** A jump or the `next`, the body that it ends, and the value that it passes on. */
interface Handover {
  readonly statement: Statement;
  readonly body: readonly Statement[];
  readonly value: Value;
}

/** How a variable gets to the next round, through blocks, in the order of the text. It is not followed into loops. */
function handoversOf(loop: Parallel, position: number): Handover[] {
  const all = new Map<Value, Handover[]>();
  const order: Statement[] = [];
  const visit = (body: readonly Statement[]): void => {
    for (const statement of body) {
      if (statement.kind === 'loop')
        for (const jump of exitsOf([statement])) jump.label.parameters.forEach((one) => all.delete(one));
      else if (statement.kind === 'block') statement.label.parameters.forEach((one) => all.set(one, []));
      else if (statement.kind === 'jump') {
        order.push(statement);
        statement.label.parameters.forEach((one, n) =>
          all.get(one)?.push({ statement, body, value: statement.args[n] }),
        );
      }
      if (statement.kind !== 'loop') bodiesOf(statement).forEach(visit);
    }
  };
  visit(loop.body);
  const found: Handover[] = [
    { statement: loop.body.at(-1)!, body: loop.body, value: nextOf(loop)[position] },
  ];
  order.push(found[0].statement);
  for (const { value } of found) {
    found.push(...(all.get(value) ?? []));
    all.delete(value);
  }
  return found.sort((a, b) => order.indexOf(a.statement) - order.indexOf(b.statement));
}

/** The values from `carried` to `value`, if one combiner and any choices are all that lie between. */
function chainTo(value: Value, carried: Value, ops: Set<Combiner>, depth = 0): Value[] | undefined {
  if (value === carried) return [value];
  if (value.kind !== 'operation' || value.note === 'rounds' || depth > 4) return undefined;
  const isChoice = value.op === 'select';
  if (!isChoice && !isOp(value, 'add', 'sub', 'mul', 'min', 'max', 'and', 'or', 'xor')) return undefined;
  const [a, b] = value.args.slice(-2).map((one) => chainTo(one, carried, ops, depth + 1));
  if (isChoice) return a && b && [...a, ...b, value];
  if (!a === !b || (b && value.op === 'sub')) return undefined;
  ops.add(value.op === 'sub' ? 'add' : (value.op as Combiner));
  return [...(a ?? b)!, value];
}

/** What must move to the front of some statements for these values to be known there. Undefined if it cannot. */
function neededFor(
  wanted: Value[],
  statements: readonly Statement[],
  loop: Parallel,
): Statement[] | undefined {
  const needed = new Set<Value>(wanted);
  const early: Statement[] = [];
  for (const one of statements.toReversed()) {
    const loads = early.filter((later) => later.kind === 'load');
    // A check may be what proves a later load safe.
    if (definedBy(one).some((value) => needed.has(value)) || (one.kind === 'index' && loads.length > 0)) {
      if (one.kind !== 'operation' && one.kind !== 'index' && one.kind !== 'load') return undefined;
      early.unshift(one);
      for (const value of one.args) needed.add(value);
      continue;
    }
    const hinders = (inner: Statement): boolean =>
      inner.kind === 'index' ||
      inner.kind === 'fail' ||
      ((inner.kind === 'store' || inner.kind === 'update') &&
        loads.some(({ memory }) => memory.binding === inner.memory.binding));
    if (loads.length > 0 && some([one], hinders)) return undefined;
  }
  return loop.parameters.some((one) => needed.has(one)) ? undefined : early;
}

function changeOf(loop: Parallel, position: number): Change | undefined {
  const carried = loop.parameters[position];
  const handovers = handoversOf(loop, position);
  const passed = new Set(handovers.map(({ statement }) => statement));
  const [change, second] = handovers.filter(({ value }) => value.kind !== 'parameter');
  const ops = new Set<Combiner>();
  const chain: Value[] | undefined = change && !second ? chainTo(change.value, carried, ops) : undefined;
  if (!chain || ops.size !== 1) return undefined;
  // Some floats alone may multiply to an infinity or to zero where the running product never does.
  if (ops.has('mul') && isFloat(carried.type)) return undefined;

  // Once it is changed, no way leads on with the old value, and nothing reads it on the way.
  const users = usersOf(loop.body);
  const target = change.statement.kind === 'jump' ? change.statement.label : undefined;
  const left = handovers.findLastIndex(
    ({ statement }) => statement.kind === 'jump' && statement.label === target,
  );
  const joins = new Set<Value>(
    handovers.flatMap(({ statement }) => (statement.kind === 'jump' ? statement.label.parameters : [])),
  );
  const isSound = handovers.every(({ value }, n) =>
    value === carried ? n <= left : value === change.value || joins.has(value),
  );
  const countOf = (value: Value): number => handovers.filter((one) => one.value === value).length;
  const isRead = (value: Value): boolean => users.get(value)!.length > countOf(value);
  if (!isSound || handovers.some(({ value }) => joins.has(value) && isRead(value))) return undefined;

  const first = change.body.findIndex((one) => some([one], (inner) => inner.args.includes(carried)));
  const rest = change.body.slice(first, -1);
  const inside = first < 0 ? 0 : (usersOf(rest).get(carried) ?? []).filter((one) => !passed.has(one)).length;
  if (inside + countOf(carried) !== users.get(carried)!.length || exitsOf(rest).length > 0) return undefined;
  const amounts = chain.flatMap((one) => (one.kind === 'operation' ? one.args : []));
  const early = neededFor(
    amounts.filter((one) => !chain.includes(one)),
    rest,
    loop,
  );
  return (
    early && {
      carried,
      op: [...ops][0],
      changed: change.value,
      chain: new Set(chain),
      anchor: rest[0],
      early,
      passed,
    }
  );
}

/** What stands for a loop with running values: `before`, a loop without them, and `after`, which defines their results. */
export interface Running {
  readonly before: readonly Statement[];
  readonly parallel: Parallel;
  readonly after: readonly Statement[];
  /** For the result of each running value, what holds it. */
  readonly results: ReadonlyMap<Value, Value>;
  /** Each cell's first value. */
  readonly cells: ReadonlyMap<Memory, Value>;
}

class Cells extends Rewriter {
  private readonly changes: ReadonlyMap<Change, Memory>;

  constructor(host: HostScope, changes: ReadonlyMap<Change, Memory>) {
    super({ host, body: [], routines: new Map() });
    this.changes = changes;
  }

  protected override unmapped(old: Value): Value {
    return old;
  }

  /** What `value` has been combined with since the round began. */
  private amountOf(change: Change, value: Value): Value | undefined {
    if (value === change.carried || value.kind !== 'operation') return undefined;
    const { builder } = this;
    const [a, b] = value.args
      .slice(-2)
      .map((one) => (change.chain.has(one) ? this.amountOf(change, one) : this.value(one)));
    const none = identityOf(change.op, value.type);
    if (value.op === 'select') return builder.op('select', [this.value(value.args[0]), a ?? none, b ?? none]);
    if (a && b) return builder.op(value.op, [a, b]);
    return value.op === 'sub' ? builder.op('neg', [b!]) : (a ?? b);
  }

  protected override statement(old: Statement): Value | void {
    for (const [change, memory] of this.changes) {
      if (change.anchor !== old) continue;
      for (const one of change.early) this.values.set(one as Value, super.statement(one)!);
      const args = [constant(0, 'i32'), this.amountOf(change, change.changed)!];
      const update = this.builder.update(memory, change.op, args, change.carried.type, false);
      this.values.set(change.carried, Object.assign(update, { owned: true }));
    }
    // What is passed on is now of no use, and the update may not be visible.
    const isPassed = (one: Value): boolean =>
      [...this.changes.keys()].some(({ carried, passed }) => carried === one && passed.has(old));
    if (old.kind !== 'jump' || !old.args.some(isPassed)) return super.statement(old);
    return super.statement({
      ...old,
      args: old.args.map((one) => (isPassed(one) ? constant(0, one.type) : one)),
    });
  }

  replace(loop: Parallel): Running {
    const { builder, changes } = this;
    const { from, to, initial } = partsOf(loop);
    const cellOf = (n: number): Memory | undefined =>
      [...changes].find(([{ carried }]) => carried === loop.parameters[n])?.[1];
    const kept = <Item>(items: readonly Item[]): Item[] => items.filter((_, n) => !cellOf(n));
    const [cells, results] = [new Map<Memory, Value>(), new Map<Value, Value>()];
    const each = (build: (memory: Memory, n: number) => unknown): Statement[] =>
      builder.nested(() => loop.parameters.forEach((_, n) => cellOf(n) && build(cellOf(n)!, n)));
    const before = each((memory, n) => {
      cells.set(memory, initial[n]);
      builder.emit({ kind: 'allocate', memory, bare: true, args: [] });
      builder.store(memory, [constant(0, 'i32'), initial[n]]);
    });
    const body = builder.repeated(() =>
      this.body([...loop.body.slice(0, -1), { kind: 'next', args: kept(nextOf(loop)) }]),
    );
    const after = each((memory, n) =>
      results.set(loop.results[n], builder.load(memory, [constant(0, 'i32')])),
    );
    const args = [...from, ...to, ...kept(initial)];
    const parallel = { ...loop, parameters: kept(loop.parameters), results: kept(loop.results), args, body };
    return { before, parallel, after, results, cells };
  }
}

/** Undefined unless the parameter at each of these positions is a running value. */
export function withCells(
  host: HostScope,
  loop: Parallel,
  positions: readonly number[],
): Running | undefined {
  const changes = new Map<Change, Memory>();
  for (const position of positions) {
    const [change, { name = 'running', type }] = [changeOf(loop, position), loop.parameters[position]];
    if (!change) return undefined;
    changes.set(change, {
      id: newId(),
      name,
      element: type as Memory['element'],
      length: constant(1, 'i32'),
    });
  }
  return new Cells(host, changes).replace(loop);
}

/**
 * Reorders a long run of arithmetic and loads that needs more registers than there are, as a wide stencil's does. GCC keeps
 * the order that it is given, and would put the excess on the stack.
 */
import type { Load, Operation, Statement, Value } from '../../ir/nodes.ts';
import { usersOf } from '../../ir/walk.ts';

type Pure = Operation | Load;

/** How many vector registers a value takes. */
export type Size = (value: Value) => number;

/** A shorter run is not worth a look, and a longer one could overflow the stack. */
const RUN = { least: 48, most: 2000 };

/** The new order must need at most this share of the registers, to make up for the chains that it no longer interleaves. */
const GAIN = 0.8;

/** A gather takes long, and one that is made only when it is needed keeps the whole run waiting. */
const isGather = (one: Pure): boolean => one.kind === 'load' && one.args[0].lanes > 1;

class Run {
  private readonly statements: readonly Pure[];
  private readonly members: ReadonlySet<Statement | Value>;
  private readonly users: ReadonlyMap<Value, readonly Statement[]>;
  private readonly size: Size;
  private readonly placed = new Set<Statement | Value>();
  /** For each value that is placed, how many of its uses are still to come. */
  private readonly uses = new Map<Value, number>();

  constructor(statements: readonly Pure[], users: ReadonlyMap<Value, readonly Statement[]>, size: Size) {
    this.statements = statements;
    this.members = new Set(statements);
    this.users = users;
    this.size = size;
  }

  private usersOf(value: Value): readonly Statement[] {
    return this.users.get(value) ?? [];
  }

  private isResult(value: Value): boolean {
    return this.usersOf(value).length === 0 || this.usersOf(value).some((user) => !this.members.has(user));
  }

  /** The most registers that the run's own values take at once. */
  peak(order: readonly Pure[]): number {
    const live = new Set<Value>(order.filter((one) => this.isResult(one)));
    let count = [...live].reduce((sum, one) => sum + this.size(one), 0);
    let most = count;
    for (const one of order.toReversed()) {
      if (live.delete(one)) count -= this.size(one);
      for (const value of one.args) {
        if (!this.members.has(value) || live.has(value)) continue;
        live.add(value);
        count += this.size(value);
      }
      most = Math.max(most, count);
    }
    return most;
  }

  private isWaiting(one: Statement | Value): one is Pure {
    return this.members.has(one) && !this.placed.has(one);
  }

  /** True if the statement can run now, and is the last that needs some vector. */
  private frees(one: Statement): boolean {
    const isLast = (value: Value): boolean =>
      this.size(value) > 0 && this.uses.get(value) === one.args.filter((other) => other === value).length;
    return !one.args.some((value) => this.isWaiting(value)) && one.args.some(isLast);
  }

  private place(one: Statement | Value): void {
    if (!this.isWaiting(one)) return;
    for (const value of one.args) this.place(value);
    if (this.placed.has(one)) return;
    this.placed.add(one);
    this.uses.set(one, this.usersOf(one).length);
    const own = one.args.filter((value) => this.members.has(value));
    for (const value of own) this.uses.set(value, this.uses.get(value)! - 1);
    for (const value of [...own.filter((other) => this.uses.get(other)! <= 2), one])
      for (const user of this.usersOf(value)) if (this.isWaiting(user) && this.frees(user)) this.place(user);
  }

  /** Each value is made when a result first needs it, and used up as soon as it can be. */
  reordered(): Pure[] {
    for (const one of this.statements) if (this.isResult(one)) this.place(one);
    return [...this.placed] as Pure[];
  }
}

export function sparingRegisters(
  body: readonly Statement[],
  registers: number,
  size: Size,
): readonly Statement[] {
  if (body.length < RUN.least) return body;
  const [result, pending] = [[] as Statement[], [] as Pure[]];
  let users: ReadonlyMap<Value, readonly Statement[]> | undefined;
  const flush = (): void => {
    let order = pending.splice(0);
    if (order.length >= RUN.least && !order.some(isGather)) {
      const run = new Run(order, (users ??= usersOf(body)), size);
      const before = run.peak(order);
      const other = before > registers && run.reordered();
      if (other && run.peak(other) <= GAIN * before) order = other;
    }
    result.push(...order);
  };
  for (const one of body) {
    const isPure = one.kind === 'operation' || one.kind === 'load';
    if (!isPure || pending.length === RUN.most) flush();
    if (isPure) pending.push(one);
    else result.push(one);
  }
  flush();
  return result;
}

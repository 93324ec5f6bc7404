/**
 * Keeps in a register what a serial loop accumulates into one element, as in `c[i * n + j] += a[i * n + k] * b[k * n + j]`,
 * and updates the element once, after the loop. An element that no round updates is not touched: it may not exist.
 */
import { identityOf } from '../ir/arithmetic.ts';
import { constant } from '../ir/constants.ts';
import { asCounted } from '../ir/counted.ts';
import { stepsTo } from '../ir/counters.ts';
import {
  type Block,
  type Combiner,
  type Label,
  type Loop,
  newId,
  type Program,
  type Statement,
  type Update,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isAssociative } from '../ir/updates.ts';
import { accessesIn, bodiesOf, definedIn, some, terminates, usersOf } from '../ir/walk.ts';
import { unchecked } from './schedule/overlaps.ts';
import { simplify } from './simplify.ts';

/** The updates of one element. */
interface Cell {
  readonly updates: Update[];
  /** What makes its index, short of the check. */
  readonly steps: readonly Statement[];
}

/** The statements of a body and of its branches, but not of its loops. */
const withoutLoops = (body: readonly Statement[]): Statement[] =>
  body.flatMap((one) =>
    one.kind === 'if' || one.kind === 'block' ? withoutLoops(bodiesOf(one).flat()) : one,
  );

function cellsOf(loop: Statement): Cell[] {
  if (loop.kind !== 'loop') return [];
  const updates = withoutLoops(loop.body).filter((one) => one.kind === 'update');
  if (updates.length === 0 || !asCounted(loop)) return [];
  const [accesses, inside, users] = [accessesIn(loop.body), definedIn([loop]), usersOf(loop.body)];
  const cells: Cell[] = [];
  for (const update of updates) {
    const { memory, op, owned, args } = update;
    const steps = stepsTo(unchecked(args[0]), undefined, inside);
    // The order of the updates changes, so nothing else in the loop may reach their array.
    const isFree = (one: Statement): boolean =>
      one.kind === 'update' && one.op === op && !one.atomic && isAssociative(one) && !users.has(one);
    const isMade = some(loop.body, (one) => one.kind === 'allocate' && one.memory === memory);
    if (!steps || isMade || args[1].type !== update.type || !accesses.get(memory)?.every(isFree)) continue;
    const cell = cells.find(
      ({ updates: [other] }) => other.memory === memory && other.args[0] === args[0] && other.owned === owned,
    );
    if (cell) cell.updates.push(update);
    else cells.push({ updates: [update], steps });
  }
  return cells;
}

class Cells extends Rewriter {
  private cells: readonly Cell[] = [];
  /** For each cell of the open loop: its total so far, and 1 if it has been updated. */
  private held: Value[] = [];
  /** The blocks whose jumps also bring those. */
  private readonly joins = new Set<Label>();

  private joined(like: readonly Value[], inside: (end: Label) => void): Value[] {
    const { parameters } = this.builder.block([...like, ...this.held], inside).label;
    this.held = parameters.slice(like.length);
    return parameters;
  }

  private holds(statement: Statement): boolean {
    return some([statement], (one) => this.cells.some(({ updates }) => updates.includes(one as Update)));
  }

  protected override block(old: Block): void {
    if (!this.holds(old)) return super.block(old);
    this.joins.add(old.label);
    const inside = (end: Label): void => (this.labels.set(old.label, end), this.body(old.body));
    this.bind(old.label.parameters, this.joined(old.label.parameters, inside));
  }

  protected override statement(old: Statement): Value | void {
    const { builder, held } = this;
    if (old.kind === 'jump' && this.joins.has(old.label))
      return builder.jump(this.labels.get(old.label)!, [...this.args(old), ...held]);
    if ((old.kind !== 'if' && old.kind !== 'update') || !this.holds(old)) return super.statement(old);
    if (old.kind === 'update') {
      const at = 2 * this.cells.findIndex(({ updates }) => updates.includes(old));
      const total = builder.op(old.op as Combiner, [held[at], this.value(old.args[1])]);
      this.held = held.toSpliced(at, 2, total, builder.math('or', held[at + 1], 1));
      return;
    }
    const goesOn = !terminates([old]);
    const arm = (end: Label | undefined, body: readonly Statement[]) => (): void => {
      this.held = held;
      this.body(body);
      if (end && builder.reachable) builder.jump(end, this.held);
    };
    const branch = (end?: Label): void =>
      builder.if(this.value(old.args[0]), arm(end, old.whenTrue), arm(end, old.whenFalse), old.usually);
    if (goesOn) this.joined([], branch);
    else branch();
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const cells = this.cells.length > 0 ? [] : cellsOf(old);
    if (cells.length === 0) return super.loop(old, args);
    const { exit, counter, to, inclusive } = asCounted(old)!;
    const runs = builder.op(inclusive ? 'le' : 'lt', [args[counter], this.value(to)]);
    const target = this.labels.get(exit.label)!;
    this.cells = cells;
    this.held = cells.flatMap(({ updates: [{ op, type }] }) => [
      identityOf(op as Combiner, type),
      constant(0, 'i32'),
    ]);
    const results = this.joined(exit.label.parameters, (end) =>
      builder.loop([...args, ...this.held], (parameters) => {
        this.bind(old.parameters, parameters);
        this.held = parameters.slice(args.length);
        this.labels.set(exit.label, end);
        this.joins.add(exit.label);
        this.body(old.body.slice(0, -1));
        return builder.reachable ? [...this.args(old.body.at(-1)!), ...this.held] : [];
      }),
    );
    const { held } = this;
    [this.cells, this.held] = [[], []];
    this.labels.set(exit.label, target);
    this.joins.delete(exit.label);
    cells.forEach(({ updates, steps }, n) => {
      const [first] = updates;
      const isSure = old.body.includes(first);
      builder.if(isSure ? runs : builder.math('eq', held[2 * n + 1], 1), () => {
        this.body(steps);
        const index = builder.convert(this.value(unchecked(first.args[0])), 'i32');
        builder.emit({ ...first, id: newId(), args: [index, held[2 * n]] });
      });
    });
    builder.jump(target, results.slice(0, exit.args.length));
  }
}

/** What an inner loop leaves to update may be a cell of the loop around it. */
export function holdCells(program: Program): Program {
  const hasCells = some(program.body, (one) => cellsOf(one).length > 0);
  return hasCells ? holdCells(simplify(new Cells(program).run(), 'all')) : program;
}

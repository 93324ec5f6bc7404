/**
 * Turns inside out a loop that adds row after row to the same row, as `c[i][j] += a[i][k] * b[k][j]` does with `j`
 * innermost. Each element still gets its terms in order, and `cells` can then hold its total in a register.
 */
import { isFixed, isOp } from '../ir/constants.ts';
import { costOf } from '../ir/cost.ts';
import { asCounted, type Counted, roundOf } from '../ir/counted.ts';
import { risesByOne, stepsTo } from '../ir/counters.ts';
import type { Machine } from '../ir/machine.ts';
import type { Loop, Parallel, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isAssociative } from '../ir/updates.ts';
import { accessesIn, definedIn, some, usersOf } from '../ir/walk.ts';
import { isStraight } from './hoist.ts';
import { distance } from './schedule/flight.ts';
import { unchecked } from './schedule/overlaps.ts';
import { type Shapes, shapesOf } from './vectorise/shapes.ts';

/** The row's length, and how much of it lanes take at once. */
const ROW = { shortest: 8, strip: 64, longest: 1024 };

/** Going down more rows than this in strips loses more to the caches than it saves, unless other iterations read them too. */
const FEW_ROWS = 64;

/** What comes before the inner loop is done again for each strip, and so may cost no more than this. */
const MOST_COST = 30;

interface Nest {
  readonly outer: Counted;
  readonly inner: Counted;
  /** What is done for one round of each. */
  readonly steps: readonly Statement[];
}

function asPlain(loop: Statement): Counted | undefined {
  const counted = loop.kind === 'loop' && loop.parameters.length === 1 ? asCounted(loop) : undefined;
  return counted?.step === 1 && !counted.inclusive && counted.exit.args.length === 0 ? counted : undefined;
}

function nestOf(loop: Statement): Nest | undefined {
  const outer = asPlain(loop);
  const block = outer && roundOf(outer).findLast(({ kind }) => kind !== 'operation');
  if (!outer || block?.kind !== 'block') return undefined;
  const inner = asPlain(block.body.at(-1)!);
  if (inner?.exit.label !== block.label || !isFixed(inner.from) || !isFixed(inner.to)) return undefined;
  // `hoist` tests for a first round, which every row that is long enough has.
  const isGuard = (one: Statement): boolean => {
    const test = one.kind === 'if' && one.whenTrue.length === 0 && one.args[0];
    return !!test && isOp(test, 'lt') && test.args[0] === inner.from && test.args[1] === inner.to;
  };
  const before = roundOf(outer).slice(0, roundOf(outer).indexOf(block));
  const leading = [...before, ...block.body.slice(0, -1)].filter((one) => !isGuard(one));
  const steps = [...leading, ...roundOf(inner)];
  if (leading.reduce((sum, one) => sum + costOf(one), 0) > MOST_COST) return undefined;
  if (!leading.every(isStraight) || !steps.every((one) => one.kind === 'update' || isStraight(one)))
    return undefined;
  const [inside, users, [column]] = [definedIn([loop]), usersOf(steps), inner.loop.parameters];
  const addsToRow = ([one, other]: readonly Statement[]): boolean => {
    if (other || one.kind !== 'update' || !one.owned || one.atomic || !isAssociative(one) || users.has(one))
      return false;
    const index = unchecked(one.args[0]);
    const making = stepsTo(index, column, inside);
    return !!making && risesByOne(index, making, column);
  };
  const written = [...accessesIn(steps).values()].filter((all) => all.some(({ kind }) => kind !== 'load'));
  return written.length > 0 && written.every(addsToRow) ? { outer, inner, steps } : undefined;
}

class Interchange extends Rewriter {
  /** How values differ from one iteration of the open parallel loop to the next. */
  private shapes: Shapes | undefined;
  private readonly machine: Machine;

  constructor(program: Program, machine: Machine) {
    super(program);
    this.machine = machine;
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const around = this.shapes;
    this.shapes = shapesOf(old, 0);
    super.parallel(old, args);
    this.shapes = around;
  }

  private pays({ outer, inner }: Nest): boolean {
    const { host } = this.program;
    // Lanes that hold a loop run under a mask, and narrow vectors lose more by checking under one than they gain.
    if (!this.machine.interleaves && inner.loop.body.some(({ kind }) => kind === 'index')) return false;
    const [length, rows] = [distance(host, inner.from, inner.to)!, distance(host, outer.from, outer.to)];
    const isShared = inner.loop.body.every((one) => one.kind !== 'load' || this.shapes?.of(one) === 0);
    const areFew = isShared || !rows ? host.constant(true) : host.apply('le', rows, FEW_ROWS);
    const most = host.apply('select', areFew, ROW.longest, ROW.strip);
    return host.decide(
      host.apply('both', host.apply('le', ROW.shortest, length), host.apply('le', length, most)),
    );
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const nest = nestOf(old);
    if (!nest || !this.pays(nest)) return super.loop(old, args);
    const { outer, inner, steps } = nest;
    builder.forRange(inner.from, inner.to, 1, [], (column) =>
      builder.forRange(args[0], this.value(outer.to), 1, [], (row) => {
        this.bind([...outer.loop.parameters, ...inner.loop.parameters], [row, column]);
        this.body(steps);
        return [];
      }),
    );
    this.body([outer.exit]);
  }
}

export const interchange = (program: Program, machine: Machine): Program =>
  some(program.body, (one) => !!nestOf(one)) ? new Interchange(program, machine).run() : program;

/**
 * Replaces each scheduled `parallel` with plain loops over vectors of iterations and, if it is outermost, splits those
 * into tasks for threads. The split depends only on the extents and the estimated cost, so sums do not depend on how
 * many threads there are or on which runs what.
 */
import { chainOf } from '../../ir/chains.ts';
import { constant, isFixed, isOp, numberOf, TRUE } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type Block,
  type Combiner,
  type Memory,
  newId,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Tasks,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { accessesIn, definedIn, partsOf, size, some, usersOf, walkUsual } from '../../ir/walk.ts';
import { estimateScheduled, guessRounds } from '../schedule/estimate.ts';
import { extentOf, isAllNarrow } from '../schedule/flight.ts';
import { isFloatSum, RUN } from '../sums.ts';
import { alignedEnd, pacerOf } from './alignment.ts';
import { everyLane } from './lanes.ts';
import { type Piece, pieceAt } from './pieces.ts';
import { isVarying, shapesOf } from './shapes.ts';
import { Reducer, Totals } from './totals.ts';
import { isAlone, isAssociative, updateOnce } from '../../ir/updates.ts';
import { Vectoriser } from './vectoriser.ts';

/** Enough to balance uneven work on many cores, and few enough that their results are soon added. */
const MOST_TASKS = 512;
const TASK_NANOSECONDS = 1000;
const NANOSECONDS_AN_INSTRUCTION = 0.2;

/** A body of up to this many statements is written twice: for full vectors with no mask, and for the rest. */
const SMALL_BODY = 200;

/** The most cells of a field's tile that are too few to prefetch in. */
const SHORT_SWEEP = 512;

/** A gather comes to as much code as this many statements, and a scatter to twice that. */
const SCATTERED_SIZE = 40;

function isSmallBody(loop: Parallel): boolean {
  const shapes = shapesOf(loop, loop.schedule!.along);
  const scattered = [...accessesIn(loop.body).values()]
    .flat()
    .filter((one) => isVarying(shapes.of(one.args[0])))
    .reduce((sum, { kind }) => sum + (kind === 'store' ? 2 : 1), 0);
  const oncePerPiece = shapes.cuts.size > 0 ? shapes.regular.size : 0;
  return (
    size(loop.body) - oncePerPiece + SCATTERED_SIZE * scattered <= SMALL_BODY &&
    !some(loop.body, ({ kind }) => kind === 'loop')
  );
}

/** How the threads of a loop keep their updates apart. */
function sharingOf(loop: Parallel): Pick<Tasks, 'copies' | 'contended'> {
  const users = usersOf(loop.body);
  const shared = [...accessesIn(loop.body)].filter(([, all]) =>
    all.some((one) => one.kind === 'update' && !one.owned && !one.atomic),
  );
  const copies = shared.flatMap(([memory, all]) => {
    const [op, other] = new Set(
      all.map(
        (one) => one.kind === 'update' && !one.atomic && isAssociative(one) && !users.has(one) && one.op,
      ),
    );
    return op && other === undefined ? [{ memory, op: op as Combiner }] : [];
  });
  return { copies, contended: copies.length < shared.length };
}

/** How many cache lines an iteration may share: those that it updates, and those of the slots that a counter gives it. */
function contentionIn(loop: Parallel): number {
  const slots = new Set<Value>();
  let lines = 0;
  walkUsual(loop.body, (one) => {
    if (one.kind === 'update' && !one.owned) {
      lines++;
      slots.add(one);
    } else if (one.kind === 'store') lines += Number(slots.has(one.args[0]));
    else if ((one.kind === 'operation' || one.kind === 'index') && one.args.some((value) => slots.has(value)))
      slots.add(one);
  });
  return lines;
}

class Loops extends Rewriter {
  private readonly machine: Machine;
  private exclusive: Value = TRUE;
  private nested = false;

  constructor(program: Program, machine: Machine) {
    super(program);
    this.machine = machine;
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'update')
      return updateOnce(
        this.builder,
        this.memory(old.memory),
        old,
        this.args(old),
        isAlone(old, this.exclusive),
      );
    return super.statement(old);
  }

  private iterate(
    loop: Parallel,
    at: Value,
    lanes: number,
    mask: Value,
    carried: Value[],
    piece: Piece | undefined,
  ): Value[] {
    const { builder, program, machine, exclusive } = this;
    if (lanes > 1)
      return new Vectoriser(
        { builder, program, machine, exclusive, value: (old) => this.value(old) },
        loop,
        lanes,
      ).iterate(at, mask, carried, piece);
    const index = loop.indices[loop.schedule!.along];
    this.values.set(index, builder.convert(at, index.type));
    return this.once(loop, carried);
  }

  /** How many rounds may be added up plainly. */
  private runOf(loop: Parallel): number {
    const users = usersOf(loop.body);
    const additions = loop.parameters.map((_, n) =>
      isFloatSum(loop, n)
        ? [...chainOf(loop, n, users).values].filter((one) => isOp(one, 'add', 'sub')).length
        : 0,
    );
    return Math.max(0, ...additions) === 0 ? Infinity : Math.ceil((2 * RUN) / Math.max(...additions));
  }

  /** Runs `[from, to)` of the index that gives the lanes. */
  private segment(loop: Parallel, from: Value, to: Value, reducer: Reducer, totals: Totals): void {
    const { builder, machine } = this;
    const { along, lanes } = loop.schedule!;
    const isCut = lanes > 1 && shapesOf(loop, along).cuts.size > 0;
    const mayAlign =
      lanes > machine.lanes && machine.interleaves && numberOf(to) === undefined && isSmallBody(loop);
    const pacer = mayAlign ? pacerOf(machine, loop) : undefined;
    if (!isCut && !pacer) return this.sweep(loop, from, to, reducer, totals);
    builder.block([], (end) =>
      builder.loop([from], ([start]) => {
        builder.if(
          builder.op('lt', [start, to]),
          () => {},
          () => builder.jump(end),
        );
        const piece = pieceAt(builder, loop, start, to, (old) => this.value(old));
        let stop = isCut ? piece.end : to;
        if (pacer) {
          const index = piece.bases.get(pacer.index) ?? builder.convert(start, 'i32');
          stop = alignedEnd(builder, machine, pacer, index, start, stop);
        }
        this.sweep(loop, start, stop, reducer, totals, isCut ? piece : undefined);
        return [stop];
      }),
    );
  }

  /** Runs a segment, or one piece of it, vector by vector. */
  private sweep(
    loop: Parallel,
    from: Value,
    to: Value,
    reducer: Reducer,
    totals: Totals,
    piece?: Piece,
  ): void {
    const { builder, machine } = this;
    const run = totals.isPlain ? Infinity : this.runOf(loop);
    const { lanes } = loop.schedule!;
    const count = (numberOf(to) ?? NaN) - (numberOf(from) ?? NaN);
    if (lanes > 1 && count === lanes)
      return totals.absorb(this.iterate(loop, from, lanes, everyLane(lanes), reducer.start(lanes), piece));
    const position = builder.variable(from, 'position');
    const phase = (lanes: number, isFull: boolean): void => {
      const stop = isFull ? builder.math('sub', to, lanes - 1) : to;
      const once = (start: Value): void => {
        const end =
          run === Infinity ? stop : builder.op('min', [stop, builder.math('add', start, run * lanes)]);
        const [reached, ...part] = builder.forRange(
          start,
          end,
          lanes,
          [start, ...reducer.start(lanes)],
          (at, [, ...carried]) => {
            const mask = isFull
              ? everyLane(lanes)
              : builder.op('firstLanes', [builder.op('sub', [to, at])], 'bool', { lanes });
            const next = this.iterate(loop, at, lanes, mask, carried, piece);
            return builder.reachable ? [builder.math('add', at, lanes), ...next] : [];
          },
        );
        // What lies after a block of a pool is seldom the next that is needed.
        Object.assign((builder.body.at(-1) as Block).body[0], {
          sweeps: !loop.isHidden || (numberOf(to) ?? Infinity) > SHORT_SWEEP,
        });
        totals.absorb(part);
        builder.assign(position, reached);
      };
      const first = builder.read(position);
      if (run === Infinity) builder.if(builder.op('lt', [first, stop]), () => once(first));
      else builder.forRange(first, stop, run * lanes, [], (start) => (once(start), []));
    };
    if (count % lanes === 0) return phase(lanes, true);
    const isSmall = lanes > 1 && isSmallBody(loop);
    const isNarrow =
      machine.strided('u8', 1, true) && isAllNarrow(machine, loop, shapesOf(loop, loop.schedule!.along));
    if (lanes === 1 || isSmall) phase(lanes, true);
    if (lanes > 1) phase(isSmall ? Math.min(lanes, (isNarrow ? 4 : 1) * machine.lanes) : lanes, false);
  }

  private totalsFor(reducer: Reducer, isPlain = false): Totals {
    return new Totals(reducer, Math.min(reducer.loop.schedule!.lanes, this.machine.lanes), isPlain);
  }

  /** True if all the iterations make one run, as those of a short row do. */
  private isOneRun(loop: Parallel): boolean {
    const { host } = this.program;
    const most = this.runOf(loop) * loop.schedule!.lanes;
    const isWhole = most < Infinity && loop.indices.length === 1 && shapesOf(loop, 0).cuts.size === 0;
    const extent = isWhole && extentOf(host, loop, 0);
    return !!extent && host.decide(host.apply('le', extent, most));
  }

  private alone(loop: Parallel, from: readonly Value[], to: readonly Value[], reducer: Reducer): Value[] {
    const { builder } = this;
    const { along } = loop.schedule!;
    const totals = this.totalsFor(reducer, this.isOneRun(loop));
    const nest = (level: number): void => {
      if (level === loop.indices.length) return this.segment(loop, from[along], to[along], reducer, totals);
      if (level === along) return nest(level + 1);
      builder.forRange(from[level], to[level], 1, [], (at) => {
        this.values.set(loop.indices[level], builder.convert(at, loop.indices[level].type));
        nest(level + 1);
        return [];
      });
    };
    nest(0);
    return totals.finish();
  }

  /** The time for one iteration, and whether that is more than a guess. */
  private timeOf(loop: Parallel): { nanoseconds: Value; bounded: boolean } {
    const { builder } = this;
    const inside = definedIn([loop]);
    // The ends of a serial loop that has been given lanes are worked out inside the body.
    const isSame = (value: Value, depth = 0): boolean =>
      isFixed(value) ||
      !inside.has(value) ||
      (value.kind === 'operation' && depth < 6 && value.args.every((one) => isSame(one, depth + 1)));
    const ahead = (value: Value): Value =>
      value.kind === 'operation' && inside.has(value)
        ? builder.op(value.op, value.args.map(ahead), value.type)
        : this.value(value);
    const float = (value: Value): Value => builder.convert(ahead(value), 'f64');
    let bounded = true;
    const terms = estimateScheduled(this.machine, loop).map(({ weight, loops }) =>
      loops.reduce<Value>(
        (product, rounds) => {
          const isKnown = rounds && [rounds.from, rounds.to].every((end) => isSame(end));
          bounded &&= !!isKnown;
          const count = isKnown
            ? builder.math('max', builder.op('sub', [float(rounds.to), float(rounds.from)]), 0)
            : constant(guessRounds(undefined), 'f64');
          return builder.op('mul', [product, count]);
        },
        constant(weight * NANOSECONDS_AN_INSTRUCTION, 'f64'),
      ),
    );
    return { nanoseconds: terms.reduce((a, b) => builder.op('add', [a, b])), bounded };
  }

  /** Runs the vectors numbered `[first, end)`, counting along each row in turn. */
  private stretch(
    loop: Parallel,
    from: readonly Value[],
    to: readonly Value[],
    perRow: Value,
    first: Value,
    end: Value,
    reducer: Reducer,
  ): Value[] {
    const { builder } = this;
    const { along, lanes } = loop.schedule!;
    const totals = this.totalsFor(reducer);
    const columns = (start: Value, stop: Value): void => {
      const [low, high] = [start, stop].map((one) =>
        builder.op('add', [from[along], builder.math('mul', one, lanes)]),
      );
      this.segment(loop, low, builder.op('min', [high, to[along]]), reducer, totals);
    };
    const others = loop.indices.flatMap((_, n) => (n === along ? [] : [n]));
    if (others.length === 0) columns(first, end);
    else {
      const [top, bottom] = [first, builder.math('sub', end, 1)].map((one) =>
        builder.op('div', [one, perRow]),
      );
      const counts = others.map((n) => builder.op('sub', [to[n], from[n]]));
      const offsets: Value[] = [];
      counts.reduceRight((rest, count, k) => {
        offsets[k] = k === 0 ? rest : builder.op('rem', [rest, count]);
        return builder.op('div', [rest, count]);
      }, top);
      builder.forRange(top, builder.math('add', bottom, 1), 1, offsets, (row, carried) => {
        const places = others.length === 1 ? [row] : carried;
        others.forEach((n, k) =>
          this.values.set(
            loop.indices[n],
            builder.convert(builder.op('add', [from[n], places[k]]), loop.indices[n].type),
          ),
        );
        const before = builder.op('mul', [row, perRow]);
        columns(
          builder.math('max', builder.op('sub', [first, before]), 0),
          builder.op('min', [builder.op('sub', [end, before]), perRow]),
        );
        // Counting on spares each row a division.
        const next: Value[] = [];
        carried.reduceRight(
          (step, place, k) => {
            const moved = builder.op('add', [place, step]);
            const isWithin = k === 0 ? TRUE : builder.op('lt', [moved, counts[k]]);
            next[k] = builder.math('select', isWithin, moved, 0);
            return builder.math('select', isWithin, constant(0, 'i64'), 1);
          },
          constant(1, 'i64'),
        );
        return next;
      });
    }
    return totals.finish();
  }

  private threaded(loop: Parallel, from: readonly Value[], to: readonly Value[], reducer: Reducer): Value[] {
    const { builder } = this;
    const { along, lanes } = loop.schedule!;
    const ceilDivide = (a: Value, b: Value): Value =>
      builder.op('div', [builder.op('add', [a, builder.math('sub', b, 1)]), b]);
    const product = (values: readonly Value[]): Value => values.reduce((a, b) => builder.op('mul', [a, b]));
    const counts = from.map((start, n) => builder.math('max', builder.op('sub', [to[n], start]), 0));
    const perRow = ceilDivide(counts[along], constant(lanes, 'i64'));
    const vectors = product(counts.with(along, perRow));
    const iterations = product(counts.map((one) => builder.convert(one, 'f64')));
    const { nanoseconds: each, bounded } = this.timeOf(loop);
    const nanoseconds = builder.op('mul', [each, iterations]);
    // Work that data decides may be far more than its guess, so it is split more finely.
    const worth = builder.math('mul', nanoseconds, (bounded ? 1 : 16) / TASK_NANOSECONDS);
    const wanted = builder.convert(builder.math('add', builder.math('min', worth, MOST_TASKS - 1), 1), 'i64');
    const perTask = builder.math(
      'max',
      ceilDivide(vectors, bounded ? wanted : builder.math('max', wanted, 8)),
      1,
    );
    const count = ceilDivide(vectors, perTask);

    const parts = loop.parameters.map(({ type, name }): Memory => {
      const element = type === 'bool' ? 'i32' : (type as Memory['element']);
      return { id: newId(), name: `${name}_parts`, element, length: constant(MOST_TASKS, 'i32') };
    });
    for (const memory of parts) builder.emit({ kind: 'allocate', memory, bare: true, args: [] });
    const [task, exclusive] = [parameter('i64', 'task'), parameter('bool', 'exclusive')];
    // With no result to keep for each, a thread's tasks are one sweep, which has one ragged start and end.
    const until = parts.length === 0 && this.machine.interleaves ? parameter('i64', 'until') : undefined;
    const sharing = sharingOf(loop);
    const body = builder.task(() => {
      const first = builder.op('mul', [task, perTask]);
      const end = builder.op('min', [
        until ? builder.op('mul', [until, perTask]) : builder.op('add', [first, perTask]),
        vectors,
      ]);
      const run = (isExclusive: Value) => (): void => {
        this.exclusive = isExclusive;
        this.stretch(loop, from, to, perRow, first, end, reducer).forEach((value, n) => {
          const stored =
            value.type === 'bool'
              ? builder.op('select', [value, constant(1, 'i32'), constant(0, 'i32')])
              : value;
          builder.store(parts[n], [builder.convert(task, 'i32'), stored]);
        });
        this.exclusive = TRUE;
      };
      const isShared = sharing.contended || sharing.copies.length > 0;
      if (isShared && lanes === 1 && size(loop.body) <= SMALL_BODY)
        builder.if(exclusive, run(TRUE), run(constant(false)));
      else run(exclusive)();
    });
    const updates = contentionIn(loop);
    const perUpdate = some(loop.body, ({ kind }) => kind === 'loop' || kind === 'parallel')
      ? builder.math('mul', nanoseconds, 0.5)
      : iterations;
    builder.emit({
      kind: 'tasks',
      task,
      until,
      exclusive,
      bounded,
      ...sharing,
      body,
      args: [count, nanoseconds, builder.math('mul', perUpdate, updates)],
    });

    const totals = new Totals(reducer, 1);
    if (parts.length === 0) return [];
    builder.forRange(constant(0, 'i32'), builder.convert(count, 'i32'), 1, [], (at) => {
      totals.absorb(
        parts.map((memory, n) =>
          loop.parameters[n].type === 'bool'
            ? builder.math('eq', builder.load(memory, [at]), 1)
            : builder.load(memory, [at]),
        ),
      );
      return [];
    });
    return totals.finish();
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const { from, to, initial } = partsOf({ ...old, args });
    const reducer = new Reducer(this.builder, old, initial);
    const wasNested = this.nested;
    const isThreaded = !wasNested && old.role !== 'found' && !some(old.body, ({ kind }) => kind === 'log');
    this.nested = true;
    this.bind(
      old.results,
      reducer.conclude(
        isThreaded ? this.threaded(old, from, to, reducer) : this.alone(old, from, to, reducer),
      ),
    );
    this.nested = wasNested;
  }
}

export const lowerLoops = (program: Program, machine: Machine): Program => new Loops(program, machine).run();

/**
 * Speeds a loop that only looks along its own row for where to stop, as `while (k < n && a[k] === b[k]) k++` does. Lanes
 * try a stretch of rounds at once, for as long as all that they could load is within its array. The loop itself then
 * starts at the first round that may leave it, and so is still what gives its result or its fault.
 */
import { constant, isOp, numberOf, TRUE } from '../ir/constants.ts';
import { costOf } from '../ir/cost.ts';
import { asCounted, exitsOf } from '../ir/counted.ts';
import { risesByOne, stepsTo } from '../ir/counters.ts';
import {
  type Label,
  type Load,
  type Loop,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { definedIn, nextOf, some, walk } from '../ir/walk.ts';
import { unchecked } from './schedule/overlaps.ts';
import { type Shapes, shapesOf } from './vectorise/shapes.ts';

const STRETCH = 32;
const FEW_ROUNDS = 8;
const MOST_COST = 48;

/** Iterations whose rows are no further apart than this make good lanes themselves. */
const CLOSE = 4;

const PLAIN = new Set<Statement['kind']>(['operation', 'load', 'if', 'block', 'jump', 'next']);

interface Probe {
  readonly load: Load;
  readonly steps: readonly Statement[];
  /** False if every round loads the same element. */
  readonly moves: boolean;
}

function probesOf(loop: Statement): Probe[] {
  if (loop.kind !== 'loop' || loop.parameters.length !== 1 || Number(loop.most?.sample) <= FEW_ROUNDS)
    return [];
  const [[counter], [next]] = [loop.parameters, nextOf(loop)];
  if (next?.type !== 'i32' || !isOp(next, 'add') || next.args[0] !== counter || numberOf(next.args[1]) !== 1)
    return [];
  let cost = 0;
  const isPlain = (one: Statement): boolean =>
    PLAIN.has(one.kind) || (one.kind === 'index' && one.args[0].type === 'i32');
  if (some(loop.body, (one) => !isPlain(one) || (cost += costOf(one)) > MOST_COST) || asCounted(loop))
    return [];
  const [inside, loads] = [definedIn([loop]), [] as Load[]];
  walk(loop.body, (one) => one.kind === 'load' && loads.push(one));
  const probes = loads.flatMap((load): Probe[] => {
    const index = unchecked(load.args[0]);
    const [still, steps] = [stepsTo(index, undefined, inside), stepsTo(index, counter, inside)];
    const isEven = steps && (still || risesByOne(index, steps, counter));
    return isEven && load.memory.binding !== undefined && !load.memory.viewOf
      ? [{ load, steps, moves: !still }]
      : [];
  });
  return probes.length === loads.length && probes.some(({ moves }) => moves) ? probes : [];
}

/** True if each round of the loop around a search starts it at the same element, or at the next. */
function isCloseIn(around: Loop, search: Loop, load: Load): boolean {
  const [counted, inside, index] = [asCounted(around), definedIn([around]), unchecked(load.args[0])];
  if (!counted) return false;
  inside.delete(search.parameters[0]);
  const counter = around.parameters[counted.counter];
  const steps = stepsTo(index, counter, inside);
  return !!steps && (!!stepsTo(index, undefined, inside) || risesByOne(index, steps, counter));
}

class Searches extends Rewriter {
  private shapes: Shapes | undefined;
  /** The innermost serial loop that is open. */
  private around: Loop | undefined;
  /** While a round is being tried: the jumps that would leave the loop, and how to say that it stops. */
  private trial: { readonly exits: ReadonlySet<Statement>; stop(): void } | undefined;

  protected override parallel(old: Parallel, args: Value[]): void {
    const around = this.shapes;
    this.shapes = shapesOf(old, old.indices.length - 1, true);
    super.parallel(old, args);
    this.shapes = around;
  }

  protected override statement(old: Statement): Value | void {
    const { builder, trial } = this;
    if (trial?.exits.has(old)) return trial.stop();
    if (!trial || old.kind !== 'index') return super.statement(old);
    const [index, length] = this.args(old);
    builder.if(
      builder.op('lt', [builder.convert(index, 'u32'), builder.convert(length, 'u32')]),
      () => {},
      trial.stop,
    );
    return index;
  }

  /** How many of the rounds from `first` on go on to the next, up to a stretch. */
  private tryRounds(old: Loop, first: Value): Value {
    const { builder } = this;
    const [round, least, result] = ['round', 'least', 'least'].map((name) => parameter('i32', name));
    const none = constant(STRETCH, 'i32');
    const once = (end: Label): void => {
      this.trial = { exits: new Set(exitsOf(old.body)), stop: () => builder.jump(end, [round]) };
      this.once(old, [builder.op('add', [first, round])]);
      this.trial = undefined;
      if (builder.reachable) builder.jump(end, [none]);
    };
    const body = builder.repeated(() => {
      const [stop] = builder.block([round], once).label.parameters;
      builder.emit({ kind: 'next', args: [builder.op('min', [least, stop])] });
    });
    builder.emit({
      kind: 'parallel',
      role: 'found',
      indices: [round],
      parameters: [least],
      results: [result],
      reductions: [{ kind: 'combine', op: 'min' }],
      args: [constant(0, 'i64'), constant(STRETCH, 'i64'), none],
      body,
    });
    return result;
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder, shapes } = this;
    const probes = probesOf(old);
    const around = this.around;
    const isOwnRow = ({ load, moves }: Probe): boolean =>
      moves &&
      !(Math.abs(shapes?.of(load.args[0]) ?? NaN) <= CLOSE) &&
      !(around && isCloseIn(around, old, load));
    if (!probes.some(isOwnRow)) {
      this.around = old;
      super.loop(old, args);
      this.around = around;
      return;
    }
    const skipping = builder.block(args, (end) =>
      builder.loop(args, ([first]) => {
        this.bind(old.parameters, [first]);
        const fits = probes.reduce((all: Value, { load, steps, moves }) => {
          this.body(steps);
          const index = this.value(unchecked(load.args[0]));
          const room = builder.math('sub', load.memory.length, moves ? STRETCH : 1);
          return builder.op('both', [
            all,
            builder.op('both', [builder.math('le', 0, index), builder.op('le', [index, room])]),
          ]);
        }, TRUE);
        builder.if(
          fits,
          () => {},
          () => builder.jump(end, [first]),
        );
        if (!builder.reachable) return [];
        const passed = this.tryRounds(old, first);
        builder.if(builder.math('lt', passed, STRETCH), () =>
          builder.jump(end, [builder.op('add', [first, passed])]),
        );
        return [builder.math('add', first, STRETCH)];
      }),
    );
    super.loop(old, skipping.label.parameters);
  }
}

export const speedSearches = (program: Program): Program =>
  some(program.body, (one) => probesOf(one).length > 0) ? new Searches(program).run() : program;

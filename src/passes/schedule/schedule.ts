/**
 * Decides where the lanes are. In each nest of loops at most one index becomes lanes: whichever the estimates favour,
 * among the indices of parallel loops and of serial loops that prove independent, or none. Parallel loops inside the
 * chosen one become serial, and every one that is left gets its `schedule`.
 */
import { isOp, numberOf } from '../../ir/constants.ts';
import { asCounted, type Counted } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Block, Loop, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { partsOf, some } from '../../ir/walk.ts';
import { isFloatSum, RUN } from '../sums.ts';
import { estimate, estimateLanes, guess, guessRounds, repeated, roundsOf, type Term } from './estimate.ts';
import { distance, extentOf, registersInFlight } from './flight.ts';
import { tile, tileHeight, turned } from './tiles.ts';
import { asIndependent, type Independent } from './independent.ts';

interface Choice {
  /** Undefined if this loop is not the one. */
  readonly along: number | undefined;
  readonly cost: Term[];
  readonly found?: Independent | undefined;
}

/** The last index is the usual choice, and another must beat it by this factor. */
const MARGIN = 1.25;

function fitsI32(extent: Value): boolean {
  if (isOp(extent, 'convert')) return extent.args[0].type === 'i32';
  const { least, most } =
    extent.kind === 'input'
      ? extent.expression
      : { least: numberOf(extent) ?? NaN, most: numberOf(extent) ?? NaN };
  return least >= -(2 ** 31) && most < 2 ** 31;
}

class Scheduler extends Rewriter {
  private readonly machine: Machine;
  private readonly choices = new Map<Statement, Choice>();
  private inLanes = false;
  /** How many parallel loops are open. */
  private depth = 0;

  constructor(program: Program, machine: Machine) {
    super(program);
    this.machine = machine;
  }

  private choose(loop: Loop | Parallel): Choice {
    if (this.choices.has(loop)) return this.choices.get(loop)!;
    const { machine } = this;
    const inner = (one: Statement): Term[] | undefined =>
      one === loop ? undefined : this.choose(one as Loop | Parallel).cost;
    const found = loop.kind === 'loop' ? asIndependent(this.program.host, loop) : undefined;
    const parallel = loop.kind === 'parallel' ? loop : found?.parallel;
    let best: Choice = { along: undefined, cost: estimate(machine, [loop], undefined, inner) };
    // A loop that logs runs its iterations in order, so that the lines come as they do in JavaScript.
    if (parallel && !some(parallel.body, ({ kind }) => kind === 'log')) {
      const counted = loop.kind === 'loop' ? asCounted(loop) : undefined;
      const [rounds, step] = counted ? [[counted], counted.step] : [roundsOf(parallel), 1];
      for (let along = parallel.indices.length - 1; along >= 0; along--) {
        const cost = repeated(
          estimateLanes(machine, parallel, along, guessRounds(rounds[along]) / step),
          rounds,
          1 / step,
        );
        if (guess(cost) * (best.along === undefined ? 1 : MARGIN) < guess(best.cost))
          best = { along, cost, found };
      }
    }
    this.choices.set(loop, best);
    return best;
  }

  private serially(old: Parallel): void {
    const { builder } = this;
    const { from, to, initial } = partsOf(old);
    const reduces =
      old.parameters.some((_, n) => isFloatSum(old, n)) &&
      roundsOf(old).reduce((product, one) => product * guessRounds(one), 1) > 2 * RUN;
    const nest = (level: number, carried: Value[]): Value[] => {
      if (level === old.indices.length) return this.once(old, carried);
      const [index, ends] = [old.indices[level], [from[level], to[level]]];
      const [start, end] = ends.map((one) =>
        builder.convert(this.value(one), ends.every(fitsI32) ? 'i32' : 'i64'),
      );
      const results = builder.forRange(start, end, 1, carried, (at, values) => {
        this.values.set(index, builder.convert(at, index.type));
        return nest(level + 1, values);
      });
      if (reduces) Object.assign((builder.body.at(-1) as Block).body[0], { reduces });
      return results;
    };
    this.bind(
      old.results,
      nest(
        0,
        initial.map((one) => this.value(one)),
      ),
    );
  }

  /** `counted` is the serial loop that a found one stands for. */
  private scheduled(old: Parallel, along: number | undefined, counted?: Counted): void {
    const {
      machine,
      program: { host },
    } = this;
    let [loop, schedule] = [old, { along: along ?? old.indices.length - 1, lanes: 1 }];
    if (along !== undefined) {
      const extent = counted ? distance(host, counted.from, counted.to) : extentOf(host, old, along);
      const registers = registersInFlight(machine, host, old, along, extent, this.depth > 0);
      const upright =
        old.indices.length === 2 && machine.scattered('i32', 'store') ? turned(old, along) : undefined;
      const height = upright && tileHeight(host, upright, machine.lanes, registers);
      schedule = { along: height ? 1 : along, lanes: machine.lanes * registers };
      if (height) {
        const tiled = tile(host, upright, machine.lanes, height);
        this.body(tiled.before);
        loop = tiled.parallel;
      }
    }
    this.inLanes = along !== undefined;
    this.depth++;
    this.parallel({ ...loop, schedule }, this.args(loop));
    this.depth--;
    this.inLanes = false;
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'parallel')
      return this.inLanes ? this.serially(old) : this.scheduled(old, this.choose(old).along);
    const found = old.kind === 'loop' && !this.inLanes ? this.choose(old).found : undefined;
    if (!found) return super.statement(old);
    this.body(found.before);
    this.scheduled(found.parallel, 0, asCounted(old as Loop));
    this.body(found.after);
  }
}

export const schedule = (program: Program, machine: Machine): Program =>
  new Scheduler(program, machine).run();

/**
 * Decides where the lanes are. In each nest of loops at most one index becomes lanes: whichever the estimates favour,
 * among the indices of parallel loops and of serial loops that prove independent, or none. Parallel loops inside the
 * chosen one become serial, and every one that is left gets its `schedule`.
 */
import { isOp, numberOf } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import { asCounted } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Loop, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { partsOf, some, walk } from '../../ir/walk.ts';
import { isVarying, Shapes } from '../vectorise/shapes.ts';
import { estimate, estimateLanes, guess, guessRounds, repeated, roundsOf, type Term } from './estimate.ts';
import { asIndependent, type Independent } from './independent.ts';

interface Choice {
  /** Undefined if this loop is not the one. */
  readonly along: number | undefined;
  readonly cost: Term[];
  readonly found?: Independent | undefined;
}

/** The last index is the usual choice, and another must beat it by this factor. */
const MARGIN = 1.25;

/** No more lanes than the bits of one integer, which is how a mask is taken apart. */
const MOST_LANES = 64;

/**
 * How many registers' worth of lanes to run at once. More hide the latency of a chain of operations, but use up the
 * registers and take the C compiler longer.
 */
function registersInFlight(machine: Machine, loop: Parallel, along: number): number {
  const [certain, likely] = [new Shapes(loop, along), new Shapes(loop, along, true)];
  let [weight, guessed] = [0, false];
  walk(loop.body, (one) => {
    if (one.kind === 'operation' ? isVarying(certain.of(one)) : 'memory' in one)
      weight += Math.min(costOf(one), 2);
    if (one.kind === 'load' || one.kind === 'store')
      guessed ||= isVarying(certain.of(one.args[0])) && !isVarying(likely.of(one.args[0]));
  });
  const loops = some(loop.body, ({ kind }) => kind === 'loop' || kind === 'parallel');
  const [four, two] = loops ? [40, 500] : [24, 120];
  const wanted = guessed ? 1 : weight <= four * (machine.registers / 32) ? 4 : weight <= two ? 2 : 1;
  const count = guessRounds(roundsOf(loop)[along]);
  let registers = Math.min(wanted, MOST_LANES / machine.lanes);
  while (registers > 1 && (registers * machine.lanes) / 2 >= count) registers /= 2;
  return registers;
}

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
    const nest = (level: number, carried: Value[]): Value[] => {
      if (level === old.indices.length) return this.once(old, carried);
      const [index, ends] = [old.indices[level], [from[level], to[level]]];
      const [start, end] = ends.map((one) =>
        builder.convert(this.value(one), ends.every(fitsI32) ? 'i32' : 'i64'),
      );
      return builder.forRange(start, end, 1, carried, (at, values) => {
        this.values.set(index, builder.convert(at, index.type));
        return nest(level + 1, values);
      });
    };
    this.bind(
      old.results,
      nest(
        0,
        initial.map((one) => this.value(one)),
      ),
    );
  }

  private scheduled(old: Parallel, along: number | undefined): void {
    const lanes = along === undefined ? 1 : this.machine.lanes * registersInFlight(this.machine, old, along);
    this.inLanes = lanes > 1;
    this.parallel({ ...old, schedule: { along: along ?? old.indices.length - 1, lanes } }, this.args(old));
    this.inLanes = false;
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'parallel')
      return this.inLanes ? this.serially(old) : this.scheduled(old, this.choose(old).along);
    const found = old.kind === 'loop' && !this.inLanes ? this.choose(old).found : undefined;
    if (!found) return super.statement(old);
    this.body(found.before);
    this.scheduled(found.parallel, 0);
    this.body(found.after);
  }
}

export const schedule = (program: Program, machine: Machine): Program =>
  new Scheduler(program, machine).run();

/** Picks, for a loop, the index whose values make the cheapest lanes, or none. */
import { costOf } from '../../ir/cost.ts';
import { asCounted, type Counted } from '../../ir/counted.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Loop, Parallel, Statement } from '../../ir/nodes.ts';
import { some, walk } from '../../ir/walk.ts';
import { isFloatSum } from '../sums.ts';
import { STRIP } from '../vectorise/strip-lengths.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';
import {
  estimate,
  estimateLanes,
  guess,
  guessRounds,
  repeated,
  roundsOf,
  type Sizes,
  type Term,
} from './estimate.ts';
import { distance, extentOf } from './flight.ts';
import { asIndependent, type Independent } from './independent.ts';
import { unchecked } from './overlaps.ts';
import { averageRow } from './ragged.ts';

export interface Choice {
  /** Undefined if this loop is not the one. */
  readonly along: number | undefined;
  readonly cost: Term[];
  readonly found?: Independent | undefined;
}

/** The last index is the usual choice, and another must beat it by this factor. */
const MARGIN = 1.25;

/** The launch's count of a serial loop's rounds is heeded up to this. */
const SHORT = STRIP.reused;

/** From this many rounds on, full vectors make up for the stall of the last. */
const STALLING = 16;

/** In a float sum, a short loop counts as three quarters of the first of these that it does not exceed. */
const SUM_COUNTS = [8, STALLING, 32, SHORT];

/** The most arithmetic in a round that lanes gain nothing on. */
const LITTLE_WORK = 6;

/** Up to this extent, a loop of loops may be better shared among threads than put in a few lanes of one. */
const FEW = 8;
/** How many threads that choice counts on: nearly any machine has two, and most have more. */
const THREADS = 3;

class Chooser {
  private readonly machine: Machine;
  private readonly host: HostScope;
  private readonly sizes: Sizes;
  private readonly choices = new Map<Statement, Choice>();

  constructor(machine: Machine, host: HostScope, sizes: Sizes) {
    this.machine = machine;
    this.host = host;
    this.sizes = sizes;
  }

  /** The cost of a loop if only those inside it may have lanes. */
  withoutLanes(loop: Loop | Parallel): Term[] {
    const inner = (one: Statement): Term[] | undefined =>
      one === loop ? undefined : this.choose(one as Loop | Parallel).cost;
    return estimate(this.machine, [loop], undefined, inner);
  }

  choose(loop: Loop | Parallel): Choice {
    if (this.choices.has(loop)) return this.choices.get(loop)!;
    const { machine, sizes } = this;
    const found = loop.kind === 'loop' ? asIndependent(this.host, loop, true) : undefined;
    const parallel = loop.kind === 'parallel' ? loop : found?.parallel;
    let best: Choice = { along: undefined, cost: this.withoutLanes(loop) };
    // A loop that logs runs its iterations in order, so that the lines come as they do in JavaScript.
    if (parallel && !some(parallel.body, ({ kind }) => kind === 'log')) {
      const counted = loop.kind === 'loop' ? asCounted(loop) : undefined;
      const [rounds, step] = counted ? [[counted], counted.step] : [roundsOf(parallel), 1];
      for (let along = parallel.indices.length - 1; along >= 0; along--) {
        const cost = repeated(
          estimateLanes(machine, parallel, along, guessRounds(rounds[along], sizes) / step, sizes),
          rounds,
          1 / step,
        );
        if (guess(cost, sizes) * (best.along === undefined ? 1 : MARGIN) < guess(best.cost, sizes))
          best = { along, cost, found };
      }
    }
    this.choices.set(loop, best);
    return best;
  }
}

export class Choices {
  private readonly host: HostScope;
  private readonly machine: Machine;
  private readonly general: Chooser;
  private readonly informed: Chooser;
  /** What lies in a float sum, whose order must not depend on which launches came before. */
  private readonly inSums = new Set<Statement>();

  constructor(machine: Machine, host: HostScope) {
    this.host = host;
    this.machine = machine;
    this.general = new Chooser(machine, host, () => undefined);
    this.informed = new Chooser(machine, host, (rounds) => {
      const count = 'counter' in rounds ? this.shortCount(rounds as Counted) : undefined;
      return count && Math.max(Number(count.sample), 1);
    });
  }

  /** The rounds of a loop, or their average: over the rows that a table of offsets gives, or else half of the most. */
  private countOf({ from, to, counter, step, loop }: Counted): HostExpression | undefined {
    const { host } = this;
    return (
      distance(host, from, to) ??
      loop.average ??
      averageRow(host, loop, loop.parameters[counter], from, to) ??
      (loop.most && host.apply('mul', loop.most, step / 2))
    );
  }

  private shortCount(counted: Counted): HostExpression | undefined {
    const { host } = this;
    const count = this.countOf(counted);
    if (!count || count.late) return undefined;
    if (count.kind === 'constant' || !this.inSums.has(counted.loop))
      return Number(count.sample) <= SHORT ? count : undefined;
    const most = SUM_COUNTS.find((one) => host.decide(host.apply('le', count, one)));
    return most ? host.constant(0.75 * most) : undefined;
  }

  /**
   * True for a short loop that adds to the same few elements each time that it runs, as in the sums of a table's columns.
   * A load waits long for a store under a mask, so scalar code is quicker.
   */
  private isStalling(loop: Loop, { parallel: { indices, body } }: Independent): boolean {
    const { from, to } = asCounted(loop)!;
    const count = distance(this.host, from, to);
    const isInPlace = (one: Statement): boolean =>
      one.kind === 'update' && unchecked(one.args[0]) === indices[0];
    if (some(body, ({ kind }) => kind === 'loop')) return false;
    return !!count && some(body, isInPlace) && this.host.decide(this.host.apply('lt', count, STALLING));
  }

  /**
   * True for a loop of a length that data decides, which does little but update scattered elements, as along the edges of
   * a node. Lanes would update them one by one, and mispredict the end of each vector as well as that of the loop.
   */
  private isRaggedScatter(loop: Loop, { parallel }: Independent): boolean {
    const shapes = shapesOf(parallel, 0, true);
    let [scatters, work] = [false, 0];
    walk(parallel.body, (one) => {
      scatters ||= one.kind === 'update' && isVarying(shapes.of(one.args[0]));
      if (one.kind === 'operation' && isVarying(shapes.of(one))) work += costOf(one);
    });
    return scatters && work <= LITTLE_WORK && asCounted(loop)!.to.kind === 'load';
  }

  /** True if the launch has so few iterations that they are better spread over threads. */
  private isTooShort(loop: Parallel): boolean {
    const { host, machine } = this;
    const extent = loop.indices.length === 1 && extentOf(host, loop, 0);
    if (!extent || !some(loop.body, ({ kind }) => kind === 'loop' || kind === 'parallel')) return false;
    const scalar = guess(this.general.withoutLanes(loop));
    const vector =
      machine.lanes * guess(repeated(estimateLanes(machine, loop, 0, machine.lanes), roundsOf(loop)));
    const most = Math.min(Math.floor((THREADS * vector) / scalar), FEW, machine.lanes / 2);
    return most >= THREADS && host.decide(host.apply('le', extent, most));
  }

  /** Only if this launch's short loops change the choice must they be short in every launch. */
  of(loop: Loop | Parallel): Choice {
    const { host } = this;
    const counts: HostExpression[] = [];
    walk([loop], (one) => {
      if (one.kind === 'parallel' && one.parameters.some((_, n) => isFloatSum(one, n)))
        walk(one.body, (inner) => this.inSums.add(inner));
      const counted = one.kind === 'loop' && asCounted(one);
      const count = counted && this.shortCount(counted);
      if (count) counts.push(count);
    });
    const general = this.general.choose(loop);
    const { found } = general;
    const isBetterScalar =
      (found && (this.isStalling(loop as Loop, found) || this.isRaggedScatter(loop as Loop, found))) ||
      (loop.kind === 'parallel' && general.along !== undefined && this.isTooShort(loop));
    if (isBetterScalar) return { along: undefined, cost: general.cost };
    const informed = counts.length > 0 ? this.informed.choose(loop) : general;
    const isShort = (count: HostExpression): HostExpression =>
      host.apply('le', count, Number(count.sample) <= STALLING ? STALLING : SHORT);
    return informed.along !== general.along && host.assume(...counts.map(isShort)) ? informed : general;
  }
}

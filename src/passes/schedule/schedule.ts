/**
 * Decides where the lanes are. In each nest of loops at most one index becomes lanes: whichever the estimates favour,
 * among the indices of parallel loops and of serial loops that prove independent, or none. Parallel loops inside the
 * chosen one become serial, and every one that is left gets its `schedule`.
 */
import { constant } from '../../ir/constants.ts';
import { asCounted, type Counted } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type Loop,
  type Operation,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { partsOf } from '../../ir/walk.ts';
import { Choices } from './choice.ts';
import { alongRows } from './crossings.ts';
import { findCuts, LONG_PERIOD, periodOf } from './cuts.ts';
import { guess } from './estimate.ts';
import { distance, extentOf, registersInFlight } from './flight.ts';
import { jam } from './jam.ts';
import { inLockstep } from './lockstep.ts';
import { asNest, mergeNest } from './nests.ts';
import { cutOf } from './pivots.ts';
import { Serialiser } from './serial.ts';
import { tile, tileHeight, turned } from './tiles.ts';

/** A load waits long for a store under a mask, so a shorter loop that has a scalar copy runs that. */
const FEWEST_ROUNDS = 8;

class Scheduler extends Serialiser {
  private readonly machine: Machine;
  private readonly choices: Choices;
  private inLanes = false;
  private cuts: ReadonlySet<Operation> = new Set();
  /** A divisor that the open branch has found to be long. */
  private period: Value | undefined;
  /** How many parallel loops are open. */
  private depth = 0;

  constructor(program: Program, machine: Machine) {
    super(program);
    this.machine = machine;
    this.choices = new Choices(machine, program.host);
  }

  /** `counted` is the serial loop that a found one stands for. */
  private scheduled(old: Parallel, along: number | undefined, counted?: Counted, isJammed = false): void {
    const {
      machine,
      program: { host },
    } = this;
    const nest = along !== undefined && machine.interleaves && alongRows(host, old, along);
    if (nest) return this.scheduled(nest, 0);
    const jammed = along === 1 && !isJammed && jam(this.program, machine, old);
    if (jammed) return this.scheduled(jammed, along, undefined, true);
    let [loop, schedule] = [old, { along: along ?? old.indices.length - 1, lanes: 1 }];
    if (along !== undefined) {
      // A row of a triangle is at most as long as its end says.
      const extent = counted
        ? (distance(host, counted.from, counted.to) ?? distance(host, constant(0, 'i32'), counted.to))
        : extentOf(host, old, along);
      const { from, to } = counted ? { from: [counted.from], to: [counted.to] } : partsOf(old);
      const ends = new Map(old.indices.map((index, n) => [index, [from[n], to[n]] as const]));
      const isWhole = this.depth === 0 && old.indices.length === 1 && !counted;
      const shapes = findCuts(host, old, along, ends, isWhole, this.period);
      const registers = registersInFlight(machine, host, old, along, shapes, extent, this.depth > 0);
      const upright =
        old.indices.length === 2 && machine.scattered('i32', 'store') ? turned(old, along) : undefined;
      const height = upright && tileHeight(host, upright, machine.lanes, registers);
      schedule = { along: height ? 1 : along, lanes: machine.lanes * registers };
      if (height) {
        const tiled = tile(host, upright, machine.lanes, height);
        this.body(tiled.before);
        loop = tiled.parallel;
      } else this.cuts = shapes.cuts;
    }
    this.inLanes = along !== undefined;
    this.depth++;
    this.parallel({ ...loop, schedule: { ...old.schedule, ...schedule } }, this.args(loop));
    this.depth--;
    this.inLanes = false;
    this.cuts = new Set();
  }

  /** An outermost loop whose index is divided by what only the kernel knows is written twice: in pieces, and whole. */
  private byPeriod(old: Parallel): void {
    const { builder } = this;
    const { along, cost } = this.choices.of(old);
    const stepped = this.machine.interleaves ? inLockstep(this.program, old) : undefined;
    const other = stepped && this.choices.of(stepped);
    if (other?.along === 0 && guess(other.cost) < guess(cost)) return this.scheduled(stepped!, 0);
    const period = along === 0 && this.depth === 0 && periodOf(old);
    if (!period) return this.scheduled(old, along);
    const run = (long?: Value) => (): void => {
      this.period = long;
      this.scheduled(old, along);
    };
    builder.if(builder.math('le', LONG_PERIOD, this.value(period)), run(period), run());
  }

  /** Runs a found loop up to `middle`, and then from there. */
  private inPieces(loop: Parallel, middle: Value, counted: Counted | undefined): void {
    const { builder } = this;
    const outer = (one: Value): Value => this.value(one);
    const [from, to] = loop.args.map(outer);
    const at = this.machine.interleaves
      ? cutOf(this.program, builder, loop, outer(middle), to, outer)
      : outer(middle);
    const ends = [parameter('i64'), parameter('i64')];
    const count = counted && distance(builder.host, counted.from, counted.to);
    const average = count && builder.host.input(builder.host.apply('div', count, 2), 'f64');
    builder.forRange(constant(0, 'i32'), constant(2, 'i32'), 1, [from, at], (_, piece) => {
      this.bind(ends, piece);
      this.scheduled({ ...loop, args: ends, schedule: { along: 0, lanes: 1, average } }, 0, counted);
      return [at, to];
    });
  }

  /** A loop that only holds the loop with the lanes may be jammed as if they were one loop over two indices. */
  private jammedNest(old: Parallel): Parallel | undefined {
    const nest = asNest(old);
    const found = nest && this.choices.of(old).along === undefined && this.choices.of(nest.inner).found;
    const merged = found && mergeNest(this.program.host, old, nest, found);
    return merged ? jam(this.program, this.machine, merged) : undefined;
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'operation' && this.cuts.has(old)) return super.statement({ ...old, note: 'cut' });
    const jammed = old.kind === 'parallel' && !this.inLanes && this.jammedNest(old);
    if (jammed) return this.scheduled(jammed, 1, undefined, true);
    if (old.kind === 'parallel') return this.inLanes ? this.serially(old) : this.byPeriod(old);
    const found = old.kind === 'loop' && !this.inLanes ? this.choices.of(old).found : undefined;
    if (!found) return super.statement(old);
    this.body(found.before);
    const { parallel, condition, middle } = found;
    const inLanes = (): void => {
      if (middle) this.inPieces(parallel, middle, asCounted(old as Loop));
      else this.scheduled(parallel, 0, asCounted(old as Loop));
      this.body(found.after);
    };
    if (!condition) return inLanes();
    const { builder } = this;
    const [from, to] = this.args(parallel);
    const isLong = builder.math('le', FEWEST_ROUNDS, builder.op('sub', [to, from]));
    builder.if(
      builder.op('both', [this.value(condition), isLong]),
      inLanes,
      () => void super.statement(old),
      true,
    );
  }
}

export const schedule = (program: Program, machine: Machine): Program =>
  new Scheduler(program, machine).run();

/** What every dispatch of a parallel loop does: sizes the grid, runs the loop, and completes its reductions. */
import { constant, TRUE } from '../../ir/constants.ts';
import type { Memory, Parallel, Value } from '../../ir/nodes.ts';
import { accessesIn, partsOf } from '../../ir/walk.ts';
import type { Reducer } from '../vectorise/totals.ts';
import { countOf, iterationsOf } from './extents.ts';
import { newMemory } from './pieces.ts';
import { mayFault } from './reports.ts';
import { SweepWriter } from './sweeps.ts';
import type { Draft } from './threads.ts';
import { Columns, reduceOver, Workgroup } from './totals.ts';
import { elementFor, word } from './words.ts';

export interface Grid {
  readonly groupSize: number;
  /** The most workgroups, each of which then takes several turns. */
  readonly mostGroups: number;
  /** How many iterations a workgroup takes in one turn. */
  readonly perGroup: number;
  /** For each index, how many neighbouring iterations go together, so that its extent is rounded up to a multiple. */
  readonly chunks: readonly number[];
}

export abstract class GridWriter extends SweepWriter {
  protected workgroup!: Workgroup;

  protected get outer(): Parallel {
    return this.piece.loop!;
  }

  /** Chooses the grid, and finds homes for the loop's arrays. */
  protected abstract arrange(): Grid;

  /**
   * Runs this workgroup's iterations. `groups` is undefined if one turn is enough. Gives the function by which the first
   * thread gets the workgroup's reductions.
   */
  protected abstract iterate(reducer: Reducer, groups: Value | undefined): () => Value[];

  /** Whether the launch is still sound, in a dispatch that must ask. */
  protected get mayRun(): Value {
    return this.piece.followsFault ? this.reports.isSound() : TRUE;
  }

  /** As many workgroups as run at once, which is all that a loop that ends by merging something should have. */
  protected residentGroups(groupSize: number): number {
    const { groups, residentGroups } = this.setting.gpu;
    return Math.min(groups, Math.ceil((residentGroups * 256) / Math.max(groupSize, 64)));
  }

  /** The host's count of workgroups. If only the device knows the extents, enough to fill it. */
  private groupsFor({ groupSize, mostGroups, perGroup, chunks }: Grid): Value {
    const { host, isOnHost } = this.setting;
    const { from, to } = partsOf(this.outer);
    if (![...from, ...to].every(isOnHost)) return word(Math.min(mostGroups, this.residentGroups(groupSize)));
    const over = (count: Value, size: number): Value =>
      size === 1 ? count : host.op('ceil', [host.math('div', count, size)]);
    const iterations = from
      .map((start, n) =>
        host.math('mul', over(host.convert(countOf(host, start, to[n]), 'f64'), chunks[n]), chunks[n]),
      )
      .reduce((a, b) => host.op('mul', [a, b]));
    return host.convert(host.math('max', host.math('min', over(iterations, perGroup), mostGroups), 1), 'u32');
  }

  /** True if no launch of this variant needs a second turn. A grid that is capped to what is resident nearly always does. */
  private takesOneTurn({ groupSize, mostGroups, perGroup, chunks }: Grid): boolean {
    const { host } = this.program;
    const iterations = iterationsOf(host, this.outer, chunks);
    if (!iterations || (mostGroups <= this.residentGroups(groupSize) && iterations.kind !== 'constant'))
      return false;
    const most = Math.min(mostGroups * perGroup, 2 ** 31);
    return host.decide(host.apply('le', iterations, most));
  }

  private start(groupSize: number): Reducer {
    this.workgroup = new Workgroup(this.builder, this.thread, groupSize, this.setting.gpu.wave);
    this.isAlone = false;
    this.loadState();
    this.body(this.piece.before);
    return this.reducerOf(this.outer);
  }

  /** True if what follows the loop uses one of its arrays, and either of them writes it. */
  private handsOver(): boolean {
    const inLoop = accessesIn(this.outer.body);
    return [...accessesIn(this.piece.after)].some(
      ([memory, later]) =>
        inLoop.has(memory) && [...inLoop.get(memory)!, ...later].some(({ kind }) => kind !== 'load'),
    );
  }

  /** Run by one workgroup once all have left their parts. */
  private finish(reducer: Reducer, parts: Columns, groups: Value): void {
    const { builder, workgroup, outer, piece } = this;
    const share = { counts: [groups], first: this.thread, stride: word(workgroup.size), isShort: true };
    const own = reduceOver(reducer, share, ([row], total) => reducer.merge(total, parts.load(row)));
    const total = workgroup.merge(reducer, own);
    builder.if(workgroup.isFirst, () => {
      const isSound = piece.followsFault || mayFault(outer.body) ? this.reports.isSound(true) : TRUE;
      builder.if(isSound, () => {
        this.bind(outer.results, reducer.conclude(total()));
        this.conclude(piece.after);
      });
    });
  }

  override write(): Draft[] {
    const { builder, outer } = this;
    const { fences } = this.setting.gpu;
    const grid = this.arrange();
    const onHost = this.groupsFor(grid);
    const groups = this.unmapped(onHost);
    const types = outer.parameters.map(({ type }) => type);
    const memories = types.map((type): Memory =>
      newMemory('parts', elementFor(type), grid.mostGroups, 'scratch'),
    );
    const parts = new Columns(builder, memories, types);
    const main = this.draft(grid.groupSize, onHost, () => {
      const reducer = this.start(grid.groupSize);
      const total = this.iterate(reducer, this.takesOneTurn(grid) ? undefined : groups);
      if (types.length === 0) return;
      // In GLSL the first thread's fence covers only its own accesses.
      if (fences && this.handsOver()) {
        builder.barrier('fence');
        builder.barrier();
      }
      const [isLast] = this.workgroup.broadcast(fences ? [TRUE] : [], () => {
        parts.store(this.group, total());
        return fences ? [this.reports.isLast(groups)] : [];
      });
      builder.if(isLast ?? constant(false), () => {
        builder.barrier('fence');
        this.finish(reducer, parts, groups);
      });
    });
    if (types.length === 0 || fences) return [main];
    const second = (): void => this.finish(this.start(grid.groupSize), parts, groups);
    return [main, this.draft(grid.groupSize, word(1), second)];
  }
}

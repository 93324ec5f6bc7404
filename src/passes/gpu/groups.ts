/**
 * A `groups` loop, with a workgroup for each iteration. Every thread follows the spine and computes what is pure, so all
 * of them hold the group's values. The inner loops are shared among the threads, and other effects are left to the first.
 */
import { constant, numberOf, zeroOf } from '../../ir/constants.ts';
import {
  type Label,
  type Memory,
  type Parallel,
  rootOf,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { accessesIn, bodiesOf, definedBy, some, usersOf } from '../../ir/walk.ts';
import type { Reducer } from '../vectorise/totals.ts';
import { iterationsOf } from './extents.ts';
import { type Grid, GridWriter } from './grid.ts';
import { Hazards } from './hazards.ts';
import { overflowOf, PADDING, SPILL_BYTES, totalBytes } from './homes.ts';
import { newMemory } from './pieces.ts';
import { ownershipOf, type Sum } from './registers.ts';
import { mayFault } from './reports.ts';
import { isSpine, resultsOf } from './spine.ts';
import { bytesForMerging, sizeForMerging } from './totals.ts';
import { UNCHUNKED } from './wide.ts';
import { word } from './words.ts';

/** The sizes of workgroup for extents that come with the launch, each up to the extent beside it. */
const SIZES = [
  [64, 256],
  [256, 2 ** 15],
  [1024, Infinity],
] as const;

/** The most elements of one array that a thread holds. */
const MOST_REGISTERS = 128;

/** The statements of a spine that are not control flow. */
function stepsOf(body: readonly Statement[]): Statement[] {
  return body.flatMap((one) =>
    one.kind !== 'parallel' && isSpine(one) ? bodiesOf(one).flatMap(stepsOf) : one,
  );
}

export class GroupWriter extends GridWriter {
  private readonly steps = stepsOf(this.outer.body);
  private readonly inner = this.steps.filter((one) => one.kind === 'parallel');
  private readonly users = usersOf(this.outer.body);
  private readonly written = new Set<Memory>();
  private readonly places = new Map<Statement, { readonly each: number; readonly place: Sum }>();
  private readonly hazards = new Hazards(this.builder, (memory) => this.isContended(memory));
  /** Set by a thread that faults where the others cannot know. */
  private readonly stopped = newMemory('stopped', 'u32', 1, 'uniform');
  private abort: Label | undefined;
  private onSpine = false;
  private takesTurns = true;

  private isContended(memory: Memory): boolean {
    return this.written.has(memory) && !this.homeOf(memory).isOwn;
  }

  private sizeFor(loop: Parallel): number {
    const { host } = this.program;
    const iterations = iterationsOf(host, loop);
    if (!iterations) return this.inner.length === 1 ? 256 : 64;
    if (iterations.kind === 'constant' && iterations.least <= 256)
      return 2 ** Math.ceil(Math.log2(Math.max(iterations.least, 32, this.setting.gpu.wave)));
    return SIZES.find(([, most]) => most === Infinity || host.decide(host.apply('le', iterations, most)))![0];
  }

  private holdInRegisters(old: Memory, groupSize: number): void {
    const ownership = ownershipOf(old, this.outer, this.inner);
    if (!ownership) return;
    const { each, places } = ownership;
    const length = each * Math.ceil(numberOf(old.length)! / each / groupSize);
    if (length > MOST_REGISTERS) return;
    this.homes.set(old, { memory: newMemory(old.name, old.element, length), isOwn: true });
    for (const [access, place] of places) this.places.set(access, { each, place });
  }

  protected arrange(): Grid {
    const { outer, builder } = this;
    const { gpu } = this.setting;
    for (const [memory, all] of accessesIn(outer.body))
      if (all.some(({ kind }) => kind !== 'load')) this.written.add(memory);
    const arrays = this.steps.flatMap((one) => (one.kind === 'allocate' ? one.memory : []));
    // Clearing one writes it.
    for (const memory of arrays) this.written.add(memory);
    const spilled = this.overflowIn(this.steps.filter(({ kind }) => kind !== 'allocate'));
    const values = Math.max(...[outer, ...this.inner].map(({ parameters }) => parameters.length));
    const wanted = Math.min(Math.max(...this.inner.map((loop) => this.sizeFor(loop))), gpu.groupSize);
    const groupSize = Math.min(
      sizeForMerging(wanted, 2 * values, gpu.wave, gpu.groupBytes / 4),
      2 ** Math.floor(Math.log2(Math.max(SPILL_BYTES / totalBytes(spilled), 1))),
    );

    for (const memory of arrays) this.holdInRegisters(memory, groupSize);
    const shared = arrays.filter((memory) => !this.homes.has(memory));
    const exchanged = this.steps.flatMap((one) => (this.isUniform(one) ? [] : definedBy(one))).length + 2;
    const merging = bytesForMerging([outer, ...this.inner], groupSize, gpu.wave);
    const large = overflowOf(shared, gpu.groupBytes - merging - PADDING * (exchanged + shared.length));
    const scratchBytes = totalBytes(large) + groupSize * totalBytes(spilled);
    const most =
      outer.parameters.length > 0 || scratchBytes > 0 ? this.residentGroups(groupSize) : gpu.groups;
    const mostGroups = Math.min(most, Math.max(Math.floor(SPILL_BYTES / scratchBytes), 1));
    for (const old of shared) {
      const length = numberOf(old.length)!;
      const place = (index: Value): Value =>
        builder.op('add', [builder.math('mul', builder.convert(this.group, 'i32'), length), index]);
      this.homes.set(
        old,
        large.includes(old)
          ? { memory: newMemory(old.name, old.element, length * mostGroups, 'scratch'), isOwn: false, place }
          : { memory: newMemory(old.name, old.element, length, 'group'), isOwn: false },
      );
    }
    const number = (): Value => builder.op('add', [builder.math('mul', this.group, groupSize), this.thread]);
    this.spill(spilled, mostGroups * groupSize, number);
    return { groupSize, mostGroups, perGroup: 1, chunks: outer.indices.map(() => 1) };
  }

  protected override target(old: Statement & { readonly memory: Memory }): [Memory, Value] {
    const { builder } = this;
    const owned = this.places.get(old);
    if (!owned) return super.target(old);
    const index = [...owned.place.terms].reduce(
      (sum, [term, factor]) => builder.op('add', [sum, builder.math('mul', this.value(term), factor)]),
      builder.math('add', builder.math('mul', this.turn, owned.each), owned.place.offset),
    );
    return [this.homeOf(old.memory).memory, index];
  }

  /** A language that binds a block once takes every load from it to vary, if the dispatch writes any part of it. */
  private mayVary(memory: Memory): boolean {
    const block = this.setting.gpu.bindsOnce ? memory.region?.block : undefined;
    const writesBlock = (one: Statement): boolean =>
      'memory' in one && one.kind !== 'load' && one.memory.region?.block === block;
    return (
      this.written.has(rootOf(memory)) ||
      (block !== undefined && some([this.outer, ...this.piece.after], writesBlock))
    );
  }

  /** True if every thread can run a statement, with one outcome. */
  private isUniform(statement: Statement): boolean {
    return !some(
      [statement],
      (one) =>
        one.kind === 'parallel' || ('memory' in one && (one.kind !== 'load' || this.mayVary(one.memory))),
    );
  }

  /** Builds what each thread does by itself. If one faults there, they all leave together at `stopIfFaulted`. */
  private apart(statements: readonly Statement[], fallback: Value[], build: () => Value[]): Value[] {
    const stop = (): void => this.builder.store(this.stopped, [constant(0, 'i32'), word(1)]);
    this.onSpine = false;
    const values = this.guarded(statements, fallback, build, stop);
    this.onSpine = true;
    return values;
  }

  private stopIfFaulted(): void {
    const { builder } = this;
    this.hazards.barrier();
    const isStopped = builder.math('eq', builder.load(this.stopped, [constant(0, 'i32')]), 1);
    this.hazards.barrier();
    const end = this.abort!;
    builder.if(
      isStopped,
      () =>
        builder.jump(
          end,
          end.parameters.map(({ type }) => zeroOf(type)),
        ),
      undefined,
      false,
    );
  }

  private share(loop: Parallel): void {
    const { workgroup } = this;
    const reducer = this.reducerOf(loop);
    const { most = Infinity } = iterationsOf(this.program.host, loop) ?? {};
    // Arrays in registers rely on every loop giving an iteration to the same thread.
    const isChunked = most >= 4 * workgroup.size && !some(loop.body, (one) => this.places.has(one));
    const chunking = isChunked ? this.chunkingFor(loop) : UNCHUNKED;
    const own = this.apart(loop.body, reducer.start(1), () =>
      this.sweep(reducer, chunking, this.thread, word(workgroup.size)),
    );
    if (own.length === 0) return;
    this.bind(loop.results, reducer.conclude(workgroup.broadcast(own, workgroup.merge(reducer, own))));
    this.hazards.forget();
  }

  private leaveToFirst(statements: readonly Statement[]): void {
    const wanted = resultsOf(statements, this.users);
    const zeros = wanted.map(({ type }) => zeroOf(type));
    const run = (): Value[] => {
      this.body(statements);
      return this.builder.reachable ? wanted.map((one) => this.value(one)) : [];
    };
    this.bind(
      wanted,
      this.workgroup.broadcast(zeros, () => this.apart(statements, zeros, run)),
    );
    if (wanted.length > 0) this.hazards.forget();
  }

  private clear(old: Memory, bare: boolean | undefined): void {
    const home = this.homeOf(old);
    if (home.isOwn) return this.allocate(old, bare);
    if (!bare)
      this.fill(home, old.length, zeroOf(ELEMENTS[old.element].register), this.thread, this.workgroup.size);
  }

  /** Writes the statements from `at` that go together, and gives how many they are. */
  private step(statements: readonly Statement[], at: number): number {
    const first = statements[at];
    if (first.kind !== 'parallel' && isSpine(first)) {
      this.hazards.settle();
      super.body([first]);
      return 1;
    }
    if (this.isUniform(first)) {
      this.onSpine = false;
      this.body([first]);
      this.onSpine = true;
      return 1;
    }
    const stop = statements.findIndex((one, n) => n >= at && (isSpine(one) || one.kind === 'allocate'));
    const stretch = statements.slice(at, stop < 0 ? undefined : Math.max(stop, at + 1));
    const taken = stretch.slice(0, stretch.findLastIndex((one) => !this.isUniform(one)) + 1);
    this.hazards.approach(taken);
    if (first.kind === 'parallel') this.share(first);
    else if (first.kind === 'allocate') this.clear(first.memory, first.bare);
    else this.leaveToFirst(taken);
    if (mayFault(taken)) this.stopIfFaulted();
    return taken.length;
  }

  protected override body(statements: readonly Statement[]): void {
    if (!this.onSpine) return super.body(statements);
    for (let at = 0; at < statements.length && this.builder.reachable;) at += this.step(statements, at);
    // The next group has other elements of the launch's arrays, and the same ones of its own.
    const isReused = (memory: Memory): boolean => this.takesTurns && this.homes.has(memory);
    if (this.builder.reachable)
      this.hazards.settle(statements[0] === this.outer.body[0] ? isReused : undefined);
  }

  protected override iteration(loop: Parallel, carried: Value[]): Value[] {
    this.onSpine = loop === this.outer;
    const next = super.iteration(loop, carried);
    this.onSpine = false;
    return next;
  }

  protected iterate(reducer: Reducer, groups: Value | undefined): () => Value[] {
    const { builder, outer, workgroup, piece } = this;
    this.takesTurns = !!groups;
    const start = reducer.start(1);
    const sweep = (): Value[] => this.sweep(reducer, UNCHUNKED, this.group, groups);
    const totals = builder.block(start, (end) => {
      this.abort = end;
      if (piece.followsFault || mayFault(outer.body)) {
        builder.if(workgroup.isFirst, () =>
          builder.store(this.stopped, [
            constant(0, 'i32'),
            builder.op('select', [this.mayRun, word(0), word(1)]),
          ]),
        );
        this.stopIfFaulted();
      }
      const results = this.guarded(outer.body, start, sweep);
      if (builder.reachable) builder.jump(end, results);
    }).label.parameters;
    // What follows the loop may read anything that it wrote.
    if (totals.length > 0) builder.barrier();
    return () => totals;
  }
}

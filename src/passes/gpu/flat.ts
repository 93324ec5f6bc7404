/** A parallel loop with a thread for each iteration, or for a few neighbouring ones. */
import { constant, expressionOf, isFixed } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import type { Combiner, Memory, Parallel, Value } from '../../ir/nodes.ts';
import { partsOf, size, some, walk } from '../../ir/walk.ts';
import type { Reducer } from '../vectorise/totals.ts';
import { type Copy, copiesFor } from './copies.ts';
import { type Grid, GridWriter } from './grid.ts';
import { SPILL_BYTES, totalBytes } from './homes.ts';
import { sizeForMerging } from './totals.ts';
import type { Chunking } from './wide.ts';

/**
 * A body with a loop in it gets the smaller workgroups, which spread a short launch over more of the device. A processor
 * pays for each workgroup, so it gets wide ones on long rows.
 */
const GROUP_SIZE = { straight: 256, looping: 128, wide: 512 };

/** Rows of at least this many workgroups get whole ones, whose threads then share a row's number and addresses. */
const LONG_ROW = 3;

/** The most statements in a body that is written twice. A longer one does not wait on its masks. */
const LONGEST_SPLIT = 100;

/** On a processor, a body of up to this many instructions gains less from lanes than it loses to atomic updates of a copy. */
const HEAVIEST_SERIAL = 24;

/** The fewest iterations that repay a thread for a copy of its own. */
const STRETCH = 16384;

function isLight({ body, indices, parameters }: Parallel): boolean {
  let weight = 0;
  walk(body, (one) => (weight += one.kind === 'loop' || one.kind === 'parallel' ? Infinity : costOf(one)));
  return indices.length === 1 && parameters.length === 0 && weight <= HEAVIEST_SERIAL;
}

export class FlatWriter extends GridWriter {
  private chunking!: Chunking;
  private copies: readonly Copy[] = [];
  private spilled: readonly Memory[] = [];
  private threads = 0;
  private takesStrips = false;
  private splits = false;
  /** True if a workgroup is one thread, which takes one stretch of the loop. */
  private isSerial = false;

  private hasLongRows(perGroup: number): boolean {
    const { host } = this.program;
    const { from, to } = partsOf(this.outer);
    const [start, end] = [from.at(-1)!, to.at(-1)!];
    if ((from.length === 1 && !this.splits) || start.type !== 'i32' || !isFixed(start) || !isFixed(end))
      return false;
    const length = host.apply('sub', expressionOf(host, end), expressionOf(host, start));
    // Below 2^31, rounding up cannot overflow.
    return host.decide(
      host.apply('both', host.apply('le', LONG_ROW * perGroup, length), host.apply('lt', length, 2 ** 31)),
    );
  }

  protected arrange(): Grid {
    const { outer, program } = this;
    const { gpu } = this.setting;
    const loops = some(outer.body, ({ kind }) => kind === 'loop');
    const isWide = gpu.vectorised && !loops && outer.indices.length > 1 && this.hasLongRows(GROUP_SIZE.wide);
    const wanted = Math.min(GROUP_SIZE[loops ? 'looping' : isWide ? 'wide' : 'straight'], gpu.groupSize);
    this.spilled = this.overflowIn(outer.body);
    const roomFor = Math.max(Math.floor(SPILL_BYTES / totalBytes(this.spilled)), 1);
    const mayBeSerial = !!gpu.vectorised && isLight(outer);
    this.copies = copiesFor(program.host, outer, gpu.groupBytes / 2, mayBeSerial ? 1 : gpu.wave);
    this.isSerial = mayBeSerial && this.copies.length > 0;
    const groupSize = Math.min(
      this.isSerial ? 1 : Infinity,
      sizeForMerging(wanted, outer.parameters.length, gpu.wave, gpu.groupBytes / 4),
      2 ** Math.floor(Math.log2(roomFor)),
    );
    // The earliest iteration wins a tie only if each thread meets its own in order.
    this.chunking = this.chunkingFor(
      outer,
      outer.reductions!.every(({ kind }) => kind === 'combine' || kind === 'flag'),
    );
    const merges = outer.parameters.length > 0 || this.copies.length > 0;
    const most = merges || this.spilled.length > 0 ? this.residentGroups(groupSize) : gpu.groups;
    // The number of a thread is 32 bits.
    const mostGroups = Math.min(most, Math.floor(Math.min(roomFor, 2 ** 31) / groupSize));
    this.threads = mostGroups * groupSize;
    const { axis, chunk } = this.chunking;
    const chunks = outer.indices.map(() => 1).with(axis, chunk);
    const strip = groupSize * chunks.at(-1)!;
    this.splits = !!gpu.vectorised && size(outer.body) <= LONGEST_SPLIT;
    this.takesStrips = !this.isSerial && this.hasLongRows(strip);
    return {
      groupSize,
      mostGroups,
      perGroup: this.isSerial ? STRETCH : groupSize * chunk,
      chunks: this.takesStrips ? chunks.with(-1, strip) : chunks,
    };
  }

  protected iterate(reducer: Reducer, groups: Value | undefined): () => Value[] {
    const { builder, outer, workgroup, thread } = this;
    const number = builder.op('add', [builder.math('mul', this.group, workgroup.size), thread]);
    this.spill(this.spilled, this.threads, () => number);
    const originals = this.copies.map(({ update }) => this.homeOf(update.memory));
    for (const copy of this.copies) {
      const { update, memory, length, identity, ways } = copy;
      this.homes.set(update.memory, {
        memory,
        isOwn: this.isSerial,
        place: (index) => this.placeIn(copy, index, 0),
      });
      this.fill(
        { memory, isOwn: false },
        builder.math('mul', this.value(length), ways),
        identity,
        thread,
        workgroup.size,
      );
    }
    if (this.copies.length > 0) builder.barrier();

    const start = reducer.start(1);
    const stride = groups && builder.math('mul', groups, workgroup.size);
    const sweep = (): Value[] => {
      if (this.isSerial) return this.stretch(groups);
      if (!this.takesStrips) return this.sweep(reducer, this.chunking, number, stride);
      const strip = { thread, size: workgroup.size, splits: this.splits };
      return this.sweep(reducer, this.chunking, this.group, groups, strip);
    };
    const run = (): Value[] => this.guarded(outer.body, start, sweep);
    const own = builder.choose(this.mayRun, start, run, () => start, true);

    if (this.copies.length > 0) builder.barrier();
    this.copies.forEach((copy, n) => this.mergeCopy(copy, originals[n].memory));
    this.copies.forEach(({ update }, n) => this.homes.set(update.memory, originals[n]));
    return own.length > 0 ? workgroup.merge(reducer, own) : () => [];
  }

  /** Runs this thread's part of a loop that is cut into equal stretches. */
  private stretch(groups: Value | undefined): Value[] {
    const { builder, outer } = this;
    const [from, to] = this.args(outer).map((one) => builder.convert(one, 'i64'));
    const length = groups
      ? builder.math(
          'add',
          builder.op('div', [builder.op('sub', [to, from]), builder.convert(groups, 'i64')]),
          1,
        )
      : constant(STRETCH, 'i64');
    const start = builder.op('add', [from, builder.op('mul', [builder.convert(this.group, 'i64'), length])]);
    const end = builder.op('min', [builder.op('add', [start, length]), to]);
    return builder.forRange(start, end, 1, [], (at) => {
      this.values.set(outer.indices[0], builder.convert(at, outer.indices[0].type));
      return this.iteration(outer, []);
    });
  }

  /** Where an element is in this thread's copy, or in one that is `further` on. */
  private placeIn({ ways }: Copy, index: Value, further: number): Value {
    const { builder } = this;
    if (ways === 1) return index;
    const way = builder.math(
      'and',
      builder.math('add', builder.convert(this.thread, 'i32'), further),
      ways - 1,
    );
    return builder.op('add', [builder.math('mul', index, ways), way]);
  }

  private mergeCopy(copy: Copy, into: Memory): void {
    const { update, memory, length, identity, ways } = copy;
    const { builder } = this;
    builder.forRange(
      builder.convert(this.thread, 'i32'),
      this.value(length),
      this.workgroup.size,
      [],
      (at) => {
        const part = Array.from({ length: ways }, (_, way) =>
          builder.load(memory, [this.placeIn(copy, at, way)]),
        ).reduce((a, b) => builder.op(update.op as Combiner, [a, b]));
        const isChanged = builder.op('not', [builder.op('eq', [part, identity])]);
        builder.if(isChanged, () => void this.updateShared(into, update, [at, part]));
        return [];
      },
    );
  }
}

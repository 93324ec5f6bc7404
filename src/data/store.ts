/** The block of device memory that one or more arrays of records share, and the moves of rows to and from it. */
import type { Command } from '../device/command.ts';
import type { Engine } from '../device/engine.ts';
import type { Allocation } from '../device/pool.ts';
import type { Place } from '../device/queue.ts';
import type { Task } from '../device/task.ts';
import type { Census } from '../records/encode.ts';
import { Layout, type Rows, unlistedPosition } from '../records/layout.ts';
import { BlockMixtures } from '../records/mixtures.ts';
import type { Schema } from '../records/schema.ts';
import { Contents } from './contents.ts';
import { unwatch, watch } from './reclaim.ts';
import { clear, copy, fill, read, readSync, write } from './transfers.ts';
import { codecOfElement } from './types.ts';

/** Rows of a table, from a position on. */
export interface Run {
  readonly table: number;
  readonly position: number;
  readonly count: number;
}

/** Records in the host's memory. */
export interface Image {
  readonly layout: Layout;
  readonly bytes: Uint8Array;
}

/** A run that goes to another position. */
export type Move = Run & { readonly to: number };

/** One block, whose layout never changes. Queued work keeps this, so the store can grow or be freed. */
export class Block {
  readonly layout: Layout;
  readonly whole: Contents;
  /** What stands for each region in a launch. */
  readonly parts: readonly Contents[];
  readonly mixtures: BlockMixtures;

  /** Zeroed, unless there are bytes for all of it, or it is a mapping of external memory, which has no padding. */
  constructor(engine: Engine, layout: Layout, place: Place | Allocation, bytes?: Uint8Array) {
    const size = typeof place === 'object' ? place.block.bytes : layout.bytes;
    const whole = (this.whole = new Contents(engine, codecOfElement('u8'), [size], place));
    this.layout = layout;
    this.mixtures = new BlockMixtures(layout.schema);
    if (bytes) this.mixtures.scan(layout, bytes);
    this.parts = layout.schema.regions.map((_, region) => {
      const { element, start, length } = layout.regionAt(region);
      return new Contents(engine, codecOfElement(element), [length], { whole, start });
    });
    try {
      if (bytes) write(whole, 0, bytes);
      else if (!whole.isShared) clear(whole);
    } catch (error) {
      whole.free();
      throw error;
    }
  }

  /** Pairs each stretch of bytes of a run here with that of as many rows from `position` of a table of an image. */
  stretches(
    { table, position, count }: Run,
    image: Image,
    there: Omit<Run, 'count'>,
  ): [number, Uint8Array][] {
    const spans = image.layout.spansOf(there.table, there.position);
    return this.layout
      .spansOf(table, position)
      .map(({ start, rowBytes }, n) => [
        start,
        image.bytes.subarray(spans[n].start, spans[n].start + count * rowBytes),
      ]);
  }

  write(run: Run, image: Image, position = 0): void {
    this.mixtures.scan(image.layout, image.bytes);
    for (const [start, bytes] of this.stretches(run, image, { table: run.table, position }))
      write(this.whole, start, bytes);
  }

  /** An image for these runs, each at position 0 of its table. With none, it is for the whole block. */
  private plan(runs: readonly Run[] | undefined): { image: Image; stretches: [number, Uint8Array][] } {
    const { schema } = this.layout;
    const rowsOf = (_: unknown, n: number): Rows => ({
      listed: runs!.find(({ table }) => table === n)?.count ?? 0,
      unlisted: 0,
    });
    const layout = runs ? new Layout(schema, schema.tables.map(rowsOf)) : this.layout;
    const image = { layout, bytes: new Uint8Array(layout.bytes) };
    const stretches = runs?.flatMap((run) => this.stretches(run, image, { table: run.table, position: 0 }));
    return { image, stretches: stretches ?? [[0, image.bytes.subarray(0, this.whole.size)]] };
  }

  /** The image is filled once every task has ended. */
  read(runs?: readonly Run[]): { image: Image; tasks: Task<void>[] } {
    const { image, stretches } = this.plan(runs);
    return { image, tasks: stretches.map(([start, bytes]) => read(this.whole, start, bytes)) };
  }

  readSync(runs?: readonly Run[]): Image {
    const { image, stretches } = this.plan(runs);
    for (const [start, bytes] of stretches) readSync(this.whole, start, bytes);
    return image;
  }

  /** Sets each row of a run to the first of that table in the image. */
  fill(run: Run, image: Image): Command[] {
    this.mixtures.scan(image.layout, image.bytes);
    return this.stretches({ ...run, count: 1 }, image, { table: run.table, position: 0 }).map(
      ([start, item]) => fill(this.whole, { offset: 0, length: run.count }, item, start),
    );
  }

  /** From a block of this device with the same arrangement. */
  copy({ table, position, count }: Run, from: Block, source: Omit<Run, 'count'>): Command[] {
    this.mixtures.adopt(from.mixtures);
    const spans = from.layout.spansOf(source.table, source.position);
    return this.layout
      .spansOf(table, position)
      .map(({ start, rowBytes }, n) =>
        copy(this.whole, start, from.whole, { offset: spans[n].start, length: count * rowBytes }),
      );
  }
}

export class Store {
  readonly device: object;
  readonly engine: Engine;
  block: Block;
  /** How many arrays over it have not been freed, and how many there have been. */
  live = 0;
  joined = 0;

  constructor(device: object, engine: Engine, layout: Layout, place: Place | Allocation, bytes?: Uint8Array) {
    this.device = device;
    this.engine = engine;
    this.block = new Block(engine, layout, place, bytes);
    watch(this, this.block.whole);
  }

  get layout(): Layout {
    return this.block.layout;
  }

  /** What a new layout keeps by default: every row that both have. */
  commonRows({ rows }: Layout): Move[] {
    return this.layout.rows.map((old, table) => {
      const unlisted = Math.min(old.unlisted, rows[table].unlisted);
      const position = unlisted > 0 ? unlistedPosition(unlisted - 1) : 0;
      return { table, position, to: position, count: Math.min(old.listed, rows[table].listed) - position };
    });
  }

  /** Takes a new block. Its rows are zero, but for those that are moved. */
  rearrange(layout: Layout, moves = this.commonRows(layout)): void {
    const old = this.block;
    old.whole.requireOwn();
    const block = new Block(this.engine, layout, old.whole.allocation.place);
    for (const move of moves.filter(({ count }) => count > 0))
      for (const command of block.copy({ ...move, position: move.to }, old, move)) command.run();
    this.release();
    this.block = block;
    watch(this, block.whole);
  }

  /** Adds zeroed rows after the listed ones of each table, and gives where each stretch starts. */
  extend(schema: Schema, counts: ReadonlyMap<number, number>): (table: number) => number {
    const { rows } = new Layout(schema, this.layout.rows);
    const grown = rows.map((old, table) => ({ ...old, listed: old.listed + (counts.get(table) ?? 0) }));
    this.rearrange(new Layout(schema, grown, this.layout));
    return (table) => rows[table].listed;
  }

  /** Writes the rows of a census after those that it was told are taken, growing the block if it must. */
  absorb(census: Census, taken: readonly Rows[], kept: readonly Rows[]): void {
    const { layout } = census;
    const image = { layout, bytes: census.encode(layout) };
    const rows = layout.rows.map(({ listed, unlisted }, table) => ({
      listed: Math.max(kept[table].listed, taken[table].listed + listed),
      unlisted: taken[table].unlisted + unlisted,
    }));
    const isAsBefore = ({ listed, unlisted }: Rows, n: number): boolean =>
      listed === rows[n].listed && unlisted === rows[n].unlisted;
    if (!this.layout.rows.every(isAsBefore)) this.rearrange(new Layout(layout.schema, rows, this.layout));
    layout.rows.forEach(({ listed, unlisted }, table) => {
      if (listed > 0) this.block.write({ table, position: taken[table].listed, count: listed }, image);
      const position = unlistedPosition(rows[table].unlisted - 1);
      if (unlisted > 0)
        this.block.write({ table, position, count: unlisted }, image, unlistedPosition(unlisted - 1));
    });
  }

  release(): void {
    unwatch(this.block.whole);
    this.block.whole.free();
  }
}

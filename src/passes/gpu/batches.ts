/**
 * A loop over `active` looks at every block of a pool, and most of those are free. A GPU soon skips a free one, but a
 * processor that runs its code pays for each of the tile's cells. There a few threads, which make one vector, take a batch
 * of blocks: they set a bit for each that is active, and then share the cells of only those.
 */
import { leadingZeros } from '../../ir/arithmetic.ts';
import { constant, isOp, numberOf } from '../../ir/constants.ts';
import {
  type Input,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { accessesIn, definedIn, partsOf, some, walkUsual } from '../../ir/walk.ts';
import { cellsIn, type PoolLoop, poolLoopOf } from './tiles.ts';

const MOST_BLOCKS = 32;
const THREADS = 8;

/** A pool makes about 2 to this power batches or more, so that cores have enough to share. */
const FEWEST_BITS = 8;

function batchable(loop: Statement): (PoolLoop & { readonly cells: Parallel }) | undefined {
  const [pooled, cells] = [poolLoopOf(loop), loop.kind === 'parallel' && cellsIn(loop)];
  const fits = pooled && pooled.count.most < 2 ** 31 - MOST_BLOCKS;
  return fits && cells && cells.indices.length === 1 ? { ...pooled, cells } : undefined;
}

const int = (value: number): Value => constant(value, 'i32');

class Batcher extends Rewriter {
  private isInside = false;
  /** The loop over the cells of a tile, and the first of those that this thread takes. */
  private share: { readonly cells: Parallel; readonly thread: Value } | undefined;

  private readonly slots = new Map<Statement, Value>();

  /** Loads once the slots that are the same for all the cells of a tile. One that no cell needs may lie outside the table. */
  private loadSlots(cells: Parallel): void {
    const { builder } = this;
    const [varying, accesses] = [definedIn([cells]), accessesIn(this.program.body)];
    const isOfTile = (one: Value): boolean =>
      !varying.has(one) || (isOp(one, 'add', 'sub', 'mul', 'shl', 'shr', 'and') && one.args.every(isOfTile));
    const early = (one: Value): Value =>
      varying.has(one) && one.kind === 'operation'
        ? builder.op(one.op, one.args.map(early), one.type)
        : this.value(one);
    walkUsual(cells.body, (one) => {
      if (one.kind !== 'load' || !one.memory.region?.isUnwatched || !isOfTile(one.args[0])) return;
      if (accesses.get(one.memory)!.some(({ kind }) => kind !== 'load')) return;
      const last = builder.math(
        'sub',
        this.program.host.input((one.memory.length as Input).expression, 'i32'),
        1,
      );
      const index = builder.op('min', [builder.math('max', early(one.args[0]), 0), last]);
      this.slots.set(one, builder.load(one.memory, [index], one.type));
    });
  }

  private setIndex({ indices: [index] }: Parallel, to: Value): void {
    this.values.set(index, this.builder.convert(to, index.type));
  }

  protected override statement(old: Statement): Value | void {
    if (old !== this.share?.cells) return this.slots.get(old) ?? super.statement(old);
    const { to, initial } = partsOf(old);
    this.loadSlots(old);
    const start = initial.map((one) => this.value(one));
    const round = (cell: Value, carried: Value[]): Value[] => (
      this.setIndex(old, cell),
      this.once(old, carried)
    );
    this.bind(
      old.results,
      this.builder.forRange(this.share.thread, int(numberOf(to[0])!), THREADS, start, round),
    );
  }

  private runBatch(old: Parallel, { test }: PoolLoop, first: Value, end: Value, initial: Value[]): Value[] {
    const { builder } = this;
    const [mask] = builder.forRange(first, end, 1, [int(0)], (number, [bits]) => {
      this.setIndex(old, number);
      this.body(test);
      const bit = builder.op('select', [
        builder.math('lt', 0, this.value(test.at(-1) as Value)),
        int(1),
        int(0),
      ]);
      return [builder.op('or', [bits, builder.op('shl', [bit, builder.op('sub', [number, first])])])];
    });
    return builder.block(initial, (done) =>
      builder.loop([mask, ...initial], ([rest, ...carried]) => {
        builder.if(builder.math('eq', rest, 0), () => builder.jump(done, carried));
        const lowest = builder.op('and', [rest, builder.math('sub', 0, rest)]);
        this.setIndex(
          old,
          builder.op('add', [first, builder.math('sub', 31, leadingZeros(builder, lowest))]),
        );
        const next = this.once(old, carried);
        return builder.reachable ? [builder.op('xor', [rest, lowest]), ...next] : [];
      }),
    ).label.parameters;
  }

  private inBatches(old: Parallel, args: Value[]): void {
    const { builder } = this;
    const { host } = this.program;
    const pooled = batchable(old)!;
    const { count, cells } = pooled;
    const { from, to, initial } = partsOf({ ...old, args });
    const size = host.apply('min', host.apply('add', host.apply('shr', count, FEWEST_BITS), 1), MOST_BLOCKS);
    const batches = host.known(host.apply('ceil', host.apply('div', count, size)), 0, count.most);
    const [batch, thread] = [parameter('i32', 'batch'), parameter('i32', 'thread')];
    const parameters = this.declare(old.parameters);
    this.share = { cells, thread };
    const body = builder.repeated(() => {
      const first = builder.op('mul', [batch, host.input(size, 'i32')]);
      const end = builder.op('min', [
        builder.op('add', [first, host.input(size, 'i32')]),
        host.input(count, 'i32'),
      ]);
      builder.emit({ kind: 'next', args: this.runBatch(old, pooled, first, end, parameters) });
    });
    const { type } = to[0];
    builder.emit({
      ...old,
      role: 'parallel',
      args: [from[0], from[0], host.input(batches, type), constant(THREADS, type), ...initial],
      indices: [batch, thread],
      parameters,
      body,
      results: this.declare(old.results),
    });
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const wasInside = this.isInside;
    this.isInside = true;
    if (!wasInside && batchable(old)) this.inBatches(old, args);
    else super.parallel(old, args);
    this.isInside = wasInside;
  }
}

export const batchBlocks = (program: Program): Program =>
  some(program.body, (one) => !!batchable(one)) ? new Batcher(program).run() : program;

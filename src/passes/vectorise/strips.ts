/** Runs the loops that `rows` finds, a strip of rounds at a time, through a tile for each row. */
import type { Builder } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import { roundOf } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Loop, Parallel, Statement, Value } from '../../ir/nodes.ts';
import type { VectorBody } from './accesses.ts';
import { findRows, type Row, type RowLoop } from './rows.ts';
import { STRIP } from './strip-lengths.ts';
import { Tile } from './tile.ts';

/** Vectorises statements of the loop. Given its parameters' values, they are a whole round, and it gives the next values. */
type Copy = (statements: readonly Statement[], carried?: readonly Value[]) => Value[];

export class Strips {
  /** The accesses that go to a tile, and where in it. */
  readonly tiled = new Map<Statement, { readonly tile: Tile; readonly column: Value }>();
  private readonly loops: ReadonlyMap<Loop, RowLoop>;
  private readonly tiles = new Map<Row, Tile>();

  constructor(builder: Builder, machine: Machine, parallel: Parallel, lanes: number) {
    this.loops = new Map(findRows(machine, parallel, parallel.schedule!.along));
    for (const row of [...this.loops.values()].flatMap(({ rows }) => rows))
      this.tiles.set(row, new Tile(builder, row.memory, lanes, machine.lanes, row.isReused));
  }

  has(loop: Loop): boolean {
    return this.loops.has(loop);
  }

  /** As many rounds of a loop as its tiles hold. */
  run(loop: Loop, body: VectorBody, copy: Copy): void {
    const { builder, mask } = body;
    const { counted, rows } = this.loops.get(loop)!;
    const { counter, to, inclusive, test } = counted;
    copy(loop.body.slice(0, loop.body.indexOf(test) + 1));
    if (!builder.reachable) return;
    const carried = loop.parameters.map((one) => body.value(one));
    const most = STRIP[rows.every(({ isReused }) => isReused) ? 'reused' : 'passing'];
    const left = builder.convert(
      builder.math('sub', builder.op('sub', [body.value(to), carried[counter]]), inclusive ? 0 : 1),
      'u32',
    );
    const count = builder.math('add', builder.convert(builder.math('min', left, most - 1), 'i32'), 1);
    const strips = rows.map((row) => {
      copy(row.steps);
      return { row, tile: this.tiles.get(row)!, index: body.vector(row.index) };
    });
    const has = (row: Row, kind: Statement['kind']): boolean => row.accesses.some((one) => one.kind === kind);
    for (const { row, tile, index } of strips) if (has(row, 'load')) tile.fill(index, count, mask);
    const round = roundOf(counted);
    const next = builder.forRange(constant(0, 'i32'), count, 1, carried, (column, values) => {
      for (const { row, tile } of strips)
        for (const one of row.accesses) this.tiled.set(one, { tile, column });
      return copy(round, values);
    });
    for (const { row, tile, index } of strips) if (has(row, 'store')) tile.flush(index, count, mask);
    builder.emit({ kind: 'next', args: next });
  }
}

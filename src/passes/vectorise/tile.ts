/** A strip of each lane's row, held so that one element of every row is a contiguous vector. */
import type { Builder } from '../../ir/builder.ts';
import { constant, TRUE, zeroOf } from '../../ir/constants.ts';
import { type Memory, newId, type Value, type Variable } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { everyLane } from './lanes.ts';
import { anyLane, eachLane, type Lanes } from './memory.ts';
import { STRIP } from './strip-lengths.ts';

const word = (value: number): Value => constant(value, 'i32');

/** The first `count` columns of a square of vectors. */
function columnsOf(builder: Builder, square: readonly Value[], count: number): Value[] {
  let rows = [...square];
  for (let done = 1; done < square.length; done *= 2)
    rows = rows.slice(0, rows.length / 2).flatMap((row, n) => {
      const pair = [row, rows[n + rows.length / 2]];
      const low = builder.op('interleaveLow', pair);
      return rows.length > count ? low : [low, builder.op('interleaveHigh', pair)];
    });
  return rows;
}

/** Where the vectors of a square lie. */
type Square = readonly [memory: Memory, start: Value, step: number];

export class Tile {
  private readonly builder: Builder;
  private readonly memory: Memory;
  private readonly lanes: number;
  /** The side of a square that is transposed at once. */
  private readonly side: number;
  private readonly columns: Memory;
  /** One square's width of each row, row by row. */
  private readonly rows: Memory;
  /** For a row that is reused: what the tile was last filled with. */
  private readonly held:
    { readonly index: Variable; readonly count: Variable; readonly mask: Variable } | undefined;

  constructor(builder: Builder, memory: Memory, lanes: number, side: number, isReused: boolean) {
    const local = (length: number): Memory => {
      const made = {
        id: newId(),
        name: `${memory.name}_tile`,
        element: memory.element,
        // The second half of a square is read as whole vectors too.
        length: constant(length * lanes + side, 'i32'),
      };
      builder.emit({ kind: 'allocate', memory: made, bare: true, args: [] });
      return made;
    };
    this.builder = builder;
    this.memory = memory;
    this.lanes = lanes;
    this.side = side;
    this.columns = local(STRIP[isReused ? 'reused' : 'passing']);
    this.rows = local(side);
    this.held = isReused
      ? {
          index: builder.variable(zeroOf('i32', lanes)),
          count: builder.variable(word(0)),
          mask: builder.variable(zeroOf('bool', lanes)),
        }
      : undefined;
  }

  private read(memory: Memory, at: Value, mask: Value): Value {
    return this.builder.load(memory, [at, mask], ELEMENTS[memory.element].register, 1);
  }

  load(column: Value): Value {
    return this.read(this.columns, this.builder.math('mul', column, this.lanes), everyLane(this.lanes));
  }

  store(column: Value, value: Value): void {
    this.builder.store(
      this.columns,
      [this.builder.math('mul', column, this.lanes), value, everyLane(this.lanes)],
      1,
    );
  }

  /** A square of 64-bit elements would fill every register and be slow to compile, so it goes a half at a time. */
  private transpose([from, source, across]: Square, [to, target, down]: Square): void {
    const { builder, side } = this;
    const [all, count] = [everyLane(side), ELEMENTS[from.element].bytes === 8 ? side / 2 : side];
    const part = (first: Value): Value[] => {
      const start = builder.op('add', [source, first]);
      const end = builder.op('add', [target, builder.math('mul', first, down)]);
      const square = Array.from({ length: side }, (_, n) =>
        this.read(from, builder.math('add', start, n * across), all),
      );
      columnsOf(builder, square, count).forEach((value, n) =>
        builder.store(to, [builder.math('add', end, n * down), value, all], 1),
      );
      return [];
    };
    if (count === side) part(word(0));
    else builder.forRange(word(0), word(side), count, [], part);
  }

  /** Moves `count` elements of each active lane's row, from `index` on, into the tile or out of it. */
  private move(index: Value, count: Value, mask: Value, isInward: boolean): void {
    const { builder, lanes, side } = this;
    const all = everyLane(side);
    const [starts, numbers]: Lanes[] = [
      { spacing: undefined, vector: () => index },
      { spacing: { base: word(0), stride: 1, when: TRUE }, vector: () => index },
    ];
    builder.forRange(word(0), count, side, [], (first) => {
      const some = builder.op('firstLanes', [builder.op('sub', [count, first])], 'bool', { lanes: side });
      const copy = (): void =>
        void eachLane(builder, mask, [starts, numbers], ([start, lane]) => {
          const [far, near] = [builder.op('add', [start, first]), builder.math('mul', lane, side)];
          if (isInward) builder.store(this.rows, [near, this.read(this.memory, far, some), all], 1);
          else builder.store(this.memory, [far, this.read(this.rows, near, all), some], 1);
        });
      if (isInward) copy();
      builder.forRange(word(0), word(lanes), side, [], (lane) => {
        const sides: Square[] = [
          [this.rows, builder.math('mul', lane, side), side],
          [this.columns, builder.op('add', [builder.math('mul', first, lanes), lane]), lanes],
        ];
        const [from, to] = isInward ? sides : sides.toReversed();
        this.transpose(from, to);
        return [];
      });
      if (!isInward) copy();
      return [];
    });
  }

  fill(index: Value, count: Value, mask: Value): void {
    const { builder, held } = this;
    if (!held) return this.move(index, count, mask, true);
    const isThere = builder.op('both', [
      builder.read(held.mask),
      builder.op('eq', [builder.read(held.index), index]),
    ]);
    const isMissing = anyLane(builder, builder.op('both', [mask, builder.op('not', [isThere])]));
    builder.if(
      builder.op('either', [isMissing, builder.op('lt', [builder.read(held.count), count])]),
      () => {
        this.move(index, count, mask, true);
        builder.assign(held.index, index);
        builder.assign(held.count, count);
        builder.assign(held.mask, mask);
      },
      undefined,
      false,
    );
  }

  flush(index: Value, count: Value, mask: Value): void {
    this.move(index, count, mask, false);
  }
}

/**
 * From a field's indices to its cell. A read needs no test, because inactive cells hold zeros. The words that say what is
 * active are read with plain loads, so that neighbouring iterations share them: within a loop they only come on, and
 * whoever finds one off goes through an atomic update before it writes.
 */
import { constant, numberOf, TRUE } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { FULL_POOL_HINT } from '../../layouts/arrangement.ts';
import { chunksOf, extentOf, type Field, type Level, pathTo, stepsOf } from '../../layouts/plan.ts';
import { claimBlock } from '../../std/sparse.ts';
import { distance } from '../accumulations.ts';
import { callLibrary } from '../calls.ts';
import type { Site } from '../lessons.ts';
import { literal, scalar } from '../values.ts';
import {
  type Address,
  arrayAt,
  blockPosition,
  type Position,
  rootPosition,
  type TreeBuffer,
} from './buffer.ts';
import { readShifted, type Run, type Shift, shiftOf, type Sweep } from './shifts.ts';

/** The cell that an open loop over `active` is at. */
export interface Cursor {
  readonly site: Site;
  readonly buffer: TreeBuffer;
  readonly field: Field;
  readonly indices: readonly Value[];
  readonly blocks: ReadonlyMap<Level, Value>;
  readonly sweep: Sweep | undefined;
  /** False inside another parallel loop. */
  readonly isOutermost: boolean;
}

/** Called at each sparse level, with the position of its container. It may give the block of a `pointer`. */
export type Meeting = (level: Level, container: Position, cell: Value) => Value | void;

/** Follows some digits of each level from the root. */
export function descend(
  buffer: TreeBuffer,
  path: readonly Level[],
  digits: readonly (readonly Value[])[],
  meet: Meeting,
): Position {
  return path.reduce((at, level, depth) => {
    const cell = buffer.cellOf(level, digits[depth]);
    const block = level.kind === 'dense' ? undefined : meet(level, at, cell);
    return level.kind === 'pointer'
      ? blockPosition(level, block ?? buffer.load(buffer.wordAt(level, at, cell)))
      : buffer.within(level, at, digits[depth]);
  }, rootPosition());
}

/** The word that says whether a cell is active. */
export const controlOf = (
  buffer: TreeBuffer,
  level: Level,
  at: Position,
  cell: Value,
  isListed = false,
): Address =>
  buffer.wordAt(level, at, level.kind === 'bitmasked' ? buffer.naturals.quotient(cell, 32) : cell, isListed);

export const bitOf = ({ context: { builder } }: TreeBuffer, cell: Value): Value =>
  builder.op('shl', [constant(1), cell]);

/** What such a word says. `index` is the field's along the level's axis. */
export function isOn(buffer: TreeBuffer, { kind }: Level, word: Value, cell: Value, index: Value): Value {
  const { builder } = buffer.context;
  if (kind === 'dynamic') return builder.op('lt', [index, word]);
  const bits = kind === 'pointer' ? word : builder.op('and', [word, bitOf(buffer, cell)]);
  return builder.op('not', [builder.math('eq', bits, 0)]);
}

export class Descent {
  readonly buffer: TreeBuffer;
  readonly field: Field;
  readonly path: readonly Level[];
  /** The open loops over `active`, of any tree. */
  readonly cursors: Cursor[];
  private readonly name: string;
  private readonly steps: readonly number[][];

  constructor(buffer: TreeBuffer, field: Field, name: string, cursors: Cursor[]) {
    this.buffer = buffer;
    this.field = field;
    this.name = name;
    this.cursors = cursors;
    this.path = pathTo(field.parent);
    this.steps = stepsOf(this.path);
  }

  /** With a run, that gives the last digit of the innermost level, which stands for all of its axes. */
  digitsOf(indices: readonly Value[], run?: Run): Value[][] {
    const { path, steps } = this;
    const { naturals } = this.buffer;
    return path.map((level, depth) => {
      const digitAt = (extent: number, n: number): Value => {
        const [axis, step] = [level.axis + n, steps[depth][n]];
        if (extent === 1) return constant(0);
        const tile = run?.tile[axis - run.axis];
        const high = naturals.quotient(
          tile ?? indices[axis],
          tile ? step / extentOf(path.at(-1)!, axis) : step,
        );
        return path.slice(0, depth).every((outer) => extentOf(outer, axis) === 1)
          ? high
          : naturals.remainder(high, extent);
      };
      return run && level === path.at(-1)
        ? [...level.extents.slice(0, run.axis - level.axis).map(digitAt), run.cell]
        : level.extents.map(digitAt);
    });
  }

  areSame(indices: readonly Value[], others: readonly Value[]): boolean {
    const isSame = (index: Value, n: number): boolean =>
      distance(this.buffer.context, index, others[n]) === 0;
    return indices.length === others.length && indices.every(isSame);
  }

  /** The levels that a loop has found active at these very indices, with the blocks of those that have one. */
  private knownAt(indices: readonly Value[]): Map<Level, Value | undefined> {
    const { buffer, path, steps } = this;
    const cursor = this.cursors.findLast(
      (one) => one.buffer === buffer && one.site.changes !== 'shrinks' && this.areSame(indices, one.indices),
    );
    const theirs = pathTo(cursor?.field.parent);
    const shared = path.filter((level, depth) => theirs[depth] === level);
    const isAlike = shared.every((_, depth) => `${stepsOf(theirs)[depth]}` === `${steps[depth]}`);
    return new Map(isAlike ? shared.map((level) => [level, cursor!.blocks.get(level)]) : []);
  }

  private shiftAt(indices: readonly Value[]): Shift | undefined {
    const { buffer, cursors, path } = this;
    if (path.length < 2) return undefined;
    return cursors
      .map(({ sweep }) => sweep && shiftOf(buffer.context, sweep, path.at(-1)!, indices))
      .findLast(Boolean);
  }

  /**
   * Gives what `use` makes of the digits of a cell. It may be called in several branches. It also gets the indices of a
   * cell in the same tile, which are the loop's own where that is its tile.
   */
  private withDigits(
    indices: readonly Value[],
    like: Value,
    use: (digits: Value[][], near: readonly Value[]) => Value,
  ): Value {
    const shift = this.shiftAt(indices);
    const read = (run?: Run): Value => {
      const isOwn = run?.tile.every((tile, n) => tile === shift!.sweep.tile[n]);
      const near = isOwn
        ? indices.map((index, axis) => shift!.sweep.indices[axis - run!.axis] ?? index)
        : indices;
      return use(this.digitsOf(indices, run), near);
    };
    return shift ? readShifted(this.buffer, shift, indices, like, read) : read();
  }

  /** Likewise for the cell itself. */
  read(indices: readonly Value[], like: Value, use: (cell: Position) => Value): Value {
    return this.withDigits(indices, like, (digits, near) => {
      const known = this.knownAt(near);
      return use(descend(this.buffer, this.path, digits, (level) => known.get(level)));
    });
  }

  /** Goes down to a level, and gives its container and the number of the cell in that. */
  containerOf(indices: readonly Value[], level: Level, isWrite: boolean): [container: Position, cell: Value] {
    const [depth, digits] = [this.path.indexOf(level), this.digitsOf(indices)];
    const meet = isWrite ? this.activator(indices, new Map()) : (): void => {};
    return [
      descend(this.buffer, this.path.slice(0, depth), digits, meet),
      this.buffer.cellOf(level, digits[depth]),
    ];
  }

  isActive(indices: readonly Value[]): Value {
    const { buffer } = this;
    return this.withDigits(indices, TRUE, (digits) => {
      let all: Value = TRUE;
      descend(buffer, this.path, digits, (level, at, cell) => {
        const word = buffer.load(controlOf(buffer, level, at, cell));
        all = buffer.context.builder.op('both', [all, isOn(buffer, level, word, cell, indices[level.axis])]);
      });
      return all;
    });
  }

  /** Tells the open loops over a level that their bodies change what is active in it. */
  noteChange(level: Level, change: 'grows' | 'shrinks'): void {
    const { buffer } = this;
    for (const { site, field } of this.cursors.filter((one) => one.buffer === buffer))
      if (pathTo(field.parent).includes(level) && site.changes !== 'shrinks')
        buffer.context.lessons.learn(site, 'changes', change);
  }

  private activator(indices: readonly Value[], known: ReadonlyMap<Level, Value | undefined>): Meeting {
    const { buffer } = this;
    const { context, naturals } = buffer;
    const { builder } = context;
    const meet: Meeting = (level, at, cell) => {
      if (known.has(level)) return known.get(level);
      this.noteChange(level, 'grows');
      const word = controlOf(buffer, level, at, cell);
      const test = (): Value => isOn(buffer, level, buffer.load(word), cell, indices[level.axis]);
      const turnOn = (): void => {
        if (level.kind === 'pointer') {
          const id = naturals.of(builder.math('add', naturals.join(at.ordinal, level.cells, cell), 1));
          const [owners, step] = [buffer.ownersOf(level), scalar(buffer.stepOf(level))];
          callLibrary(context, claimBlock, [arrayAt(word), literal(0), scalar(id), owners, step]);
          const parts = [`\`${this.name}\` needs more than the `, ' blocks that its `capacity` allows.'];
          return builder.require(test(), parts, [buffer.capacityOf(level)], FULL_POOL_HINT);
        }
        const isList = level.kind === 'dynamic';
        const operand = isList ? builder.math('add', indices[level.axis], 1) : bitOf(buffer, cell);
        const old = builder.update(word.memory, isList ? 'max' : 'or', [word.index, operand], 'number', true);
        const chunks = isList && chunksOf(this.path, level);
        if (!chunks) return;
        // Whoever lengthens a list provides the chunks of the items that it passes over.
        const [first, last] = [old, indices[level.axis]].map((one) =>
          naturals.quotient(naturals.of(one), chunks.size),
        );
        builder.forRange(
          first,
          last,
          1,
          [],
          (chunk) => (meet(chunks.pointer, buffer.within(level, at, [cell]), chunk), []),
        );
      };
      builder.if(test(), () => {}, turnOn, true);
      builder.learn(test(), true);
    };
    return meet;
  }

  /** Gives the cell, which is then active. */
  activate(indices: readonly Value[]): Position {
    const shift = this.shiftAt(indices);
    const run = shift?.isCertain && shift.by.every((by) => numberOf(by) === 0) ? shift.sweep : undefined;
    const meet = this.activator(indices, this.knownAt(indices));
    return descend(this.buffer, this.path, this.digitsOf(indices, run), meet);
  }
}

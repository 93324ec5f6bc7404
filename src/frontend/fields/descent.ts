/**
 * From a field's indices to its cell. A read needs no test, because inactive cells hold zeros. The words that say what is
 * active are read with plain loads, so that neighbouring iterations share them: within a loop they only come on, and
 * whoever finds one off goes through an atomic update before it writes.
 */
import { constant, isOp, numberOf, TRUE } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { FULL_POOL_HINT } from '../../layouts/arrangement.ts';
import { extentOf, type Field, type Level, pathTo, stepsOf } from '../../layouts/plan.ts';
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

/** An index as `high * size + low`, where only `low` differs between the iterations of a row. */
export interface Split {
  readonly axis: number;
  readonly high: Value;
  readonly size: number;
  readonly low: Value;
}

/** The cell that an open loop over `active` is at. */
export interface Cursor {
  readonly site: Site;
  readonly buffer: TreeBuffer;
  readonly field: Field;
  readonly indices: readonly Value[];
  readonly blocks: ReadonlyMap<Level, Value>;
  readonly row: Split | undefined;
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

  digitsOf(indices: readonly Value[], split?: Split): Value[][] {
    const { path, steps } = this;
    const { naturals } = this.buffer;
    return path.map((level, depth) =>
      level.extents.map((extent, n) => {
        const [axis, step] = [level.axis + n, steps[depth][n]];
        if (extent === 1) return constant(0);
        const isFirst = path.slice(0, depth).every((outer) => extentOf(outer, axis) === 1);
        const digit = (value: Value, by: number, below: number): Value =>
          isFirst ? naturals.quotient(value, by) : naturals.remainder(naturals.quotient(value, by), below);
        if (split?.axis !== axis) return digit(indices[axis], step, extent);
        const { high, size, low } = split;
        return step > 1
          ? digit(high, step / size, extent)
          : naturals.join(digit(high, 1, extent / size), size, low);
      }),
    );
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

  /** An index that is so far from a loop's along its row, if this field's tiles are whole rows of that loop. */
  private shiftIn(indices: readonly Value[]): { split: Split; by: Value } | undefined {
    const { context } = this.buffer;
    for (const { row, indices: own } of this.cursors) {
      for (const [axis, checked] of row ? indices.entries() : []) {
        const extents = this.path.map((level) => extentOf(level, axis)).filter((extent) => extent > 1);
        if (extents.length < 2 || extents.at(-1)! % row!.size !== 0) continue;
        const [index, origin] = [checked.kind === 'index' ? checked.args[0] : checked, own[row!.axis]];
        const split = { ...row!, axis };
        const fixed = distance(context, index, origin);
        if (fixed !== undefined) return Number.isInteger(fixed) ? { split, by: constant(fixed) } : undefined;
        if (!isOp(index, 'add', 'sub') || !index.args.slice(0, index.op === 'add' ? 2 : 1).includes(origin))
          continue;
        const other = index.args[index.args[0] === origin ? 1 : 0];
        const by = index.op === 'add' ? other : context.builder.op('neg', [other]);
        return { split, by: context.builder.math('or', by, 0) };
      }
    }
    return undefined;
  }

  /**
   * Gives what `use` makes of the cell. A shifted row lies in two tiles, and is read as two rows that each lie in one,
   * so that neither needs a gather.
   */
  read(indices: readonly Value[], like: Value, use: (cell: Position) => Value): Value {
    const { buffer } = this;
    const { builder } = buffer.context;
    const [known, shift] = [this.knownAt(indices), this.shiftIn(indices)];
    const at = (split?: Split): Value[] => [
      use(descend(buffer, this.path, this.digitsOf(indices, split), (level) => known.get(level))),
    ];
    if (!shift) return at()[0];
    const { split, by } = shift;
    const { size } = split;
    const tiles = buffer.naturals.quotient(by, size);
    const rest = builder.op('sub', [by, builder.math('mul', tiles, size)]);
    const high = buffer.naturals.join(split.high, 1, tiles);
    if (numberOf(rest) === 0) return at({ ...split, high })[0];
    const low = builder.op('add', [split.low, rest]);
    return builder.choose(
      builder.math('lt', low, size),
      [like],
      () => at({ ...split, high, low }),
      () => at({ ...split, high: builder.math('add', high, 1), low: builder.math('sub', low, size) }),
    )[0];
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
    let all: Value = TRUE;
    descend(buffer, this.path, this.digitsOf(indices), (level, at, cell) => {
      const word = buffer.load(controlOf(buffer, level, at, cell));
      all = buffer.context.builder.op('both', [all, isOn(buffer, level, word, cell, indices[level.axis])]);
    });
    return all;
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
    return (level, at, cell) => {
      if (known.has(level)) return known.get(level);
      this.noteChange(level, 'grows');
      const word = controlOf(buffer, level, at, cell);
      const test = (): Value => isOn(buffer, level, buffer.load(word), cell, indices[level.axis]);
      const turnOn = (): void => {
        if (level.kind === 'pointer') {
          const id = naturals.of(builder.math('add', naturals.join(at.ordinal, level.cells, cell), 1));
          const [owners, step] = [buffer.ownersOf(level), scalar(buffer.stepOf(level))];
          return void callLibrary(context, claimBlock, [arrayAt(word), literal(0), scalar(id), owners, step]);
        }
        const isList = level.kind === 'dynamic';
        const operand = isList ? builder.math('add', indices[level.axis], 1) : bitOf(buffer, cell);
        builder.update(word.memory, isList ? 'max' : 'or', [word.index, operand], 'number', true);
      };
      builder.if(test(), () => {}, turnOn, true);
      if (level.kind !== 'pointer') return builder.learn(test(), true);
      const parts = [`\`${this.name}\` needs more than the `, ' blocks that its `capacity` allows.'];
      builder.require(test(), parts, [buffer.capacityOf(level)], FULL_POOL_HINT);
    };
  }

  /** Gives the cell, which is then active. */
  activate(indices: readonly Value[]): Position {
    const shift = this.shiftIn(indices);
    const split = shift && numberOf(shift.by) === 0 ? shift.split : undefined;
    const meet = this.activator(indices, this.knownAt(indices));
    return descend(this.buffer, this.path, this.digitsOf(indices, split), meet);
  }
}

/**
 * Loops over `active`. The outer loop goes over the blocks of the field's pool, whose number the host knows, so nothing is
 * read back. The inner loop goes over the cells of the innermost container, which lie as a small dense array does.
 */
import { constant, numberOf, TRUE } from '../../ir/constants.ts';
import type { Statement, Value } from '../../ir/nodes.ts';
import { walk, walkUsual } from '../../ir/walk.ts';
import { isSparse, type Level, poolOf, productOf, stepsOf } from '../../layouts/plan.ts';
import { lengthOf, rowOf } from '../arrays.ts';
import type { Context } from '../context.ts';
import { branch } from '../control.ts';
import type { Site } from '../lessons.ts';
import { type ArrayValue, type Grid, type Nest, type Rows, type Sequence } from '../values.ts';
import type { Position } from './buffer.ts';
import type { Cells } from './cells.ts';
import { keepListing } from './clearing.ts';
import { controlOf, descend, type Descent, isOn } from './descent.ts';
import type { Sweep } from './shifts.ts';

type Visit = (indices: readonly Value[]) => void;

/** A container with so many cells gets a workgroup. A smaller one gets a thread, and a larger one a thread for each cell. */
const GROUP_CELLS = { least: 16, most: 4096 };

/** A loop has up to three indices, so further ones are divided out of the first. */
function overGrid({ builder }: Context, nest: Nest, extents: readonly Value[], visit: Visit): void {
  const leading = extents.slice(0, Math.max(1, extents.length - 2));
  const count = leading.reduce((a, b) => builder.op('mul', [a, b]));
  nest('parallel', [count, ...extents.slice(leading.length)], ([first, ...others]) => {
    const indices = [first, ...others];
    for (const extent of leading.slice(1).reverse())
      indices.splice(
        0,
        1,
        builder.op('floor', [builder.op('div', [indices[0], extent])]),
        builder.op('rem', [indices[0], extent]),
      );
    visit(indices);
  });
}

/** One container of the innermost level, and how the loop got there. */
interface Tile {
  readonly blocks: ReadonlyMap<Level, Value>;
  /** The indices of its first cell. */
  readonly corner: readonly Value[];
  readonly container: Position;
  readonly isActive: Value;
  /** For the items of a list, how many of them it has. */
  readonly count: Value | undefined;
}

class ActiveLoop {
  private readonly context: Context;
  private readonly descent: Descent;
  private readonly site: Site;
  private readonly visit: Visit;
  private readonly isOutermost: boolean;
  private readonly isListed: boolean;
  /** The innermost level, unless that is a `pointer`, and those above it. */
  private readonly inner: Level | undefined;
  private readonly upper: readonly Level[];

  constructor(descent: Descent, visit: Visit) {
    const { path } = descent;
    const context = (this.context = descent.buffer.context);
    this.descent = descent;
    this.site = context.site;
    this.visit = visit;
    this.isOutermost = context.loops.length === 0;
    this.isListed = this.site.changes !== undefined;
    this.inner = path.at(-1)!.kind === 'pointer' ? undefined : path.at(-1);
    this.upper = this.inner ? path.slice(0, -1) : path;
  }

  /** The owner of a block says which cell it is of which block above. */
  private enter(number: Value, inside: (tile: Tile) => void): void {
    const { context, upper } = this;
    const { builder } = context;
    const { buffer } = this.descent;
    const { naturals } = buffer;
    const [digits, blocks] = [upper.map((): Value[] => []), new Map<Level, Value>()];
    const climb = (depth: number, rest: Value): void => {
      const level = upper[depth];
      if (!level) return inside(this.tileAt(digits, blocks));
      const divide = (ordinal: Value): void => {
        digits[depth] = naturals.digits(ordinal, [1, ...level.extents]).slice(1);
        climb(depth - 1, naturals.quotient(ordinal, level.cells));
      };
      if (level.kind !== 'pointer') return divide(rest);
      const index = blocks.size === 0 ? builder.math('add', rest, 1) : rest;
      const owner = buffer.load({
        memory: buffer.tableOf(level, this.isListed ? 'listed' : 'owners'),
        index,
      });
      blocks.set(level, index);
      branch(context, builder.math('lt', 0, owner), () => divide(naturals.of(builder.math('sub', owner, 1))));
    };
    climb(upper.length - 1, number);
  }

  private tileAt(digits: readonly Value[][], blocks: ReadonlyMap<Level, Value>): Tile {
    const { inner, upper, descent } = this;
    const { builder } = this.context;
    const { buffer, field } = descent;
    const corner: Value[] = field.shape.map(() => constant(0));
    const steps = stepsOf(descent.path);
    upper.forEach(({ axis }, depth) =>
      digits[depth].forEach((digit, n) => {
        corner[axis + n] = buffer.naturals.join(digit, steps[depth][n], corner[axis + n]);
      }),
    );
    let [isActive, count]: [Value, Value | undefined] = [TRUE, undefined];
    const container = descend(buffer, upper, digits, (level, at, cell) => {
      if (level.kind === 'pointer') return blocks.get(level);
      const word = buffer.load(controlOf(buffer, level, at, cell, this.isListed));
      if (level.kind === 'dynamic' && level.axis === inner?.axis) {
        const left = builder.op('sub', [buffer.naturals.of(word), corner[level.axis]]);
        count = builder.math('max', builder.math('min', left, inner.cells), 0);
      } else isActive = builder.op('both', [isActive, isOn(buffer, level, word, cell, corner[level.axis])]);
    });
    return { blocks, corner, container, isActive, count };
  }

  /** The extents of a tile that the innermost loop goes along: all of them, or just the last. */
  private get swept(): readonly number[] {
    const { extents, cells } = this.inner!;
    return this.site.keepsRows || cells > GROUP_CELLS.most ? extents.slice(-1) : extents;
  }

  private extentsOf(count?: Value): Value[] {
    const [run, { cells }] = [productOf(this.swept), this.inner!];
    return [...(run < cells ? [constant(cells / run)] : []), count ?? constant(run)];
  }

  /** A loop that reaches other arrays by its indices does better a row at a time, for which it is read again. */
  private review(body: readonly Statement[], { cell, digits }: Sweep): void {
    const varying = new Set<Value>(digits.filter((digit) => digit !== cell && digit.kind !== 'constant'));
    const visit = (one: Statement): void => {
      if (one.kind === 'operation' || one.kind === 'index') {
        const args = one.kind === 'index' ? one.args.slice(0, 1) : one.args;
        if (args.some((arg) => varying.has(arg))) varying.add(one);
      } else if ('memory' in one && varying.has(one.args[0]))
        this.context.lessons.learn(this.site, 'keepsRows', true);
    };
    if (digits.length > 1) walkUsual(body, visit);
  }

  private visitCell({ blocks, corner, container, isActive }: Tile, within: readonly Value[]): void {
    const { context, inner, descent, site, isOutermost } = this;
    const { builder } = context;
    const { buffer, field, cursors } = descent;
    const { naturals } = buffer;
    const [indices, first] = [[...corner], builder.body.length];
    let [sweep, isWanted]: [Sweep | undefined, Value] = [undefined, isActive];
    if (inner) {
      const [extents, cell] = [this.swept, within.at(-1)!];
      const rows = naturals.digits(
        within.length > 1 ? within[0] : constant(0),
        inner.extents.slice(0, -extents.length),
      );
      const [axis, digits] = [inner.axis + rows.length, naturals.digits(cell, extents)];
      [...rows, ...digits].forEach(
        (digit, n) => (indices[inner.axis + n] = naturals.join(corner[inner.axis + n], 1, digit)),
      );
      const tile = extents.map((extent, n) => naturals.quotient(corner[axis + n], extent));
      sweep = { axis, tile, cell, extents, digits, indices: indices.slice(axis, axis + extents.length) };
      if (inner.kind === 'bitmasked') {
        const number = buffer.cellOf(inner, [...rows, cell]);
        const word = buffer.load(controlOf(buffer, inner, container, number, this.isListed));
        isWanted = builder.op('both', [isActive, isOn(buffer, inner, word, number, number)]);
      }
    }
    branch(context, isWanted, () => {
      const { body } = builder;
      const start = body.length;
      cursors.push({ site, buffer, field, indices, blocks, sweep, isOutermost });
      try {
        this.visit(indices);
      } finally {
        cursors.pop();
        // A fault names the cell, since the loops' own indices would mean nothing to the user.
        if (isOutermost)
          walk(
            body.slice(start),
            (one) => (one.kind === 'index' || one.kind === 'fail') && one.args.push(...indices),
          );
      }
    });
    if (sweep) this.review(builder.body.slice(first), sweep);
  }

  run(nest: Nest): void {
    const { context, inner, upper } = this;
    const { buffer, path, field } = this.descent;
    if (this.isListed && !this.isOutermost)
      context.refuse(
        `This loop changes which cells of \`${field.name}\` are active, and is inside another parallel loop.`,
        'Make it the outermost parallel loop.',
      );
    if (this.isListed) for (const level of path.filter(isSparse)) keepListing(buffer, level);
    const pool = poolOf(field.parent);
    const tiles = productOf(upper.slice(upper.indexOf(pool!) + 1).map(({ cells }) => cells));
    const count = pool ? context.builder.math('mul', buffer.capacityOf(pool), tiles) : constant(tiles);
    const loop: Nest = (role, extents, inside) => nest(role, extents, inside, true);
    const overCells = (tile: Tile): void =>
      loop('parallel', this.extentsOf(tile.count), (within) => this.visitCell(tile, within));
    if (!inner)
      return loop('parallel', [count], ([number]) => this.enter(number, (tile) => this.visitCell(tile, [])));
    if (numberOf(count) === 1) return this.enter(constant(0), overCells);
    const isList = upper.some(({ kind, axis }) => kind === 'dynamic' && axis === inner.axis);
    if (inner.cells > GROUP_CELLS.most && !isList)
      return loop('parallel', [count, ...this.extentsOf()], ([number, ...within]) =>
        this.enter(number, (tile) => this.visitCell(tile, within)),
      );
    loop(inner.cells < GROUP_CELLS.least ? 'parallel' : 'groups', [count], ([number]) =>
      this.enter(number, (tile) => void branch(context, tile.isActive, () => overCells(tile))),
    );
  }
}

function overField(context: Context, cells: Cells, part: Sequence, nest: Nest, visit: Visit): void {
  const { descent } = cells;
  const axis = cells.axisOf(part);
  if (axis === 0 && (!cells.isDense || descent.path.length > 1))
    return new ActiveLoop(descent, visit).run(nest);
  overGrid(context, nest, [lengthOf(context, part)!, ...part.inner], (indices) => {
    branch(context, descent.isActive([...part.indices.slice(0, axis), ...indices]), () => visit(indices));
  });
}

export function overActive(
  context: Context,
  array: ArrayValue | Rows | Grid | Sequence,
  nest: Nest,
  visit: Visit,
): void {
  const cells = array.kind === 'sequence' && !array.place.parent ? array.graph.cells : undefined;
  if (cells) return overField(context, cells, array as Sequence, nest, visit);
  const length = lengthOf(context, array)!;
  if (array.kind !== 'rows')
    return overGrid(context, nest, [length, ...('inner' in array ? array.inner : [])], visit);
  nest('parallel', [length], ([row]) =>
    nest('parallel', [rowOf(context, array, row, array.elements.name).length], ([column]) =>
      visit([row, column]),
    ),
  );
}

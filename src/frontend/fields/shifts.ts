/**
 * Neighbours of the cell that a loop over `active` is at. A shifted tile lies in a few tiles, and within each of those its
 * cells are as far apart as the loop's own. So it is read by a branch for each, whose block is the same for all the
 * iterations that take it: a vector unit needs no gather, and the slots are read once a vector.
 */
import { constant, isOp, numberOf } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { type Level, productOf } from '../../layouts/plan.ts';
import { distance } from '../accumulations.ts';
import type { Context } from '../context.ts';
import type { TreeBuffer } from './buffer.ts';

/** The last axes of a tile, as one run of cells. */
export interface Run {
  /** The first of those axes. */
  readonly axis: number;
  /** For each of them: which tile this is. */
  readonly tile: readonly Value[];
  /** The number of the cell in the run. */
  readonly cell: Value;
}

/** A run that a loop goes along. Each index is `tile * extent + digit`. */
export interface Sweep extends Run {
  readonly extents: readonly number[];
  readonly digits: readonly Value[];
  readonly indices: readonly Value[];
}

export interface Shift {
  readonly sweep: Sweep;
  /** Along each of its axes. */
  readonly by: readonly Value[];
  /** False if that holds only away from the edges, as for a clamped or a wrapped index. */
  readonly isCertain: boolean;
}

/** How far an index is from a loop's. */
function offsetOf(
  context: Context,
  checked: Value,
  origin: Value,
): { by: Value; isCertain: boolean } | undefined {
  const { builder } = context;
  const index = checked.kind === 'index' ? checked.args[0] : checked;
  const fixed = distance(context, index, origin);
  if (fixed !== undefined)
    return Number.isInteger(fixed) ? { by: constant(fixed), isCertain: true } : undefined;
  if (index.kind !== 'operation') return undefined;
  const [first, second] = index.args;
  if (isOp(index, 'add', 'sub') && (first === origin || (second === origin && index.op === 'add'))) {
    const other = index.op === 'sub' ? builder.op('neg', [second]) : first === origin ? second : first;
    return { by: builder.math('or', other, 0), isCertain: true };
  }
  if (!isOp(index, 'min', 'max', 'rem', 'and')) return undefined;
  const isWrap = isOp(index, 'rem', 'and');
  const turned = isWrap ? distance(context, first, builder.op('add', [origin, second])) : undefined;
  const guesses = [
    turned,
    ...index.args.map((one) => numberOf(offsetOf(context, one, origin)?.by ?? origin)),
  ];
  const [nearest] = guesses
    .filter((one) => Number.isInteger(one))
    .sort((a, b) => Math.abs(a!) - Math.abs(b!));
  return nearest === undefined ? undefined : { by: constant(nearest), isCertain: false };
}

/** `last` is the innermost level of the field that `indices` are of. Its tiles must end as the loop's do. */
export function shiftOf(
  context: Context,
  sweep: Sweep,
  last: Level,
  indices: readonly Value[],
): Shift | undefined {
  const { axis, extents } = sweep;
  if (
    last.kind === 'pointer' ||
    axis < last.axis ||
    `${last.extents.slice(axis - last.axis)}` !== `${extents}`
  )
    return undefined;
  const offsets = sweep.indices.map((origin, n) => offsetOf(context, indices[axis + n], origin));
  if (offsets.includes(undefined)) return undefined;
  return { sweep, by: offsets.map((one) => one!.by), isCertain: offsets.every((one) => one!.isCertain) };
}

/** Gives what `read` does for the run that the cell is in, or with none where the shift does not hold. */
export function readShifted(
  { context, naturals }: TreeBuffer,
  { sweep, by, isCertain }: Shift,
  indices: readonly Value[],
  like: Value,
  read: (run?: Run) => Value,
): Value {
  const { builder } = context;
  const { axis, extents, digits } = sweep;
  if (by.every(({ kind }) => kind === 'constant') && by.some((one) => numberOf(one) !== 0))
    context.neighbours++;
  const along = (n: number, tile: readonly Value[], cell: Value): Value[] => {
    if (n === extents.length) return [read({ axis, tile, cell })];
    const tiles = naturals.quotient(by[n], extents[n]);
    const rest = builder.op('sub', [by[n], builder.math('mul', tiles, extents[n])]);
    const within = (further: number) => (): Value[] => {
      const moved = builder.math('sub', rest, further * extents[n]);
      return along(
        n + 1,
        [...tile, naturals.join(sweep.tile[n], 1, builder.math('add', tiles, further))],
        naturals.join(cell, 1, builder.math('mul', moved, productOf(extents.slice(n + 1)))),
      );
    };
    if (numberOf(rest) === 0) return within(0)();
    return builder.choose(
      builder.op('lt', [digits[n], builder.math('sub', extents[n], rest)]),
      [like],
      within(0),
      within(1),
    );
  };
  const shifted = (): Value[] => along(0, [], sweep.cell);
  if (isCertain) return shifted()[0];
  const holds = sweep.indices
    .map((origin, n) => builder.op('eq', [indices[axis + n], builder.op('add', [origin, by[n]])]))
    .reduce((a, b) => builder.op('both', [a, b]));
  return builder.choose(holds, [like], shifted, () => [read()], true)[0];
}

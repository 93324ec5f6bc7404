/**
 * Runs a loop over an image tile by tile, and not line by line, where that pays. If an inner loop runs until its data
 * says stop, a vector waits for its slowest lane, and pixels that are close take about as long. If the loop goes along
 * the rows of one array and down the columns of another, a tile uses all of each cache line that it fetches.
 */
import { Builder } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import { exitsOf } from '../../ir/counted.ts';
import type { HostScope } from '../../ir/host.ts';
import { label, type Parallel, parameter, type Statement, type Value } from '../../ir/nodes.ts';
import { nextOf, partsOf, some, walkUsual } from '../../ir/walk.ts';
import { extentOf } from './flight.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';

const LONGEST_COLUMN = 4096;
const CLASHING_STRIDE = 128;

/** The same loop with the index that gives the lanes last. */
export function turned(loop: Parallel, along: number): Parallel {
  const { from, to, initial } = partsOf(loop);
  return along === 1
    ? loop
    : { ...loop, indices: loop.indices.toReversed(), args: [...from.reverse(), ...to.reverse(), ...initial] };
}

/** How many rows a tile should have, if tiles pay at all. The last of the loop's two indices gives the lanes. */
export function tileHeight(
  host: HostScope,
  loop: Parallel,
  width: number,
  registers: number,
): number | undefined {
  if (loop.body.at(-1)?.kind !== 'next' || loop.indices.some(({ type }) => type !== 'i32')) return undefined;
  const [byRow, byColumn] = [shapesOf(loop, 1, true), shapesOf(loop, 0)];
  const strides = (one: Statement): number[] =>
    'memory' in one && one.kind !== 'allocate'
      ? [byRow, byColumn].map((shapes) => shapes.of(one.args[0]))
      : [];
  const needsRows = (one: Statement): boolean =>
    !isVarying(strides(one)[0] ?? NaN) && strides(one).some((stride) => stride !== 0);
  const crosses = (one: Statement): boolean =>
    one.kind !== 'update' && isVarying(strides(one)[0]) && strides(one)[1] === 1;
  const diverges = (one: Statement): boolean =>
    one.kind === 'loop' && exitsOf(one.body).some((jump) => byRow.partial.has(jump));
  if (
    some(
      loop.body,
      (one) =>
        (one.kind === 'loop' && some(one.body, needsRows)) || (one.kind === 'update' && needsRows(one)),
    )
  )
    return undefined;
  const [rows, columns] = [0, 1].map((n) => extentOf(host, loop, n));
  if (!rows || !columns) return undefined;
  // A column's cache lines last until the next column needs them, unless there are too many or they all compete for a few sets.
  const thrashes = (): boolean =>
    host.decide(
      host.apply(
        'either',
        host.apply('lt', LONGEST_COLUMN, columns),
        host.apply('eq', host.apply('rem', rows, CLASHING_STRIDE), 0),
      ),
    );
  let usuallyDiverges = false;
  walkUsual(loop.body, (one) => (usuallyDiverges ||= diverges(one)));
  const height =
    some(loop.body, crosses) && thrashes() ? width : registers > 1 && usuallyDiverges ? registers : undefined;
  // A band's cells are counted in 32 bits, and a few rows would leave most of a tile empty.
  const fits =
    height &&
    host.assume(host.apply('le', columns, 2 ** 26)) &&
    host.decide(host.apply('le', 2 * height, rows));
  return fits ? height : undefined;
}

/** The same loop, over bands of rows and over the cells of each band, tile by tile. */
export function tile(
  host: HostScope,
  loop: Parallel,
  width: number,
  height: number,
): { before: Statement[]; parallel: Parallel } {
  const builder = new Builder(host);
  const { from, to, initial } = partsOf(loop);
  const [band, cell] = [parameter('i32', 'band'), parameter('u32', 'cell')];
  const word = (value: Value): Value => builder.convert(value, 'i32');
  let counts: Value[] = [];
  let ends: Value[] = [];
  const before = builder.nested(() => {
    const sizes = from.map((start, n) => builder.math('max', builder.op('sub', [to[n], start]), 0));
    counts = [height, width].map((step, n) =>
      builder.math('div', builder.math('add', sizes[n], step - 1), step),
    );
    counts[1] = builder.math('mul', counts[1], width * height);
    ends = sizes.map((size) => builder.convert(size, 'u32'));
  });
  const body = builder.nested(() => {
    const place = builder.math('and', word(cell), width * height - 1);
    const column = word(builder.math('shr', cell, Math.log2(width * height)));
    const offsets = [
      builder.op('add', [builder.math('mul', band, height), builder.math('shr', place, Math.log2(width))]),
      builder.op('add', [builder.math('mul', column, width), builder.math('and', place, width - 1)]),
    ];
    const isInside = builder.op(
      'both',
      offsets.map((offset, n) => builder.op('lt', [builder.convert(offset, 'u32'), ends[n]])),
    );
    const run = (): Value[] => {
      const [named, indices] = [
        label(loop.indices),
        offsets.map((offset, n) => builder.op('add', [word(from[n]), offset])),
      ];
      builder.emit({
        kind: 'block',
        label: named,
        args: [],
        body: builder.nested(() => builder.jump(named, indices)),
      });
      builder.splice(loop.body.slice(0, -1));
      return [...nextOf(loop)];
    };
    builder.emit({
      kind: 'next',
      args: builder.choose(isInside, loop.parameters, run, () => [...loop.parameters]),
    });
  });
  const zero = constant(0, 'i64');
  return {
    before,
    parallel: { ...loop, indices: [band, cell], args: [zero, zero, ...counts, ...initial], body },
  };
}

/**
 * Where a loop over an image runs until its data says stop, a vector waits for its slowest lane. Pixels that are close
 * take about as long, so each register of lanes gets a row of its own, and the vector covers a tile and not a line.
 */
import { Builder } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import { exitsOf } from '../../ir/counted.ts';
import type { HostScope } from '../../ir/host.ts';
import { label, type Parallel, parameter, type Statement, type Value } from '../../ir/nodes.ts';
import { nextOf, partsOf, some } from '../../ir/walk.ts';
import { extentOf } from './flight.ts';
import { isVarying, Shapes } from '../vectorise/shapes.ts';

/** True if lanes leave an inner loop at different times, and its loads do not rely on the lanes being one row. */
export function gainsFromTiles(host: HostScope, loop: Parallel, along: number): boolean {
  if (
    loop.indices.length !== 2 ||
    along !== 1 ||
    nextOf(loop).length !== loop.parameters.length ||
    loop.body.at(-1)?.kind !== 'next'
  )
    return false;
  if (loop.indices.some(({ type }) => type !== 'i32')) return false;
  const [byRow, byColumn] = [new Shapes(loop, 1, true), new Shapes(loop, 0)];
  const suffers = (one: Statement): boolean =>
    'memory' in one &&
    one.kind !== 'allocate' &&
    !isVarying(byRow.of(one.args[0])) &&
    (byRow.of(one.args[0]) !== 0 || byColumn.of(one.args[0]) !== 0);
  const diverges = (one: Statement): boolean =>
    one.kind === 'loop' && exitsOf(one.body).some((jump) => byRow.partial.has(jump));
  if (!some(loop.body, diverges) || some(loop.body, (one) => one.kind === 'loop' && some(one.body, suffers)))
    return false;
  const columns = extentOf(host, loop, 1);
  // A band's cells are counted in 32 bits.
  return !!columns && host.assume(host.apply('le', columns, 2 ** 26));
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

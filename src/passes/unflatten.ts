/**
 * Turns a loop that takes its index apart, as in `y = Math.floor(i / width)` and `x = i % width`, into one over rows and
 * columns, if the launch's rows are long and whole. It then divides nothing, and can be run in bands or tiles.
 */
import { fixedOf, expressionOf, isFixed, isOp, numberOf } from '../ir/constants.ts';
import type { HostExpression, HostScope } from '../ir/host.ts';
import type { Machine } from '../ir/machine.ts';
import {
  type Operation,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { partsOf, walk } from '../ir/walk.ts';

const SHORTEST_ROW = 64;

interface Grid {
  readonly width: HostExpression;
  readonly height: HostExpression;
  /** The quotients and remainders of the index by the width. */
  readonly parts: ReadonlySet<Statement>;
}

function gridOf(host: HostScope, loop: Parallel): Grid | undefined {
  const [
    [index, other],
    {
      from: [from],
      to: [to],
    },
  ] = [loop.indices, partsOf(loop)];
  if (other || index.type !== 'i32' || loop.role !== 'parallel' || numberOf(from) !== 0 || !isFixed(to))
    return undefined;
  const divisions: Operation[] = [];
  walk(loop.body, (one) => {
    if (one.kind !== 'operation' || !isOp(one, 'div', 'rem') || !isFixed(one.args[1])) return;
    const [dividend] = one.args;
    if (
      dividend === index ||
      (isOp(dividend, 'convert') && dividend.type === 'u32' && dividend.args[0] === index)
    )
      divisions.push(one);
  });
  const divisors = divisions.map(({ args }) => expressionOf(host, args[1]));
  if (divisors.length === 0) return undefined;
  const width = divisors.reduce((a, b) => (b.sample < a.sample ? b : a));
  const count = expressionOf(host, to);
  const isLong = host.apply('both', host.apply('le', SHORTEST_ROW, width), host.apply('le', width, count));
  // A launch with a part of a row left over is cut into pieces instead, which is nearly as fast.
  if (!host.decide(host.apply('both', isLong, host.apply('eq', host.apply('rem', count, width), 0))))
    return undefined;
  const parts = new Set(
    divisions.filter(
      (_, n) => divisors[n].sample === width.sample && host.assume(host.apply('eq', divisors[n], width)),
    ),
  );
  const bounded = (value: HostExpression): HostExpression =>
    value.kind === 'constant' ? value : host.known(value, 1, 2 ** 31 - 1);
  return { width: bounded(width), height: bounded(host.apply('div', count, width)), parts };
}

/** The rows of a field's tile, which come as shifts and masks. A short vector lies within one, and so needs fewer masks. */
function rowsOfTile(host: HostScope, loop: Parallel, { lanes }: Machine): Grid | undefined {
  const [[index, other], count] = [loop.indices, numberOf(loop.args[1])];
  if (!loop.isHidden || other || index.type !== 'i32' || !count) return undefined;
  const parts: Operation[] = [];
  walk(loop.body, (one) => one.kind === 'operation' && one.args[0] === index && parts.push(one));
  const width = 1 + (numberOf(parts.find((one) => one.op === 'and')?.args[1] ?? index) ?? 0);
  if (width <= lanes || count <= width || count % width !== 0 || (width & (width - 1)) !== 0)
    return undefined;
  const isPart = ({ op, args }: Operation): boolean =>
    op === 'and' ? numberOf(args[1]) === width - 1 : op === 'shr' && numberOf(args[1]) === Math.log2(width);
  return {
    width: host.constant(width),
    height: host.constant(count / width),
    parts: new Set(parts.filter(isPart)),
  };
}

class Unflattener extends Rewriter {
  private readonly grids: ReadonlyMap<Parallel, Grid>;
  private readonly parts = new Map<Statement, Value>();

  constructor(program: Program, grids: ReadonlyMap<Parallel, Grid>) {
    super(program);
    this.grids = grids;
  }

  protected override statement(old: Statement): Value | void {
    return old.kind === 'operation' && this.parts.has(old)
      ? this.builder.convert(this.parts.get(old)!, old.type)
      : super.statement(old);
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const grid = this.grids.get(old);
    if (!grid) return super.parallel(old, args);
    const { builder } = this;
    const { host } = builder;
    const [row, column] = [parameter('i32', 'row'), parameter('i32', 'column')];
    for (const part of grid.parts) this.parts.set(part, isOp(part as Value, 'div', 'shr') ? row : column);
    const parameters = this.declare(old.parameters);
    const body = builder.repeated(() => {
      this.values.set(
        old.indices[0],
        builder.op('add', [builder.op('mul', [row, fixedOf(host, grid.width, 'i32')]), column]),
      );
      this.body(old.body);
    });
    const extents = [args[0], args[0], fixedOf(host, grid.height, 'i64'), fixedOf(host, grid.width, 'i64')];
    builder.emit({
      ...old,
      args: [...extents, ...args.slice(2)],
      indices: [row, column],
      parameters,
      body,
      results: this.declare(old.results),
    });
  }
}

export function unflatten(program: Program, machine: Machine): Program {
  const grids = new Map<Parallel, Grid>();
  walk(program.body, (loop) => {
    const grid =
      loop.kind === 'parallel' && (gridOf(program.host, loop) ?? rowsOfTile(program.host, loop, machine));
    if (grid) grids.set(loop, grid);
  });
  return grids.size > 0 ? new Unflattener(program, grids).run() : program;
}

/**
 * Turns a loop that takes its index apart, as in `y = Math.floor(i / width)` and `x = i % width`, into one over rows and
 * columns, if the launch's rows are long and whole. It then divides nothing, and can be run in bands or tiles.
 */
import { fixedOf, expressionOf, isFixed, isOp, numberOf } from '../ir/constants.ts';
import type { HostExpression, HostScope } from '../ir/host.ts';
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
    for (const part of grid.parts) this.parts.set(part, isOp(part as Value, 'div') ? row : column);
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

export function unflatten(program: Program): Program {
  const grids = new Map<Parallel, Grid>();
  walk(program.body, (loop) => {
    const grid = loop.kind === 'parallel' && gridOf(program.host, loop);
    if (grid) grids.set(loop, grid);
  });
  return grids.size > 0 ? new Unflattener(program, grids).run() : program;
}

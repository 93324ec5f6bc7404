/**
 * Where every row of a narrow table adds to the same few totals, each addition waits for the last one's store. This goes
 * down a band of rows for each column instead, so that the columns can be lanes and `cells` can hold their totals.
 */
import { constant, expressionOf, fixedOf, isFixed, isOp } from '../ir/constants.ts';
import { costOf } from '../ir/cost.ts';
import { asCounted, roundOf } from '../ir/counted.ts';
import { type Parallel, parameter, type Program, type Statement, type Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { isAssociative } from '../ir/updates.ts';
import { type Access, accessesIn, some, usersOf, walk } from '../ir/walk.ts';
import { distance } from './schedule/flight.ts';
import { asNest } from './schedule/nests.ts';
import { unchecked } from './schedule/overlaps.ts';
import { fitsI32 } from './schedule/serial.ts';

const BAND = 64;
/** A row that is wider than this has stores enough to keep the processor busy. */
const MOST_COLUMNS = 64;

/** More than a division, and less than a maths function. */
const MOST_COST = 24;

const PLAIN = new Set<Statement['kind']>(['operation', 'load', 'index', 'update', 'if', 'block', 'jump']);

type Range = readonly [from: Value, to: Value];

interface Table {
  readonly rows: Range;
  readonly columns: Range;
  readonly column: Value;
  /** What is done for one row and column. */
  readonly steps: readonly Statement[];
}

function asTable(loop: Parallel): Table | undefined {
  const { indices, args, parameters, body } = loop;
  if (parameters.length > 0 || indices.some(({ type }) => type !== 'i32') || !args.every(isFixed))
    return undefined;
  if (indices.length === 2 && body.at(-1)?.kind === 'next')
    return {
      rows: [args[0], args[2]],
      columns: [args[1], args[3]],
      column: indices[1],
      steps: body.slice(0, -1),
    };
  const nest = asNest(loop);
  const counted = nest && nest.inner.parameters.length === 1 && asCounted(nest.inner);
  if (!counted || counted.step !== 1 || counted.inclusive) return undefined;
  const steps = [...nest.leading, ...roundOf(counted)];
  return {
    rows: [args[0], args[1]],
    columns: [counted.from, counted.to],
    column: nest.inner.parameters[0],
    steps,
  };
}

/** True if the loop only adds up what it loads along its rows, and does too little else to want lanes that are all full. */
function onlyTotals({ column, steps }: Table): boolean {
  if (some(steps, (one) => !PLAIN.has(one.kind) || costOf(one) > MOST_COST)) return false;
  const users = usersOf(steps);
  const isTotal = (one: Access, _: number, [first]: readonly Access[]): boolean =>
    one.kind === 'update' &&
    first.kind === 'update' &&
    one.op === first.op &&
    one.args[0] === column &&
    isAssociative(one) &&
    !one.atomic &&
    !users.has(one);
  const written = [...accessesIn(steps).values()].filter((all) => all.some(({ kind }) => kind !== 'load'));
  const isAlongRow = (one: Statement): boolean => {
    const index = one.kind === 'load' && unchecked(one.args[0]);
    return !!index && isOp(index, 'add') && index.args.includes(column);
  };
  return written.length > 0 && written.every((all) => all.every(isTotal)) && some(steps, isAlongRow);
}

class Columns extends Rewriter {
  private readonly tables: ReadonlyMap<Parallel, Table>;

  constructor(program: Program, tables: ReadonlyMap<Parallel, Table>) {
    super(program);
    this.tables = tables;
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const table = this.tables.get(old);
    if (!table) return super.parallel(old, args);
    const {
      builder,
      program: { host },
    } = this;
    const [left, right] = table.columns.map((one) => fixedOf(host, expressionOf(host, one), 'i32'));
    const band = parameter('i32', 'band');
    const body = builder.repeated(() => {
      const top = builder.op('add', [table.rows[0], builder.math('mul', builder.convert(band, 'i64'), BAND)]);
      const count = builder.convert(
        builder.math('min', builder.op('sub', [table.rows[1], top]), BAND),
        'i32',
      );
      builder.forRange(left, right, 1, [], (column) =>
        builder.forRange(constant(0, 'i32'), count, 1, [], (row) => {
          this.bind(
            [table.column, old.indices[0]],
            [column, builder.op('add', [builder.convert(top, 'i32'), row])],
          );
          this.body(table.steps);
          return [];
        }),
      );
      builder.emit({ kind: 'next', args: [] });
    });
    const [from, to] = table.rows.map((one) => expressionOf(host, one));
    const bands = host.apply('ceil', host.apply('div', host.apply('sub', to, from), BAND));
    builder.emit({ ...old, indices: [band], args: [constant(0, 'i64'), fixedOf(host, bands, 'i64')], body });
  }
}

export function totalColumns(program: Program): Program {
  const [{ host }, tables] = [program, new Map<Parallel, Table>()];
  walk(program.body, (loop) => {
    const table = loop.kind === 'parallel' && asTable(loop);
    const width =
      table && onlyTotals(table) && table.columns.every(fitsI32) && distance(host, ...table.columns);
    if (width && host.decide(host.apply('le', width, MOST_COLUMNS))) tables.set(loop, table);
  });
  return tables.size > 0 ? new Columns(program, tables).run() : program;
}

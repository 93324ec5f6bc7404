/**
 * Runs several rows of a loop over two indices in one body, statement by statement, so that they share what they have
 * in common: the other matrix's elements in a product, and the sums of overlapping rows in a stencil.
 */
import { Builder, parameterLike } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  label,
  type Label,
  type Parallel,
  parameter,
  type Parameter,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { accessesIn, partsOf, size, some, walk } from '../../ir/walk.ts';
import { prune } from '../simplify.ts';
import { type Shapes, shapesOf } from '../vectorise/shapes.ts';
import { estimateLanes, guess } from './estimate.ts';
import { extentOf } from './flight.ts';

const ROWS = 4;
/** Fewer rows would leave the threads too little to share. */
const FEWEST_ROWS = 64;
/** The C compiler's time grows with the body, so a row must come to cost at most this share of what it did. */
const WORTH = 0.75;
const LARGEST = { body: 300, jammed: 600 };
/** A body with no loop has enough to share only if it loads this many vectors. */
const FEWEST_LOADS = 9;

const PLAIN = new Set<Statement['kind']>([
  'operation',
  'load',
  'store',
  'if',
  'block',
  'jump',
  'loop',
  'next',
]);

const isPlain = (one: Statement): boolean =>
  PLAIN.has(one.kind) || (one.kind === 'update' && !!one.owned && !one.atomic);

/** Copies the statements that compute, for one row. */
class Row extends Rewriter {
  copy(statements: readonly Statement[]): void {
    this.body(statements);
  }

  get(old: Value): Value {
    return this.value(old);
  }

  set(old: Value, fresh: Value): void {
    this.values.set(old, fresh);
  }

  protected override unmapped(old: Value): Value {
    return old;
  }
}

/** Copies the control flow, which is the same for every row. */
class Jammer {
  private readonly builder: Builder;
  private readonly rows: readonly Row[];
  /** How each value differs from row to row. */
  private readonly shapes: Shapes;
  private readonly labels = new Map<Label, Label>();

  constructor(builder: Builder, rows: readonly Row[], shapes: Shapes) {
    this.builder = builder;
    this.rows = rows;
    this.shapes = shapes;
  }

  private passed(parameters: readonly Parameter[], values: readonly Value[]): Value[] {
    return values.flatMap((one, n) =>
      this.rows.slice(0, this.shapes.of(parameters[n]) === 0 ? 1 : ROWS).map((row) => row.get(one)),
    );
  }

  private declare(parameters: readonly Parameter[]): Parameter[] {
    return parameters.flatMap((old) => {
      const fresh = Array.from({ length: this.shapes.of(old) === 0 ? 1 : ROWS }, () => parameterLike(old));
      this.rows.forEach((row, n) => row.set(old, fresh[n] ?? fresh[0]));
      return fresh;
    });
  }

  /** `carried` are the parameters of the innermost loop. */
  body(statements: readonly Statement[], carried: readonly Parameter[]): void {
    const { builder, rows } = this;
    let stores: Statement[] = [];
    for (const old of statements) {
      // A row's stores stay together, as the fields of a record are best stored.
      if (old.kind === 'store') {
        stores.push(old);
        continue;
      }
      for (const row of rows) row.copy(stores);
      stores = [];
      if (!builder.reachable) return;
      if (old.kind === 'if')
        builder.if(
          rows[0].get(old.args[0]),
          () => this.body(old.whenTrue, carried),
          () => this.body(old.whenFalse, carried),
          old.usually,
        );
      else if (old.kind === 'jump')
        builder.jump(this.labels.get(old.label)!, this.passed(old.label.parameters, old.args));
      else if (old.kind === 'next') builder.emit({ ...old, args: this.passed(carried, old.args) });
      else if (old.kind === 'block') {
        const end = label(this.declare(old.label.parameters));
        this.labels.set(old.label, end);
        builder.emit({ ...old, label: end, body: builder.nested(() => this.body(old.body, carried)) });
      } else if (old.kind === 'loop') {
        const [args, parameters] = [this.passed(old.parameters, old.args), this.declare(old.parameters)];
        builder.emit({
          ...old,
          args,
          parameters,
          body: builder.repeated(() => this.body(old.body, old.parameters)),
        });
      } else for (const row of rows) row.copy([old]);
    }
    for (const row of rows) row.copy(stores);
  }
}

/** True if the rows all take the same branches, and may well have loads in common. */
function isCandidate(loop: Parallel, byRow: Shapes, byLane: Shapes): boolean {
  if (
    size(loop.body) > LARGEST.body ||
    some(loop.body, (one) => !isPlain(one) || (one.kind === 'if' && byRow.of(one.args[0]) !== 0))
  )
    return false;
  const loads: Value[] = [];
  walk(loop.body, (one) => one.kind === 'load' && byLane.of(one) !== 0 && loads.push(one));
  return some(loop.body, ({ kind }) => kind === 'loop')
    ? loads.some((one) => byRow.of(one) === 0)
    : loads.length >= FEWEST_LOADS;
}

/** The same loop over bands of rows, if that is cheaper. Its last index gives the lanes. */
export function jam(program: Program, machine: Machine, loop: Parallel): Parallel | undefined {
  const { host } = program;
  const builder = new Builder(host);
  if (loop.indices.length !== 2 || loop.parameters.length > 0 || loop.indices[0].type !== 'i32')
    return undefined;
  const [byRow, height, { from, to }] = [shapesOf(loop, 0), extentOf(host, loop, 0), partsOf(loop)];
  if (!height || !isCandidate(loop, byRow, shapesOf(loop, 1))) return undefined;
  const [band, last] = [parameter('i32', 'band'), host.input(host.apply('sub', height, ROWS), 'i32')];
  const body = builder.nested(() => {
    // The last band moves up to end with the last row.
    const first = builder.op('add', [
      builder.convert(from[0], 'i32'),
      builder.op('min', [builder.math('mul', band, ROWS), last]),
    ]);
    const rows = Array.from({ length: ROWS }, () => new Row(program, builder));
    rows.forEach((row, n) => row.set(loop.indices[0], builder.math('add', first, n)));
    new Jammer(builder, rows, byRow).body(loop.body, []);
  });
  const bands = host.input(host.apply('ceil', host.apply('div', height, ROWS)), 'i64');
  const jammed = {
    ...loop,
    indices: [band, loop.indices[1]],
    args: [constant(0, 'i64'), from[1], bands, to[1]],
    body,
  };
  prune({ ...program, body });
  const costOf = (one: Parallel): number => guess(estimateLanes(machine, one, 1));
  if (size(body) > LARGEST.jammed || costOf(jammed) > WORTH * ROWS * costOf(loop)) return undefined;
  // Rows that two bands share are run twice, which changes nothing unless they read what they write.
  const isRepeatable = [...accessesIn(loop.body).values()].every((all) =>
    all.every(({ kind }) => kind === all[0].kind && kind !== 'update'),
  );
  const divides = isRepeatable ? host.constant(true) : host.apply('eq', host.apply('rem', height, ROWS), 0);
  const fits = host.apply('both', host.apply('le', FEWEST_ROWS, height), host.apply('le', height, 2 ** 30));
  return host.decide(host.apply('both', fits, divides)) ? jammed : undefined;
}

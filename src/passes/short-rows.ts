/**
 * Writes out the loops along rows of up to eight elements, such as the coordinates of a point or the channels of a
 * pixel. If the launch gives their length, it becomes a constant of the variant. Lanes then reach the rows at a fixed
 * stride.
 */
import { constant, isFixed, numberOf } from '../ir/constants.ts';
import { costOf } from '../ir/cost.ts';
import { asCounted } from '../ir/counted.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Loop, Parallel, Program, Statement, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { accessesIn, partsOf, size, some, walk } from '../ir/walk.ts';

const LONGEST_ROW = 8;
/** A launch with no array this long does not repay a variant of its own. */
const FEWEST_ELEMENTS = 1024;
const LARGEST_BODY = 80;
/** A longer row than this must have a light body, with no loop in it. */
const [SHORT_ROW, LIGHT_BODY] = [4, 32];

/** The scalar that an input is made from, without what only makes it whole. */
const scalarOf = (expression: HostExpression): HostExpression =>
  expression.kind === 'known' || (expression.kind === 'operation' && expression.op === 'ceil')
    ? scalarOf(expression.args[0])
    : expression;

/** Where a loop starts and ends, if it could be one along a row, and the longest that is worth writing out. */
function endsOf(loop: Statement): readonly [from: number, to: Value, most: number] | undefined {
  if (
    loop.kind !== 'loop' &&
    (loop.kind !== 'parallel' || loop.indices.length < 2 || loop.role !== 'parallel')
  )
    return undefined;
  if (
    size(loop.body) > LARGEST_BODY ||
    some(loop.body, ({ kind }) => kind === 'allocate' || kind === 'parallel')
  )
    return undefined;
  const counted = loop.kind === 'loop' ? asCounted(loop) : undefined;
  const [from, to] =
    loop.kind === 'loop'
      ? [counted?.from, counted?.to]
      : [partsOf(loop).from.at(-1), partsOf(loop).to.at(-1)];
  const start = numberOf(from) ?? -1;
  let cost = 0;
  const isHeavy = some(loop.body, (one) => one.kind === 'loop' || (cost += costOf(one)) > LIGHT_BODY);
  return to && start >= 0 ? [start, to, isHeavy ? SHORT_ROW : LONGEST_ROW] : undefined;
}

/** The launch's scalars that both end a loop and multiply an index, and are small. */
function findLengths({ body, host }: Program): Set<HostExpression> {
  const [ends, factors] = [new Map<HostExpression, number>(), new Set<HostExpression>()];
  let longest = host.constant(0);
  for (const { length } of accessesIn(body).keys())
    if (length.kind === 'input') longest = host.apply('max', longest, length.expression);
  walk(body, (loop) => {
    if (loop.kind !== 'parallel') return;
    walk([loop], (one) => {
      const [, to, most = 0] = endsOf(one) ?? [];
      const end = to?.kind === 'input' && scalarOf(to.expression);
      if (end) ends.set(end, Math.max(most, ends.get(end) ?? 0));
      if (one.kind !== 'operation' || one.op !== 'mul' || one.type !== 'i32' || one.args.every(isFixed))
        return;
      for (const factor of one.args) if (factor.kind === 'input') factors.add(scalarOf(factor.expression));
    });
  });
  const isShort = (length: HostExpression): boolean =>
    host.decide(
      host.apply(
        'both',
        host.apply('both', host.apply('le', 1, length), host.apply('le', length, ends.get(length)!)),
        host.apply('le', FEWEST_ELEMENTS, longest),
      ),
    ) && host.assume(host.apply('eq', length, length.sample));
  return new Set([...ends.keys()].filter((length) => factors.has(length) && isShort(length)));
}

class ShortRows extends Rewriter {
  private readonly lengths: ReadonlySet<HostExpression>;

  constructor(program: Program, lengths: ReadonlySet<HostExpression>) {
    super(program);
    this.lengths = lengths;
  }

  protected override value(old: Value): Value {
    return old.kind === 'input' && this.lengths.has(scalarOf(old.expression))
      ? constant(old.expression.sample, old.type)
      : super.value(old);
  }

  protected override loop(old: Loop, args: Value[]): void {
    const [, to, most = 0] = endsOf(old) ?? [];
    if (to?.kind !== 'input' || (numberOf(this.value(to)) ?? Infinity) > most) return super.loop(old, args);
    for (let carried = args; this.builder.reachable;) carried = this.once(old, carried);
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const { builder } = this;
    const [from, end, most = 0] = endsOf(old) ?? [0];
    const to = (end && numberOf(this.value(end))) ?? Infinity;
    if (to - from > most) return super.parallel(old, args);
    const rank = old.indices.length;
    const [indices, parameters] = [this.declare(old.indices.slice(0, -1)), this.declare(old.parameters)];
    const body = builder.repeated(() => {
      let carried: Value[] = parameters;
      for (let at = from; at < to && builder.reachable; at++) {
        this.values.set(old.indices[rank - 1], constant(at, old.indices[rank - 1].type));
        carried = this.once(old, carried);
      }
      if (builder.reachable) builder.emit({ kind: 'next', args: carried });
    });
    const kept = args.filter((_, n) => n !== rank - 1 && n !== 2 * rank - 1);
    builder.emit({ ...old, args: kept, indices, parameters, body, results: this.declare(old.results) });
  }
}

export function unrollShortRows(program: Program): Program {
  const lengths = findLengths(program);
  const isFixedRow = (one: Statement): boolean =>
    one.kind === 'parallel' && (numberOf(endsOf(one)?.[1]) ?? Infinity) <= LONGEST_ROW;
  return lengths.size > 0 || some(program.body, isFixedRow) ? new ShortRows(program, lengths).run() : program;
}

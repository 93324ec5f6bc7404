/** The extents of parallel loops: narrowed to 32 bits where they fit, and counted. */
import type { Builder } from '../../ir/builder.ts';
import { constant, expressionOf, isFixed, isOp } from '../../ir/constants.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Parallel, Program, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { partsOf } from '../../ir/walk.ts';

class Narrower extends Rewriter {
  private narrow(end: Value): Value | undefined {
    const { host } = this.program;
    if (!isFixed(end)) return isOp(end, 'convert') && end.args[0].type === 'i32' ? end.args[0] : undefined;
    const bound = expressionOf(host, end);
    const fits = host.apply(
      'both',
      host.apply('le', -(2 ** 31), bound),
      host.apply('le', bound, 2 ** 31 - 1),
    );
    if (!host.decide(fits)) return undefined;
    return end.kind === 'constant' ? constant(end.value, 'i32') : host.input(bound, 'i32');
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const { from, to, initial } = partsOf({ ...old, args });
    const ends = [...from, ...to].map((end) => this.narrow(end));
    super.parallel(old, ends.every((end) => end !== undefined) ? [...ends, ...initial] : args);
  }
}

/** Afterwards the extents of a loop are all `i32`, or all `i64`. */
export const narrowExtents = (program: Program): Program => new Narrower(program).run();

/** How many indices there are in `[from, to)`, as an unsigned integer of the same width. */
export function countOf(builder: Builder, from: Value, to: Value): Value {
  const type = from.type === 'i32' ? 'u32' : 'u64';
  return builder.op('sub', [
    builder.convert(builder.op('max', [to, from]), type),
    builder.convert(from, type),
  ]);
}

/** How many iterations a loop has, if the launch's scalars say, with each extent rounded up to a multiple of its chunk. */
export function iterationsOf(
  host: HostScope,
  loop: Parallel,
  chunks: readonly number[] = [],
): HostExpression | undefined {
  const { from, to } = partsOf(loop);
  let product = host.constant(1);
  for (const [n, start] of from.entries()) {
    const end = to[n];
    if (!isFixed(start) || !isFixed(end)) return undefined;
    const count = host.apply('max', host.apply('sub', expressionOf(host, end), expressionOf(host, start)), 0);
    const chunk = chunks[n] ?? 1;
    const rounded =
      chunk === 1 ? count : host.apply('mul', host.apply('ceil', host.apply('div', count, chunk)), chunk);
    product = host.apply('mul', product, rounded);
  }
  return product;
}

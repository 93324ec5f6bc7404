/** Comparisons of numbers, in the narrowest type that gives JavaScript's answer. */
import type { Builder } from '../../ir/builder.ts';
import { constant, expressionOf, fixedOf, FALSE, isFixed, isOp, numberOf } from '../../ir/constants.ts';
import type { HostScope } from '../../ir/host.ts';
import { EXACT, FLOAT, type Kinds } from '../../ir/kinds.ts';
import type { Operation, Value } from '../../ir/nodes.ts';
import { isFloat, type Type } from '../../ir/types.ts';
import type { Ranges } from '../ranges/analysis.ts';
import { I32 } from '../ranges/intervals.ts';
import type { Widths } from './widths.ts';

interface Lowering {
  readonly builder: Builder;
  readonly kinds: Kinds;
  readonly ranges: Ranges;
  readonly widths: Widths;
  /** An operand in a type that holds it, or in a float type that it is rounded to. */
  readonly as: (old: Value, type: Type) => Value;
}

/** A bound for stored f32 data, rounded so that comparing with it gives what comparing with the exact bound does. */
function roundedBound(host: HostScope, old: Operation, position: number): Value {
  const exact = expressionOf(host, old.args[position]);
  const nearest = host.apply('fround', exact);
  const sign = (position === 1) === (old.op === 'lt') ? 1 : -1;
  const finite = host.apply('max', host.apply('min', nearest, 2 ** 128), -(2 ** 128));
  const gap = host.apply('max', host.apply('mul', host.apply('abs', finite), 1.001 * 2 ** -24), 2 ** -149);
  const bound =
    old.op === 'eq'
      ? host.apply('select', host.apply('eq', nearest, exact), nearest, NaN)
      : host.apply(
          'select',
          sign > 0 ? host.apply('lt', nearest, exact) : host.apply('lt', exact, nearest),
          host.apply('add', finite, host.apply('mul', gap, sign)),
          nearest,
        );
  return fixedOf(host, bound, 'f32');
}

/** A whole bound that stands for a float one in a comparison with a 32-bit integer, if that is what this is. */
function wholeBound(
  { builder: { host }, ranges, widths }: Lowering,
  old: Operation,
  position: number,
): Value | undefined {
  const [fixed, other] = [old.args[position], old.args[1 - position]];
  if (widths.isWhole(fixed) || !widths.isWhole(other)) return undefined;
  const interval = ranges.at(old, 1 - position);
  if (!ranges.fits(interval, [I32[0] + 1, I32[1] - 1])) return undefined;
  const [least, most] = [Math.max(interval.low.least - 1, I32[0]), Math.min(interval.high.most + 1, I32[1])];
  const exact = expressionOf(host, fixed);
  const whole = host.apply((position === 1) === (old.op === 'lt') ? 'ceil' : 'floor', exact);
  // No integer passes a comparison with NaN, or equals a fraction.
  const bound = host.apply(
    'select',
    host.apply('eq', exact, old.op === 'eq' ? whole : exact),
    host.apply('min', host.apply('max', whole, least), most),
    position === 1 ? least : most,
  );
  return bound.kind === 'constant'
    ? constant(bound.sample, 'i32')
    : host.input(host.known(bound, least, most), 'i32');
}

export function compare(lowering: Lowering, old: Operation): Value {
  const { builder, kinds, ranges, widths, as } = lowering;
  if (old.op === 'lt' && numberOf(old.args[1]) === 0 && ranges.at(old, 0).low.least >= 0) return FALSE;
  const fixed = old.args.findIndex(isFixed);
  const other = old.args[1 - fixed];
  const bound = fixed >= 0 && wholeBound(lowering, old, fixed);
  if (bound)
    return builder.op(
      old.op,
      old.args.map((one, n) => (n === fixed ? bound : as(one, 'i32'))),
    );
  const type =
    fixed >= 0 && kinds.of(old.args[fixed]) === FLOAT && kinds.of(other) <= EXACT
      ? 'f64'
      : widths.common(old, [0, 1]);
  const args = old.args.map((one) => as(one, type));
  if (type === 'f32' && other?.kind === 'load' && other.memory.element === 'f32')
    args[fixed] = roundedBound(builder.host, old, fixed);
  if (old.op === 'lt' && numberOf(args[0]) === 0 && !isFloat(type)) {
    const size = isOp(args[1], 'convert') ? args[1].args[0] : args[1];
    if (isOp(size, 'abs') && size.type === 'i32')
      return builder.op('not', [builder.math('eq', size.args[0], 0)]);
  }
  const near =
    type === 'i32' &&
    fixed < 0 &&
    ranges.fits(ranges.math.add(ranges.at(old, 0), ranges.math.neg(ranges.at(old, 1))), I32);
  return builder.op(old.op, args, 'bool', { note: near ? 'near' : undefined });
}

/** No processor divides vectors of integers, but every 32-bit quotient can be found exactly in f64. */
import type { Builder } from '../../ir/builder.ts';
import type { Value } from '../../ir/nodes.ts';
import type { Lanes } from './memory.ts';
import { splat } from './totals.ts';

/** Lifts a whole quotient clear of rounding, and is far too little to carry any other to the next whole number. */
const NUDGE = 1 + 2 ** -40;

/** `uniform` is the divisor as a scalar, if every lane has the same. */
export function divideLanes(
  builder: Builder,
  op: 'div' | 'rem',
  [dividend, divisor]: readonly Lanes[],
  uniform?: Value,
): Value {
  const a = dividend.vector();
  const float = (value: Value): Value => builder.convert(value, 'f64');
  const exact = uniform
    ? builder.op('mul', [float(a), splat(builder, builder.math('div', NUDGE, float(uniform)), a.lanes)])
    : builder.op('div', [float(a), float(divisor.vector())]);
  // Only signed integers convert in one step, so an unsigned quotient is moved into their range and back.
  const signed = a.type === 'u32' ? builder.math('sub', builder.op('trunc', [exact]), 2 ** 31) : exact;
  const quotient = builder.convert(
    builder.math('xor', builder.convert(signed, 'i32'), a.type === 'u32' ? 2 ** 31 : 0),
    a.type,
  );
  return op === 'div' ? quotient : builder.op('sub', [a, builder.op('mul', [quotient, divisor.vector()])]);
}

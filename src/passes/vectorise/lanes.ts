/** Values across lanes, and the guess that one is evenly spaced. */
import { identityOf } from '../../ir/arithmetic.ts';
import type { Builder } from '../../ir/builder.ts';
import { constant, isOp, numberOf, TRUE } from '../../ir/constants.ts';
import type { Combiner, Operation, Value } from '../../ir/nodes.ts';
import { is64, isFloat } from '../../ir/types.ts';
import { isVarying, likelyStride, type Shapes } from './shapes.ts';

/** While the scalar `when` holds, lane n has `base + n * stride`, active or not. */
export interface Spacing {
  readonly base: Value;
  readonly stride: number;
  readonly when: Value;
}

export const allOf = (builder: Builder, ...conditions: Value[]): Value =>
  conditions.reduce((a, b) => builder.op('both', [a, b]), TRUE);

/** The value in the last lane, and the condition that the lanes get there without wrapping. */
export function lastLane(
  builder: Builder,
  { base, stride }: Spacing,
  lanes: number,
): [last: Value, inOrder: Value] {
  if (stride === 0) return [base, TRUE];
  const last = builder.math('add', base, stride * (lanes - 1));
  return [last, builder.op('lt', stride > 0 ? [base, last] : [last, base])];
}

/** A float takes part only while it is a whole number far from rounding. */
function isPlain(builder: Builder, value: Value, limit: number): Value {
  if (!isFloat(value.type)) return TRUE;
  return allOf(
    builder,
    builder.math('lt', builder.op('abs', [value]), limit),
    builder.op('eq', [builder.op('trunc', [value]), value]),
  );
}

/** Works out when an operation on evenly spaced values is evenly spaced itself. */
export function spacingOf(
  builder: Builder,
  node: Operation,
  args: readonly Spacing[],
  lanes: number,
): Spacing | undefined {
  const stride = likelyStride(
    node,
    args.map((one) => one.stride),
  );
  if (isVarying(stride)) return undefined;
  const [a, b, c] = args;
  const apply = (values: readonly Value[], op = node.op): Value =>
    builder.op(op, values, op === node.op ? node.type : undefined);
  const same = (x: Value, y: Value): Value =>
    x.type === 'bool' ? builder.op('select', [x, y, builder.op('not', [y])]) : builder.op('eq', [x, y]);
  const bases = args.map((one) => one.base);
  if (node.op === 'select') {
    if (b.stride === c.stride)
      return {
        base: apply(bases),
        stride,
        when: allOf(builder, a.when, builder.op('select', [a.base, b.when, c.when])),
      };
    const [chosen, taken] = b.stride === stride ? [b, a.base] : [c, builder.op('not', [a.base])];
    return { ...chosen, when: allOf(builder, a.when, taken, chosen.when) };
  }
  const given = allOf(builder, ...args.map((one) => one.when));
  if (args.every((one) => one.stride === 0)) return { base: apply(bases), stride, when: given };
  const ends = args.map((one) => lastLane(builder, one, lanes));
  const lasts = ends.map(([last]) => last);
  const plain = allOf(builder, given, ...bases.map((one) => isPlain(builder, one, 2 ** 50)));
  const ordered = allOf(builder, plain, ...ends.map(([, inOrder]) => inOrder));
  const base = apply(bases);
  const reaches = (): Value =>
    builder.op('eq', [apply(lasts), builder.math('add', base, stride * (lanes - 1))]);
  switch (node.op) {
    case 'lt':
    case 'le':
      return { base, stride, when: allOf(builder, ordered, same(base, apply(lasts))) };
    case 'eq': {
      const side = (order: readonly number[]): Value =>
        allOf(
          builder,
          ...[bases, lasts].map((pair) =>
            apply(
              order.map((n) => pair[n]),
              'lt',
            ),
          ),
        );
      return {
        base,
        stride,
        when: allOf(builder, ordered, builder.op('either', [side([0, 1]), side([1, 0])])),
      };
    }
    case 'min':
    case 'max': {
      const at = a.stride === 0 ? 1 : 0;
      return {
        base: bases[at],
        stride,
        when: allOf(builder, ordered, same(base, bases[at]), same(apply(lasts), lasts[at])),
      };
    }
    case 'rem':
    case 'div': {
      const rest = builder.math('add', apply(bases, 'rem'), a.stride * (lanes - 1));
      const inside = allOf(
        builder,
        builder.math('le', 0, a.base),
        builder.math('le', 0, rest),
        builder.op('lt', [rest, b.base]),
      );
      return { base, stride, when: allOf(builder, ordered, inside) };
    }
    case 'shr':
      return { base, stride, when: allOf(builder, ordered, reaches()) };
    case 'and': {
      const isLowBits =
        numberOf(b.base) === undefined
          ? builder.math('eq', builder.op('and', [b.base, builder.math('add', b.base, 1)]), 0)
          : TRUE;
      return { base, stride, when: allOf(builder, given, isLowBits, reaches()) };
    }
    case 'convert': {
      if (!isFloat(a.base.type) && !isFloat(node.type)) return { base, stride, when: given };
      const fits = isFloat(a.base.type)
        ? [a.base, lasts[0]].map((one) => isPlain(builder, one, 2 ** 31))
        : [];
      return { base, stride, when: allOf(builder, ordered, ...fits) };
    }
    default:
      return {
        base,
        stride,
        when: isOp(node, 'add', 'sub', 'mul', 'neg')
          ? allOf(builder, plain, isPlain(builder, base, 2 ** 50))
          : given,
      };
  }
}

/** The base of an operation whose stride is certain, from the bases of its arguments. */
export function onBases(builder: Builder, node: Operation, bases: readonly Value[], shapes: Shapes): Value {
  // Lanes that keep their distance compare alike; the bases may have wrapped, but their difference has not.
  return shapes.of(node.args[0]) !== 0 && node.note === 'near'
    ? builder.math(node.op, builder.op('sub', bases), 0)
    : builder.op(node.op, bases, node.type, { note: node.note });
}

export const laneNumbers = (builder: Builder, lanes: number): Value =>
  builder.op('iota', [], 'i32', { lanes });

/** Lane n takes lane `n ^ bits`. */
export function swapLanes(builder: Builder, value: Value, bits: number): Value {
  if (value.type !== 'bool') return builder.op('butterfly', [value, constant(bits, 'i32')], value.type);
  const words = builder.op('select', [value, ...[1, 0].map((one) => constant(one, 'i32', value.lanes))]);
  return builder.math('eq', swapLanes(builder, words, bits), 1);
}

type Scan = [before: Value, total: Value];

/** It takes more operations than sliding does, but half of its moves stay within a part of a register, and are quick. */
function scanByButterflies(builder: Builder, op: Combiner, value: Value): Scan {
  const { type, lanes } = value;
  let [before, total]: Value[] = [identityOf(op, type, lanes), value];
  for (let distance = 1; distance < lanes; distance *= 2) {
    const other = builder.op('butterfly', [total, constant(distance, 'i32')], type);
    const isUpper = builder.math('eq', builder.math('and', laneNumbers(builder, lanes), distance), distance);
    before = builder.op('select', [
      isUpper,
      distance === 1 ? other : builder.op(op, [before, other]),
      before,
    ]);
    total = builder.op(op, [total, other]);
  }
  return [before, builder.op('extract', [total, constant(0, 'i32')], type, { lanes: 1 })];
}

/** For each lane, what the lanes before it come to; and what all of them come to. A register has `width` lanes of 32 bits. */
export function scanLanes(builder: Builder, op: Combiner, value: Value, width: number): Scan {
  const { type, lanes } = value;
  if (lanes === width && !is64(type)) return scanByButterflies(builder, op, value);
  const slid = (vector: Value, distance: number): Value =>
    builder.op('slide', [vector, identityOf(op, type, lanes), constant(distance, 'i32')], type);
  let through = value;
  for (let distance = 1; distance < lanes; distance *= 2)
    through = builder.op(op, [through, slid(through, distance)]);
  return [slid(through, 1), builder.op('extract', [through, constant(lanes - 1, 'i32')], type, { lanes: 1 })];
}

export const everyLane = (lanes: number): Value => constant(true, 'bool', lanes);

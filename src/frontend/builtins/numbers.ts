/** `Math`, `Number` and `BigInt`. */
import { constant, FALSE } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { MEANINGS, type Op, PRIMITIVES, type SourceOp } from '../../ir/ops.ts';
import { PRIMITIVE_FUNCTIONS } from '../../std/math/primitives.ts';
import { fixedLength } from '../arrays.ts';
import type { Context } from '../context.ts';
import { holds, toBigInt, toNumber, toNumeric, truthy } from '../operators.ts';
import { drawRandom } from '../random.ts';
import { literal, scalar, UNDEFINED } from '../values.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

const operation =
  (op: Op, count: number): Builtin =>
  (context, args) =>
    scalar(context.builder.op(op, numbers(context, args, count)));

const folded =
  (op: SourceOp, none: number, single?: SourceOp): Builtin =>
  (context, args) => {
    const { builder } = context;
    const all = numbers(context, args, args.length);
    if (all.length === 1 && single) return scalar(builder.op(single, all));
    return scalar(all.length > 0 ? all.reduce((a, b) => builder.op(op, [a, b])) : constant(none));
  };

/** A test that is false of anything but a number. */
const numberTest =
  (test: (context: Context, value: Value) => Value): Builtin =>
  (context, [value = UNDEFINED]) =>
    scalar(
      holds(context, value, (one) =>
        one.kind === 'scalar' && one.value.type === 'number' ? test(context, one.value) : FALSE,
      ),
    );

export const isNotNumber = ({ builder }: Context, value: Value): Value =>
  builder.op('not', [builder.op('eq', [value, value])]);
const isBelow = ({ builder }: Context, value: Value, limit: number): Value =>
  builder.math('lt', builder.op('abs', [value]), limit);
const isWhole = (context: Context, value: Value, limit = Infinity): Value =>
  context.builder.op('both', [
    isBelow(context, value, limit),
    context.builder.op('eq', [context.builder.op('floor', [value]), value]),
  ]);

const truncating =
  (op: 'asIntN' | 'asUintN'): Builtin =>
  (context, [width = UNDEFINED, value = UNDEFINED]) => {
    const bits = fixedLength(context, toNumber(context, width), 64, 'a truncated bigint, in bits,');
    return scalar(context.builder.op(op, [constant(bits), toBigInt(context, value)]));
  };

/** `Math.f16round`. Every step is exact in either precision. */
const roundToHalf: Builtin = (context, args) => {
  const { builder } = context;
  const [value] = numbers(context, args, 1);
  const size = builder.op('abs', [value]);
  const scaled = builder.math('or', builder.math('mul', builder.math('min', size, 65536), 2 ** 14), 1);
  const spacing = builder.math(
    'mul',
    builder.math('shr', 2 ** 30, builder.math('sub', builder.op('clz32', [scaled]), 1)),
    2 ** -24,
  );
  const steps = builder.op('div', [size, spacing]);
  const up = builder.op('round', [steps]);
  const isTie = builder.math('eq', builder.op('sub', [up, steps]), 0.5);
  const even = builder.op('select', [isTie, builder.math('and', up, -2), up]);
  const rounded = builder.math(
    'select',
    builder.math('le', 65520, size),
    Infinity,
    builder.op('mul', [even, spacing]),
  );
  const signed = builder.op('select', [builder.math('lt', value, 0), builder.op('neg', [rounded]), rounded]);
  return scalar(builder.op('select', [builder.math('eq', value, 0), value, signed]));
};

export const numberBuiltins = (): Entry[] => [
  ...PRIMITIVES.map((op): Entry => [
    PRIMITIVE_FUNCTIONS[op],
    (context, args) => operation(op, args.length)(context, args, UNDEFINED),
  ]),
  ...(Object.keys(MEANINGS) as (keyof Math & SourceOp)[])
    .filter((op) => op in Math)
    .map((op): Entry => [Math[op], operation(op, Math[op].length)]),
  [Math.min, folded('min', Infinity)],
  [Math.max, folded('max', -Infinity)],
  [Math.hypot, folded('hypot', 0, 'abs')],
  [Reflect.get(Math, 'f16round'), roundToHalf],
  [Math.random, (context) => scalar(drawRandom(context))],
  [Number.isNaN, numberTest(isNotNumber)],
  [Number.isFinite, numberTest((context, value) => isBelow(context, value, Infinity))],
  [Number.isInteger, numberTest(isWhole)],
  [Number.isSafeInteger, numberTest((context, value) => isWhole(context, value, 2 ** 53))],
  [isNaN, (context, args) => scalar(isNotNumber(context, numbers(context, args, 1)[0]))],
  [isFinite, (context, args) => scalar(isBelow(context, numbers(context, args, 1)[0], Infinity))],
  [Boolean, (context, [value = UNDEFINED]) => scalar(truthy(context, value))],
  [
    Number,
    (context, [value = literal(0)]) => {
      const number = toNumeric(context, value);
      return scalar(number.type === 'bigint' ? context.builder.op('toNumber', [number]) : number);
    },
  ],
  [
    BigInt,
    (context, [value = UNDEFINED]) => {
      const number = toNumeric(context, value);
      if (number.type === 'bigint') return scalar(number);
      context.require(
        isWhole(context, number),
        ['', ' is not a whole number, so it cannot become a bigint.'],
        [number],
      );
      return scalar(context.builder.op('toBigInt', [number]));
    },
  ],
  [BigInt.asIntN, truncating('asIntN')],
  [BigInt.asUintN, truncating('asUintN')],
];

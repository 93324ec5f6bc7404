/** `Atomics`. */
import { constant } from '../../ir/constants.ts';
import type { Update } from '../../ir/nodes.ts';
import { ELEMENTS, isBig } from '../../ir/types.ts';
import { toElement, updateElement } from '../arrays.ts';
import type { Context } from '../context.ts';
import { dispatch } from '../control.ts';
import { toNumber, toNumeric } from '../operators.ts';
import { scalar, UNDEFINED } from '../values.ts';
import type { Builtin, Entry } from './builtin.ts';
import { isNotNumber } from './numbers.ts';

const atomic =
  (op: Update['op'], count: number, prepare?: 'neg'): Builtin =>
  (context: Context, [target = UNDEFINED, index = UNDEFINED, ...rest]) =>
    dispatch(context, target, (given) => {
      const cell =
        given.kind === 'sequence' &&
        given.graph.cells?.elementOf(given, toNumber(context, index), op !== 'read');
      const array = cell || given;
      if (
        array.kind !== 'array' ||
        array.cast ||
        array.memory.element === 'u8c' ||
        !(ELEMENTS[array.memory.element].range || isBig(array.memory.element))
      ) {
        context.mistake(
          '`Atomics` needs an array of integers.',
          'For floats, write `array[index] += value`, which also loses nothing.',
        );
      }
      const { builder } = context;
      const operands = Array.from({ length: count }, (_, n) =>
        toElement(context, array, rest[n] ?? UNDEFINED),
      )
        .map((one) => (one.type === 'number' ? builder.math('or', one, 0) : one))
        .map((one) => (prepare ? builder.op(prepare, [one]) : one));
      return scalar(
        updateElement(context, array, cell ? constant(0) : toNumber(context, index), op, operands),
      );
    });

export const atomicBuiltins = (): Entry[] => [
  [Atomics.add, atomic('add', 1)],
  [Atomics.sub, atomic('add', 1, 'neg')],
  [Atomics.and, atomic('and', 1)],
  [Atomics.or, atomic('or', 1)],
  [Atomics.xor, atomic('xor', 1)],
  [Atomics.exchange, atomic('exchange', 1)],
  [Atomics.compareExchange, atomic('compareExchange', 2)],
  [Atomics.load, atomic('read', 0)],
  [
    Atomics.store,
    (context, args) => {
      atomic('exchange', 1)(context, args, UNDEFINED);
      const value = toNumeric(context, args[2]);
      const { builder } = context;
      return scalar(
        value.type === 'bigint'
          ? value
          : builder.op('select', [isNotNumber(context, value), constant(0), builder.op('trunc', [value])]),
      );
    },
  ],
];

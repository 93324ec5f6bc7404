/** `parallel` and `groups`. */
import { constant } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { groups, parallel } from '../../std/loops.ts';
import { lengthOf } from '../arrays.ts';
import type { Context } from '../context.ts';
import { narrow } from '../control.ts';
import { toNumber } from '../operators.ts';
import { spread } from '../patterns.ts';
import { describe, type Known, optionsOf } from '../values.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

function endsOf(context: Context, extent: Known): Value[] {
  const [{ value: first }] = optionsOf(narrow(context, extent));
  const length = lengthOf(context, first);
  if (!length) return [constant(0), toNumber(context, extent)];
  const count =
    length.kind === 'input' ? length.expression.sample : length.kind === 'constant' && length.value;
  if (count !== 2 || (first.kind === 'array' && !first.plain)) {
    context.refuse(
      `An extent is a number or \`[from, to]\`, but this is ${describe(first)}.`,
      'For an array, write `parallel(array.length)`.',
    );
  }
  return numbers(context, spread(context, extent), 2);
}

const loopOver =
  (role: 'parallel' | 'groups'): Builtin =>
  (context, args) => {
    const { builder } = context;
    if (args.length < 1 || args.length > 3)
      context.refuse(
        `\`${role}\` takes one, two or three extents.`,
        'For more, divide one index inside the loop.',
      );
    const pairs = args.map((extent) => endsOf(context, extent));
    const from = pairs.map(([start]) => {
      const whole = builder.op('floor', [start]);
      if (whole !== start)
        context.require(
          builder.op('eq', [whole, start]),
          ['A range starts at ', ', which is not a whole number.'],
          [start],
        );
      return whole;
    });
    return {
      kind: 'range',
      role,
      birth: context.state.now(),
      from,
      to: pairs.map(([, end]) => builder.op('ceil', [end])),
    };
  };

export const loopBuiltins = (): Entry[] => [
  [parallel, loopOver('parallel')],
  [groups, loopOver('groups')],
];

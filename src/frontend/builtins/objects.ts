/** The functions of `Object` and `Function`. */
import { bind } from '../../std/arrays.ts';
import { call, callLibrary } from '../calls.ts';
import type { Context } from '../context.ts';
import { dispatch } from '../control.ts';
import { eachEntry, getMember, setMember } from '../members.ts';
import { spread } from '../patterns.ts';
import { isNullish, type Known, optionsOf, stringOf, text, typeName, UNDEFINED } from '../values.ts';
import type { Builtin, Entry } from './builtin.ts';

const overEntries =
  (pick: (context: Context, name: string, value: Known) => Known): Builtin =>
  (context, [object = UNDEFINED]) =>
    dispatch(context, object, (one) => {
      const { region } = context.state;
      const items: Known[] = [];
      eachEntry(context, one, (name, value) => {
        if (context.state.region !== region)
          context.refuse(
            `Whether this object has \`${name}\` depends on a branch or a loop.`,
            'Give it every field when it is made.',
          );
        items.push(pick(context, name, value));
      });
      return context.list(items);
    });

export const objectBuiltins = (): Entry[] => [
  [
    Function.prototype.apply,
    (context, [self = UNDEFINED, args], fn) => call(context, fn, self, args ? spread(context, args, fn) : []),
  ],
  [Function.prototype.call, (context, [self = UNDEFINED, ...args], fn) => call(context, fn, self, args)],
  [Function.prototype.bind, (context, args, fn) => callLibrary(context, bind, [fn, ...args])],
  [
    Object.freeze,
    (context, [value = UNDEFINED]) => {
      for (const one of optionsOf(value)) context.aliases.freeze(one.value);
      return value;
    },
  ],
  [Object.keys, overEntries((_, name) => text(name))],
  [Object.values, overEntries((_, __, value) => value)],
  [Object.entries, overEntries((context, name, value) => context.list([text(name), value]))],
  [
    Object.assign,
    (context, [target = UNDEFINED, ...sources]) => {
      for (const source of sources) {
        dispatch(context, source, (one) => {
          if (!isNullish(one))
            eachEntry(context, one, (name, value) =>
              setMember(context, target, text(name), value, 'The target'),
            );
        });
      }
      return target;
    },
  ],
  // Build tools name functions and define class fields with this.
  [
    Object.defineProperty,
    (context, [target = UNDEFINED, key = UNDEFINED, descriptor = UNDEFINED]) =>
      dispatch(context, target, (one) => {
        if (typeName(one) === 'function' && stringOf(key) === 'name') return one;
        if (descriptor.kind !== 'object' || !descriptor.fields.has('value'))
          context.refuse('`Object.defineProperty` can only set a value here.');
        setMember(
          context,
          one,
          key,
          getMember(context, descriptor, text('value'), 'The descriptor'),
          'The target',
        );
        return one;
      }),
  ],
];

/** The intrinsics of the library of images. */
import { checkIndex, onHost, traitsOf } from '../../std/images/intrinsics.ts';
import { dispatch } from '../control.ts';
import { literal, optionsOf, scalar, stringOf } from '../values.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

/** Where a branch or a loop chose among handles, the mode is one of several strings. */
const traits: Builtin = (context, [digits]) => {
  const modes = optionsOf(digits).map(({ value }) => parseInt(stringOf(value)!));
  const object = context.object();
  context.usesImages = true;
  context.writeField(
    object,
    'mode',
    dispatch(context, digits, (one) => literal(parseInt(stringOf(one)!))),
  );
  context.writeField(object, 'some', literal(modes.reduce((all, mode) => all | mode)));
  context.writeField(object, 'every', literal(modes.reduce((all, mode) => all & mode)));
  return object;
};

export const imageBuiltins = (): Entry[] => [
  [onHost, (_, [, value]) => value],
  [
    checkIndex,
    (context, [name, ...rest]) =>
      scalar(context.builder.checkIndex(stringOf(name)!, numbers(context, rest, 2))),
  ],
  [traitsOf, traits],
];

/** The intrinsics of the library of images. */
import { checkIndex, mixTraits, onHost, type Traits, traitsOf } from '../../std/images/intrinsics.ts';
import { dispatch } from '../control.ts';
import { type Known, literal, optionsOf, scalar, stringOf } from '../values.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

/** Where a branch or a loop chose among handles, the mixture is one of several strings. */
const traits: Builtin = (context, [mixture]) => {
  const parsed = (one: Known): Traits => traitsOf(stringOf(one)!);
  const { some, every } = optionsOf(mixture)
    .map(({ value }) => parsed(value))
    .reduce(mixTraits);
  const object = context.object();
  context.usesImages = true;
  context.writeField(
    object,
    'mode',
    dispatch(context, mixture, (one) => literal(parsed(one).mode)),
  );
  context.writeField(object, 'some', literal(some));
  context.writeField(object, 'every', literal(every));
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

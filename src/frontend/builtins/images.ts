/** The intrinsics of the library of images. */
import { checkIndex, mixTraits, onHost, type Traits, traitsOf } from '../../std/images/intrinsics.ts';
import { dispatch } from '../control.ts';
import { type Known, literal, optionsOf, scalar, stringOf } from '../values.ts';
import { type Builtin, numbers } from './builtin.ts';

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

const onDevice: Builtin = (_, [, value]) => value;

const checked: Builtin = (context, [name, ...rest]) =>
  scalar(context.builder.checkIndex(stringOf(name)!, numbers(context, rest, 2)));

/** No table holds them, since a page may load them after its first launch. */
export function imageBuiltinFor(fn: object): Builtin | undefined {
  if (fn === onHost) return onDevice;
  if (fn === checkIndex) return checked;
  return fn === traitsOf ? traits : undefined;
}

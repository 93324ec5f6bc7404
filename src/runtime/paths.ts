/** Finds the host values that a signature's paths lead to, outside any launcher. */
import { isResident, type Path, type Signature } from '../ir/signature.ts';
import { readCapture } from '../reflect/captures.ts';
import { readPrivateField } from '../reflect/fields.ts';
import type { Callable } from '../reflect/locate.ts';
import type { Reached } from './placement.ts';

export function follow({ route }: Path, args: readonly unknown[]): unknown {
  switch (route.kind) {
    case 'argument':
      return args[route.position];
    case 'fixed':
      return route.value;
    case 'member':
      return Reflect.get(follow(route.of, args) as object, route.name);
    case 'private':
      return readPrivateField(follow(route.of, args) as object, route.name);
    case 'accessor':
      return Object.getOwnPropertyDescriptor(follow(route.of, args), route.name)?.[route.part];
    case 'derived':
      return route.derive(follow(route.of, args));
    case 'capture':
      return readCapture(follow(route.of, args) as Callable, route.spelling);
  }
}

export const residentsOf = ({ paths }: Signature, args: readonly unknown[]): Reached[] =>
  paths.flatMap((path) => (isResident(path) ? { name: path.name, array: follow(path, args) as object } : []));

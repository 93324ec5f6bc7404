/** Finds the classes that a module names. It holds their methods only as compiled code. */
import { findCodecNamed } from '../data/types.ts';
import { valueNamed } from '../records/types.ts';
import type { StoredClass } from './manifest.ts';

/** By the names that they had when the module was built. */
export type Classes = Readonly<Record<string, abstract new (...args: never[]) => unknown>>;

export const classNameOf = (prototype: object | null): string =>
  (prototype && Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name) ?? '';

/** Undefined for a class of the user's that was not given. */
export function prototypeOf(stored: StoredClass, classes: Classes): object | undefined {
  if ('name' in stored)
    return Object.hasOwn(classes, stored.name) ? classes[stored.name].prototype : undefined;
  const make = findCodecNamed(stored.value)?.type ?? valueNamed(stored.value);
  return Object.getPrototypeOf((make as () => object)());
}

export function isOfClass(prototype: object | null, stored: StoredClass, classes: Classes): boolean {
  const known = prototypeOf(stored, classes);
  return known ? known === prototype : classNameOf(prototype) === (stored as { name: string }).name;
}

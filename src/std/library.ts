/** Marks code as part of isokernel: its captures are named here, never change, and need no inspector. */
import type { Callable } from '../reflect/locate.ts';
import { declareUses, type Uses } from '../reflect/uses.ts';

const members = new WeakSet<object>();

/** Call once a module, with a thunk that lists every function and class of the module and all that they capture. */
export function library(uses: Uses): void {
  for (const value of Object.values(uses())) {
    if (typeof value !== 'function' || members.has(value)) continue;
    for (const fn of declareUses(value as Callable, uses)) members.add(fn);
  }
}

export const isLibrary = (value: object): boolean => members.has(value);

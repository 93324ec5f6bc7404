/** Marks code as part of a library: its captures are named here, never change, and need no inspector. */
import type { Callable } from '../reflect/locate.ts';
import { declareUses, type Uses } from '../reflect/uses.ts';

const members = new WeakSet<object>();

/**
 * Lets a module's kernel code run with no inspector and no plugin. Call it once, last, with a thunk that lists every
 * function and class of the module and all that they capture. None of those may be assigned again.
 *
 * @example
 * library(() => ({ parallel, TILE, blur, weightOf }));
 */
export function library(uses: Uses): void {
  for (const value of Object.values(uses())) {
    if (typeof value !== 'function' || members.has(value)) continue;
    for (const fn of declareUses(value as Callable, uses)) members.add(fn);
  }
}

export const isLibrary = (value: object): boolean => members.has(value);

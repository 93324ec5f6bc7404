import type { Callable } from './locate.ts';

/** Lists what a function captures: `() => ({ G, helper })`. */
export type Uses = () => Readonly<Record<string, unknown>>;

const declared = new WeakMap<object, { readonly uses: Uses; readonly owner: Callable }>();

/** Records the thunk of a function, or of a class and its methods. Gives every function that it now covers. */
export function declareUses(fn: Callable, uses: Uses): Callable[] {
  const covered = [fn];
  for (const owner of [fn, fn.prototype ?? {}] as object[]) {
    for (const name of Object.getOwnPropertyNames(owner)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(owner, name)!;
      if (typeof value === 'function' && value !== fn) covered.push(value);
      if (get) covered.push(get);
      if (set) covered.push(set);
    }
  }
  const declaration = { uses, owner: fn };
  for (const one of covered) declared.set(one, declaration);
  return covered;
}

export const usesOf = (fn: Callable): Uses | undefined => declared.get(fn)?.uses;

/** The function or class for which the thunk of `fn` was declared. */
export const ownerOf = (fn: Callable): Callable | undefined => declared.get(fn)?.owner;

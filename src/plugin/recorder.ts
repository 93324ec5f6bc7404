import { REGISTRY } from '../reflect/notes.ts';

/**
 * The text of the function that records a `Note`. Each module gets its own, which is hoisted, so it needs no import and
 * works in a cycle of modules. `name` restores the name that a function would have taken from its surroundings, and
 * `key` and `part` pick a method of an object, or its only one. Its use of `arguments` keeps
 * minifiers from merging it into a caller.
 */
export const recorder = (identifier: string, global: string): string => `
function ${identifier}(value, place, uses, source, name, key, part) {
  const { Object, Reflect, Symbol, WeakMap } = ${global};
  const notes = (${global}[Symbol.for('${REGISTRY}')] ??= new WeakMap());
  const fn = part ? Object.getOwnPropertyDescriptor(value, key ?? Reflect.ownKeys(value)[0])[part] : value;
  if (typeof fn !== 'function') return value;
  notes.set(fn, arguments);
  if (name && Object.getOwnPropertyDescriptor(fn, 'name')?.writable === false)
    Reflect.defineProperty(fn, 'name', { value: name });
  if (key === true)
    for (const owner of [fn, fn.prototype])
      for (const member of Reflect.ownKeys(owner))
        for (const held of Object.values(Object.getOwnPropertyDescriptor(owner, member)))
          if (typeof held === 'function' && !notes.has(held)) notes.set(held, arguments);
  return value;
}
`;

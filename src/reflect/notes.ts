/**
 * What `isokernel/plugin` has recorded about functions. Transformed modules import nothing from the library, so the two
 * meet at a global `WeakMap`, which the first such module makes.
 */
import type { CallExpression } from 'acorn';
import type { Callable } from './locate.ts';
import { textOf } from './parse.ts';
import { spellingOf } from './thunk.ts';

/** The key of the registry, for `Symbol.for`. It changes whenever `Note` does. */
export const REGISTRY = 'isokernel.notes.1';

/** Starts a note's `place`. Minifiers rename the function that records a note, but leave this as it is. */
export const TAG = '@isokernel';

/** The static method that the plugin gives a class with private fields. It gives an `(object) => object.#name` for each. */
export const READERS = '__isokernelFields';

type Getter = () => unknown;

/** The arguments of the call that recorded a function, a class, or a method of an object. */
export type Note = readonly [
  value: unknown,
  /** The tag, the line at which `source` starts, the function's start and end in it, and the file; spaces between. */
  place: string,
  /** A thunk that reads each capture apart, so that one which is never reached may be undeclared. */
  uses: () => readonly Getter[],
  /** Whole lines of the user's file. */
  source: string,
];

/** A class's note also serves its methods, but not a function from elsewhere that it merely holds. */
export function noteOf(fn: Callable): Note | undefined {
  const notes = (globalThis as Record<symbol, WeakMap<object, Note> | undefined>)[Symbol.for(REGISTRY)];
  const note = notes?.get(fn);
  const owner = note?.[0];
  const isForeign =
    typeof owner === 'function' && owner !== fn && !textOf(owner as Callable).includes(textOf(fn));
  return isForeign ? undefined : note;
}

const spelled = new WeakMap<Note, ReadonlyMap<string, Getter>>();

function spellAll([, , uses]: Note): ReadonlyMap<string, Getter> {
  const getters = new Map<string, Getter>();
  for (const getter of uses()) {
    const spelling = spellingOf(getter);
    // `a.b` is listed in case a bundler dissolves `a`. If `a` remains, it may be the `this` of a method `b`.
    if (spelling && ![...getters.keys()].some((owner) => spelling.startsWith(`${owner}.`)))
      getters.set(spelling, getter);
  }
  return getters;
}

/** Reads the present value of a capture that the plugin has listed. */
export function notedGetter(fn: Callable, spelling: string): Getter | undefined {
  const note = noteOf(fn);
  if (note && !spelled.has(note)) spelled.set(note, spellAll(note));
  return note && spelled.get(note)!.get(spelling);
}

/** Whether a call only records a note, and gives its first argument. */
export function isNoting({ arguments: [, place] }: CallExpression): boolean {
  const text =
    place?.type === 'TemplateLiteral' ? place.quasis[0].value.raw : place?.type === 'Literal' && place.value;
  return typeof text === 'string' && text.startsWith(`${TAG} `);
}

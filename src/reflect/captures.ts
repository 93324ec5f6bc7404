/** The current values of the names that a function uses but does not declare. */
import { isLibrary } from '../std/library.ts';
import { type Capture, globalCapture, resolveCapture } from './closure.ts';
import { readClosure } from './engine.ts';
import type { Closure } from './inspector.ts';
import type { Callable } from './locate.ts';
import { unevaluated } from './missing.ts';
import { notedGetter, noteOf } from './notes.ts';
import { parseFunction, textOf } from './parse.ts';
import { entriesOf } from './thunk.ts';
import { ownerOf, type Uses, usesOf } from './uses.ts';

export { MissingCapture } from './missing.ts';

/** A class's name for itself is a variable of its own, which a minifier renames apart, and which no thunk can reach. */
function getterOf(fn: Callable, spelling: string): (() => unknown) | undefined {
  const owner = (ownerOf(fn) ?? noteOf(fn)?.[0]) as Callable | undefined;
  const isOwnName =
    typeof owner === 'function' &&
    parseFunction(owner)?.node.id?.name === spelling &&
    textOf(owner).includes(textOf(fn));
  return isOwnName ? () => owner : notedGetter(fn, spelling);
}

/** Whether the function's `uses` thunk, or the plugin's, has an entry spelled so, such as `G` or `ns.K`. */
export function isListed(fn: Callable, spelling: string): boolean {
  const uses = usesOf(fn);
  return (uses !== undefined && entriesOf(uses).has(spelling)) || getterOf(fn, spelling) !== undefined;
}

/** The present value of one spelling, as `captureReader` would give it, with none of the work for later reads. */
export function readCapture(fn: Callable, spelling: string): unknown {
  if (isListed(fn, spelling) || isLibrary(fn)) return captureReader(fn, [spelling])()[0];
  return resolveCapture(fn, readClosure(fn), spelling, 'none').value;
}

/** So many visits to the inspector take about as long as having the debugger look for a quicker way. */
const PATIENCE = 500;

/** A value that may yet change. */
interface Watched {
  readonly index: number;
  readonly spelling: string;
  /** Its key in the result of the thunk, if it is listed. */
  readonly key: string | undefined;
  /** Reads it without the inspector, once a way is known. */
  get: (() => unknown) | undefined;
}

/**
 * Makes a function that gives the current value of each spelling: from the thunk if it is listed there, else from the
 * closure, else from the global object. That function throws `MissingCapture`, and may be called again after it has.
 *
 * An array that it has returned is never changed, and it returns that same array for as long as every value is the
 * same. Only a variable that is unlisted and can be reassigned costs a visit to the inspector at each call,
 * until a caller is found that can read it.
 */
export function captureReader(fn: Callable, spellings: readonly string[]): () => readonly unknown[] {
  const uses = usesOf(fn);
  const entries = uses && entriesOf(uses);
  const library = isLibrary(fn);
  let watched = spellings.map((spelling, index): Watched => {
    const get = getterOf(fn, spelling);
    return { index, spelling, key: get ? undefined : entries?.get(spelling), get };
  });
  let values: readonly unknown[] = spellings.map(() => undefined);

  let visits = 0;

  function refresh(): readonly unknown[] {
    let listed: ReturnType<Uses> | undefined;
    let closure: Closure | undefined;
    let changed: unknown[] | undefined;
    let settled: Watched[] | undefined;
    for (let position = 0; position < watched.length; position++) {
      const entry = watched[position];
      let value: unknown;
      if (entry.key !== undefined) {
        listed ??= evaluate(uses as Uses, entry.spelling);
        value = listed[entry.key];
        if (library) (settled ??= []).push(entry);
      } else if (entry.get) {
        value = evaluate(entry.get, entry.spelling);
      } else {
        const capture: Capture = library
          ? globalCapture(globalThis, entry.spelling)
          : resolveCapture(
              fn,
              (closure ??= readClosure(fn)),
              entry.spelling,
              visits === PATIENCE ? 'many' : 'some',
            );
        value = capture.value;
        if (capture.kind === 'live') entry.get = capture.get;
        if (capture.kind === 'fixed') (settled ??= []).push(entry);
      }
      if (!Object.is(value, values[entry.index])) (changed ??= [...values])[entry.index] = value;
    }
    if (closure) visits++;
    // Nothing is recorded as settled until every read has succeeded.
    if (settled) watched = without(watched, settled);
    return (values = changed ?? values);
  }

  return () => (watched.length === 0 ? values : refresh());
}

const without = (all: readonly Watched[], some: readonly Watched[]): Watched[] =>
  all.filter((entry) => !some.includes(entry));

function evaluate<Result>(read: () => Result, spelling: string): Result {
  try {
    return read();
  } catch (error) {
    throw unevaluated(spelling, error);
  }
}

/** Resolves a name that a function captures and no thunk lists. */
import { captureIn } from './engine.ts';
import type { Closure } from './inspector.ts';
import type { Callable } from './locate.ts';
import { implicit, standardGlobals, undeclared, unreadable } from './missing.ts';

export type Capture =
  /** The value can never change. */
  | { readonly kind: 'fixed'; readonly value: unknown }
  /** `get` gives the current value without the inspector. */
  | { readonly kind: 'live'; readonly value: unknown; readonly get: () => unknown }
  /** The value is good for this moment only. */
  | { readonly kind: 'copied'; readonly value: unknown };

/** How many more are expected: `none` spares reading the script to learn whether a value can change, and `many` repays the debugger. */
export type Reads = 'none' | 'some' | 'many';

/** Throws `MissingCapture`. Without a closure, only the standard globals resolve. */
export function resolveCapture(
  fn: Callable,
  closure: Closure | undefined,
  name: string,
  reads: Reads,
): Capture {
  if (name === 'this') throw implicit(name);
  if (!closure) {
    if (!standardGlobals.has(name)) throw unreadable(fn, name);
    return globalCapture(globalThis, name);
  }
  return captureIn(closure, fn, name, reads);
}

/** A property of the global object. The standard ones are taken never to be replaced. */
export function globalCapture(global: object, name: string): Capture {
  const get = (): unknown => {
    if (!(name in global)) throw undeclared(name);
    return (global as Record<string, unknown>)[name];
  };
  return standardGlobals.has(name) ? { kind: 'fixed', value: get() } : { kind: 'live', value: get(), get };
}

/** Finds a name in the scopes that the inspector shows, and chooses the cheapest way to keep its value current. */
import { isLibrary } from '../std/library.ts';
import { type Capture, globalCapture, type Reads } from './closure.ts';
import { callerGetter } from './frames.ts';
import { type Closure, type EngineScope, globalGetter } from './inspector.ts';
import type { Callable } from './locate.ts';
import { implicit, standardGlobals, unevaluated, uninitialised } from './missing.ts';
import { mutabilityOf } from './mutability.ts';

const identifier = /^[$_\p{ID_Start}][$\u200c\u200d\p{ID_Continue}]*$/u;

export function captureIn({ scopes, place }: Closure, fn: Callable, name: string, reads: Reads): Capture {
  const global = scopes[scopes.length - 1]?.object ?? globalThis;
  for (let depth = 0; depth < scopes.length - 1; depth++) {
    const scope = scopes[depth];
    if (!(name in scope.object)) continue;
    // Any other script may assign a script's top-level variable, but any other can also read it.
    const getter = scope.description.startsWith('Script') && globalGetter(global, name);
    if (getter) return live(name, getter);

    const value = read(scope, name);
    if (/^(Script|With)/.test(scope.description) || !place || (reads === 'none' && value !== undefined))
      return { kind: 'copied', value };
    if (isOwnExport(name, value)) return { kind: 'fixed', value };
    const mutability = mutabilityOf(fn, place, name);
    if (mutability === 'initialised' && value === undefined) throw uninitialised(name);
    const isFixed = mutability === 'constant' || (mutability !== 'reassignable' && value !== undefined);
    const get = !isFixed && reads === 'many' && callerGetter(fn, place, depth, name);
    return get ? live(name, get) : { kind: isFixed ? 'fixed' : 'copied', value };
  }

  if (name === 'arguments') throw implicit(name);
  if (standardGlobals.has(name) || !identifier.test(name) || !(name in global))
    return globalCapture(global, name);
  const getter = globalGetter(global, name);
  return getter ? live(name, getter) : globalCapture(global, name);
}

/** Spares most kernels the debugger. A library value under another name may be a variable that chooses among several. */
const isOwnExport = (name: string, value: unknown): boolean =>
  typeof value === 'function' &&
  isLibrary(value) &&
  (value.name === name || name === 'parallel' || name === 'groups');

function live(name: string, getter: () => unknown): Capture {
  const get = (): unknown => {
    try {
      return getter();
    } catch (error) {
      throw unevaluated(name, error);
    }
  };
  return { kind: 'live', value: get(), get };
}

/** Node 20 shows a variable in its temporal dead zone as `undefined`; later engines make reading it throw. */
function read({ object }: EngineScope, name: string): unknown {
  try {
    return object[name];
  } catch {
    throw uninitialised(name);
  }
}

/**
 * Kernels that one expression makes again and again, as in a function that calls `kernel()` each time. Their first
 * launches share variants, which take the function as one more argument and so read its captures afresh.
 */
import { readClosure } from '../reflect/engine.ts';
import type { Callable } from '../reflect/locate.ts';
import { noteOf } from '../reflect/notes.ts';
import { textOf } from '../reflect/parse.ts';
import { Recent } from '../reflect/recent.ts';
import { isLibrary } from '../std/library.ts';

/** So many kernels of a family are compiled for their own captures, as a factory's products should be. */
const FOUNDERS = 4;

/** A kernel that is launched so often repays variants of its own. */
export const SHARED_LAUNCHES = 16;

export class Families<Shared extends object> {
  /** How many kernels have had a text. */
  readonly #counts = new Recent<string, { count: number }>(256);
  /** What is shared refers to the closures that it was compiled from, and must not keep their arrays for good. */
  readonly #byDevice = new WeakMap<object, Recent<string, { shared?: WeakRef<Shared> }>>();

  /** Counts a kernel in, and gives what it may share. `options` holds all else that its code depends on. */
  join(fn: Callable, options: object, device: object | undefined, make: () => Shared): Shared | undefined {
    const [text, owner] = [textOf(fn), device ?? this];
    if (isLibrary(fn) || ++this.#counts.obtain(text, () => ({ count: 0 })).count <= FOUNDERS)
      return undefined;
    if (!this.#byDevice.has(owner)) this.#byDevice.set(owner, new Recent(256));
    // Errors name the place, so the same text elsewhere is another family.
    const key = JSON.stringify([text, noteOf(fn)?.[1] ?? readClosure(fn)?.place, options]);
    let isNew = false;
    const family = this.#byDevice.get(owner)!.obtain(key, () => ((isNew = true), {}));
    // One kernel that is pinned to many devices is alone on each.
    if (isNew) return undefined;
    let shared = family.shared?.deref();
    if (!shared) family.shared = new WeakRef((shared = make()));
    return shared;
  }
}

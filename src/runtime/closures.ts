/** How a launcher looks into functions and private fields. A module's launchers never do. */
import type { Signature } from '../ir/signature.ts';
import { captureReader, MissingCapture } from '../reflect/captures.ts';
import { readPrivateField } from '../reflect/fields.ts';
import type { Callable } from '../reflect/locate.ts';
import { textOf } from '../reflect/parse.ts';
import { functionAt, type Reflection } from './launcher.ts';

/** Reads the captures of a function, or of any other with the same text. */
function capturesOf(
  first: Callable,
  spellings: readonly string[],
): (fn: Callable) => readonly unknown[] | undefined {
  const readers = new WeakMap<Callable, () => readonly unknown[]>();
  const readFirst = captureReader(first, spellings);
  return (fn) => {
    try {
      if (fn === first) return readFirst();
      if (!readers.has(fn)) readers.set(fn, captureReader(fn, spellings));
      return readers.get(fn)!();
    } catch (error) {
      if (error instanceof MissingCapture) return undefined;
      throw error;
    }
  };
}

/** Learns which captures can change. That means parsing their scripts, so it is best done while the C compiler runs. */
export function prepareCaptures({ paths }: Signature): void {
  for (const { route } of paths)
    if (route.kind === 'capture') capturesOf(functionAt(route.of), [route.spelling])(functionAt(route.of));
}

export const REFLECTION: Reflection = { capturesOf, readPrivateField, textOf };

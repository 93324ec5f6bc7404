/** What the browser build puts in place of an import from a part that a page may not have: see `scripts/browser`. */
import { DeviceError } from '../diagnostics/errors.ts';

type Trap = (target: object, ...args: unknown[]) => unknown;

/**
 * Stands for the value that `current` will give once its module has run, and passes everything on to that from then on.
 * Until then nothing is an instance of it. Any other use gives what `otherwise` does.
 */
export function late(current: () => object, otherwise: () => unknown): object {
  const trapFor =
    (name: keyof ProxyHandler<object>): Trap =>
    (_, ...args) => {
      if (current() !== standIn) return (Reflect[name] as Trap)(current(), ...args);
      return args[0] === Symbol.hasInstance ? () => false : otherwise();
    };
  // A bound function can be called and constructed, and has no fixed property that a proxy would have to report.
  const standIn: object = new Proxy(
    Object.bind(null),
    new Proxy({}, { get: (_, name) => trapFor(name as keyof ProxyHandler<object>) }),
  );
  return standIn;
}

export function unfetched(): never {
  throw new DeviceError(
    "This needs a part of isokernel that a page does not download at first.\n  Add `import 'isokernel/targets'`.",
  );
}

export function unimported(): never {
  throw new DeviceError(
    "A kernel can use structs and device arrays only if their makers come from 'isokernel'.\n  Import `struct` or `openDevice` from there. With 'isokernel/runtime', import 'isokernel/runtime/data'.",
  );
}

/**
 * What is checked of a module's JSON beyond its checksum, which shows only that it is as some program wrote it. No check
 * can show that stored code is right, or that a variant describes its code truly.
 */
import { DeviceError } from '../diagnostics/errors.ts';
import { altered } from './container.ts';
import { ModuleError } from './error.ts';
import type { StoredVariant } from './manifest.ts';

/** Runs a step that depends on the file alone, so that whatever it trips over is damage, unless the platform refused it. */
export function following<Result>(step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    if ([ModuleError, DeviceError, EvalError].some((Kind) => error instanceof Kind)) throw error;
    throw altered(`what it holds makes no sense (${(error as Error).message.split('\n')[0]})`);
  }
}

export function demand(holds: unknown, what: string): void {
  if (!holds) throw altered(`${what} makes no sense`);
}

export const isBelow = (position: unknown, length: number): boolean =>
  Number.isInteger(position) && (position as number) >= 0 && (position as number) < length;

/** Far more than the values of any result. */
const MOST_SLOTS = 2 ** 20;

/** Each position in a variant must be that of something of the right sort, as a launcher is written from them. */
export function soundVariant(variant: StoredVariant, owned: number): StoredVariant {
  const { paths, bindings, expressions, inputs, outputs, slots } = variant;
  const leadsTo = (at: unknown, kinds: RegExp): boolean =>
    isBelow(at, paths.length) && kinds.test(paths[at as number].expects.kind);
  demand(
    paths.every(({ expects }) => 'kind' in expects) &&
      paths.every(({ route }, id) =>
        'of' in route
          ? isBelow(route.of, id)
          : 'array' in route
            ? isBelow(route.array, owned)
            : isBelow(route.argument, paths.length),
      ) &&
      bindings.every(([path, part]) => {
        if (part === 'elements' || part === 'starts')
          return leadsTo(path, part === 'starts' ? /rows/ : /array|numbers|rows/);
        if (!leadsTo(path, /records|instances|objects|field/)) return false;
        const { expects } = paths[path];
        return (
          part === 'extents' ||
          isBelow(part, 'outlined' in expects ? expects.outlined.columns.length : MOST_SLOTS)
        );
      }) &&
      expressions.every(([kind, ...rest], id) =>
        kind === 'path'
          ? leadsTo(rest[0], /./)
          : kind === 'length' || kind === 'shared'
            ? isBelow(rest[0], bindings.length) && isBelow(rest[1] ?? 0, MOST_SLOTS)
            : kind === 'constant' || rest.every((at) => isBelow(at, id)),
      ) &&
      isBelow(slots, MOST_SLOTS) &&
      outputs === inputs.length &&
      outputs < slots,
    'a variant of a kernel',
  );
  return variant;
}

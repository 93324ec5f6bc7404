import type { CompileOptions } from '../compiler/compile.ts';
import type { Callable } from '../reflect/locate.ts';
import { type DeviceName, targetOf } from './kinds.ts';
import { fetchNarrowing } from './parts.ts';
import { compileSafely } from './variants.ts';

/** A device for its code, `ir:` and a device for the IR that the code is printed from, or `ir` for the source level. */
export type SourceTarget = DeviceName | 'ir' | `ir:${DeviceName}`;

export function sourceOf(
  fn: Callable,
  args: readonly unknown[],
  target: SourceTarget,
  options: CompileOptions,
): string {
  // The `js` device runs the source level as it is.
  const lowered = target === 'ir' ? 'js' : /^ir:(.*)/.exec(target)?.[1];
  const { artifact, ir } = compileSafely(
    fn,
    args,
    targetOf(lowered ?? target),
    { ...options, fetchNarrowing, ir: lowered !== undefined },
    new Map(),
  );
  return ir ?? artifact.code;
}

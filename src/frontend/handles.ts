/** Handles that are held in records, as two words each. The library gives them their meaning. */
import { constant } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { Path } from '../ir/signature.ts';
import { entryOf, listingIn } from '../records/handles.ts';
import type { HandleType } from '../records/types.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { getMember } from './members.ts';
import { toNumber } from './operators.ts';
import { type HostValue, type Known, literal, NULL, scalar, type Single, text } from './values.ts';

/** What describes the handles of an array: an object of its device, or null if they are all empty. */
export function listingOf({ hostValues }: Context, path: Path, sample: object): Single {
  const holder: HostValue = { kind: 'host', sample, path };
  if (Array.isArray(sample)) return hostValues.derived(holder, 'images', listingIn);
  return hostValues.member(hostValues.member(holder, 'device') as HostValue, 'images');
}

/** With no words, it is the empty handle. */
export function handleOf(
  context: Context,
  { make }: HandleType,
  words = [constant(0), constant(0)] as Value[],
): Known {
  const handle = callLibrary(context, make, [...words.map(scalar), context.graphs.listing ?? NULL]);
  if (handle.kind === 'object') context.aliases.freeze(handle);
  return handle;
}

/** `mismatch` refuses a value that is no handle. */
export function wordsOf(
  context: Context,
  { owner }: HandleType,
  value: Known,
  mismatch: (one: Single) => never,
): Value[] {
  const pair = dispatch(context, value, (one) => {
    if (one.kind === 'null') return context.list([literal(0), literal(0)]);
    const isKnown = one.kind === 'host' && one.sample instanceof owner;
    if (one.kind === 'object' && one.prototype?.kind === 'host' && one.prototype.sample === owner.prototype)
      context.refuse(
        'A handle that a branch or a loop has chosen from outside the kernel cannot be stored.',
        'Store it in each branch, or take it from a device array.',
      );
    if (!isKnown && !(one.kind === 'object' && one.fields.has('stamp'))) mismatch(one);
    const entry = isKnown ? context.hostValues.derived(one, 'entry', entryOf) : one;
    return context.list(['slot', 'stamp'].map((name) => getMember(context, entry, text(name), 'The handle')));
  });
  return [0, 1].map((n) => toNumber(context, getMember(context, pair, literal(n), 'The handle')));
}

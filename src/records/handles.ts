/**
 * Gives the handles that a launch reaches on the host their entries. A new entry can move memory that the launch has
 * already looked at, so each of these gives undefined if it made one, and the launch then starts again.
 */
import { type Mixtures, widen } from './mixtures.ts';
import type { Place } from './schema.ts';
import { censusOf, structIn } from './seat.ts';
import type { Fields } from './struct.ts';
import { handleTypeOf } from './types.ts';

export function entryOf(handle: unknown): object | undefined {
  const { slot, stamp, isNew } = handleTypeOf(handle)!.enter(handle as object);
  return isNew ? undefined : { slot, stamp };
}

/** For a handle that has its entry. */
export const listingOf = (handle: unknown): object | null =>
  handleTypeOf(handle)!.listingOf(handle as object) ?? null;

/** For a plain array of handles or of instances. `images` is null if it reaches no handle of any device. */
export function handlesIn(list: unknown): { images: object | null; mixtures: Mixtures } | undefined {
  const mixtures: Mixtures = {};
  if (!structIn(list)) return { images: null, mixtures };
  let [isChanged, listing] = [false, undefined as (() => object | undefined) | undefined];
  const visit = ({ type, children, label }: Place, value: unknown): void => {
    if (type.kind === 'handle' && value instanceof type.owner) {
      const { stamp, isNew = false } = type.enter(value);
      isChanged ||= isNew;
      if (stamp !== 0) listing ??= () => type.listingOf(value);
      widen(mixtures, type, label, type.find(stamp).mode);
    } else if (type.kind === 'array' && Array.isArray(value))
      for (const item of value) visit(children.get('')!, item);
    else for (const [name, child] of children) visit(child, (value as Fields | undefined)?.[name]);
  };
  const census = censusOf([list as unknown[]]);
  census.forEach((table, _, value) => visit(census.schema.tables[table].place, value));
  return isChanged ? undefined : { images: listing?.() ?? null, mixtures };
}

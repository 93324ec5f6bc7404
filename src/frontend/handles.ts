/** Handles that are held in records, as two words each. The library gives them their meaning. */
import { InternalError } from '../diagnostics/errors.ts';
import { constant } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { Path } from '../ir/signature.ts';
import { entryOf, handlesIn, listingOf } from '../records/handles.ts';
import { type Mixtures, NO_MIXTURE, widen } from '../records/mixtures.ts';
import type { Place } from '../records/schema.ts';
import { type HandleType, handleTypeOf } from '../records/types.ts';
import { isLibrary } from '../std/library.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { START_AGAIN } from './lessons.ts';
import { getMember } from './members.ts';
import { toNumber } from './operators.ts';
import {
  type Anchor,
  type HostValue,
  type Known,
  literal,
  NULL,
  optionsOf,
  scalar,
  type Single,
  stringOf,
  text,
} from './values.ts';

/** The value at a path of an earlier reading. */
function follow(context: Context, { route, name }: Path): Single {
  const { hostValues } = context;
  // Every argument has been reached already.
  if (route.kind === 'argument') return hostValues.argument(route.position, name, undefined);
  if (route.kind === 'fixed') return hostValues.fixed(route.value, name);
  const holder = follow(context, route.of) as HostValue;
  if (route.kind === 'capture') return hostValues.capture(holder, route.spelling);
  if (route.kind === 'accessor') return hostValues.accessor(holder, route.name, route.part);
  if (route.kind === 'private') return hostValues.privateField(holder, route.name)!;
  if (route.kind === 'member') return hostValues.member(holder, route.name);
  throw new InternalError('A handle was reached through a derived value.');
}

/** `source` is the table or the handle that has the listing. Handles that were loaded without one need it too. */
function offerListing({ graphs, lessons }: Context, source: Path, listing: Single): void {
  if (graphs.listing || listing.kind !== 'host') return;
  graphs.listing = listing;
  if (!graphs.lackedListing) return;
  lessons.listingSource = source;
  throw START_AGAIN;
}

function takeListingOf(context: Context, handle: Single): void {
  if (context.graphs.listing || handle.kind !== 'host' || !handleTypeOf(handle.sample)) return;
  offerListing(context, handle.path, context.hostValues.derived(handle, 'listing', listingOf));
}

/** A plain array that holds only empty handles names no device, so the listing may come from what is stored in it later. */
function listingFor(context: Context): Known {
  const { graphs, lessons } = context;
  if (!graphs.listing && lessons.listingSource)
    takeListingOf(context, follow(context, lessons.listingSource));
  graphs.lackedListing ||= !graphs.listing;
  return graphs.listing ?? NULL;
}

/** What the handle fields of one graph may hold: what the host has put there, and what this kernel stores. */
export class HeldHandles {
  private readonly context: Context;
  private readonly mixtures: Mixtures;
  /** Each has the `mixtures` of some rows: one for a block, and one for each plain array. */
  private readonly sources: HostValue[] = [];
  private readonly loaded = new Map<string, Place>();

  constructor(context: Context, { key }: Path) {
    const { mixtures } = context.lessons;
    this.context = context;
    mixtures.set(key, (this.mixtures = mixtures.get(key) ?? {}));
  }

  /** Adds an array of the graph. */
  join(array: HostValue): void {
    const { hostValues } = this.context;
    const isPlain = Array.isArray(array.sample);
    if (!isPlain && this.sources.length > 0) return;
    const source = (
      isPlain ? hostValues.derived(array, 'handles', handlesIn) : hostValues.member(array, 'seat')
    ) as HostValue;
    const listing = hostValues.member(
      isPlain ? source : (hostValues.member(array, 'device') as HostValue),
      'images',
    );
    offerListing(this.context, array.path, listing);
    this.sources.push(source);
    for (const place of this.loaded.values()) this.mixtureAt(place);
  }

  private learn({ type, label }: Place, added: string | undefined): void {
    if (widen(this.mixtures, type as HandleType, label, added) && this.loaded.has(label)) throw START_AGAIN;
  }

  mixtureAt(place: Place): string {
    const { hostValues } = this.context;
    for (const source of this.sources)
      this.learn(
        place,
        stringOf(hostValues.member(hostValues.member(source, 'mixtures') as HostValue, place.label)),
      );
    this.loaded.set(place.label, place);
    return this.mixtures[place.label] ?? NO_MIXTURE;
  }

  /** For a store. Later launches find out from the block. */
  admit(place: Place, mixture: string): void {
    const { hostValues } = this.context;
    const admits = hostValues.member(this.sources[0], 'admits');
    if (admits.kind === 'host') hostValues.member(admits, `${place.label}=${mixture}`);
    this.learn(place, mixture);
  }
}

/** With no words, it is the empty handle. */
export function handleOf(
  context: Context,
  { make }: HandleType,
  words = [constant(0), constant(0)] as Value[],
  mixture = NO_MIXTURE,
): Known {
  const handle = callLibrary(context, make, [
    ...words.map(scalar),
    text(mixture),
    mixture === NO_MIXTURE ? (context.graphs.listing ?? NULL) : listingFor(context),
  ]);
  if (handle.kind === 'object') context.aliases.freeze(handle);
  return handle;
}

const fieldOf = (context: Context, holder: Known, name: string): Known =>
  getMember(context, holder, text(name), 'The handle');

/** True for a handle that came from a table, or an empty one. */
export const isListed = (value: Single): boolean =>
  value.kind === 'object' &&
  value.fields.has('stamp') &&
  value.prototype?.kind === 'host' &&
  isLibrary(value.prototype.sample.constructor);

/** What has the slot and the stamp of a handle. Undefined for any other value. */
function entryIn(context: Context, value: Single): Known | undefined {
  if (value.kind === 'host')
    return handleTypeOf(value.sample) && context.hostValues.derived(value, 'entry', entryOf);
  if (
    value.kind === 'object' &&
    value.prototype?.kind === 'host' &&
    handleTypeOf(Object.create(value.prototype.sample))
  )
    context.refuse(
      'A handle that a branch or a loop has chosen from outside the kernel cannot be stored, or compared with one from a table.',
      'Do that in each branch, or take it from a device array.',
    );
  return isListed(value) ? value : undefined;
}

/** `===`, where one side is listed. */
export function isSameHandle(context: Context, ...sides: Single[]): Value | boolean {
  const entries = sides.map((one) => entryIn(context, one));
  if (entries.includes(undefined)) return false;
  return context.builder.op(
    'eq',
    entries.map((one) => toNumber(context, fieldOf(context, one!, 'stamp'))),
  );
}

/** What to store for a handle. `mismatch` refuses a value that is none. */
export function wordsOf(
  context: Context,
  { graph, place }: Anchor,
  value: Known,
  mismatch: (one: Single) => never,
): Value[] {
  const pair = dispatch(context, value, (one) => {
    if (one.kind === 'null') return context.list([literal(0), literal(0)]);
    const entry = entryIn(context, one) ?? mismatch(one);
    takeListingOf(context, one);
    for (const mode of optionsOf(fieldOf(context, one, 'mode')))
      graph.handles!.admit(place, stringOf(mode.value)!);
    return context.list(['slot', 'stamp'].map((name) => fieldOf(context, entry, name)));
  });
  return [0, 1].map((n) => toNumber(context, getMember(context, pair, literal(n), 'The handle')));
}

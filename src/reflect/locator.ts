import type { Location, Span } from './locate.ts';

/** `locate.ts` fills this in, so that an entry with no compiler, whose places are all known, can leave that out. */
export const locator: { locate?: (span: Span) => Location } = {};

/**
 * Fetches the parts of the library that a page does not download at first. Only the published browser build leaves any
 * out, and it replaces this file: see `scripts/browser`.
 */

/** Gives `undefined` if the part is here. */
type Fetch = () => Promise<void> | undefined;

const present: Fetch = () => undefined;

export const fetchJs: Fetch = present;
export const fetchWebGpu: Fetch = present;
export const fetchShaders: Fetch = present;
export const fetchBigints: Fetch = present;
export const fetchNarrowing: Fetch = present;
export const fetchCheck: Fetch = present;

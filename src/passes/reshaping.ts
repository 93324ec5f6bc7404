/**
 * Whether the passes that reshape loops for any vectors are here. Only a page that imports nothing but `kernel` and its
 * like goes without them: see `scripts/browser/parts.ts`.
 */
export const canReshape = (): boolean => true;

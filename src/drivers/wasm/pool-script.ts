import { poolSource } from './pool-source.ts';

/** The text of the thread pool. A browser has `pool-script.browser.ts` in place of this, which may give a promise. */
export const obtainScript: () => string | Promise<string> = poolSource;

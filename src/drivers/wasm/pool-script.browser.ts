/** Only a page that can have threads downloads their pool. They could not start before the event loop turns anyway. */
import type * as OnNode from './pool-script.ts';

let script: string | undefined;

export const obtainScript: typeof OnNode.obtainScript = () =>
  script ?? import('./pool-source.ts').then(({ poolSource }) => (script = poolSource()));

import { kernel, type Kernel } from 'isokernel';

/**
 * A kernel whose extents its operator has checked against its arrays. Its indices need no checks, but the compiler's
 * ranges cannot show that: they lose the link between where a block starts and how long it is.
 */
export const unchecked = <Args extends unknown[]>(body: (...args: Args) => void): Kernel<Args, void> =>
  kernel(body, { unchecked: true });

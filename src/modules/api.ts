/** A loaded module, as users see it. */
import type { DeviceArray } from '../data/api.ts';
import type { LayoutTree } from '../data/tree.ts';
import type { Arguments } from '../runtime/arguments.ts';
import type { Graph } from '../runtime/graph.ts';
import type { Classes } from './classes.ts';

/** A kernel of a module, on the device that the module was loaded on. It is called as any kernel is. */
export interface LoadedKernel<Args extends unknown[] = unknown[], Result = unknown> {
  (...args: Arguments<Args>): Promise<Result>;
  sync(...args: Arguments<Args>): Result;
  enqueue(...args: Arguments<Args>): void;
}

/**
 * A graph of a module. Calling it records the graph over these arguments.
 *
 * @example
 * const step = graphs.step(a, b);
 * for (let n = 0; n < 1000; n++) step.enqueue();
 */
export interface LoadedGraph<Args extends unknown[] = unknown[]> {
  (...args: Arguments<Args>): Graph;
  /** Records and queues it. The recording is kept for as long as the arguments stay the same. */
  enqueue(...args: Arguments<Args>): void;
  /** Lets go of that recording, and so of its arrays. */
  free(): void;
}

/** What `loadModule` gives. The declarations that `isokernel build` writes have an exact type for each module. */
export interface LoadedModule {
  readonly kernels: Readonly<Record<string, LoadedKernel>>;
  readonly graphs: Readonly<Record<string, LoadedGraph>>;
  /** For `device.fields`. */
  readonly layouts: Readonly<Record<string, LayoutTree>>;
  /** The module's own copies of the arrays that its kernels captured and its graphs recorded, by name. */
  readonly arrays: Readonly<Record<string, DeviceArray | ArrayLike<unknown>>>;
  /** The code that was picked, as in `cpu:avx2`. */
  readonly target: string;
}

export interface LoadOptions {
  /**
   * Classes by the names that they had when the module was built. Arguments are otherwise checked by their class's
   * name, which a minifier changes, and results are plain objects.
   */
  readonly classes?: Classes | undefined;
}

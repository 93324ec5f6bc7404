import type { Artifact, Entry, LogListener } from './artifact.ts';

/** The vector instructions that generated C may use. `portable` is 128-bit code with no builtin of any processor. */
export type VectorLevel = 'avx512' | 'avx2' | 'neon' | 'portable';

/** What the compiler needs to know to write code for a device. */
export type Target = { readonly language: 'js' } | { readonly language: 'c'; readonly level: VectorLevel };

export interface Driver {
  readonly target: Target;
  /** One line for people: the processor, the compiler, the threads. */
  readonly description: string;
  /** How many iterations can run at the same time on separate threads. */
  readonly threads: number;
  /**
   * Makes an artifact runnable. The entry stays valid for as long as it is referenced. If that means waiting for
   * another process, `meanwhile` is called during the wait; it must not throw.
   */
  load(artifact: Artifact, onLog: LogListener, meanwhile?: () => void): Entry;
}

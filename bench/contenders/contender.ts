import type { Argument, Case } from '../case.ts';

/** The arguments after one call, and what it returned. */
export interface Outcome {
  readonly args: readonly Argument[];
  readonly result: number | undefined;
}

/** One contender's version of one kernel, compiled and holding its own copy of the inputs. */
export interface Trial {
  /** From the first call. Later calls may write the same arrays, so check it before timing. */
  readonly outcome: Outcome;
  /** Milliseconds a call, in the best of `batches` batches of `repeats` calls. Settles once its threads are idle. */
  time(repeats: number, batches: number): Promise<number>;
}

export interface Contender {
  readonly name: string;
  /** Versions and settings, for the report. */
  readonly description: string;
  /** True if it does other work, which is only there to be timed. */
  readonly yardstick?: boolean;
  has(benchmark: Case): boolean;
  prepare(benchmark: Case, inputs: readonly Argument[]): Promise<Trial>;
  close(): void;
}

/** The names that head the report's columns. */
export const OURS = 'isokernel';
export const PLAIN = 'JS';
export const NUMBA = 'Numba';
export const NUMBA_LANES = 'Numba lanes';
export const WARP = 'Warp';
export const WASM = 'wasm';

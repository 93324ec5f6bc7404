/** How a kernel runs on a GPU: host code that queues dispatches, and what those leave in device memory. */
import type { Scalar } from '../ir/nodes.ts';

/**
 * The status buffer, in 32-bit words. Each queue has one, which starts zeroed and outlives its launches. Here and in
 * the state, a value takes two words, low first, as its machine type has it. A boolean is 0 or 1.
 */
export const STATUS = {
  /** Zero until a thread faults. The thread that makes it nonzero writes the next two, and `values`. */
  claimed: 0,
  variant: 1,
  site: 2,
  /** The serial number of the latest launch that faulted. Its remaining dispatches do nothing. */
  failed: 3,
  /** How many words of `log` are used, and how many lines did not fit. */
  logged: 4,
  dropped: 5,
  /** Counts the workgroups that have finished, and is zero again when a dispatch ends. */
  ticket: 6,
  values: 8,
  /** One record a line: the variant, the site, then the site's values. */
  log: 72,
  /** Where the log ends. The rest, a power of two of words, are locks, which are zero again when a dispatch ends. */
  locks: 2 ** 18 - 4096,
  words: 2 ** 18,
} as const;

/** The parameters that the runtime fills in. The plan writes the others, from `own` on. */
export const PARAMETERS = {
  /** Never zero, and differs between the launches of a queue. */
  serial: 0,
  /** Any number by which the runtime finds the artifact again. */
  variant: 1,
  own: 2,
} as const;

export const START_BYTES = 16;

export interface BufferUse {
  /** For `array`, `index` is a position in `Artifact.arrays`; for `scratch`, one in `Plan.scratch`. */
  readonly source: 'array' | 'scratch' | 'status';
  readonly index: number;
  readonly written: boolean;
  /** Set for an array on which the dispatch has atomic operations. */
  readonly atomic?: true;
}

export interface Dispatch {
  /** The name of its entry point. */
  readonly name: string;
  /** Where its code is in `Artifact.code`. In a language with one entry point a module, that part stands alone. */
  readonly text: readonly [from: number, to: number];
  readonly groupSize: number;
  readonly buffers: readonly BufferUse[];
  /**
   * The buffers that the device has no binding left for. The runtime copies them into the last of `buffers`, a scratch
   * buffer that it makes large enough, and back if they are written. The last parameters are the words where they start.
   */
  readonly bundle?: readonly BufferUse[];
  /**
   * The positions in `Artifact.arrays` of the regions of records that it uses. A buffer is their whole block. The last
   * parameters before the bundle's are where they start in it, in units of `START_BYTES`.
   */
  readonly starts?: readonly number[];
  /** How many 32-bit parameters it takes. */
  readonly words: number;
}

/** A number of bytes, or so many for each that an input counts. */
export type ScratchSize = number | { readonly each: number; readonly slot: number };

export interface Plan {
  /** A script whose value is a `PlanFunction`. */
  readonly host: string;
  readonly dispatches: readonly Dispatch[];
  /**
   * The sizes of the buffers that a launch needs to itself, with any contents. The first is the state, which
   * carries values between dispatches. It is there even if it is empty.
   */
  readonly scratch: readonly ScratchSize[];
  /** Whether the host waits for device data before it knows what to dispatch. `host` is then a generator function. */
  readonly readsBack: boolean;
  /** Whether a dispatch can report a fault or a line in the status buffer. */
  readonly faults: boolean;
  readonly logs: boolean;
  /**
   * The most blocks that a launch can take from the pools of layout trees: the sum of these. `array` is the position in
   * `Artifact.arrays` of a pool's table of owners, and `slot` an input. With `per`, that is for each block of another pool.
   */
  readonly demands?: readonly { readonly array: number; readonly slot: number; readonly per?: number }[];
}

/** The services of one launch. */
export interface PlanLaunch {
  /** Where the plan writes the parameters of its next dispatch, little-endian. */
  readonly parameters: DataView;
  /** Queues `Plan.dispatches[dispatch]` with at least one workgroup. */
  dispatch(dispatch: number, groups: number): void;
  /** Hands over the values of the site where the plan ends, and gives the site. */
  end(site: number, values: readonly Scalar[]): number;
}

/**
 * Queues a launch, and gives the site where it ends. If it did not call `end`, the site's values will be at the start of
 * the state. A fault in the status buffer comes before either. The plan reads its inputs before it first yields.
 *
 * A generator yields a number of bytes, and is resumed with that much of the start of the state once the dispatches so
 * far have run. It is not resumed if one of them faulted.
 */
export type PlanFunction = (
  launch: PlanLaunch,
  exchange: Float64Array,
) => number | Generator<number, number, DataView>;

/** What the compiler hands to a driver. Drivers see nothing else of a kernel. */
import type { Whereabouts } from '../diagnostics/errors.ts';
import type { Scalar, Shape, Template } from '../ir/nodes.ts';
import type { Element, Type } from '../ir/types.ts';
import type { Plan } from './plan.ts';

/**
 * A place where a kernel can end or speak. Its values are in the exchange buffer from `Artifact.outputs` on, one
 * 8-byte slot each: a double, except that `bigint`, `i64` and `u64` values are 64-bit integers.
 */
export type Site = { readonly types: readonly Type[]; readonly span?: Whereabouts | undefined } & (
  | { readonly kind: 'return' | 'log'; readonly shape: Shape }
  /** Values: the index, the length, the iteration, and the term that `CheckIndex.wrapped` describes. */
  | { readonly kind: 'index'; readonly name: string; readonly wrapped?: 1 | -1 | 'row' | undefined }
  /** Values: the holes, then the iteration. */
  | { readonly kind: 'fail'; readonly parts: Template; readonly hint?: string | undefined }
);

export interface ArrayUse {
  /** The array's position among those that the launch binds. */
  readonly binding: number;
  readonly element: Element;
  readonly written: boolean;
  /** True if a launch that does not fault stores every element and reads none, so that it needs no copy of them. */
  readonly overwritten?: boolean;
}

/** Code that was compiled ahead of time. */
export interface Binary {
  readonly bytes: Uint8Array;
  /** For `cpu`: the thread pool's library, and the name by which a process that has it knows it. */
  readonly pool?: { readonly bytes: Uint8Array; readonly name: string } | undefined;
  /** For `sycl`: what the name of each entry point starts with. */
  readonly prefix?: string | undefined;
  /** For `wasm`: the byte that says whether the imported memory is shared. */
  readonly sharing?: number | undefined;
}

export interface Artifact {
  readonly code: string;
  /** What a driver loads in place of compiling `code`. */
  readonly binary?: Binary | undefined;
  /** The arrays that the entry point takes, in order. */
  readonly arrays: readonly ArrayUse[];
  /** The exchange buffer starts with the inputs, one slot each; the outputs start at this slot. */
  readonly outputs: number;
  /** The size of the exchange buffer, in slots. */
  readonly slots: number;
  readonly sites: readonly Site[];
  /** True if it has a loop that may never end. */
  readonly endless?: boolean | undefined;
  /** Where each load, store and update is, for a device that reports races. */
  readonly accesses?: readonly (Whereabouts | undefined)[];
  /** For a GPU. Its sites have their values in device memory, and only the inputs are in the exchange buffer. */
  readonly plan?: Plan;
}

/** The status of a launch that could not get memory for the kernel's own arrays. */
export const OUT_OF_MEMORY = -1;

/** The status with which native code leaves a launch at Ctrl-C. An entry throws in its place. */
export const INTERRUPTED = -5;

/** Knows which launches are too short to need `Entry.start`. */
export interface Pace {
  /** True if one with these inputs is. Call `ended` once it has run. */
  admits(exchange: Float64Array): boolean;
  ended(exchange: Float64Array): void;
}

/** A launch that other threads are running. Nothing else may use the device until it is finished. */
export interface Started {
  readonly ready: Promise<void>;
  /** Gives what the entry would have. Called once, and blocks if that is before it is `ready`. */
  finish(): number;
}

export interface Entry {
  /**
   * Runs a kernel to its end, and gives the number of the site where it ended, or `OUT_OF_MEMORY`. A device that
   * finds a race throws the `KernelError` itself.
   */
  (exchange: Float64Array, ...arrays: ArrayBufferView[]): number;
  /**
   * Present on a thread that should not block, for the launches that need not. A short one still ends at once. `lent` says
   * which arrays the program could transfer or shrink meanwhile.
   */
  start?(
    exchange: Float64Array,
    arrays: readonly ArrayBufferView[],
    lent: readonly boolean[],
  ): number | Started;
  /** With this, `start` is only for awaited launches, and not for those that this admits. */
  readonly pace?: Pace;
  /** The exact values of the latest site. Read these where they exist, as a bigint may then not fit its slot. */
  readonly values?: readonly Scalar[];
}

/** Called during a launch when a `log` site has put its values in the exchange buffer. */
export type LogListener = (site: number) => void;

/** What a GPU can do, as far as the passes need to know, and the programs that its threads run. */
import type { Memory, Parameter, Routine, Statement } from './nodes.ts';

/** Plain data, so that code can be written for a device that is not there. */
export interface Gpu {
  /** Set by the compiler for a language that cannot bind a buffer twice. */
  readonly bindsOnce?: boolean | undefined;
  /** How many threads trade values by `shuffle`, or 1 if they cannot. */
  readonly wave: number;
  /** The most threads in a workgroup. A power of two. */
  readonly groupSize: number;
  /** The most workgroups in a dispatch. */
  readonly groups: number;
  /** How many workgroups of 256 threads keep the whole device busy. */
  readonly residentGroups: number;
  /** The memory that a workgroup can share. */
  readonly groupBytes: number;
  /** The most buffers in a dispatch. */
  readonly buffers: number;
  /** The most bytes of scalars in a dispatch. */
  readonly parameterBytes: number;
  readonly f64: boolean;
  readonly int64: boolean;
  /** Whether 8- and 16-bit elements can be loaded and stored by themselves. */
  readonly narrowStorage: boolean;
  /** The elements besides `i32` and `u32` that have an atomic sum. Every 64-bit one also has a compare-and-swap. */
  readonly atomicSums: readonly ('f32' | 'f64' | 'i64' | 'u64')[];
  /** Whether a `fence` lets one workgroup see what the others of its dispatch wrote. */
  readonly fences: boolean;
  /** Whether a thread gains from loading or storing 16 bytes at once. */
  readonly wideAccesses: boolean;
  /** Set if threads become the lanes of a processor's vectors, whose accesses are slow under a mask or out of order. */
  readonly vectorised?: boolean;
  /** True if a processor runs it, in any way. */
  readonly isProcessor?: boolean;
}

/**
 * The thread level: what each thread of one dispatch runs. It is machine-level code with no `parallel`, `index`,
 * `fail`, `log`, `return` or input. Every `update` is atomic, and none is of a thread's own array. An `allocate` only
 * declares a thread's own array. Control reaches the end of the body in every thread.
 */
export interface ThreadProgram {
  readonly name: string;
  readonly groupSize: number;
  /** The thread's number in its workgroup, and the workgroup's in the dispatch. Both are `u32`. */
  readonly thread: Parameter;
  readonly group: Parameter;
  /** The words that the host passes, in order. Each is an `i32`, a `u32` or an `f32`. */
  readonly parameters: readonly Parameter[];
  /** The arrays in device memory, in the order that the driver binds them. Each starts at a multiple of 256 bytes. */
  readonly buffers: readonly Memory[];
  readonly body: Statement[];
  /** What `call` statements name. */
  readonly routines: ReadonlyMap<string, Routine>;
}

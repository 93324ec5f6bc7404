/** What a processor can do, as far as the passes need to know. */
import type { Op } from './ops.ts';
import type { Element } from './types.ts';

export interface Machine {
  /** How many 32-bit values a vector register holds. On a GPU it is 1, as each thread is a lane. */
  readonly lanes: number;
  readonly registers: number;
  /** Which of `fma`, `rsqrt`, `round`, `rem`, `scale`, `exponent`, `mantissa`, `activeBelow`, `sumBytes` (with `sumProducts`) and the maths functions need no routine of ours. */
  readonly native: ReadonlySet<Op>;
  /** True if `fma` never rounds its product. */
  readonly alwaysFuses?: boolean;
  /** True if vectors convert between floats and 64-bit integers in one step. */
  readonly wideConversions: boolean;
  /** True if vectors have `interleaveLow` and `interleaveHigh`. */
  readonly interleaves?: boolean;
  /** True if a long body compiles in no time, so that only speed decides how many registers are in flight. */
  readonly compilesQuickly?: boolean;
  /** True if vectors may have a `NarrowType`. */
  readonly narrowLanes?: boolean;
  /** True if `f64` is done in software, so that nearly anything else is cheaper. */
  readonly emulatesDoubles?: boolean;
  /** Whether lanes that are `stride` elements apart can be loaded or stored together, under a mask or without one. By default it asks of loads. */
  strided(element: Element, stride: number, masked: boolean, access?: 'load' | 'store'): boolean;
  /** Whether lanes can each load or store at an index of their own. */
  scattered(element: Element, access: 'load' | 'store'): boolean;
}

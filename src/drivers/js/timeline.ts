/**
 * Tells whether an earlier moment of a launch could, on another device, be simultaneous with the present.
 *
 * A moment is the number of iterations started so far. An earlier one is concurrent when it lies within an open loop
 * but before that loop's current iteration. So what a finished loop recorded needs no clearing.
 */

/** Consecutive iterations that each took `step` moments. */
interface Run {
  readonly moment: number;
  readonly ordinal: number;
  readonly step: number;
}

interface OpenLoop {
  readonly from: readonly number[];
  readonly to: readonly number[];
  /** The moments at which its first and its current iteration started. */
  readonly first: number;
  current: number;
  /** How many iterations came before the current one. */
  ordinal: number;
  /** Enough to find the iteration of any moment. A loop with no loops inside has one run. */
  readonly runs: Run[];
}

function indicesOf({ from, to }: OpenLoop, ordinal: number): number[] {
  const indices = [...from];
  for (let axis = from.length - 1; axis >= 0; axis--) {
    const extent = axis === 0 ? Infinity : Math.ceil(to[axis] - from[axis]);
    indices[axis] += ordinal % extent;
    ordinal = Math.floor(ordinal / extent);
  }
  return indices;
}

export class Timeline {
  /** Moment 0 is before every loop, and so concurrent with nothing. */
  now = 0;
  private readonly loops: OpenLoop[] = [];

  enter(from: readonly number[], to: readonly number[]): void {
    this.loops.push({ from, to, first: this.now + 1, current: 0, ordinal: -1, runs: [] });
  }

  iterate(): void {
    const loop = this.loops[this.loops.length - 1];
    const step = ++this.now - loop.current;
    if (loop.ordinal >= 0 && loop.runs.at(-1)?.step !== step) {
      loop.runs.push({ moment: loop.current, ordinal: loop.ordinal, step });
    }
    loop.current = this.now;
    loop.ordinal++;
  }

  leave(): void {
    this.loops.pop();
  }

  isConcurrent(moment: number): boolean {
    for (const loop of this.loops) if (moment < loop.current) return moment >= loop.first;
    return false;
  }

  /** The indices of the present iteration and of a concurrent moment's, down to the loop where they part. */
  iterationsOf(moment: number): { present: number[]; earlier: number[] } {
    const depth = this.loops.findIndex((loop) => moment < loop.current);
    const outer = this.loops.slice(0, depth).flatMap((loop) => indicesOf(loop, loop.ordinal));
    const loop = this.loops[depth];
    const run = loop.runs.findLast((one) => one.moment <= moment)!;
    const ordinal = run.ordinal + Math.floor((moment - run.moment) / run.step);
    return {
      present: [...outer, ...indicesOf(loop, loop.ordinal)],
      earlier: [...outer, ...indicesOf(loop, ordinal)],
    };
  }
}

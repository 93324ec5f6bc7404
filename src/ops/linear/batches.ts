/** Broadcasts the batch extents of two arrays, as NumPy does. */
import { sizeOf } from '../core/tensor.ts';

type Shape = readonly number[];

/** A number for each of the two arrays, and for the result. */
type Each = readonly number[];

/** `count` matrices at even steps in all three arrays. Starts and steps count matrices. */
export interface Run {
  readonly count: number;
  readonly starts: Each;
  readonly steps: Each;
}

/** Undefined if they do not broadcast. */
export function broadcast(a: Shape, b: Shape): number[] | undefined {
  const rank = Math.max(a.length, b.length);
  const shape: number[] = [];
  for (let axis = -rank; axis < 0; axis++) {
    const [first, second] = [a.at(axis) ?? 1, b.at(axis) ?? 1];
    if (first !== second && first !== 1 && second !== 1) return undefined;
    shape.push(first === 1 ? second : first);
  }
  return shape;
}

/** The step along an axis, counted back from the last, which is -1. It is 0 where the array is repeated. */
export const stepAlong = (shape: Shape, axis: number): number =>
  (shape.at(axis) ?? 1) === 1 ? 0 : sizeOf(shape.slice(shape.length + axis + 1));

const SINGLE: Run = { count: 1, starts: [0, 0, 0], steps: [0, 0, 0] };

const repeated = (run: Run, { count, steps }: Run): Run[] =>
  Array.from({ length: count }, (_, at) => ({
    ...run,
    starts: run.starts.map((start, n) => start + at * steps[n]),
  }));

/** Covers a batch with runs. There is one, unless an array is repeated along some axes and not along others. */
export function runsOf(a: Shape, b: Shape, out: Shape): Run[] {
  if (sizeOf(out) <= 1) return sizeOf(out) === 0 ? [] : [SINGLE];
  const axes: Run[] = [];
  for (let axis = -1; axis >= -out.length; axis--) {
    const [count, inner] = [out.at(axis)!, axes.at(-1)];
    if (count === 1) continue;
    const steps = [a, b, out].map((shape) => stepAlong(shape, axis));
    if (inner && steps.every((step, n) => step === inner.steps[n] * inner.count))
      axes[axes.length - 1] = { ...inner, count: inner.count * count };
    else axes.push({ ...SINGLE, count, steps });
  }
  const [longest = SINGLE, ...others] = axes.sort((x, y) => y.count - x.count);
  return others.reduce((runs, axis) => runs.flatMap((run) => repeated(run, axis)), [longest]);
}

/** Which unfinished tasks hold which host arrays, on any device, so that those that share one run in call order. */
import { KernelError } from '../diagnostics/errors.ts';
import { activity, type Steps, type Task } from './task.ts';

export interface Claim {
  /** An `ArrayBuffer`, with a range of its bytes, or a plain array. */
  readonly memory: object;
  readonly from: number;
  readonly to: number;
  readonly written: boolean;
}

export const holders = new Map<object, Map<Claim, Task>>();

export function claimOf(array: ArrayBufferView | readonly unknown[], written: boolean): Claim {
  return ArrayBuffer.isView(array)
    ? { memory: array.buffer, from: array.byteOffset, to: array.byteOffset + array.byteLength, written }
    : { memory: array, from: 0, to: 1, written };
}

/** Gives a function that throws unless the arrays still have the lengths that they have now. Call it after each wait. */
export function watchLengths(arrays: readonly ArrayLike<unknown>[]): () => void {
  const lengths = arrays.map(({ length }) => length);
  return () => {
    if (arrays.every(({ length }, n) => length === lengths[n])) return;
    throw new KernelError('A host array was resized or transferred before the device was done with it.', {
      hint: 'Host arrays belong to a call until its promise settles.',
    });
  };
}

/** Steps that start later, and fail if the arrays have other lengths by then. */
export function unlessResized<Result>(
  arrays: readonly ArrayLike<unknown>[],
  steps: Steps<Result>,
): Steps<Result> {
  const requireSame = watchLengths(arrays);
  return (function* () {
    requireSame();
    return yield* steps;
  })();
}

/** The tasks that must end before work with these claims starts. */
export function rivalsOf(claims: readonly Claim[]): Task[] {
  if (activity.tasks === 0) return [];
  const rivals = new Set<Task>();
  for (const claim of claims) {
    for (const [held, task] of holders.get(claim.memory) ?? []) {
      const overlaps = Math.max(held.from, claim.from) < Math.min(held.to, claim.to);
      if (overlaps && (held.written || claim.written)) rivals.add(task);
    }
  }
  return [...rivals];
}

/** Holds the claims until the task ends. It must have waited for their rivals by then. */
export function hold(task: Task, claims: readonly Claim[]): void {
  if (task.done || claims.length === 0) return;
  for (const claim of claims) {
    const held = holders.get(claim.memory) ?? new Map<Claim, Task>();
    // Waiting for this task covers the earlier ones, which keeps a long chain of launches linear.
    if (claim.written)
      for (const other of held.keys())
        if (other.from >= claim.from && other.to <= claim.to) held.delete(other);
    holders.set(claim.memory, held.set(claim, task));
  }
  task.onEnd(() => {
    for (const claim of claims) {
      const held = holders.get(claim.memory);
      if (held?.delete(claim) && held.size === 0) holders.delete(claim.memory);
    }
  });
}

/** What a graph is made of. */
import type { Stream } from './stream.ts';

/** Work whose arrays and scalars are settled. */
export interface Command {
  /** Queues it, in its turn. */
  run(): void;
  /** The same in three parts, of which a driver can record the last. Absent if it needs memory of its own. */
  readonly parts?: CommandParts | undefined;
}

export interface CommandParts {
  /** Makes the buffers that it needs. */
  provide?(stream: Stream): void;
  /** True for a launch whose dispatches do nothing once one of them has faulted. */
  readonly stopsAtFault?: boolean;
  use(stream: Stream): void;
  /** Gives the fault that it is bound to have, if the scalars alone show one. */
  issue(stream: Stream): Error | void;
}

/** Looks again at what a recorded call refers to. Gives `earlier` itself if none of that has changed. */
export type Step = (earlier: Command | undefined) => Command;

/** A call that a graph holds, as the user made it: a method of a device array, or `enqueue` of a kernel's variants. */
export type Call = readonly [
  target: object,
  method: 'enqueue' | 'fill' | 'copyTo' | 'clear' | 'deactivateAll' | 'blas',
  ...args: unknown[],
];

/** Where a graph's calls are noted, so that a module can store them. If `isDry`, that is all that is done with them. */
export const noting: {
  calls?: Call[] | undefined;
  isDry?: boolean;
  /** Gives the device that every array is then taken to be on. */
  device?: (() => object) | undefined;
} = {};

/** Gives true if the call is only to be noted. */
export function note(...call: Call): boolean {
  noting.calls?.push(call);
  return !!noting.isDry;
}

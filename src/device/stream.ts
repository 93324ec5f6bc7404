/**
 * A driver's queue, with a record of which memory its work uses. The work is divided into epochs, and only the end of
 * an epoch costs a fence: when someone waits, when memory must be known to be idle, or when another stream is used.
 */
import { DeviceError } from '../diagnostics/errors.ts';
import type { Fence, Queue } from './queue.ts';
import type { Waitable } from './task.ts';

/** Prints what the kernels of an epoch logged, and gives the fault of one of them. Called once they have run. */
export type Report = () => Error | undefined;

/** What the streams of one device share. */
export interface StreamOwner {
  readonly blocking: boolean;
  readonly name: string;
  /** The stream that was used last. */
  active: Stream | undefined;
  /** The waits for fences that have not returned. */
  readonly waits: Set<Promise<void>>;
  /** Keeps an error for the next wait. */
  defer(error: unknown): void;
  /** Hears that a wait failed. */
  failed(): void;
}

export function cannotBlock(name: string): DeviceError {
  return new DeviceError(
    `The device \`${name}\` cannot block, and this call would have to wait for it.\n` +
      '  Await the launch or the read, and any earlier launch that shares a host array with it.',
  );
}

/** A stretch of one stream's work. It can be waited for once it is sealed. */
export class Epoch implements Waitable {
  readonly stream: Stream;
  readonly number: number;
  done = false;
  fence: Fence | undefined;
  report: Report | undefined;
  /** For each other stream, the latest epoch that this one comes after. */
  follows: ReadonlyMap<Stream, Epoch>;
  /** True if it was sealed by a wait, which is then the one to throw its `fault`. */
  awaited = false;
  fault: unknown;
  private waiting: Promise<void> | undefined;

  constructor(stream: Stream, number: number, follows: ReadonlyMap<Stream, Epoch>) {
    this.stream = stream;
    this.number = number;
    this.follows = follows;
  }

  get blocks(): boolean {
    return this.stream.owner.blocking;
  }

  wait(): Promise<void> {
    this.waiting ??= this.waitFor(this.fence!, this.fence!.wait());
    this.stream.owner.waits.add(this.waiting);
    return this.waiting;
  }

  private async waitFor(fence: Fence, waited: Promise<void>): Promise<void> {
    try {
      await waited;
      this.stream.complete(this);
    } catch (error) {
      this.stream.abandon(this);
      throw error;
    } finally {
      this.stream.owner.waits.delete(this.waiting!);
      fence.release();
    }
  }

  waitSync(): void {
    if (!this.blocks) throw cannotBlock(this.stream.owner.name);
    try {
      this.fence!.waitSync!();
    } catch (error) {
      this.stream.abandon(this);
      throw error;
    }
    this.stream.complete(this);
  }

  end(): void {
    const { fence, report } = this;
    this.done = true;
    this.fence = this.report = undefined;
    if (!this.waiting) fence?.release();
    const fault = report?.();
    if (this.awaited) this.fault = fault;
    else if (fault) this.stream.owner.defer(fault);
  }
}

/** The work that still has to do with one block or module. */
export class Usage {
  writer: Epoch | undefined = undefined;
  /** Since the writer, and one for each stream at most. */
  readers: readonly Epoch[] = [];
  latest: Epoch | undefined = undefined;

  /** For external memory: those that keep the record in its place. Throws if it cannot be used so. */
  recordsFor?(written: boolean): readonly Usage[];

  /** The epochs that must end before it is idle. They are sealed, so that they will. */
  pending(): Epoch[] {
    const epochs = [this.writer ?? [], this.readers].flat().filter((epoch) => !epoch.done);
    for (const epoch of epochs) if (epoch === epoch.stream.epoch) epoch.stream.seal();
    return epochs.filter((epoch) => !epoch.done);
  }
}

export class Stream {
  readonly queue: Queue;
  readonly owner: StreamOwner;
  /** Its number among the device's streams. The default one is 0. */
  readonly id: number;
  /** The one that takes new work. */
  epoch: Epoch;
  /** Called as an epoch is sealed, to queue a reading of what its kernels reported. */
  collect: (() => Report | undefined) | undefined;
  /** Gives back the memory that belongs with the stream. */
  release: (() => void) | undefined;
  /** Its final epoch, once it is closing. */
  last: Epoch | undefined;
  /** How many calls of the user's `run` it is inside. */
  entered = 0;
  /** Sealed and not known to be done, oldest first. */
  private readonly sealed: Epoch[] = [];

  constructor(queue: Queue, owner: StreamOwner, id: number) {
    this.queue = queue;
    this.owner = owner;
    this.id = id;
    this.epoch = new Epoch(this, 0, new Map());
  }

  /**
   * Says that the next command uses something, and puts it after the work of other streams that it would race with.
   * Nothing that can seal this stream, such as an allocation, may come between this and the command.
   */
  use(usage: Usage, written: boolean): void {
    if ((written ? usage.writer : usage.latest) !== this.epoch) this.acquire(usage, written);
  }

  private acquire(usage: Usage, written: boolean): void {
    if (usage.recordsFor) return usage.recordsFor(written).forEach((one) => this.use(one, written));
    const { owner, epoch } = this;
    if (owner.active !== this) {
      // A fence made any later would also hold this stream back for work that it has nothing to do with.
      owner.active?.seal();
      owner.active = this;
    }
    if (usage.writer) this.follow(usage.writer);
    if (written) {
      for (const reader of usage.readers) this.follow(reader);
      usage.writer = epoch;
      usage.readers = [];
    } else usage.readers = [...usage.readers.filter((one) => one.stream !== this && !one.done), epoch];
    usage.latest = epoch;
  }

  /** Holds later commands back until an epoch of another stream has ended. */
  follow(other: Epoch): void {
    if (other.stream === this) return;
    if (other === other.stream.epoch) other.stream.seal();
    const { follows } = this.epoch;
    const isNew = (one: Epoch): boolean =>
      !one.done && one.stream !== this && one.number > (follows.get(one.stream)?.number ?? -1);
    if (!isNew(other)) return;
    this.queue.after(other.fence!);
    const epochs = [...follows.values(), ...[...other.follows.values(), other].filter(isNew)];
    this.epoch.follows = new Map(epochs.filter((one) => !one.done).map((one) => [one.stream, one]));
  }

  /** Ends the open epoch, and gives it. */
  seal(awaited = false): Epoch {
    const { epoch } = this;
    epoch.awaited = awaited;
    epoch.report = this.collect?.();
    epoch.fence = this.queue.fence();
    this.epoch = new Epoch(this, epoch.number + 1, epoch.follows);
    this.sealed.push(epoch);
    if (!awaited) this.poll();
    return epoch;
  }

  /** Ends the epochs that the device has got through. Never blocks. */
  poll(): void {
    while (this.sealed[0]?.fence!.reached()) this.sealed.shift()!.end();
  }

  complete(last: Epoch): void {
    while (!last.done) this.sealed.shift()!.end();
  }

  /** After a failed wait. What was read back cannot be trusted, but what the work held can be let go. */
  abandon(last: Epoch): void {
    if (last === this.epoch) this.sealed.push(last);
    for (const epoch of this.sealed) if (epoch.number <= last.number) epoch.report = undefined;
    this.complete(last);
    this.owner.failed();
  }
}

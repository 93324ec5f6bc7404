/**
 * One open device, below the public API: its pool, its streams, and the order of its commands.
 *
 * Commands reach the driver in call order. Nearly all go at once. One that must first wait, for a host array or for a
 * value read back, holds the device, and later ones queue up behind it as tasks.
 */
import { DeviceError } from '../diagnostics/errors.ts';
import { type Claim, hold } from './claims.ts';
import { noting, type Step } from './command.ts';
import type { Driver } from './driver.ts';
import { Pool } from './pool.ts';
import { Retirements } from './retirements.ts';
import { cannotBlock, type Epoch, Stream, type StreamOwner, Usage } from './stream.ts';
import { runSync, type Steps, Task } from './task.ts';
import type { Timer } from './timer.ts';

/** Steps that queue commands, during which the device is held, and then give the steps that wait for the outcome. */
export type Job<Result> = Steps<Steps<Result>>;

export interface Releasable {
  release(): void;
}

/** Throws if a launch cannot take these arrays together. */
export type Screen = (
  operands: readonly unknown[],
  uses: readonly { readonly name: string; readonly written: boolean }[],
) => void;

/** Those of open devices. They work even if the device is dropped, and keep nothing of it once it is closed. */
const registries = new Set<object>();

const WAITING = 'A call that waits for the device';

export class Engine implements StreamOwner {
  readonly name: string;
  readonly driver: Driver;
  readonly blocking: boolean;
  readonly retirements = new Retirements();
  /** Each held value is a function that releases what its target had. */
  readonly finalisers = new FinalizationRegistry<() => void>((release) => release());
  readonly streams = new Set<Stream>();
  /** The one that calls go to. */
  stream: Stream;
  active: Stream | undefined;
  readonly waits = new Set<Promise<void>>();
  closed = false;
  timer: Timer | undefined;
  /** There while the device has external memory. */
  screen: Screen | undefined;
  /** While a graph is recorded: what is to be freed with it. */
  temporaries: { free(): void }[] | undefined;
  /** False while a launch has something to attend to: the device is closed, is being timed or recorded, or owes an error. */
  plain = true;
  /** Modules, recordings and the like. Those still here when the device closes are released then. */
  private readonly belongings = new Set<Releasable>();
  /** The latest task to hold the device. */
  private tail: Task | undefined;
  private owed: { error: unknown } | undefined;
  private recorder: ((step: Step) => void) | undefined;
  private lastStream = -1;
  private closing: Promise<void> | undefined;
  private madePool: Pool | undefined;

  constructor(name: string, driver: Driver) {
    registries.add(this.finalisers);
    this.name = name;
    this.driver = driver;
    this.blocking = driver.capabilities.blocking;
    this.stream = this.openStream();
    driver.whenShort?.(() => {
      this.madePool?.trim();
      this.retirements.poll();
    });
  }

  /** Made at first use, as a page that launches only on host arrays does not download it. */
  get pool(): Pool {
    return (this.madePool ??= new Pool(this.name, this.driver, this.retirements));
  }

  openStream(): Stream {
    const stream = new Stream(this.driver.openQueue(), this, ++this.lastStream);
    this.streams.add(stream);
    return stream;
  }

  requireOpen(): void {
    if (this.closed) throw new DeviceError(`The device \`${this.name}\` is closed.`);
  }

  /**
   * Releases something of the driver's once `owner` has been collected, or the function that this gives is called, and
   * the work that uses it has run. It must not refer to its owner.
   */
  own(owner: object, thing: Releasable, usage?: Usage): () => void {
    const release = this.releaserOf(thing, usage);
    this.belongings.add(thing);
    this.finalisers.register(owner, release, thing);
    return release;
  }

  private releaserOf(thing: Releasable, usage = new Usage()): () => void {
    const retire = (): unknown =>
      this.belongings.delete(thing) && this.retirements.add(usage, () => thing.release());
    return () => {
      this.finalisers.unregister(thing);
      this.tidy(retire);
    };
  }

  /** Gives something up in its turn. Closing has done that for everything, and an error is left for the next wait. */
  tidy(release: () => unknown): void {
    if (this.closed) return;
    try {
      this.command(release);
    } catch (error) {
      this.defer(error);
    }
  }

  private review(): void {
    this.plain = !this.closed && !this.timer && !this.owed && !this.recorder;
  }

  time(timer: Timer | undefined): void {
    this.timer = timer;
    this.review();
  }

  /** While there is a recorder, it gets the steps of a graph. */
  record(recorder: ((step: Step) => void) | undefined): void {
    this.recorder = recorder;
    this.review();
  }

  get isRecording(): boolean {
    return this.recorder !== undefined;
  }

  perform(step: Step): void {
    if (noting.isDry)
      throw new DeviceError("A module's graph can hold only `enqueue`, `fill`, `copyTo` and `clear`.");
    if (this.recorder) this.recorder(step);
    else step(undefined).run();
  }

  refuseRecording(what: string): void {
    if (this.recorder)
      throw new DeviceError(
        `${what} cannot be part of a graph, which records only \`enqueue\`, \`fill\` and \`copyTo\`.`,
      );
  }

  defer(error: unknown): void {
    this.owed ??= { error };
    this.review();
  }

  failed(): void {
    if (!this.closed) this.madePool?.distrust();
  }

  /** Whether a command would have to queue up. */
  get held(): boolean {
    return this.tail !== undefined;
  }

  /** Runs steps that hold the device, after the earlier ones and the rivals. */
  takeTurn<Result>(steps: Steps<Result>, rivals: readonly Task[] = []): Task<Result> {
    const turn = new Task(after(this.tail ? [this.tail, ...rivals] : rivals, steps));
    if (turn.done) return turn;
    this.tail = turn;
    turn.onEnd(() => {
      if (this.tail === turn) this.tail = undefined;
    });
    return turn;
  }

  /** Queues commands in their turn. If that is not now, an error from them is thrown by the next wait. */
  command(issue: (stream: Stream) => unknown): void {
    const { stream } = this;
    if (this.tail) this.detach(once(() => issue(stream)));
    else issue(stream);
  }

  /** For steps whose turn it is: the commands that `run` makes, none of which may wait, go to their stream at once. */
  now<Result>(stream: Stream, run: () => Result): Result {
    const { tail, stream: outer } = this;
    [this.tail, this.stream] = [undefined, stream];
    try {
      return run();
    } finally {
      [this.tail, this.stream] = [tail, outer];
    }
  }

  /** Takes a turn that nobody waits for. */
  detach(steps: Steps<unknown>, rivals?: readonly Task[]): Task {
    return this.takeTurn(this.deferring(steps), rivals);
  }

  private *deferring(steps: Steps<unknown>): Steps {
    try {
      yield* steps;
    } catch (error) {
      this.defer(error);
    }
  }

  /** Starts a job. Host arrays that it only reads are free again once its commands are queued. */
  start<Result>(job: Job<Result>, rivals?: readonly Task[], claims: readonly Claim[] = []): Task<Result> {
    this.refuseRecording(WAITING);
    const turn = this.takeTurn(job, rivals);
    const task = new Task(conclude(turn));
    hold(
      turn,
      claims.filter(({ written }) => !written),
    );
    hold(
      task,
      claims.filter(({ written }) => written),
    );
    return task;
  }

  /** Runs a job to its end, and first whatever it must come after. */
  block<Result>(job: Job<Result>, rivals: readonly Task[] = []): Result {
    this.refuseRecording(WAITING);
    if (!this.blocking) throw cannotBlock(this.name);
    this.tail?.waitSync();
    for (const rival of rivals) rival.waitSync();
    return runSync(runSync(job));
  }

  /** Waits for sealed epochs and all that they come after, and throws the first error that no wait has thrown. */
  *settle(...epochs: readonly Epoch[]): Steps {
    for (const epoch of epochs) for (const one of [epoch, ...epoch.follows.values()]) yield one;
    this.retirements.poll();
    const faulty = epochs.find((epoch) => epoch.fault);
    const owed = this.owed ?? (faulty && { error: faulty.fault });
    if (!owed) return;
    this.owed = undefined;
    this.review();
    throw owed.error;
  }

  /** The job that waits for all the work on these streams. */
  // oxlint-disable-next-line require-yield
  *drain(streams: Iterable<Stream> = this.streams): Job<void> {
    return this.settle(...Array.from(streams, (stream) => stream.last ?? stream.seal(true)));
  }

  /** Queued work still runs. If the device can block and nothing is waiting for it, all is released on return. */
  close(): Promise<void> {
    return (this.closing ??= this.closeNow());
  }

  private async closeNow(): Promise<void> {
    this.closed = true;
    this.review();
    if (this.blocking && !this.held && this.waits.size === 0) runSync(this.finishStreams());
    else {
      await this.takeTurn(this.finishStreams()).promise();
      // A blocking call may have overtaken these, and the driver may still be in them on another thread.
      await Promise.allSettled(this.waits);
    }
    this.retirements.poll();
    for (const thing of [...this.belongings].reverse()) thing.release();
    this.belongings.clear();
    registries.delete(this.finalisers);
    this.madePool?.close();
    for (const stream of this.streams) this.closeQueue(stream);
    this.driver.close();
  }

  private *finishStreams(): Steps {
    for (const stream of this.streams) {
      try {
        yield stream.last ?? stream.seal();
      } catch {
        // A device that has failed must still be released.
        stream.abandon(stream.epoch);
      }
    }
  }

  /** Takes no more work on a stream, and closes its queue once that is idle. */
  closeStream(stream: Stream): void {
    this.tidy(() => {
      stream.release?.();
      if (this.active === stream) this.active = undefined;
      const usage = new Usage();
      usage.writer = stream.last = stream.seal();
      this.retirements.add(usage, () => this.closeQueue(stream));
    });
  }

  private closeQueue(stream: Stream): void {
    if (this.streams.delete(stream)) stream.queue.close();
  }
}

function* after<Result>(earlier: readonly Task[], steps: Steps<Result>): Steps<Result> {
  yield* earlier;
  return yield* steps;
}

function* conclude<Result>(turn: Task<Steps<Result>>): Steps<Result> {
  return yield* yield* turn.result();
}

/** Steps that wait for nothing. */
// oxlint-disable-next-line require-yield
export function* once<Result>(run: () => Result): Steps<Result> {
  return run();
}

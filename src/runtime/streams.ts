/** Streams and events, as users see them. */
import { DISPOSE, type Disposes } from '../data/api.ts';
import type { Engine, Job } from '../device/engine.ts';
import type { Epoch, Stream } from '../device/stream.ts';
import { DeviceError } from '../diagnostics/errors.ts';

/** A point in a stream's work. It holds nothing that needs freeing. */
export interface DeviceEvent {
  /** Whether the work before it is known to have finished. Never blocks. */
  readonly done: boolean;
  /** Waits for that work. */
  sync(): Promise<void>;
}

/**
 * A sequence of work that may overlap a device's other streams. Work that shares an array, where either side writes
 * it, still runs in call order.
 *
 * @example
 * const uploads = device.stream();
 * uploads.run(() => next.write(data));
 * filter.enqueue(current); // may run during the upload
 */
export interface DeviceStream extends Disposes {
  /** Calls `work`, and sends here all that it queues on the device before it returns or first awaits. */
  run<Result>(work: () => Result): Result;
  /** Marks the work so far. */
  record(): DeviceEvent;
  /** Holds later work back until an event of this device. */
  wait(event: DeviceEvent): void;
  /** Waits for this stream's work so far. */
  sync(): Promise<void>;
  /** Lets queued work finish. The default stream cannot be closed. */
  close(): void;
}

class StreamEvent implements DeviceEvent {
  readonly #engine: Engine;
  /** Set when its turn comes, which is before that of any command that refers to it. */
  #epoch: Epoch | undefined;

  constructor(engine: Engine, stream: Stream) {
    this.#engine = engine;
    engine.command(() => (this.#epoch = stream.seal()));
  }

  static follow(event: unknown, engine: Engine, stream: Stream): void {
    if (!(event instanceof StreamEvent))
      throw new TypeError('`wait` needs an event, from `stream.record()`.');
    if (event.#engine !== engine)
      throw new DeviceError(
        'A stream can wait only for an event of its own device. Write `await event.sync()`.',
      );
    engine.command(() => stream.follow(event.#epoch!));
  }

  get done(): boolean {
    if (this.#epoch?.done === false) this.#epoch.stream.poll();
    return this.#epoch?.done ?? false;
  }

  // oxlint-disable-next-line require-yield
  *#job(): Job<void> {
    return this.#engine.settle(this.#epoch!);
  }

  async sync(): Promise<void> {
    this.#engine.requireOpen();
    return this.#engine.start(this.#job()).promise();
  }
}

const closerOf = (engine: Engine, stream: Stream) => (): void => engine.closeStream(stream);

export class StreamHandle {
  readonly #engine: Engine;
  #stream: Stream | undefined;

  constructor(engine: Engine, stream: Stream) {
    this.#engine = engine;
    this.#stream = stream;
    if (stream.id > 0) engine.finalisers.register(this, closerOf(engine, stream), this);
  }

  #open(call: string): Stream {
    this.#engine.requireOpen();
    this.#engine.refuseRecording(`\`stream.${call}\``);
    if (!this.#stream) throw new DeviceError('This stream is closed.');
    return this.#stream;
  }

  run<Result>(work: () => Result): Result {
    if (typeof work !== 'function') throw new TypeError('`run` needs a function that queues work.');
    const engine = this.#engine;
    const outer = engine.stream;
    const stream = (engine.stream = this.#open('run'));
    stream.entered++;
    try {
      return work();
    } finally {
      stream.entered--;
      engine.stream = outer;
    }
  }

  record(): DeviceEvent {
    return new StreamEvent(this.#engine, this.#open('record'));
  }

  wait(event: DeviceEvent): void {
    StreamEvent.follow(event, this.#engine, this.#open('wait'));
  }

  async sync(): Promise<void> {
    const engine = this.#engine;
    return engine.start(engine.drain([this.#open('sync')])).promise();
  }

  close(): void {
    const stream = this.#stream;
    if (!stream) return;
    if (stream.id === 0) throw new DeviceError('The default stream closes with its device.');
    if (stream.entered > 0) throw new DeviceError('A stream cannot be closed from inside its own `run`.');
    this.#stream = undefined;
    this.#engine.finalisers.unregister(this);
    this.#engine.closeStream(stream);
  }

  [DISPOSE](): void {
    this.close();
  }
}

/** A queue is one stream. */
import type { Block, Fence, GpuQueue, Pipeline, Recording } from '../../device/queue.ts';
import type { Card } from './card.ts';
import type { Clock } from './clock.ts';
import { Fences, type StreamFence } from './fences.ts';
import { Graph } from './graphs.ts';
import { addressOf, fill } from './memory.ts';
import type { EntryPoint } from './module.ts';
import type { Handle } from './signatures.ts';
import { Timeline } from './timeline.ts';
import { Transfers } from './transfers.ts';

export class StreamQueue implements GpuQueue {
  readonly #card: Card;
  readonly #stream: Handle;
  readonly #timeline: Timeline;
  readonly #transfers: Transfers;
  readonly #fences: Fences;
  readonly #releases: (() => void)[] = [];
  /** The commands of the graph being recorded. They are captured at its end, so that no other call comes between. */
  #recorded: (() => void)[] | undefined;

  constructor(card: Card, clock: Clock) {
    this.#card = card;
    this.#timeline = new Timeline(card);
    this.#stream = this.#timeline.stream;
    this.#transfers = new Transfers(this.#timeline);
    this.#fences = new Fences(this.#timeline, this.#transfers, clock);
  }

  dispatch(pipeline: Pipeline, groups: number, buffers: readonly Block[], parameters: Uint32Array): void {
    const entry = pipeline as EntryPoint;
    if (this.#recorded || this.#transfers.isBehind)
      this.#dispatchLater(entry, groups, [...buffers], parameters);
    else entry.launch(this.#stream, groups, buffers, parameters);
  }

  write(to: Block, offset: number, data: Uint8Array): void {
    this.#transfers.write(addressOf(to, offset), data);
  }

  read(from: Block, offset: number, into: Uint8Array): void {
    this.#transfers.read(addressOf(from, offset), into);
    if (!this.#transfers.isBehind) return;
    // A wait drives the rest of the read, and with it the commands that follow. Their own waits hear of a failure.
    const fence = this.fence();
    fence.wait().catch(() => {});
    fence.release();
  }

  copy(to: Block, toOffset: number, from: Block, fromOffset: number, bytes: number): void {
    if (bytes === 0) return;
    const [target, source] = [addressOf(to, toOffset), addressOf(from, fromOffset)];
    const card = this.#card;
    this.#submit(() => card.check(card.enter().copy(target, source, bytes, this.#stream), 'copy memory'));
  }

  fill(to: Block, offset: number, bytes: number, pattern: Uint8Array): void {
    if (bytes === 0) return;
    const kept = new Uint8Array(pattern);
    this.#submit(() => fill(this.#card, this.#stream, addressOf(to, offset), bytes, kept));
  }

  /** Has `command` put something on the stream at once, behind all the work so far. */
  now(command: (stream: Handle) => void): void {
    this.#transfers.advance(true);
    command(this.#stream);
  }

  /** Has `command` put something on the stream in its turn. */
  later(command: (stream: Handle) => void): void {
    this.#submit(() => command(this.#stream));
  }

  /** `release` is called while the stream is still there. */
  whenClosing(release: () => void): void {
    this.#releases.push(release);
  }

  fence(timed = false): Fence {
    return this.#fences.create(timed);
  }

  after(fence: Fence): void {
    const mark = (fence as StreamFence).pendingMark();
    if (mark)
      this.#card.check(this.#card.enter().holdStream(this.#stream, mark.event, 0), 'order two streams');
  }

  record(commands: () => void, earlier?: Recording): Recording {
    const graph = (earlier as Graph | undefined) ?? new Graph(this.#timeline, this.#transfers);
    const outer = this.#recorded;
    const recorded = (this.#recorded = []);
    try {
      commands();
      graph.record(recorded);
      return graph;
    } catch (error) {
      graph.release();
      throw error;
    } finally {
      this.#recorded = outer;
    }
  }

  close(): void {
    for (const release of this.#releases) release();
    this.#fences.close();
    this.#timeline.close();
    this.#transfers.close();
  }

  #dispatchLater(entry: EntryPoint, groups: number, buffers: Block[], parameters: Uint32Array): void {
    const words = parameters.slice(0, entry.words);
    this.#submit(() => entry.launch(this.#stream, groups, buffers, words));
  }

  #submit(command: () => void): void {
    if (this.#recorded) this.#recorded.push(command);
    else this.#transfers.afterReads(command);
  }
}

/** Native graphs, made by capturing a stream. */
import type { Recording } from '../../device/queue.ts';
import { SHARED } from './functions.ts';
import type { Handle } from './signatures.ts';
import type { Timeline } from './timeline.ts';
import type { Transfers } from './transfers.ts';

function capture({ card, stream }: Timeline, commands: readonly (() => void)[]): Handle {
  // In the other modes, a call such as an allocation would fail or spoil the capture.
  card.check(card.enter().beginCapture(stream, SHARED.relaxedCapture), 'record a graph');
  const graph = new BigUint64Array(1);
  try {
    for (const command of commands) command();
  } catch (error) {
    if (card.enter().endCapture(stream, graph) === 0) card.enter().destroyGraph(graph[0]);
    throw error;
  }
  card.check(card.enter().endCapture(stream, graph), 'record a graph');
  return graph[0];
}

export class Graph implements Recording {
  readonly #timeline: Timeline;
  readonly #transfers: Transfers;
  #instance: Handle | undefined;
  /** The serial of the first mark after its latest launch. */
  #busyUntil = 0;

  constructor(timeline: Timeline, transfers: Transfers) {
    this.#timeline = timeline;
    this.#transfers = transfers;
  }

  /** Makes this the graph of `commands`: in place if they differ from the last only in their arguments. */
  record(commands: readonly (() => void)[]): void {
    const { card } = this.#timeline;
    const graph = capture(this.#timeline, commands);
    try {
      const mayUpdate = card.vendor.queuedGraphsAreSafe || this.#timeline.isPast(this.#busyUntil);
      if (this.#instance && mayUpdate && card.enter().updateInstance(this.#instance, graph)) return;
      if (this.#instance && mayUpdate) card.dismiss();
      this.release();
      this.#instance = card.create('build a graph', (api, out) => api.instantiate(out, graph, 0));
    } finally {
      card.enter().destroyGraph(graph);
    }
  }

  enqueue(): void {
    const { card, stream } = this.#timeline;
    this.#transfers.advance(true);
    card.check(card.enter().launchGraph(this.#instance!, stream), 'launch a graph');
    this.#busyUntil = this.#timeline.next;
  }

  release(): void {
    const instance = this.#instance;
    if (!instance) return;
    const timeline = this.#timeline;
    const destroy = (): void => void timeline.card.enter().destroyInstance(instance);
    if (timeline.card.vendor.queuedGraphsAreSafe || timeline.isPast(this.#busyUntil)) destroy();
    else timeline.afterwards(destroy);
    this.#instance = undefined;
    this.#busyUntil = 0;
  }
}

/** One device's threads, as the thread that launches sees them: starts them as work appears, and lends them memory. */
import { CONTROL, ORDER, type PoolHost, type PoolKernel, type Share } from './control.ts';
import { type Extent, type Heap, PAGE, Spare } from './heap.ts';
import { obtainScript } from './pool-script.ts';
import { mayWait, type Spawn, type Thread } from './workers.ts';

/** In nanoseconds. Starting a worker takes the caller about this long, so it starts one for each such stretch of work. */
const START_TIME = 1e6;

/** A first launch that is shorter than this would be over before a worker could help. */
export const ARRIVAL_TIME = 2e7;

/** The memory kept between launches for each thread. */
const KEPT_BYTES = 2 ** 22;

/** A launch that a worker has run. */
export interface Errand {
  readonly status: number;
  /** About how long one thread would have taken. */
  readonly microseconds: number;
  /** How much memory its threads could have used. */
  readonly wanted: number;
}

export class Team implements PoolHost {
  readonly threads: number;
  readonly mayWait = mayWait();
  private readonly heap: Heap;
  private readonly control: Int32Array;
  private readonly spare: Spare;
  private readonly workers: Thread[] = [];
  /** Undefined once no more workers can be started. */
  private spawn: Spawn | undefined;
  private script = obtainScript();
  private pool: Share | undefined;
  private lent: Extent | undefined;
  private credit = 0;
  private isFirstLaunch = true;
  private leader: Thread | undefined;
  private onNews: (() => void) | undefined;

  constructor(heap: Heap, threads: number, spawn: Spawn) {
    this.heap = heap;
    this.threads = threads;
    this.spawn = spawn;
    this.spare = new Spare(heap, KEPT_BYTES * threads);
    this.control = new Int32Array(new SharedArrayBuffer(4 * (CONTROL.seats + CONTROL.seat * threads)));
    if (typeof this.script !== 'string')
      this.script.then(
        (script) => (this.script = script),
        () => this.fail(),
      );
  }

  private fail(): void {
    this.spawn = undefined;
    this.onNews?.();
  }

  private start(seat: number): Thread | undefined {
    const { script } = this;
    if (typeof script !== 'string') {
      const started = script.then(
        () => this.start(seat),
        () => undefined,
      );
      return { stop: () => void started.then((thread) => thread?.stop()) };
    }
    try {
      const data = { buffer: this.control.buffer, memory: this.heap.memory, seat };
      return this.spawn?.(
        script,
        data,
        () => this.onNews?.(),
        () => this.fail(),
      );
    } catch {
      // Threads are denied, or there are too many. Those that run take all the work.
      return void this.fail();
    }
  }

  recruit(nanoseconds: number): void {
    const { workers } = this;
    if ((this.credit += nanoseconds) < ARRIVAL_TIME && this.isFirstLaunch) return;
    while (
      this.spawn &&
      workers.length + 1 < this.threads &&
      (workers.length + 1) * START_TIME <= this.credit
    ) {
      const worker = this.start(workers.length + 1);
      if (worker) Atomics.store(this.control, CONTROL.started, workers.push(worker));
    }
  }

  arena(bytes: number): number {
    if (!this.lent || this.lent.bytes < bytes) {
      if (this.lent) this.spare.giveBack(this.lent);
      this.lent = this.spare.borrow(bytes);
    }
    const pages = this.heap.bytes.length / PAGE;
    if (this.control[CONTROL.pages] !== pages) this.control[CONTROL.pages] = pages;
    return this.lent?.start ?? 0;
  }

  /** Undefined until a page has fetched the pool. */
  get share(): Share | undefined {
    const { script, control, heap } = this;
    if (typeof script !== 'string') return undefined;
    return (this.pool ??= new Function(`${script}return pool;`)()(
      control.buffer,
      heap.memory,
      this,
    ) as Share);
  }

  /** Called after each launch. */
  rest(): void {
    if (this.credit > 0) this.isFirstLaunch = false;
    if (this.lent) this.spare.giveBack(this.lent);
    this.lent = undefined;
  }

  /** Whether the threads that a launch would be handed over to have been started. */
  get isLed(): boolean {
    return this.leader !== undefined;
  }

  /** Starts every worker, and one more that stands in for the caller. False if that failed. */
  muster(): boolean {
    this.leader ??= this.start(0);
    this.recruit(Infinity);
    return this.spawn !== undefined;
  }

  /** Has the leader call `main` with these addresses. `onNews` is called once `collect` would not have to spin. */
  handOver(
    { id, record }: PoolKernel,
    addresses: readonly number[],
    bytes: number,
    onNews: () => void,
  ): void {
    const { control } = this;
    control.set([id, record, ...addresses, this.arena(bytes), this.lent?.bytes ?? 0], CONTROL.request);
    control[CONTROL.wanted] = 0;
    // The message of a launch that was collected early may still be on its way.
    this.onNews = () => {
      const order = Atomics.load(control, CONTROL.order);
      if (order === ORDER.none || (order === ORDER.waiting && !this.spawn)) onNews();
    };
    this.leader?.hold?.(true);
    Atomics.store(control, CONTROL.order, ORDER.waiting);
    Atomics.notify(control, CONTROL.order);
  }

  /** Gives the outcome. If the leader has not begun, as it may not until the event loop turns, takes the launch back. */
  collect(): Errand | undefined {
    const { control } = this;
    this.onNews = undefined;
    this.leader?.hold?.(false);
    if (Atomics.compareExchange(control, CONTROL.order, ORDER.waiting, ORDER.none) === ORDER.waiting)
      return undefined;
    while (Atomics.load(control, CONTROL.order) !== ORDER.none);
    return {
      status: control[CONTROL.status],
      microseconds: control[CONTROL.microseconds],
      wanted: control[CONTROL.wanted] >>> 0,
    };
  }

  close(): void {
    this.spawn = undefined;
    for (const worker of [...this.workers.splice(0), this.leader]) worker?.stop();
  }
}

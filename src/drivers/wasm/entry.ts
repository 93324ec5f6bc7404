/**
 * Makes an artifact callable as an `Entry`.
 *
 * A page's main thread must not wait, so an awaited launch there never shares its work. It runs alone if it is short,
 * and otherwise is handed over whole to the workers. So is one in Node that may never end, if the program listens for Ctrl-C.
 */
import type { Artifact, Entry, LogListener, Pace, Started } from '../../device/artifact.ts';
import { bytesOf } from '../../device/bytes.ts';
import { KernelError } from '../../diagnostics/errors.ts';
import { assemble } from './assemble.ts';
import { HAND_OVER, type PoolKernel, TRAPPED } from './control.ts';
import { instantiate, webAssembly } from './engine.ts';
import { type Frames, type Shape, shapeOf } from './frame.ts';
import type { Extent, Heap } from './heap.ts';
import { ARRIVAL_TIME, type Team } from './team.ts';
import { listensForInterrupt } from './workers.ts';

/** In nanoseconds on one thread. A shorter launch takes less than the messages for handing it over. */
const HAND_OVER_TIME = 3e5;

/** What the kernels of one device share. */
export interface Home {
  readonly heap: Heap;
  readonly frames: Frames;
  readonly team: Team | undefined;
  /** Frees a kernel's binary once the kernel has been collected. */
  readonly records: FinalizationRegistry<Extent>;
}

interface Exports {
  main(exchange: number, area: number, taskArea: number): number;
  readonly mainBytes: { readonly value: number };
  readonly taskBytes: { readonly value: number };
  readonly [run: `run${number}`]: (...args: number[]) => number;
}

/** A launch in progress. With `patience`, it runs alone, and gives up at once if it looks longer than that. */
interface Launch {
  readonly frame: Extent;
  readonly arrays: readonly ArrayBufferView[];
  patience: number | undefined;
}

/** Another thread can lengthen such an array at any time, and more would then be copied back than was copied in. */
const canGrow = ({ buffer }: ArrayBufferView): unknown => (buffer as { growable?: boolean }).growable;

const UNLESS_LISTENING: Pace = { admits: () => !listensForInterrupt(), ended() {} };

let lastId = 0;

class Kernel {
  private readonly home: Home;
  private readonly binary: Uint8Array;
  private readonly exports: Exports;
  private readonly shape: Shape;
  /** Only the calling thread can print. */
  private readonly logs: boolean;
  private readonly runs: Exports['run0'][] = [];
  private known: PoolKernel | undefined;
  private launch: Launch | undefined;
  private exchange: Uint32Array = new Uint32Array();
  private lastExchange: Float64Array | undefined;
  /** Of the latest awaited launch: its time on one thread, and the memory that its threads could have used. */
  private nanoseconds = 0;
  private wanted = 0;
  private timeAlone = 0;

  constructor(home: Home, artifact: Artifact, onLog: LogListener) {
    this.home = home;
    const { code, binary, sites } = artifact;
    this.logs = sites.some(({ kind }) => kind === 'log');
    this.binary = binary?.bytes.slice() ?? assemble(code, home.heap.isShared);
    if (binary && home.heap.isShared) this.binary[binary.sharing!] = 3;
    const log = (site: number): void => {
      home.frames.report(this.shape, this.launch!.frame, this.exchange, site);
      onLog(site);
    };
    this.exports = instantiate(this.binary, { memory: home.heap.memory, log, share: this.share.bind(this) });
    this.shape = shapeOf(artifact, this.exports.mainBytes.value, this.exports.taskBytes.value);
  }

  /** Puts the binary where workers can find it. Undefined if there is no room. */
  private publish(): PoolKernel | undefined {
    const { heap, records } = this.home;
    const record = heap.allocate(4 + this.binary.length);
    if (!record) return undefined;
    heap.words[record.start / 4] = this.binary.length;
    heap.bytes.set(this.binary, record.start + 4);
    records.register(this, record);
    return (this.known = { exports: this.exports, record: record.start, id: ++lastId });
  }

  private share(isUntouched: number, ...job: number[]): number {
    const { team } = this.home;
    const { patience } = this.launch!;
    const known = team && patience === undefined && (this.known ?? this.publish());
    const share = known && team.share;
    if (share) return share(known, ...job);
    const [loop, tasks, estimate, , , , , context, area] = job;
    if (known) team.recruit(estimate);
    if (isUntouched && estimate > (patience ?? Infinity)) return HAND_OVER;
    return (this.runs[loop] ??= this.exports[`run${loop}`])(0, tasks, context, area, 0, 1);
  }

  private open(exchange: Float64Array, given: readonly ArrayBufferView[]): Launch {
    const arrays = given.some(canGrow) ? given.map(bytesOf) : given;
    if (exchange !== this.lastExchange)
      this.exchange = new Uint32Array(
        (this.lastExchange = exchange).buffer,
        exchange.byteOffset,
        2 * exchange.length,
      );
    return { frame: this.home.frames.open(this.shape, this.exchange, arrays), arrays, patience: undefined };
  }

  /** What a log listener throws passes through, and ends the launch. It may also launch again. */
  private runHere(launch: Launch): number {
    const { start } = launch.frame;
    const outer = this.launch;
    this.launch = launch;
    try {
      return this.exports.main(start, start + this.shape.area, start + this.shape.taskArea);
    } catch (error) {
      if (error instanceof webAssembly().RuntimeError) return TRAPPED;
      this.home.frames.close(launch.frame);
      throw error;
    } finally {
      this.launch = outer;
    }
  }

  private finish({ frame, arrays }: Launch, status: number): number {
    const { frames, team } = this.home;
    if (status >= 0) frames.report(this.shape, frame, this.exchange, status);
    frames.restore(
      this.shape,
      frame,
      arrays,
      status >= 0 && this.shape.artifact.sites[status].kind === 'return',
    );
    frames.close(frame);
    team?.rest();
    if (status !== TRAPPED) return status;
    throw new KernelError("The kernel reached outside the device's memory.", {
      hint: 'Launch it without `unchecked` to find the index.',
    });
  }

  run(exchange: Float64Array, arrays: readonly ArrayBufferView[]): number {
    const launch = this.open(exchange, arrays);
    return this.finish(launch, this.runHere(launch));
  }

  private runAlone(launch: Launch, patience: number): number {
    const start = performance.now();
    launch.patience = patience;
    const status = this.runHere(launch);
    const time = (performance.now() - start) * 1e6;
    // One slow launch may have been the engine's first, or have met a collection.
    this.nanoseconds = time > ARRIVAL_TIME ? time : Math.min(time, this.timeAlone);
    this.timeAlone = time;
    return status;
  }

  private handOver(team: Team, known: PoolKernel, launch: Launch): Started {
    const { start } = launch.frame;
    const { area, taskArea, end } = this.shape;
    const bytes = Math.max(this.wanted, (end - taskArea + 128) * (team.threads - 1));
    return {
      ready: new Promise((resolve) =>
        team.handOver(known, [start, start + area, start + taskArea], bytes, resolve),
      ),
      finish: () => {
        const errand = team.collect();
        if (!errand) return this.finish(launch, this.runAlone(launch, Infinity));
        this.nanoseconds = 1000 * errand.microseconds;
        this.wanted = errand.wanted;
        return this.finish(launch, errand.status);
      },
    };
  }

  start(team: Team, exchange: Float64Array, arrays: readonly ArrayBufferView[]): number | Started {
    const { logs } = this;
    if (team.mayWait && (logs || !listensForInterrupt())) return this.run(exchange, arrays);
    const launch = this.open(exchange, arrays);
    if (!team.mayWait && (logs || this.nanoseconds < HAND_OVER_TIME)) {
      const status = this.runAlone(launch, logs ? Infinity : team.isLed ? HAND_OVER_TIME : ARRIVAL_TIME);
      if (status !== HAND_OVER) return this.finish(launch, status);
    }
    const known = team.muster() && (this.known ?? this.publish());
    return known ? this.handOver(team, known, launch) : this.finish(launch, this.runAlone(launch, Infinity));
  }
}

export function connect(home: Home, artifact: Artifact, onLog: LogListener): Entry {
  const kernel = new Kernel(home, artifact, onLog);
  const { team } = home;
  const entry: Entry = (exchange, ...arrays) => kernel.run(exchange, arrays);
  const start: Entry['start'] = (exchange, arrays) => kernel.start(team!, exchange, arrays);
  if (!team || (team.mayWait && !artifact.endless)) return entry;
  return Object.assign(entry, { start }, team.mayWait && { pace: UNLESS_LISTENING });
}

/** Calls that are recorded once and queued many times. */
import { DISPOSE, type Disposes } from '../data/api.ts';
import { type Call, type Command, type CommandParts, note, noting, type Step } from '../device/command.ts';
import type { Engine } from '../device/engine.ts';
import type { GpuQueue, Recording } from '../device/queue.ts';
import type { Stream } from '../device/stream.ts';
import { workspaceOf } from '../device/workspace.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { DeviceRunner, type Launchable, type Operand, type Runner } from './runner.ts';

/**
 * What `device.graph` recorded.
 *
 * @example
 * const step = device.graph(() => {
 *   diffuse.enqueue(a, b);
 *   diffuse.enqueue(b, a);
 * });
 * for (let n = 0; n < 1000; n++) step.enqueue();
 */
export interface Graph extends Disposes {
  /** Queues the calls again. Their arguments are as recorded; fields and captures are read again, before anything runs. */
  enqueue(): void;
  /** Lets go of the arrays and of the driver's recording. */
  free(): void;
}

/** The device whose graph is being recorded. */
export const recording: { engine: Engine | undefined } = { engine: undefined };

function foreignError({ name }: Engine): DeviceError {
  return new DeviceError(
    `A graph of \`${name}\` can hold only work on that device.\n  Pass its arrays, or pin the kernel with \`on\`.`,
  );
}

/** One launch, with its inputs as they were when it was looked at. */
class Launch implements Command {
  readonly parts: CommandParts | undefined;
  private readonly runner: DeviceRunner;
  private readonly operands: readonly Operand[];
  private readonly inputs: Float64Array;
  /** The inputs, and the runner's latest, as bits: a NaN or a bigint does not compare as a double. */
  private readonly bits: Int32Array;
  private readonly latest: Int32Array;

  constructor(runner: DeviceRunner, operands: readonly Operand[]) {
    runner.requireQueueable();
    this.runner = runner;
    this.operands = operands;
    this.inputs = runner.exchange.slice(0, runner.compiled.artifact.outputs);
    this.bits = new Int32Array(this.inputs.buffer);
    this.latest = new Int32Array(runner.exchange.buffer);
    this.parts = runner.partsOf?.(this.inputs, operands);
  }

  matches(runner: Runner, operands: readonly Operand[]): boolean {
    const { bits, latest } = this;
    if (runner !== this.runner) return false;
    for (let at = 0; at < operands.length; at++) if (operands[at] !== this.operands[at]) return false;
    for (let at = 0; at < bits.length; at++) if (bits[at] !== latest[at]) return false;
    return true;
  }

  run(): void {
    this.runner.enqueue(this.inputs, this.operands);
  }
}

function launchStep(engine: Engine, variants: Launchable, args: readonly unknown[]): Step {
  let known: Launch | undefined;
  const take = (runner: Runner, operands: Operand[]): Launch => {
    if (known?.matches(runner, operands)) return known;
    if (!(runner instanceof DeviceRunner) || runner.engine !== engine) throw foreignError(engine);
    return new Launch(runner, operands);
  };
  return (earlier) => {
    known = earlier as Launch | undefined;
    return variants.launch(args, take) as Launch;
  };
}

/** `enqueue`, while a graph is being recorded. */
export function recordLaunch(engine: Engine, variants: Launchable, args: readonly unknown[]): void {
  if (!note(variants, 'enqueue', ...args)) engine.perform(launchStep(engine, variants, args));
}

/** The driver's own form of a graph's commands, on one stream. */
class Replay {
  readonly stream: Stream;
  /** False once the commands have changed. */
  current = false;
  private recording: Recording | undefined;
  private version = -1;
  private fault: Error | undefined;

  constructor(stream: Stream) {
    this.stream = stream;
  }

  enqueue(engine: Engine, commands: readonly Command[]): void {
    const { stream } = this;
    for (const { parts } of commands) parts!.provide?.(stream);
    for (const { parts } of commands) parts!.use(stream);
    const workspace = workspaceOf(engine, stream);
    const { version } = workspace;
    if (!this.current || version !== this.version) {
      const earlier = this.recording;
      this.recording = this.fault = undefined;
      this.current = false;
      this.recording = (stream.queue as GpuQueue).record!(() => {
        if (commands.some(({ parts }) => parts!.stopsAtFault)) workspace.forgetFailure();
        for (const { parts } of commands) {
          const fault = parts!.issue(stream);
          if (fault) this.fault ??= fault;
        }
      }, earlier);
      this.current = true;
      this.version = version;
    }
    this.recording!.enqueue();
    if (this.fault) engine.defer(this.fault);
  }

  release(): void {
    this.recording?.release();
  }
}

export class RecordedGraph {
  readonly #engine: Engine;
  #steps: Step[] | undefined = [];
  #commands: Command[] = [];
  #calls: Call[] = [];
  #replay: Replay | undefined;
  #release: (() => void) | undefined;
  /** The arrays that were made and freed as it was recorded, and how many graphs replay its steps, itself included. */
  readonly #temporaries: { free(): void }[] = [];
  #users = 1;
  /** How many replays in a row have found something changed. */
  #changes = 0;

  constructor(engine: Engine, record: () => unknown) {
    if (typeof record !== 'function')
      throw new TypeError('`graph` needs a function that makes `enqueue` calls.');
    if (recording.engine) throw new DeviceError('A graph cannot be recorded while another is.');
    this.#engine = engine;
    recording.engine = engine;
    noting.calls = this.#calls;
    engine.temporaries = this.#temporaries;
    engine.record((step) => {
      this.#commands.push(step(undefined));
      this.#steps!.push(step);
    });
    try {
      if (record() instanceof Promise)
        throw new TypeError(
          'The function of a graph cannot be `async`: what follows an `await` would not be recorded.',
        );
    } catch (error) {
      engine.temporaries = undefined;
      this.free();
      throw error;
    } finally {
      recording.engine = engine.temporaries = noting.calls = undefined;
      engine.record(undefined);
    }
  }

  /** Throws if the graph has been freed, or holds other work too. */
  static callsOf(graph: RecordedGraph): readonly Call[] {
    if (graph.#steps?.length === graph.#calls.length) return graph.#calls;
    throw new DeviceError(
      'A module can store only a graph that is not freed and holds just `enqueue`, `fill`, `copyTo` and `clear`.',
    );
  }

  enqueue(): void {
    const [engine, steps, commands] = [this.#engine, this.#steps, this.#commands];
    engine.requireOpen();
    if (!steps) throw new DeviceError('This graph has been freed.');
    if (recording.engine) {
      noting.calls!.push(...(noting.isDry ? RecordedGraph.callsOf(this) : this.#calls));
      if (noting.isDry) return;
      if (recording.engine !== engine) throw foreignError(recording.engine);
      this.#users++;
      engine.temporaries!.push({ free: () => this.#leave() });
      return steps.forEach((step) => engine.perform(step));
    }
    let changed = false;
    let recordable = commands.length > 0 && !engine.held && !engine.timer && 'record' in engine.stream.queue;
    for (let at = 0; at < steps.length; at++) {
      const command = steps[at](commands[at]);
      recordable &&= command.parts !== undefined;
      if (command === commands[at]) continue;
      commands[at] = command;
      changed = true;
      if (this.#replay) this.#replay.current = false;
    }
    this.#changes = changed ? this.#changes + 1 : 0;
    // Recording costs more than launching, so it does not pay while a value changes at every replay.
    if (recordable && this.#changes < 2) this.#replayOn(engine.stream).enqueue(engine, commands);
    else for (const command of commands) command.run();
  }

  #replayOn(stream: Stream): Replay {
    if (this.#replay?.stream !== stream) {
      this.#release?.();
      this.#replay = new Replay(stream);
      this.#release = this.#engine.own(this, this.#replay);
    }
    return this.#replay;
  }

  #leave(): void {
    if (--this.#users === 0) for (const one of this.#temporaries.splice(0)) one.free();
  }

  free(): void {
    if (this.#steps) this.#leave();
    this.#release?.();
    this.#steps = this.#replay = this.#release = undefined;
    this.#commands = [];
    this.#calls = [];
  }

  [DISPOSE](): void {
    this.free();
  }
}

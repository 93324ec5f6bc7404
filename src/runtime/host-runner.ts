/** Runs a variant on a device whose launch is one call. */
import type { Compiled } from '../compiler/compile.ts';
import { Contents } from '../data/contents.ts';
import { type Entry, OUT_OF_MEMORY, type Started } from '../device/artifact.ts';
import { watchLengths } from '../device/claims.ts';
import type { HostDriver } from '../device/driver.ts';
import type { Engine, Job } from '../device/engine.ts';
import type { Epoch, Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import type { Label } from '../device/timer.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { Scalar } from '../ir/nodes.ts';
import { isBig } from '../ir/types.ts';
import { isShared, type TypedArray } from '../ir/views.ts';
import { DeviceRunner, hostArrayOf, type Operand, usersArraysOf } from './runner.ts';
import { Staged } from './staging.ts';

export class HostRunner extends DeviceRunner {
  readonly entry: Entry;
  private readonly words = new BigInt64Array(this.exchange.buffer);
  private attempted: Started | undefined;

  constructor(engine: Engine, driver: HostDriver, compiled: Compiled, label: Label, meanwhile?: () => void) {
    super(engine, compiled, label);
    const log = (site: number): void => this.outcomes.print(site, this.valuesAt(site));
    this.entry = driver.load(compiled.artifact, log, meanwhile);
  }

  private valuesAt(site: number): readonly Scalar[] {
    const { sites, outputs } = this.compiled.artifact;
    return (
      this.entry.values ??
      sites[site].types.map((type, n) => {
        if (!isBig(type))
          return type === 'bool' ? this.exchange[outputs + n] !== 0 : this.exchange[outputs + n];
        return type === 'u64' ? BigInt.asUintN(64, this.words[outputs + n]) : this.words[outputs + n];
      })
    );
  }

  /** The result of the launch that has just ended with this status. Throws its fault. */
  resultAt(status: number): unknown {
    if (status === OUT_OF_MEMORY)
      throw new DeviceError("There is not enough memory for the kernel's own arrays.");
    return this.outcomes.resultAt(status, this.valuesAt(status));
  }

  private arraysOf(inputs: Float64Array, operands: readonly Operand[]): TypedArray[] {
    if (inputs !== this.exchange) this.exchange.set(inputs);
    return operands.map((one) => (one instanceof Contents ? one.view! : hostArrayOf(one)));
  }

  private conclude(status: number, operands: readonly Operand[]): unknown {
    if (!this.resident) {
      const uses = this.compiled.artifact.arrays;
      operands.forEach((one, n) => uses[n].written && one instanceof Staged && one.restore());
    }
    return this.resultAt(status);
  }

  private run(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): unknown {
    const arrays = this.arraysOf(inputs, operands);
    const end = this.engine.timer?.begin(stream, this.label);
    const status = this.entry(this.exchange, ...arrays);
    end?.();
    return this.conclude(status, operands);
  }

  /**
   * Starts an awaited launch on an idle device whose entry copies host arrays, and gives its status if it has ended. If not,
   * `launch` must follow at once, and takes it over.
   */
  attempt(arrays: readonly TypedArray[]): number | undefined {
    const started = this.entry.start!(this.exchange, arrays, []);
    return typeof started === 'number' ? started : void (this.attempted = started);
  }

  /** As `run`, but leaves this thread free if the entry can. */
  private *runAside(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Steps<unknown> {
    if (!this.entry.start) return this.run(stream, inputs, operands);
    const arrays = this.arraysOf(inputs, operands);
    const end = this.engine.timer?.begin(stream, this.label);
    const requireSame = watchLengths(operands.flatMap(usersArraysOf));
    const lent = operands.map((one) => ArrayBuffer.isView(one) && !isShared(one));
    const started = this.attempted ?? this.entry.start(this.exchange, arrays, lent);
    this.attempted = undefined;
    if (typeof started !== 'number')
      yield { done: false, blocks: true, wait: () => started.ready, waitSync() {} };
    const status = typeof started === 'number' ? started : started.finish();
    end?.();
    requireSame();
    return this.conclude(status, operands);
  }

  override get queuesAtOnce(): boolean {
    return !this.entry.start || this.entry.pace !== undefined;
  }

  override queued(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Steps<unknown> {
    return this.queuesAtOnce
      ? super.queued(stream, inputs, operands)
      : this.runAside(stream, inputs, operands);
  }

  queue(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): void {
    try {
      this.run(stream, inputs, operands);
    } catch (error) {
      this.engine.defer(error);
    }
  }

  *job(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Job<unknown> {
    const epoch = stream.seal(true);
    stream.poll();
    try {
      return this.finish(epoch, yield* this.runAside(stream, inputs, operands));
    } catch (error) {
      epoch.fault = error;
      return this.finish(epoch, undefined);
    }
  }

  private *finish(epoch: Epoch, result: unknown): Steps<unknown> {
    yield* this.engine.settle(epoch);
    return result;
  }
}

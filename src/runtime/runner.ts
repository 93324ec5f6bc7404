/** A compiled variant on its device: puts each launch in order with the work before it, however it is waited for. */
import type { Compiled } from '../compiler/compile.ts';
import { Contents } from '../data/contents.ts';
import { type Claim, claimOf, rivalsOf, unlessResized } from '../device/claims.ts';
import type { CommandParts } from '../device/command.ts';
import { type Engine, type Job, once, type Screen } from '../device/engine.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps, Task } from '../device/task.ts';
import type { Label } from '../device/timer.ts';
import { CompileError, DeviceError } from '../diagnostics/errors.ts';
import { isCaptured, isResident } from '../ir/signature.ts';
import type { TypedArray } from '../ir/views.ts';
import { Outcomes } from './outcomes.ts';
import { Staged } from './staging.ts';

/** What a launcher gives, having run nothing, when the arguments or captures need another variant. */
export const MISS = Symbol('miss');

/** What stands for each of `Artifact.arrays` in one launch. */
export type Operand = TypedArray | Staged | Contents;

/** A function runs nothing, and is handed the launch. Its inputs are in the runner's `exchange` until the next one. */
export type Mode = 'await' | 'sync' | 'enqueue' | ((runner: Runner, operands: Operand[]) => unknown);

/** The variants of a kernel, whether they are compiled as needed or come from a module. */
export interface Launchable {
  launch(args: readonly unknown[], mode: Mode): unknown;
}

export const hostArrayOf = (operand: TypedArray | Staged): TypedArray =>
  operand instanceof Staged ? operand.elements : operand;

export const usersArraysOf = (operand: Operand): readonly (TypedArray | number[])[] =>
  operand instanceof Contents ? [] : operand instanceof Staged ? operand.arrays : [operand];

/**
 * For steps that do not start at the call. The launch was checked against the lengths that its host arrays had then.
 * Lists are copied again if an earlier launch may have written them since.
 */
export function later<Result>(
  operands: readonly Operand[],
  refresh: boolean,
  steps: Steps<Result>,
): Steps<Result> {
  function* refreshed(): Steps<Result> {
    if (refresh) for (const operand of operands) if (operand instanceof Staged) operand.refresh();
    return yield* steps;
  }
  return unlessResized(operands.flatMap(usersArraysOf), refreshed());
}

export abstract class Runner {
  readonly compiled: Compiled;
  readonly exchange: Float64Array;
  readonly label: Label;

  constructor(compiled: Compiled, label: Label) {
    this.compiled = compiled;
    this.exchange = new Float64Array(new ArrayBuffer(8 * compiled.artifact.slots));
    this.label = label;
  }

  /** What its variants are counted by. */
  abstract readonly place: object;
  /** True once it will never launch again. */
  abstract readonly expired: boolean;
  abstract launch(mode: Mode, operands: Operand[]): unknown;
  abstract start(inputs: Float64Array, operands: readonly Operand[]): Task;

  claimsOf(operands: readonly Operand[]): Claim[] {
    const { arrays } = this.compiled.artifact;
    return operands.flatMap((operand, n) =>
      usersArraysOf(operand).map((one) => claimOf(one, arrays[n].written)),
    );
  }
}

export abstract class DeviceRunner extends Runner {
  readonly engine: Engine;
  /** True if every array that the code uses is a device array. */
  readonly resident: boolean;
  protected readonly outcomes: Outcomes;
  readonly uses: Parameters<Screen>[1];
  private readonly refusal: (() => Error) | undefined;

  constructor(engine: Engine, compiled: Compiled, label: Label) {
    super(compiled, label);
    const { artifact, signature } = compiled;
    this.engine = engine;
    this.resident = artifact.arrays.every(({ binding }) => isResident(signature.bindings[binding].path));
    this.uses = artifact.arrays.map(({ binding, written }) => ({
      name: signature.bindings[binding].path.name,
      written,
    }));
    this.outcomes = new Outcomes(artifact.sites);
    const onHost = signature.bindings.find(
      ({ path }, n) =>
        !isResident(path) &&
        (!isCaptured(path) || artifact.arrays.some((one) => one.binding === n && one.written)),
    );
    if (onHost) this.refusal = () => hostArrayError(onHost.path.name);
    else if (artifact.plan?.readsBack) this.refusal = () => readBackError(compiled, engine);
  }

  /** Queues a launch that writes no host array, and leaves its fault for the next wait. */
  abstract queue(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): void;
  abstract job(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Job<unknown>;

  /** False if a queued launch may hold the device for a while, as the steps of `queued`. */
  get queuesAtOnce(): boolean {
    return true;
  }

  queued(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Steps<unknown> {
    return once(() => this.queue(stream, inputs, operands));
  }

  /** A launch in the form that a driver can record, if it has one. */
  partsOf?(inputs: Float64Array, operands: readonly Operand[]): CommandParts | undefined;

  get place(): Engine {
    return this.engine;
  }

  get expired(): boolean {
    return this.engine.closed;
  }

  launch(mode: Mode, operands: Operand[]): unknown {
    this.engine.requireOpen();
    this.engine.screen?.(operands, this.uses);
    if (mode === 'enqueue') return this.enqueue(this.exchange, operands);
    if (typeof mode === 'function') return mode(this, operands);
    if (mode === 'await') return this.start(this.exchange, operands).promise();
    const rivals = rivalsOf(this.claimsOf(operands));
    return this.engine.block(this.jobAfter(rivals, this.exchange, operands), rivals);
  }

  start(inputs: Float64Array, operands: readonly Operand[]): Task {
    this.engine.requireOpen();
    const claims = this.claimsOf(operands);
    const rivals = rivalsOf(claims);
    return this.engine.start(this.jobAfter(rivals, inputs, operands), rivals, claims);
  }

  private jobAfter(
    rivals: readonly Task[],
    inputs: Float64Array,
    operands: readonly Operand[],
  ): Job<unknown> {
    const { engine } = this;
    if (!engine.held && rivals.length === 0) return this.job(engine.stream, inputs, operands);
    return later(operands, rivals.length > 0, this.job(engine.stream, inputs.slice(), operands));
  }

  requireQueueable(): void {
    if (this.refusal) throw this.refusal();
  }

  enqueue(inputs: Float64Array, operands: readonly Operand[]): void {
    this.requireQueueable();
    const { engine } = this;
    if (this.resident && !engine.held && this.queuesAtOnce) this.queue(engine.stream, inputs, operands);
    else this.enqueueInTurn(inputs, operands);
  }

  /** A captured table is read at the call, unless an earlier launch has still to write it. */
  private enqueueInTurn(inputs: Float64Array, operands: readonly Operand[]): void {
    const { engine } = this;
    const { stream } = engine;
    const rivals = rivalsOf(this.claimsOf(operands));
    if (rivals.length === 0 && !engine.held && this.queuesAtOnce) return this.queue(stream, inputs, operands);
    const copy = inputs.slice();
    const kept = rivals.length > 0 ? operands : operands.map(snapshotOf);
    const steps = this.queued(stream, copy, kept);
    engine.detach(rivals.length > 0 ? later(kept, true, steps) : steps, rivals);
  }
}

const snapshotOf = (operand: Operand): Operand =>
  ArrayBuffer.isView(operand)
    ? (Reflect.apply(Int8Array.prototype.slice, operand, []) as TypedArray)
    : operand;

function hostArrayError(name: string): DeviceError {
  return new DeviceError(
    `\`enqueue\` takes device arrays only, and \`${name}\` is a host array.\n` +
      '  Upload it with `device.from`, or call the kernel and await it.',
  );
}

function readBackError({ artifact }: Compiled, { name }: Engine): CompileError {
  const span = artifact.sites.findLast((site) => site.span)?.span;
  return new CompileError(
    `This kernel cannot be queued on \`${name}\`: what it runs next depends on data that must be read back.`,
    {
      span: span && 'fn' in span ? { fn: span.fn, start: 0, end: 1 } : span,
      hint: 'Call the kernel and await it, or make its loops and branches around `parallel` depend only on scalars.',
    },
  );
}

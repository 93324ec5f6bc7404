/** Runs a variant on a GPU: stages its host arrays, lets its plan queue the dispatches, and reads the outcome. */
import type { Compiled } from '../compiler/compile.ts';
import { Contents } from '../data/contents.ts';
import { bundleBytes, copiesMapping, withBundle } from '../device/bundles.ts';
import { bytesOf } from '../device/bytes.ts';
import { watchLengths } from '../device/claims.ts';
import type { CommandParts } from '../device/command.ts';
import type { GpuDriver, Module } from '../device/driver.ts';
import type { Engine, Job } from '../device/engine.ts';
import {
  type BufferUse,
  type Dispatch,
  PARAMETERS,
  type Plan,
  type PlanFunction,
  type PlanLaunch,
  START_BYTES,
} from '../device/plan.ts';
import type { Allocation } from '../device/pool.ts';
import type { Block, GpuQueue } from '../device/queue.ts';
import { type Epoch, type Stream, Usage } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import type { Label } from '../device/timer.ts';
import { decode, type Workspace, workspaceOf } from '../device/workspace.ts';
import type { Scalar } from '../ir/nodes.ts';
import { DeviceRunner, hostArrayOf, type Operand, usersArraysOf } from './runner.ts';
import { Staged } from './staging.ts';

const COPY_IN = { name: 'copy in', kind: 'copy' } as const;
const COPY_OUT = { name: 'copy out', kind: 'copy' } as const;

/** What a dispatch needs of an array, whether that is a device array or the copy of a host array. */
type Bound = { readonly allocation: Allocation; readonly start?: number };

const NO_ARRAYS: readonly Bound[] = [];

let lastVariant = 0;

export class PlanRunner extends DeviceRunner implements PlanLaunch {
  readonly parameters: DataView;
  private readonly words: Uint32Array;
  private readonly plan: Plan;
  private readonly script: PlanFunction;
  private readonly module: Module;
  private readonly usage = new Usage();
  private readonly variant = ++lastVariant;
  /** The scratch buffers that some dispatch binds, and whether one binds the status buffer. */
  private readonly scratch: readonly number[];
  private readonly reports: boolean;
  private readonly bundling: readonly Dispatch[];
  /** For each dispatch, a list to hand to the driver. */
  private readonly buffers: Block[][];
  /** The launch whose plan is running. */
  private workspace: Workspace | undefined;
  private arrays = NO_ARRAYS;
  private ending: readonly Scalar[] | undefined;

  constructor(engine: Engine, driver: GpuDriver, compiled: Compiled, label: Label) {
    super(engine, compiled, label);
    const plan = (this.plan = compiled.artifact.plan!);
    const uses = plan.dispatches.flatMap(({ buffers, bundle = [] }) => [...buffers, ...bundle]);
    this.bundling = plan.dispatches.filter(({ bundle }) => bundle);
    this.scratch = [...new Set(uses.flatMap(({ source, index }) => (source === 'scratch' ? index : [])))];
    this.reports = uses.some(({ source }) => source === 'status');
    this.buffers = plan.dispatches.map(() => []);
    this.words = new Uint32Array(
      plan.dispatches.reduce<number>((most, one) => Math.max(most, one.words), PARAMETERS.own),
    );
    this.words[PARAMETERS.variant] = this.variant;
    this.parameters = new DataView(this.words.buffer);
    // oxlint-disable-next-line no-eval
    this.script = (0, eval)(plan.host);
    this.module = driver.load(compiled.artifact);
    engine.own(this, this.module, this.usage);
  }

  private readonly blockOf = ({ source, index }: BufferUse): Block => {
    const { scratch, status } = this.workspace!;
    return (
      source === 'array' ? this.arrays[index].allocation : source === 'scratch' ? scratch[index] : status
    )!.block;
  };

  dispatch(dispatch: number, groups: number): void {
    const queue = this.workspace!.stream.queue as GpuQueue;
    const planned = this.plan.dispatches[dispatch];
    const [pipeline, buffers] = [this.module.pipelines[dispatch], this.buffers[dispatch]];
    for (let at = 0; at < planned.buffers.length; at++) buffers[at] = this.blockOf(planned.buffers[at]);
    if (planned.starts) this.writeStarts(planned, planned.starts);
    if (!planned.bundle) return queue.dispatch(pipeline, groups, buffers, this.words);
    withBundle(queue, planned, this.blockOf, this.words, () =>
      queue.dispatch(pipeline, groups, buffers, this.words),
    );
  }

  private writeStarts({ words, bundle }: Dispatch, starts: readonly number[]): void {
    const first = words - (bundle?.length ?? 0) - starts.length;
    for (let at = 0; at < starts.length; at++)
      this.words[first + at] = this.arrays[starts[at]].start! / START_BYTES;
  }

  end(site: number, values: readonly Scalar[]): number {
    this.ending = values;
    return site;
  }

  /** The stream's workspace, with the buffers that this plan needs. It may allocate, so it comes before `use`. */
  private provide(stream: Stream, inputs: Float64Array): Workspace {
    const known = this.workspace;
    const workspace = known?.stream === stream ? known : workspaceOf(this.engine, stream);
    workspace.provide(this.plan, inputs, this.scratch, this.reports);
    return workspace;
  }

  /** A bundle's size follows from the blocks of the launch. */
  private provideBundles(workspace: Workspace, arrays: readonly Bound[]): void {
    [this.workspace, this.arrays] = [workspace, arrays];
    for (const one of this.bundling) {
      for (const { source, index } of one.bundle!)
        if (source === 'array' && arrays[index].allocation.giveBack)
          throw copiesMapping(one, this.uses[index].name);
      workspace.reserve(
        one.buffers.at(-1)!.index,
        bundleBytes(one, this.blockOf, this.engine.driver.capabilities.arrayBytes),
      );
    }
  }

  /** Says that this launch's dispatches come next. */
  private use(workspace: Workspace, arrays: readonly Bound[]): void {
    const { stream } = workspace;
    const uses = this.compiled.artifact.arrays;
    if (this.bundling.length > 0) this.provideBundles(workspace, arrays);
    for (let at = 0; at < uses.length; at++) stream.use(arrays[at].allocation, uses[at].written);
    if (this.usage.latest !== stream.epoch) {
      stream.use(this.usage, false);
      if (this.plan.faults || this.plan.logs) workspace.variants.set(this.variant, this.outcomes);
    }
    workspace.use(this.plan, this.scratch);
  }

  /** Starts the plan, which queues all its dispatches unless it reads back. */
  private issue(
    workspace: Workspace,
    inputs: Float64Array,
    arrays: readonly Bound[],
  ): ReturnType<PlanFunction> {
    this.workspace = workspace;
    this.arrays = arrays;
    this.ending = undefined;
    this.words[PARAMETERS.serial] = workspace.nextSerial();
    return this.script(this, inputs);
  }

  /** Gives each host array a block, which goes in `staged`, and copies in those whose elements matter. */
  private stage(stream: Stream, operands: readonly Operand[], staged: Allocation[]): readonly Bound[] {
    const { pool, timer } = this.engine;
    const arrays = operands.map((operand): Bound => {
      if (operand instanceof Contents) return operand;
      staged.push(pool.allocate(hostArrayOf(operand).byteLength, 'device'));
      return { allocation: staged.at(-1)! };
    });
    this.compiled.artifact.arrays.forEach(({ overwritten }, n) => {
      const operand = operands[n];
      if (operand instanceof Contents || overwritten || hostArrayOf(operand).byteLength === 0) return;
      stream.use(arrays[n].allocation, true);
      const end = timer?.begin(stream, COPY_IN);
      stream.queue.write(arrays[n].allocation.block, 0, bytesOf(hostArrayOf(operand)));
      end?.();
    });
    return arrays;
  }

  private copyOut(stream: Stream, operands: readonly Operand[], arrays: readonly Bound[]): void {
    this.compiled.artifact.arrays.forEach(({ written }, n) => {
      const operand = operands[n];
      if (operand instanceof Contents || !written || hostArrayOf(operand).byteLength === 0) return;
      const end = this.engine.timer?.begin(stream, COPY_OUT);
      stream.queue.read(arrays[n].allocation.block, 0, bytesOf(hostArrayOf(operand)));
      end?.();
    });
  }

  private queueBound(workspace: Workspace, inputs: Float64Array, arrays: readonly Bound[]): void {
    this.use(workspace, arrays);
    const end = this.engine.timer?.begin(workspace.stream, this.label);
    const fault = this.issueAll(workspace, inputs, arrays);
    end?.();
    if (fault) this.engine.defer(fault);
  }

  override partsOf(inputs: Float64Array, operands: readonly Operand[]): CommandParts | undefined {
    if (!this.resident) return undefined;
    const arrays = operands as Contents[];
    let workspace: Workspace;
    return {
      provide: (stream) => this.provideBundles((workspace = this.provide(stream, inputs)), arrays),
      stopsAtFault: this.reports && this.plan.faults,
      use: () => this.use(workspace, arrays),
      issue: () => this.issueAll(workspace, inputs, arrays),
    };
  }

  /** Runs a plan that does not read back. Gives the fault that it ends with, if the scalars alone show one. */
  private issueAll(workspace: Workspace, inputs: Float64Array, arrays: readonly Bound[]): Error | undefined {
    const site = this.issue(workspace, inputs, arrays) as number;
    this.arrays = NO_ARRAYS;
    const { kind } = this.compiled.artifact.sites[site];
    return kind === 'return' || !this.ending ? undefined : this.outcomes.faultAt(site, this.ending);
  }

  queue(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): void {
    const workspace = this.provide(stream, inputs);
    if (this.resident) return this.queueBound(workspace, inputs, operands as Contents[]);
    const staged: Allocation[] = [];
    try {
      this.queueBound(workspace, inputs, this.stage(stream, operands, staged));
    } finally {
      for (const allocation of staged) this.engine.pool.free(allocation);
    }
  }

  private readState({ stream, scratch }: Workspace, bytes: number): DataView {
    const state = new Uint8Array(bytes);
    if (bytes > 0) stream.queue.read(scratch[0]!.block, 0, state);
    return new DataView(state.buffer);
  }

  *job(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Job<unknown> {
    const { engine } = this;
    const workspace = this.provide(stream, inputs);
    const staged: Allocation[] = [];
    const written = operands.filter((_, n) => this.compiled.artifact.arrays[n].written);
    const requireSame = watchLengths(written.flatMap(usersArraysOf));
    try {
      const arrays = this.stage(stream, operands, staged);
      this.use(workspace, arrays);
      const end = engine.timer?.begin(stream, this.label);
      let site: number;
      try {
        const started = this.issue(workspace, inputs, arrays);
        site = typeof started === 'number' ? started : yield* this.readBack(workspace, arrays, started);
      } finally {
        this.arrays = NO_ARRAYS;
        end?.();
      }
      requireSame();
      const values = this.ending ?? this.readState(workspace, 8 * this.outcomes.typesAt(site).length);
      this.copyOut(stream, operands, arrays);
      return this.finish(stream.seal(true), operands, site, values, requireSame);
    } finally {
      for (const allocation of staged) engine.pool.free(allocation);
    }
  }

  private *readBack(
    workspace: Workspace,
    arrays: readonly Bound[],
    plan: Generator<number, number, DataView>,
  ): Steps<number> {
    let step = plan.next();
    while (!step.done) {
      const state = this.readState(workspace, step.value);
      yield* this.engine.settle(workspace.stream.seal(true));
      this.use(workspace, arrays);
      step = plan.next(state);
    }
    return step.value;
  }

  private *finish(
    epoch: Epoch,
    operands: readonly Operand[],
    site: number,
    values: readonly Scalar[] | DataView,
    requireSame: () => void,
  ): Steps<unknown> {
    yield* this.engine.settle(epoch);
    requireSame();
    const uses = this.compiled.artifact.arrays;
    operands.forEach((one, n) => uses[n].written && one instanceof Staged && one.restore());
    const { outcomes } = this;
    return outcomes.resultAt(
      site,
      values instanceof DataView ? decode(values, 0, outcomes.typesAt(site)) : values,
    );
  }
}

/**
 * Runs a variant that takes fields of a tree with pools. When a launch's turn comes, its pools grow by what the earlier launches left in them,
 * and it is bound to the buffers that result. So launches that are queued, or in a graph, get the room that awaited ones do.
 */
import type { Compiled } from '../compiler/compile.ts';
import { Part, type TreeStore } from '../data/tree-store.ts';
import type { CommandParts } from '../device/command.ts';
import type { Job } from '../device/engine.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { InternalError } from '../diagnostics/errors.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Scalar } from '../ir/nodes.ts';
import { evaluate } from '../ir/ops.ts';
import { MAX_LENGTH } from '../ir/types.ts';
import { DeviceRunner, later, type Operand } from './runner.ts';

type Launch<Result> = (inputs: Float64Array, operands: readonly Operand[]) => Steps<Result>;
type Formula = (inputs: Float64Array, operands: readonly Operand[]) => Scalar;

/** What must be worked out again in a launch's turn, because it depends on the sizes of pools. */
class Sizes {
  /** The variant, with a further input for each value of the call that those depend on too. */
  readonly compiled: Compiled;
  private readonly inputs: (readonly [slot: number, formula: Formula])[];
  private readonly assumptions: Formula[];

  constructor(compiled: Compiled) {
    const { artifact, signature } = compiled;
    const treeOf = (binding: number): number | undefined => {
      const { expectation } = signature.bindings[binding].path;
      return expectation.kind === 'field' ? expectation.block : undefined;
    };
    const operandFor = (binding: number): number =>
      treeOf(binding) === undefined
        ? -1
        : artifact.arrays.findIndex((use) => treeOf(use.binding) === treeOf(binding));
    const known = new Map<HostExpression, boolean>();
    const isLate = (one: HostExpression): boolean => {
      if (!known.has(one))
        known.set(
          one,
          one.kind === 'length' ? operandFor(one.binding) >= 0 : 'args' in one && one.args.some(isLate),
        );
      return known.get(one)!;
    };
    const inputs = [...compiled.inputs];
    const formulaOf = (one: HostExpression): Formula => {
      if (one.kind === 'constant') return () => one.sample;
      if (one.kind === 'known') return formulaOf(one.args[0]);
      if (one.kind === 'length' && isLate(one)) {
        const [at, { part }] = [operandFor(one.binding), signature.bindings[one.binding]];
        return (_, operands) => {
          const { parts, arrangement } = (operands[at] as Part).store.block;
          return typeof part === 'number' ? parts[part].length : arrangement.pools[one.axis!].step;
        };
      }
      if (one.kind === 'operation' && isLate(one)) {
        const args = one.args.map(formulaOf);
        return (given, operands) =>
          evaluate(
            one.op,
            args.map((arg) => arg(given, operands)),
          );
      }
      const slot = inputs.push({ expression: one, big: false }) - 1;
      return (given) => given[slot];
    };
    this.inputs = compiled.inputs.flatMap(({ expression }, slot) =>
      isLate(expression) ? [[slot, formulaOf(expression)] as const] : [],
    );
    this.assumptions = compiled.assumptions.filter(isLate).map(formulaOf);
    const [outputs, slots] = [inputs.length, inputs.length];
    this.compiled = { ...compiled, inputs, artifact: { ...artifact, outputs, slots } };
  }

  /** Brings some inputs up to date. */
  update(inputs: Float64Array, operands: readonly Operand[]): void {
    if (!this.assumptions.every((holds) => holds(inputs, operands)))
      throw new InternalError('A kernel was compiled for the size of a pool.');
    for (const [slot, formula] of this.inputs) inputs[slot] = Number(formula(inputs, operands));
  }
}

const isTable = (operand: Operand): operand is Part & { readonly pool: number } =>
  operand instanceof Part && operand.pool !== undefined;

const latestOf = (operand: Operand): Operand =>
  operand instanceof Part ? operand.store.block.parts[operand.region] : operand;

export class TreeRunner extends DeviceRunner {
  private readonly inner: DeviceRunner;
  private readonly sizes: Sizes;

  constructor(inner: DeviceRunner, sizes = new Sizes(inner.compiled)) {
    super(inner.engine, sizes.compiled, inner.label);
    this.inner = inner;
    this.sizes = sizes;
  }

  /** The most blocks that a launch can take from the pool whose table is one of its arrays. */
  private demandOn(array: number, inputs: Float64Array, operands: readonly Operand[]): number {
    const { arrays, plan } = this.compiled.artifact;
    if (!plan?.demands) return MAX_LENGTH;
    const usedIn = (table: number): number => {
      const { store, pool } = operands[table] as Part;
      return arrays[table].written ? MAX_LENGTH : store.mostUsed(pool!);
    };
    const terms = plan.demands.filter((one) => one.array === array);
    const sum = terms.reduce(
      (total, { slot, per }) => total + inputs[slot] * (per === undefined ? 1 : usedIn(per)),
      0,
    );
    return sum < MAX_LENGTH ? sum : MAX_LENGTH;
  }

  /** The same for each pool of each tree whose tables the launch writes. */
  private demandsOf(inputs: Float64Array, operands: readonly Operand[]): Map<TreeStore, number[]> {
    const demands = new Map<TreeStore, number[]>();
    operands.forEach((operand, n) => {
      if (!this.isTaking(operand, n)) return;
      const { store, pool } = operand;
      const none = store.block.arrangement.pools.map(() => 0);
      demands.set(store, (demands.get(store) ?? none).with(pool!, this.demandOn(n, inputs, operands)));
    });
    return demands;
  }

  private isTaking(operand: Operand, array: number): operand is Part {
    return this.compiled.artifact.arrays[array].written && isTable(operand);
  }

  private *around<Result>(
    stream: Stream,
    given: Float64Array,
    operands: readonly Operand[],
    launch: Launch<Result>,
  ): Steps<Result> {
    const [inputs, demands] = [given.slice(), this.demandsOf(given, operands)];
    const bound = this.bound(inputs, operands, launch);
    const rest = this.resident ? bound : later(operands, false, bound);
    for (const [store, most] of demands) yield* store.makeRoom(stream, most);
    try {
      return yield* rest;
    } finally {
      for (const [store, most] of demands) store.observe(stream, most);
    }
  }

  private *bound<Result>(
    inputs: Float64Array,
    operands: readonly Operand[],
    launch: Launch<Result>,
  ): Steps<Result> {
    for (const one of operands) if (isTable(one)) one.store.tend(one.pool);
    return yield* launch(...this.rebound(inputs, operands));
  }

  /** For the buffers as they are now. It changes `inputs`. */
  private rebound(inputs: Float64Array, operands: readonly Operand[]): [Float64Array, Operand[]] {
    this.sizes.update(inputs, operands);
    return [inputs.subarray(0, this.inner.compiled.artifact.outputs), operands.map(latestOf)];
  }

  /** Only a GPU can have to be waited for. */
  override get queuesAtOnce(): boolean {
    return this.inner.queuesAtOnce && !this.compiled.artifact.plan;
  }

  /** What `around` does, where nothing has to be waited for. */
  queue(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): void {
    const [{ inner }, { arrays, outputs }] = [this, this.compiled.artifact];
    let isCurrent = outputs === inner.compiled.artifact.outputs;
    for (let n = 0; n < operands.length; n++) {
      const one = operands[n];
      if (!isTable(one)) continue;
      if (arrays[n].written) one.store.grow(stream);
      one.store.tend(one.pool);
    }
    for (let n = 0; n < operands.length; n++) isCurrent &&= operands[n] === latestOf(operands[n]);
    if (isCurrent) inner.queue(stream, inputs, operands);
    else inner.queue(stream, ...this.rebound(inputs.slice(), operands));
    for (let n = 0; n < operands.length; n++) {
      const one = operands[n];
      if (arrays[n].written && isTable(one)) one.store.observe(stream, []);
    }
  }

  override queued(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Steps<unknown> {
    return this.around(stream, inputs, operands, (...bound) => this.inner.queued(stream, ...bound));
  }

  job(stream: Stream, inputs: Float64Array, operands: readonly Operand[]): Job<unknown> {
    return this.around(stream, inputs, operands, (...bound) => this.inner.job(stream, ...bound));
  }

  /** A driver's recording has no place between its launches for a pool to grow. */
  override partsOf(inputs: Float64Array, operands: readonly Operand[]): CommandParts | undefined {
    const mayGrow = operands.some((one, n) => this.isTaking(one, n) && one.store.canGrow);
    return mayGrow ? undefined : this.inner.partsOf?.(inputs, operands);
  }
}

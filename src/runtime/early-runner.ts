/**
 * Serves launches while the default device is still opening. Scalars and captures are read at the call, so the variant
 * is compiled at once, for what every device of that kind can do.
 */
import type { Compiled } from '../compiler/compile.ts';
import { hold, rivalsOf } from '../device/claims.ts';
import type { Job } from '../device/engine.ts';
import { cannotBlock } from '../device/stream.ts';
import { type Steps, Task } from '../device/task.ts';
import type { Label } from '../device/timer.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { Opening } from './kinds.ts';
import { loadOn } from './load.ts';
import { type DeviceRunner, later, MISS, type Mode, type Operand, Runner } from './runner.ts';

export class EarlyRunner extends Runner {
  readonly place: Opening;
  private loaded: DeviceRunner | undefined;

  constructor(opening: Opening, compiled: Compiled, label: Label) {
    super(compiled, label);
    this.place = opening;
  }

  get expired(): boolean {
    return this.place.task.done;
  }

  launch(mode: Mode, operands: Operand[]): unknown {
    const { name } = this.place;
    if (this.expired) return MISS;
    if (mode === 'sync') throw cannotBlock(name);
    if (mode === 'enqueue')
      throw new DeviceError(
        `\`enqueue\` needs an open device and its arrays: \`await openDevice('${name}')\`.`,
      );
    return mode === 'await' ? this.start(this.exchange, operands).promise() : mode(this, operands);
  }

  start(inputs: Float64Array, operands: readonly Operand[]): Task {
    const claims = this.claimsOf(operands);
    const task = new Task(
      this.after(rivalsOf(claims), later(operands, true, this.job(inputs.slice(), operands))),
    );
    hold(task, claims);
    return task;
  }

  private *job(inputs: Float64Array, operands: readonly Operand[]): Job<unknown> {
    return yield* this.loaded!.job(this.loaded!.engine.stream, inputs, operands);
  }

  private *after(rivals: readonly Task[], job: Job<unknown>): Steps<unknown> {
    const engine = yield* this.place.task.result();
    this.loaded ??= loadOn(engine, this.compiled, this.label);
    // It takes its turn before it waits for its rivals, or a later launch could hold the device and wait for this one.
    return yield* engine.start(job, rivals).result();
  }
}

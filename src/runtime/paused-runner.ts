/**
 * Serves one launch of a kernel whose compile waits for a page to fetch the passes for `bigint`. The launch takes its
 * arrays and its place in line at the call, and its inputs are worked out from what the compiler saw then.
 */
import type { Compiled, Pause } from '../compiler/compile.ts';
import { rivalsOf } from '../device/claims.ts';
import type { Engine, Job } from '../device/engine.ts';
import type { Task } from '../device/task.ts';
import type { Label } from '../device/timer.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Scalar } from '../ir/nodes.ts';
import { evaluate } from '../ir/ops.ts';
import { loadOn } from './load.ts';
import { later, MISS, type Mode, type Operand, Runner } from './runner.ts';

function cannotWait(): never {
  throw new DeviceError(
    'A page fetches the compiler for `bigint` when a kernel first needs it, and this call cannot wait.\n' +
      "  Await that first launch, or add `import 'isokernel/targets'`.",
  );
}

/** The inputs of the launch that a variant was compiled for, with fresh seeds. */
function sampledInputs({ artifact, inputs }: Compiled): Float64Array {
  const known = new Map<HostExpression, Scalar>();
  function compute(one: HostExpression): Scalar {
    if (one.kind === 'operation') return evaluate(one.op, one.args.map(valueOf));
    if (one.kind === 'known') return valueOf(one.args[0]);
    return one.kind === 'seed' ? (Math.random() * 2 ** 32) | 0 : one.sample;
  }
  const valueOf = (one: HostExpression): Scalar => known.get(one) ?? known.set(one, compute(one)).get(one)!;
  const exchange = new Float64Array(artifact.slots);
  inputs.forEach(({ expression, big }, slot) => {
    if (big) new BigInt64Array(exchange.buffer)[slot] = BigInt(valueOf(expression));
    else exchange[slot] = Number(valueOf(expression));
  });
  return exchange;
}

export class PausedRunner extends Runner {
  readonly place: Engine;
  expired = false;
  private readonly pause: Pause;

  constructor(engine: Engine, outline: Compiled, label: Label) {
    super(outline, label);
    this.place = engine;
    this.pause = outline.pause!;
    // The launch reports a failure, once it is its turn.
    this.pause.until.catch(() => {});
  }

  launch(mode: Mode, operands: Operand[]): unknown {
    if (this.expired) return MISS;
    this.expired = true;
    if (typeof mode === 'function') return mode(this, operands);
    return mode === 'await' ? this.start(this.exchange, operands).promise() : cannotWait();
  }

  start(_: Float64Array, operands: readonly Operand[]): Task {
    const claims = this.claimsOf(operands);
    return this.place.start(this.job(later(operands, true, this.run(operands))), rivalsOf(claims), claims);
  }

  private *job(rest: Job<unknown>): Job<unknown> {
    yield { done: false, blocks: false, wait: () => this.pause.until, waitSync: cannotWait };
    return yield* rest;
  }

  private *run(operands: readonly Operand[]): Job<unknown> {
    const [engine, compiled] = [this.place, this.pause.resume()];
    const outlined = this.compiled.artifact.arrays.map(({ binding }) => binding);
    const used = compiled.artifact.arrays.map(({ binding }) => operands[outlined.indexOf(binding)]);
    return yield* loadOn(engine, compiled, this.label).job(engine.stream, sampledInputs(compiled), used);
  }
}

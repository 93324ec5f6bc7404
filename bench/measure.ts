/** Checks and times one kernel for every contender, one contender at a time. */
import type { Case, Scale } from './case.ts';
import { assertAgrees } from './compare.ts';
import type { Contender, Trial } from './contenders/contender.ts';
import { plain } from './contenders/node.ts';

/** Contenders take turns this many times, so that a noisy moment does not fall on one alone. */
export const ROUNDS = 5;
/** A turn is long enough to wake sleeping threads and refill the caches before its best batch. */
const TURN_MILLISECONDS = 100;
/** A batch is long enough for the clock's resolution and cost not to matter. */
const BATCH_MILLISECONDS = 2;

export interface Measurement {
  readonly benchmark: Case;
  /** Milliseconds a call, by contender. Only a right answer earns a time. */
  readonly times: ReadonlyMap<string, number>;
  readonly failures: ReadonlyMap<string, string>;
}

/** Warms a trial up while sizing its batches, and returns what times one turn. */
async function calibrate(trial: Trial): Promise<() => Promise<number>> {
  let repeats = 1;
  let each = await trial.time(1, 2);
  while (repeats * each < BATCH_MILLISECONDS) {
    repeats = Math.ceil(Math.min(100 * repeats, (1.5 * BATCH_MILLISECONDS) / each));
    each = await trial.time(repeats, 2);
  }
  const batches = Math.ceil(TURN_MILLISECONDS / (repeats * each));
  return () => trial.time(repeats, batches);
}

export async function measure(
  benchmark: Case,
  scale: Scale,
  contenders: readonly Contender[],
  judge: Contender = plain,
): Promise<Measurement> {
  const inputs = benchmark.inputs(scale);
  const reference = await judge.prepare(benchmark, inputs);

  const trials = new Map<string, Trial>();
  const turns = new Map<string, () => Promise<number>>();
  const times = new Map<string, number>();
  const failures = new Map<string, string>();

  async function attempt(name: string, step: () => Promise<unknown>): Promise<void> {
    if (failures.has(name)) return;
    try {
      await step();
    } catch (error) {
      times.delete(name);
      failures.set(name, error instanceof Error ? error.message : String(error));
    }
  }

  for (const contender of contenders.filter((candidate) => candidate.has(benchmark))) {
    await attempt(contender.name, async () => {
      const trial = contender === judge ? reference : await contender.prepare(benchmark, inputs);
      if (!contender.yardstick) assertAgrees(reference.outcome, trial.outcome, benchmark.tolerance);
      trials.set(contender.name, trial);
    });
  }
  for (const [name, trial] of trials)
    await attempt(name, async () => turns.set(name, await calibrate(trial)));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, turn] of turns) {
      await attempt(name, async () => times.set(name, Math.min(await turn(), times.get(name) ?? Infinity)));
    }
  }
  return { benchmark, times, failures };
}

import { beforeAll, describe, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { report } from './report.js';
import { deviceSubject } from './subject.js';

const SEEDS = Array.from({ length: 100 }, (_, index) => index + 1);

/** Short, so that a broken compiler does not hold up the run. `run.js` shrinks for longer. */
const SHRINK_SECONDS = 5;

describe.each(['js', 'cpu'])('random kernels on %s agree with JavaScript', (device) => {
  let subject;
  beforeAll(async () => {
    subject = await deviceSubject(device);
  });

  test.each(SEEDS)('seed %i', async (seed) => {
    const outcome = await fuzz(subject, seed, SHRINK_SECONDS);
    if (!outcome.failure) return;
    throw new Error(
      `${await report(outcome)}\nnpx tsx test/fuzz/run.js --seed ${seed} --count 1 --device ${device}`,
    );
  });
});

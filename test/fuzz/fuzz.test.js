import { beforeAll, describe, test } from 'vitest';
import { briefly, withDevice } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { AHEAD_MILLISECONDS, compileAhead } from '../sycl.js';
import { fuzz, generate } from './fuzz.js';
import { render } from './program.js';
import { report } from './report.js';
import { deviceSubject, functionOf, OPTIONS } from './subject.js';

/** Short, so that a broken compiler does not hold up the run. `run.js` shrinks for longer. */
const SHRINK_SECONDS = 5;

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

function kernelOf(seed) {
  const { program, launches } = generate(seed);
  const { parameters, text } = render(program);
  const lists = launches.map((inputs) => parameters.map(({ name }) => inputs[name]));
  return { fn: functionOf(text), options: OPTIONS, launches: lists };
}

/** `mixed` more seeds have structs, and every other one of those has groups of many steps. */
function fuzzing(device, most, mixed = 0) {
  const seeds = briefly(Math.ceil(most / 2)) ?? most;
  describe(`random kernels on ${device} agree with JavaScript`, () => {
    let subject;
    if (device === 'sycl') beforeAll(() => compileAhead(upTo(seeds).map(kernelOf)), AHEAD_MILLISECONDS);
    beforeAll(async () => {
      subject = await deviceSubject(device);
    });

    test.each(upTo(seeds + mixed))('seed %i', async (seed) => {
      const features = { structs: seed > seeds, groups: seed > seeds && seed % 2 === 0 };
      const outcome = await fuzz(subject, seed, SHRINK_SECONDS, features);
      if (!outcome.failure) return;
      const flags = Object.keys(features).flatMap((name) => (features[name] ? ` --${name}` : []));
      throw new Error(
        `${await report(outcome)}\nnpm run fuzz -- --seed ${seed} --count 1 --device ${device}${flags.join('')}`,
      );
    });
  });
}

fuzzing('js', 90, 6);
fuzzing('cpu', 90, 8);
fuzzing('wasm', 90, 8);
withDouble('cuda', () => fuzzing('cuda', 18, 2));
// The second card of this double has waves of 32, and conformance runs on the first.
withDouble('hip', () => fuzzing('hip:1', 8));
await withDevice('webgpu', () => fuzzing('webgpu', 22, 3));
await withDevice('opengl', () => fuzzing('opengl', 25));
await withDevice('sycl', () => fuzzing('sycl', 20));

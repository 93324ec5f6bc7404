/** The variants that a module falls back on, which few of its other tests reach. */
import { expect, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { broadSubject, moduleSubject } from './module-subjects.js';

test.each([
  ['that assume nothing', () => broadSubject('wasm', 'types'), [203, 204, 205, 206]],
  ['of a module with the least samples', () => moduleSubject('wasm'), [1]],
])('random kernels agree with JavaScript in the variants %s', async (_, open, seeds) => {
  const subject = await open();
  for (const seed of seeds) expect((await fuzz(subject, seed, 0)).failure, `seed ${seed}`).toBeUndefined();
});

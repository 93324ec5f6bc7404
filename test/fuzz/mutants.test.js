import { openDevice } from 'isokernel';
import { expect, test } from 'vitest';
import { fuzzMutant } from './mutants.js';

const SEEDS = Array.from({ length: 12 }, (_, index) => index + 1);

test.each(SEEDS)('an edited conformance program agrees with JavaScript on cpu: seed %i', async (seed) => {
  expect((await fuzzMutant(await openDevice('cpu'), seed)).failure).toBeFalsy();
});

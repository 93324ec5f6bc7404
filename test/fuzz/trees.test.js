import { openDevice } from 'isokernel';
import { afterAll, expect, test } from 'vitest';
import { fuzzTree } from './trees.js';

const device = await openDevice('cpu');
afterAll(() => device.close());

test.each(Array.from({ length: 8 }, (_, index) => index + 1))(
  'a random kernel over a random tree agrees with the model on cpu: seed %i',
  async (seed) => expect((await fuzzTree(device, seed)).failure).toBeUndefined(),
);

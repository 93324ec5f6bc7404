import { beforeAll, expect, test } from 'vitest';
import { entriesOf, fuzzLoader, loaderSubject } from './loader.js';

let subject;
beforeAll(async () => {
  subject = await loaderSubject('js');
});

test('the undamaged module gets to the code of its five kernels and its graph', async () => {
  expect(await entriesOf(subject)).toEqual(Array(7).fill(true));
});

test('a damaged module works or gives a clear error', async () => {
  for (let seed = 1; seed <= 250; seed++)
    expect((await fuzzLoader(subject, seed)).failure, `seed ${seed}`).toBeUndefined();
});

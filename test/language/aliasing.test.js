import { CompileError, kernel, openDevice } from 'isokernel';
import { expect, test } from 'vitest';
import { ints } from '../conformance/inputs.js';
import { generate } from './aliasing.js';

const js = await openDevice('js');
const SEEDS = 200;

test('an alias is followed exactly, or refused if it comes from an earlier round', () => {
  let refused = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const text = generate(seed);
    const k = kernel(new Function(`return ${text}`)(), { uses: () => ({ Array, Int32Array }) }).on(js);
    try {
      for (let start = 0; start < 6; start++) {
        const x = ints(Int32Array, 23, 0, 9, start);
        expect(k.sync(x, start), `seed ${seed}: ${text}`).toEqual(k.fn(x, start));
      }
    } catch (error) {
      if (!(error instanceof CompileError && /round of a loop/.test(error.reason))) throw error;
      refused++;
    }
  }
  expect(refused).toBeLessThan(SEEDS / 5);
});

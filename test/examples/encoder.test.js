import { openDevice } from 'isokernel';
import { afterAll } from 'vitest';
import { encode } from '../../examples/encoder/encoder.ts';
import { fixtures } from '../ops/fixtures.js';

const device = await openDevice('js');
afterAll(() => device.close());

/** As the example runs it. The second replay must not build on the first. */
async function replayed(model, batch) {
  let result;
  const graph = device.graph(() => void (result = encode(model, batch)));
  graph.enqueue();
  graph.enqueue();
  graph.free();
  return result;
}

fixtures('encoder', () => device, { operators: { encode: replayed } });

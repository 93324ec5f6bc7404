/** What every device must do with its memory and its queue. A device joins with `memory(name)` in a test file. */
import { openDevice } from 'isokernel';
import { afterAll, beforeAll, describe } from 'vitest';
import { arrays } from './arrays.js';
import { buffers } from './buffers.js';
import { graphs } from './graphs.js';
import { launches } from './launches.js';
import { lifetimes } from './lifetimes.js';
import { ordering } from './ordering.js';
import { programs } from './programs.js';
import { streams } from './streams.js';
import { views } from './views.js';

/** `samples` is how many conformance programs to run on device arrays. */
export function memory(deviceName, { samples = 20 } = {}) {
  describe(`memory on the ${deviceName} device`, () => {
    let device;
    const use = () => device;

    beforeAll(async () => {
      device = await openDevice(deviceName);
    });
    afterAll(() => device?.close());

    for (const topic of [arrays, launches, ordering, graphs, streams, lifetimes, views, buffers])
      describe(topic.name, () => topic(use));
    describe('agrees with JavaScript when awaited, queued and replayed', () => programs(use, samples));
  });
}

/** What every device must do with layout trees. A device joins with `layouts(name)` in a test file. */
import { openDevice } from 'isokernel';
import { afterAll, beforeAll, describe } from 'vitest';
import { elements } from './elements.js';
import { pools } from './pools.js';
import { programs } from './programs.js';
import { transfers } from './transfers.js';

/** A device whose compiles are slow runs the common program in only the first few `layouts`. */
export function layouts(deviceName, options = {}) {
  describe(`layouts on the ${deviceName} device`, () => {
    let device;

    beforeAll(async () => {
      device = await openDevice(deviceName);
    });
    afterAll(() => device?.close());

    for (const topic of [programs, elements, pools, transfers])
      describe(topic.name, () => topic(() => device, options));
  });
}

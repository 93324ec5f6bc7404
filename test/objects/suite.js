/** What every device must do with structs, graphs and lists. A device joins with `objects(name)` in a test file. */
import { openDevice } from 'isokernel';
import { afterAll, beforeAll, describe } from 'vitest';
import { growth } from './growth.js';
import { kernels } from './kernels.js';
import { ordinary } from './ordinary.js';
import { sharing } from './sharing.js';
import { transfers } from './transfers.js';

/** A device whose compiles are slow runs only the first few `programs`, in some `layouts`. */
export function objects(deviceName, { programs = Infinity, layouts = ['aos', 'soa', 'plain'] } = {}) {
  describe(`objects on the ${deviceName} device`, () => {
    let device;

    beforeAll(async () => {
      device = await openDevice(deviceName);
    });
    afterAll(() => device?.close());

    const options = { programs, layouts, isBrief: programs < Infinity };
    for (const topic of [kernels, transfers, growth, ordinary, sharing])
      describe(topic.name, () => topic(() => device, options));
  });
}

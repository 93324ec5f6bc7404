/** What every device must do with images. A device joins with `images(name)` in a test file. */
import { openDevice } from 'isokernel';
import { afterAll, beforeAll, describe } from 'vitest';
import { handles } from './handles.js';
import { sampling } from './sampling.js';
import { tables } from './tables.js';
import { transfers } from './transfers.js';

/** To save time, a device may run `'some'` or `'few'` of the kernels. It still samples and stores every format in every mode. */
export function images(deviceName, { kernels = 'all' } = {}) {
  describe(`images on the ${deviceName} device`, () => {
    let device;

    beforeAll(async () => {
      device = await openDevice(deviceName);
    });
    afterAll(() => device?.close());

    for (const topic of [sampling, handles, transfers, ...(kernels === 'few' ? [] : [tables])])
      describe(topic.name, () =>
        topic(() => device, { isBrief: kernels !== 'all', isBare: kernels === 'few' }),
      );
  });
}

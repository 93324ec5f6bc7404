/** What the operators must do on every device. A device joins with `operators(name)` in a test file. */
import { openDevice } from 'isokernel';
import { afterAll, beforeAll, describe } from 'vitest';
import { calls } from './calls.js';
import { fixtures } from './fixtures.js';
import { linearCalls } from './linear-calls.js';
import { linearSizes } from './linear-sizes.js';
import { sizes } from './sizes.js';

/** `essential` leaves out all but a few cases, for a device that compiles slowly. */
export function operators(deviceName, options = {}) {
  describe(`operators on the ${deviceName} device`, () => {
    let device;
    const use = () => device;

    beforeAll(async () => {
      device = await openDevice(deviceName);
    });
    afterAll(() => device?.close());

    describe('linear', () => fixtures('linear', use, options));
    if (deviceName === 'js' || process.env.ISOKERNEL_THOROUGH)
      describe('linear, with each type and activation', () => fixtures('variety', use, options));
    describe('linear, on larger arrays', () => linearSizes(use, options));
    describe('linear calls', () => linearCalls(use, options));
    describe('primitives', () => fixtures('primitives', use, options));
    describe('on larger arrays', () => sizes(use, options));
    describe('calls', () => calls(use, options));
  });
}

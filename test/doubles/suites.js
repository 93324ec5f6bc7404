import { afterAll, beforeAll, describe, expect } from 'vitest';
import { withTools } from '../devices.js';
import { controlsOf, DOUBLES, useDouble } from './index.ts';

/** Declares tests in which `cuda` or `hip` is the double, and which must break none of its rules. */
export function withDouble(vendor, body, options = {}) {
  const { tools, blas } = DOUBLES[vendor];
  withTools(options.blas ? [...tools, blas.tool] : tools, () =>
    describe(`on the double of ${vendor}`, () => {
      // The first use builds it.
      beforeAll(() => useDouble(vendor, options), 120_000);
      afterAll(() => expect(controlsOf(vendor).violations).toBe(0));
      body();
    }),
  );
}

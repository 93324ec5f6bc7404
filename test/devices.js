/**
 * Tests that need a device or a vendor's tool. Every test process starts with the variables that lead to what
 * `npm run install:devices` has installed; without it, the drivers find the system's own.
 */
import { DeviceError, openDevice } from 'isokernel';
import { describe, test } from 'vitest';
import { hasTool } from '../scripts/tools.ts';

export { folderOf } from '../scripts/tools.ts';

const ADVICE = 'Run `npm run install:devices`.';

/** Declares the tests of `body`, or one that gives the reason: skipped, or failed if devices are required. */
function unless(reason, title, body) {
  if (reason === undefined) return body();
  describe(title, () => {
    test(`needs what is missing: ${reason}`, ({ skip }) => {
      if (process.env.ISOKERNEL_REQUIRE_DEVICES) throw new Error(reason);
      console.warn(`Skipping the tests of ${title}. ${reason}`);
      skip(reason);
    });
  });
}

/** `names` are those of `scripts/tools.ts`. */
export function withTools(names, body) {
  const missing = names.filter((name) => !hasTool(name));
  const reason = missing.length > 0 ? `Not installed: ${missing.join(', ')}. ${ADVICE}` : undefined;
  unless(reason, names.join(' and '), body);
}

/** Await it at the top level of a test file. */
export async function withDevice(name, body) {
  let reason;
  try {
    await (await openDevice(name)).close();
  } catch (error) {
    if (!(error instanceof DeviceError)) throw error;
    reason = `${error.message} ${ADVICE}`;
  }
  unless(reason, `the ${name} device`, body);
}

/** Options that shorten a suite for a device whose compiles are slow, unless `ISOKERNEL_THOROUGH` is set. */
export const briefly = (options) => (process.env.ISOKERNEL_THOROUGH ? undefined : options);

/** A slice of what `npm run sanitize` does at length. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { sanitizerVariables } from './environment.js';

const variables = sanitizerVariables();

const sanitized = (script, ...args) =>
  promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', fileURLToPath(new URL(script, import.meta.url)), ...args],
    { env: { ...process.env, ...variables, ISOKERNEL_DEVICE: 'cpu' } },
  );

describe.runIf(variables || process.env.ISOKERNEL_REQUIRE_DEVICES)('the sanitizers', () => {
  test.each([
    ['after', /AddressSanitizer: use-after-poison/],
    ['before', /AddressSanitizer: use-after-poison/],
    ['shift', /shift exponent 40 is too large/],
  ])('find the slip `%s`', async (name, report) => {
    await expect(sanitized('slips.js', name)).rejects.toThrow(report);
  });

  test('find nothing in random kernels', async () => {
    const { stdout } = await sanitized('../fuzz/run.js', '--seed', '1', '--count', '2', '--structs');
    expect(stdout).toMatch(/2 programs, 6 launches compared.*No failures/s);
  }, 240_000);
});

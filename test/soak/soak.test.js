/** Short runs of `npm run soak`, on the built package. They find a leak of a thread, a descriptor or many kilobytes a round. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { withDevice } from '../devices.js';

const soak = (device, share, chores, ...options) =>
  promisify(execFile)(process.execPath, [
    ...[...options, fileURLToPath(new URL('run.js', import.meta.url))],
    ...['--device', device, '--share', share, ...chores],
  ]);

function staysFlat(device, share, chores) {
  test(`${chores.join(', ')} on ${device} leave the process as it was`, async () => {
    const { stdout } = await soak(device, share, chores);
    expect(stdout.match(/: flat/g), stdout).toHaveLength(chores.length);
  }, 240_000);
}

if (process.platform === 'linux') {
  describe('short soaks', () => {
    staysFlat('cpu', '0.04', ['launches', 'devices', 'objects', 'workers']);
    staysFlat('wasm', '0.04', ['launches', 'devices', 'workers']);

    test('find a leak', async () => {
      const leak = `import { openSync } from 'node:fs';
        const { fill } = Int32Array.prototype;
        Int32Array.prototype.fill = function (...args) { return openSync('/dev/null'), fill.apply(this, args); };`;
      const run = soak(
        'js',
        '0.05',
        ['workers'],
        '--import',
        `data:text/javascript,${encodeURIComponent(leak)}`,
      );
      await expect(run).rejects.toMatchObject({ stdout: expect.stringMatching(/LEAKS.*descriptors\./) });
    });
  });
  await withDevice('webgpu', () => staysFlat('webgpu', '0.006', ['launches', 'devices']));
  await withDevice('opengl', () => staysFlat('opengl', '0.006', ['launches', 'devices']));
}

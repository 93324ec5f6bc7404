/** `wasm` in a process of its own: as the default device, and at exit. */
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const START = `
import { kernel, openDevice, parallel } from 'isokernel';
import { meet } from './test/drivers/wasm-kernels.js';
const sum = kernel((n) => { let total = 0; for (const i of parallel(n)) total += i % 7; return total; });
const reason = (name) => openDevice(name).then(() => 'opened', (error) => error.name + ': ' + error.message);
`;

async function run(script, env = {}, before = '') {
  const preload = ['--import', `data:text/javascript,${encodeURIComponent(before)}`];
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', ...preload, '--input-type=module', '-e', START + script],
    {
      cwd: fileURLToPath(new URL('../..', import.meta.url)),
      env: { ...process.env, ISOKERNEL_DEVICE: '', ...env },
      timeout: 50_000,
    },
  );
  return stdout.trim();
}

const NO_KOFFI = `
import Module from 'node:module';
const load = Module._load;
Module._load = (name, ...rest) => { if (name === 'koffi') throw new Error('no binary'); return load(name, ...rest); };`;

test.each([
  ['there is no C compiler', { PATH: '', CC: '', ISOKERNEL_CC: '' }, '', 'needs a C compiler'],
  ['koffi does not load', {}, NO_KOFFI, '`koffi`, which does not load here: Error: no binary'],
])('it is the default where %s, and `cpu` by name is an error', async (_, env, before, reason) => {
  const output = await run(
    `const best = await openDevice();
    console.log(sum.sync(70), best.threads > 0 ? best.name : 'GPU', await reason('cpu'));`,
    env,
    before,
  );
  expect(output).toMatch(/^210 (wasm|GPU) DeviceError: /);
  expect(output).toContain(reason);
});

test('it is the default where the compiler runs but cannot build', async () => {
  const env = { ISOKERNEL_CC: 'cc -lno-such-library' };
  const output = await run(
    `const { defaultDevice, listDevices } = await import('isokernel');
    const [total, best, [cpu]] = [sum.sync(70), await openDevice(), await listDevices()];
    const named = await sum.on(await openDevice('cpu'))(70).catch(String);
    console.log(total, defaultDevice().name, best.threads > 0 ? best.name : 'GPU', cpu.available, cpu.reason, named);`,
    env,
  );
  expect(output).toMatch(
    /^210 wasm (wasm|GPU) false The C compiler \S+ cannot build[^]*DeviceError: The C compiler/,
  );
});

test('workers do not keep the process alive', async () => {
  const script = `
    const together = kernel(meet).on(await openDevice('wasm'));
    while (!together.sync(new Int32Array(2), 3, 2e7));
    console.log('met');`;
  expect(await run(script, { ISOKERNEL_THREADS: '3' })).toBe('met');
});

test('the caller does all the work where workers are denied', async () => {
  const deny = `import threads from 'node:worker_threads'; threads.Worker = function () { throw new Error('denied'); };`;
  const script = `for (const n of [7e7, 7e7]) console.log(sum.sync(n));`;
  expect(await run(script, { ISOKERNEL_DEVICE: 'wasm', ISOKERNEL_THREADS: '3' }, deny)).toBe(
    '210000000\n210000000',
  );
});

/** Samples of the conformance programs for the instruction sets and the compiler that this machine would not choose. */
import { execFile, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { kernel } from 'isokernel';
import { afterAll, describe, expect, test } from 'vitest';
import { kernelFlags } from '../../src/drivers/cpu/flags.ts';
import { detectProcessor, levelsOf } from '../../src/drivers/cpu/processor.ts';
import { OpenDevice } from '../../src/runtime/device.ts';
import { withTools } from '../devices.js';
import { compare } from './compare.js';
import { sample } from './sample.js';
import { standaloneDriver } from './standalone.js';

const isInstalled = (command) => spawnSync(command, ['--version']).status === 0;

async function differencesWith(environment, offset, count = 25, topic = '') {
  const script = fileURLToPath(new URL('sample.js', import.meta.url));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', script, count, offset, topic],
    {
      env: { ...process.env, ISOKERNEL_DEVICE: 'cpu', ...environment },
    },
  );
  return JSON.parse(stdout);
}

describe('the cpu device agrees with JavaScript', () => {
  test.for([
    ['avx2', 1],
    ['portable', 2],
  ])('at level %s', async ([level, offset], { skip }) => {
    if (!levelsOf(detectProcessor()).includes(level)) skip(`This processor cannot run ${level}.`);
    expect(await differencesWith({ ISOKERNEL_CPU_LEVEL: level }, offset)).toEqual({});
  });

  test('on every grid at level avx2, which has narrow lanes and tiles but few masks', async ({ skip }) => {
    if (!levelsOf(detectProcessor()).includes('avx2')) skip('This processor cannot run avx2.');
    expect(await differencesWith({ ISOKERNEL_CPU_LEVEL: 'avx2' }, 0, Infinity, 'grids')).toEqual({});
  }, 240_000);

  test('on slots from a counter at level avx2, which packs them through a table', async ({ skip }) => {
    if (!levelsOf(detectProcessor()).includes('avx2')) skip('This processor cannot run avx2.');
    expect(await differencesWith({ ISOKERNEL_CPU_LEVEL: 'avx2' }, 0, Infinity, 'lanes: slots')).toEqual({});
  });

  test('under Clang', async ({ skip }) => {
    if (!isInstalled('clang')) skip('Clang is not installed.');
    expect(await differencesWith({ ISOKERNEL_CC: 'clang' }, 3)).toEqual({});
  });
});

withTools(['loaders', 'mesa'], () => {
  test('the opengl device agrees with JavaScript when its driver has no extensions', async () => {
    const MESA_EXTENSION_OVERRIDE = '-GL_ARB_gpu_shader_int64 -GL_NV_shader_atomic_float';
    expect(await differencesWith({ ISOKERNEL_DEVICE: 'opengl', MESA_EXTENSION_OVERRIDE }, 4)).toEqual({});
  });
});

describe('code for arm64 agrees with JavaScript', () => {
  const [compiler, emulator] = ['aarch64-linux-gnu-gcc', 'qemu-aarch64'];
  const missing = [compiler, emulator].filter((command) => !isInstalled(command));
  const folder = mkdtempSync(join(tmpdir(), 'isokernel-arm64-'));
  const isForHost = (flag) => /^(-m|-arch|x86_64|-shared|-dynamiclib|-nostdlib)/.test(flag);
  const flags = [...kernelFlags('gcc', 'neon', []).filter((flag) => !isForHost(flag)), '-static'];
  const device = new OpenDevice(
    'cpu',
    standaloneDriver({ level: 'neon', compiler, flags, emulator, folder }),
  );

  afterAll(() => rmSync(folder, { recursive: true }));

  test.for(sample(20, 0))('%s', async ([, program], { skip }) => {
    if (process.arch === 'arm64') skip('The whole suite runs natively here.');
    const advice = `Missing: ${missing.join(', ')}. Install gcc-aarch64-linux-gnu and qemu-user.`;
    if (missing.length > 0 && !process.env.CI) skip(advice);
    expect(missing, advice).toEqual([]);
    expect(await compare(program, kernel(program.fn, program.options).on(device))).toBeUndefined();
  });
});

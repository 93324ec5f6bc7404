/** Which code a device takes, and code for cards that are not here. */
import { buildModule, inspectModule } from 'isokernel/aot';
import { loadModule, openDevice } from 'isokernel/runtime';
import { afterEach, expect, test, vi } from 'vitest';
import { detectProcessor, levelsOf } from '../../src/drivers/cpu/processor.ts';
import { NVIDIA } from '../../src/drivers/cuda/nvidia.ts';
import { Container } from '../../src/modules/container.ts';
import { withTools } from '../devices.js';
import { SAMPLES } from './kernels.js';

const build = (...targets) => buildModule({ targets, kernels: { saxpy: SAMPLES.saxpy }, aliasings: 0 });

afterEach(() => vi.unstubAllEnvs());

test.runIf(process.arch === 'x64')('native code is picked by level at the load', async () => {
  const bytes = await build('cpu');
  for (const level of levelsOf(detectProcessor())) {
    vi.stubEnv('ISOKERNEL_CPU_LEVEL', level);
    const { kernels, target } = await loadModule(bytes, await openDevice('cpu'));
    const y = new Float32Array(99);
    await kernels.saxpy(2, new Float32Array(99).fill(3), y);
    expect([target, y[98]]).toEqual([`cpu:${process.platform}-x64-${level}`, 6]);
  }
  await expect(loadModule(await build('cpu:avx2'), await openDevice('cpu'))).rejects.toMatchObject({
    problem: 'target',
  });
});

test('a card takes its own cubin, then an earlier one of its generation, then PTX', () => {
  expect(NVIDIA.runs('sm_86').filter((one) => /_(75|80|86|90)$/.test(one))).toEqual([
    'sm_86',
    'sm_80',
    'compute_86',
    'compute_80',
    'compute_75',
  ]);
});

/** The start of the first variant's code, for each target. */
function startsIn(bytes) {
  const file = new Container(bytes);
  const codeOf = ({ kernels }) => file.text(file.json(file.json(kernels[0]).variants[0]).binary);
  return file.json(0).targets.map(codeOf);
}

withTools(['cuda'], () =>
  test("NVIDIA's compiler builds cubins and PTX with no card", async () => {
    const bytes = await build('cuda');
    expect(inspectModule(bytes).targets.map(({ name }) => name)).toEqual([
      'cuda:sm_80',
      'cuda:sm_90',
      'cuda:compute_75',
    ]);
    expect(startsIn(bytes)).toEqual([
      expect.stringMatching(/^.ELF/),
      expect.stringMatching(/^.ELF/),
      expect.stringContaining('.target sm_75'),
    ]);
  }),
);

withTools(['rocm'], () =>
  test("AMD's compiler builds code objects with no card", async () => {
    const bytes = await build('hip:gfx90a', 'hip:gfx1100');
    expect(startsIn(bytes)).toEqual([expect.stringContaining('gfx90a'), expect.stringContaining('gfx1100')]);
    await expect(build('hip:gfx1999')).rejects.toThrow('does not know gfx1999');
  }),
);

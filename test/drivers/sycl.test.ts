import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { i32, kernel, openDevice, parallel } from 'isokernel';
import { expect, test, vi } from 'vitest';
import { Cache } from '../../src/drivers/cache/cache.ts';
import { Compiler } from '../../src/drivers/sycl/compiler.ts';
import { sycl } from '../../src/drivers/sycl/driver.ts';
import { findOneApi } from '../../src/drivers/sycl/oneapi.ts';
import { folderOf, withTools } from '../devices.js';
import { artifactOf, script, stagedDriverTests, WHY_NOT } from './staged.ts';

const STEP = `#include <sycl/ext/oneapi/free_function_queries.hpp>
#include <sycl/ext/oneapi/kernel_properties/properties.hpp>
static unsigned next(unsigned value) { return (value ^ (value >> 7)) * 1664525u + 1; }
extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((sycl::ext::oneapi::experimental::nd_range_kernel<1>))
void run(unsigned *x, unsigned rounds, unsigned amount) {
  const size_t at = sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_global_id(0);
  unsigned value = x[at];
  for (unsigned round = 0; round < rounds; round++) value = next(value);
  x[at] = value + amount;
}`;

const NOTHING_ACTIVE = { CMPLR_ROOT: '', ONEAPI_ROOT: '', CONDA_PREFIX: '' };
const whyNot = (variables: NodeJS.ProcessEnv): string => script('sycl', STEP, WHY_NOT, variables).stdout;

withTools(['loaders', 'oneapi'], () => {
  stagedDriverTests('sycl', sycl, STEP);

  test('a wait leaves the event loop idle', async () => {
    const driver = await sycl.open(0);
    expect(driver.capabilities.hardware).toBe(false);
    const [queue, block] = [driver.openQueue(), driver.allocate(256, 'device')!];
    const [step] = driver.load(artifactOf(STEP)).pipelines;
    const idle = performance.eventLoopUtilization();
    queue.dispatch(step, 1, [block], Uint32Array.of(50_000_000, 0));
    queue.write(block, 0, new Uint8Array(4));
    queue.read(block, 0, new Uint8Array(4));
    await queue.fence().wait();
    expect(performance.eventLoopUtilization(idle).utilization).toBeLessThan(0.5);
    queue.close();
    driver.close();
  });

  test('a device without atomics on host memory refuses them there, and nothing else', async ({
    onTestFinished,
  }) => {
    const { parse } = JSON;
    const lacking = vi
      .spyOn(JSON, 'parse')
      .mockImplementation((text) => parse(text.replace('"hostAtomics":1', '"hostAtomics":0')));
    const device = await openDevice('sycl').finally(() => lacking.mockRestore());
    onTestFinished(() => device.close());
    const tally = kernel((keys: Int32Array, counts: Int32Array) => {
      for (const i of parallel(keys.length)) counts[keys[i]]++;
    });
    const [keys, onHost] = [0, 1].map(() => device.from(Int32Array.of(1, 0, 1, 1), { place: 'host' }));
    const own = device.array(i32, 4);
    const imported = (array: typeof own) => {
      const memory = device.importExternalMemory(device.exportExternalMemory(array));
      return device.mapExternalLinearMemory(memory, { type: i32, shape: 4 });
    };
    for (const counts of [own, imported(own)]) await tally(keys, counts);
    for (const counts of [onHost, imported(onHost)])
      await expect(tally(keys, counts)).rejects.toThrow(/lacks `usm_atomic_host_allocations`/);
    expect([[...(await own.read())], [...(await onHost.read())]]).toEqual([
      [2, 6, 0, 0],
      [1, 0, 1, 1],
    ]);
  });

  test('a device whose fences reach no further than a workgroup gets none', async ({ onTestFinished }) => {
    const { parse } = JSON;
    const lacking = vi
      .spyOn(JSON, 'parse')
      .mockImplementation((text) => parse(text.replace('"fences":1', '"fences":0')));
    const drivers = [await sycl.open(0).finally(() => lacking.mockRestore()), await sycl.open(0)];
    onTestFinished(() => drivers.forEach((one) => one.close()));
    expect(drivers.map(({ target }) => target.gpu.fences)).toEqual([false, true]);
  });

  test('artifacts that were compiled together share a program, which is made again if it leaves the cache', ({
    onTestFinished,
  }) => {
    const folder = mkdtempSync(join(tmpdir(), 'isokernel-sycl-'));
    onTestFinished(() => (vi.unstubAllEnvs(), rmSync(folder, { recursive: true })));
    vi.stubEnv('ISOKERNEL_CACHE_DIR', folder);
    const [oneApi, cache] = [findOneApi(), new Cache()];
    const [compiler, unable] = [oneApi, { ...oneApi, root: folder }].map((one) => new Compiler(one, cache));
    const artifacts = [STEP, STEP.replace('+ 1', '+ 3')].map(artifactOf);
    compiler.compileTogether(artifacts);
    const [first, second] = artifacts.map((one) => unable.binaryOf(one));
    expect(first.key).toBe(second.key);
    for (const binary of [first, second]) expect(binary.spirv.includes(`${binary.prefix}run`)).toBe(true);
    expect(first.prefix).not.toBe(second.prefix);

    rmSync(cache.find(first.key)!);
    expect(() => unable.binaryOf(artifacts[0])).toThrow(/icpx could not/);
    expect(compiler.binaryOf(artifacts[0]).key).toBe(unable.binaryOf(artifacts[0]).key);
  });

  test.each([{ CONDA_PREFIX: folderOf('oneapi') }, { PATH: join(folderOf('oneapi'), 'bin') }])(
    'finds oneAPI through %j',
    (variables) => {
      for (const [name, value] of Object.entries({ ...NOTHING_ACTIVE, ...variables }))
        vi.stubEnv(name, value);
      try {
        expect(findOneApi().root).toBe(realpathSync(folderOf('oneapi')));
      } finally {
        vi.unstubAllEnvs();
      }
    },
  );

  test('says why it finds no device, and its advice works', ({ skip }) => {
    expect(whyNot({ ONEAPI_DEVICE_SELECTOR: 'level_zero:*' })).toMatch(
      /finds no device[^]*ONEAPI_DEVICE_SELECTOR/,
    );
    const said = whyNot({ LD_LIBRARY_PATH: '' });
    if (said.startsWith('Opened')) skip("The system's libstdc++ is new enough.");
    const [, library] = /newer libstdc\+\+.*LD_PRELOAD=(.*), or/.exec(said)!;
    expect(
      script('sycl', STEP, 'await kind.open(0);', { LD_LIBRARY_PATH: '', LD_PRELOAD: library }).status,
    ).toBe(0);
  });
});

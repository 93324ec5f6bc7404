/** Finding devices, and the default one. */
import { DeviceError, listDevices, openDevice } from 'isokernel';
import { afterEach, expect, test, vi } from 'vitest';
import { hostMemory } from '../../src/device/host-memory.ts';
import { featureTable } from '../../src/runtime/features.ts';
import { GPUS } from '../../src/runtime/kinds.ts';
import { withDevice } from '../devices.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** Gives each kind of GPU a card for each `hardware` flag that is listed for it, and gives the cards left open. */
function install(cards) {
  const open = new Set();
  for (const [name, kind] of Object.entries(GPUS)) {
    const find = () => cards[name] ?? Promise.reject(new DeviceError(`Install ${name}.`));
    vi.spyOn(kind, 'count').mockImplementation(async () => (await find()).length);
    vi.spyOn(kind, 'open').mockImplementation(async (index) => {
      const [base, description] = [hostMemory(), `${name} card ${index}`];
      const capabilities = { ...base.capabilities, hardware: (await find())[index] };
      open.add(description);
      return {
        ...base,
        target: kind.target,
        description,
        capabilities,
        close: () => open.delete(description),
      };
    });
  }
  return open;
}

test('with no name, the best GPU that is hardware opens, else the CPU', async () => {
  vi.stubEnv('ISOKERNEL_DEVICE', '');
  const open = install({ sycl: [false], webgpu: [true], opengl: [true] });
  expect([(await openDevice()).name, ...open]).toEqual(['webgpu', 'webgpu card 0']);
  install({ opengl: [false] });
  expect((await openDevice()).name).toBe('cpu');
});

test('a name picks a card, and a missing device is an error', async () => {
  install({ cuda: [true, true] });
  expect(await openDevice('cuda:1')).toMatchObject({ name: 'cuda:1', description: 'cuda card 1' });
  vi.stubEnv('ISOKERNEL_DEVICE', 'hip');
  await expect(openDevice()).rejects.toThrow('Install hip.');
  await expect(openDevice('cpu:1')).rejects.toThrow('only one `cpu`');
  for (const name of ['cuda:', 'cuda:-1', 'cuda:x', 'constructor', ''])
    await expect(openDevice(name)).rejects.toThrow('no device named');
});

test('`listDevices` gives each card, or the reason, and leaves none open', async () => {
  const open = install({ cuda: [true, false] });
  const listings = await listDevices();
  const named = Object.fromEntries(listings.map((one) => [one.name, one]));
  expect(named).toMatchObject({
    cpu: { available: true, capabilities: { blocking: true } },
    cuda: { available: true, capabilities: { hardware: true } },
    'cuda:1': { available: true, description: 'cuda card 1' },
    hip: { available: false, reason: 'Install hip.' },
  });
  expect(open.size).toBe(0);
  const table = featureTable([named.cuda, named['cuda:1']]);
  expect(table).toMatch(/^\| Feature +\| Capability +\| `cuda` \| `cuda:1` \|\n\| -+ /);
  expect(table).toMatch(/`hardware` +\| yes +\| no +\|[^]*`arrayBytes` +\| 4 GiB/);
});

await withDevice('webgpu', () => {
  test('a default device that opens slowly keeps the order and the scalars of the calls that wait for it', async () => {
    vi.resetModules();
    vi.stubEnv('ISOKERNEL_DEVICE', 'webgpu');
    const fresh = await import('isokernel');
    const js = await fresh.openDevice('js');
    const mix = fresh.kernel((x, settings) => {
      for (const i of fresh.parallel(x.length)) x[i] = Math.imul(x[i], 10) + settings.digit;
      return x[0];
    });
    const [x, settings, pending] = [Int32Array.of(0), {}, []];
    for (settings.digit = 1; settings.digit <= 4; settings.digit++)
      pending.push((settings.digit === 3 ? mix.on(js) : mix)(x, settings));
    expect(() => mix.sync(x, settings)).toThrow('`webgpu` cannot block');
    await fresh.defaultDevice();
    expect(await Promise.all([...pending, mix(x, settings)])).toEqual([1, 12, 123, 1234, 12345]);
    expect(() => mix.sync(x, settings)).toThrow('`webgpu` cannot block');
  });
});

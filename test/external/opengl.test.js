import { closeSync } from 'node:fs';
import { DeviceError, u8 } from 'isokernel';
import { expect, test, vi } from 'vitest';
import { loadApi } from '../../src/drivers/opengl/api.ts';
import { withDevice } from '../devices.js';
import { temporaryFile } from './owners.js';
import { external, openDescriptors } from './suite.js';

function vulkan(use) {
  test('an image whose end a binding from an aligned offset cannot reach is refused', ({
    onTestFinished,
  }) => {
    const { device, share } = use();
    const limit = vi.spyOn(device.driver.capabilities, 'arrayBytes', 'get').mockReturnValue(1024);
    onTestFinished(() => limit.mockRestore());
    const memory = device.importExternalMemory(share(4096).description);
    const map = (offset) => device.mapExternalImageMemory(memory, { format: 'r32float', width: 256, offset });
    expect(map(256).byteLength).toBe(1024);
    expect(() => map(4)).toThrow(/limit on `opengl` is 1020 bytes/);
    memory.release();
  });

  test('a file that Vulkan did not export is refused, and no descriptor is lost or left', async () => {
    const { device, share } = use();
    const [{ fd }, { description }] = [temporaryFile(4096), share(4096)];
    await device.sync();
    const before = openDescriptors();
    expect(() => device.importExternalMemory({ type: 'opaque-fd', fd, byteLength: 4096 })).toThrow(
      DeviceError,
    );
    device.importExternalMemory(description).release();
    await device.sync();
    expect(openDescriptors()).toBe(before);
  });
}

/** llvmpipe has no semaphores, so the extension's functions are stand-ins here. */
function semaphores(use) {
  test('a semaphore is imported, names the shared buffers as it is used, and is deleted', async ({
    onTestFinished,
  }) => {
    const { device, share } = use();
    const [api, calls] = [loadApi(), []];
    const standIns = {
      glGenSemaphoresEXT: (_, names) => (names[0] = 7),
      glImportSemaphoreFdEXT: (name, type, fd) => (closeSync(fd), calls.push(['import', name, type])),
      glWaitSemaphoreEXT: (name, count, buffers) => calls.push(['wait', name, count, ...buffers]),
      glSignalSemaphoreEXT: (name, count, buffers) => calls.push(['signal', name, count, ...buffers]),
      glDeleteSemaphoresEXT: (_, names) => calls.push(['delete', ...names]),
    };
    for (const [name, standIn] of Object.entries(standIns)) vi.spyOn(api, name).mockImplementation(standIn);
    vi.spyOn(device.driver.capabilities, 'externalSemaphores', 'get').mockReturnValue(['opaque-fd']);
    onTestFinished(() => vi.restoreAllMocks());
    await device.sync();
    const memory = device.importExternalMemory(share(256).description);
    const buffer = device.mapExternalLinearMemory(memory, { type: u8, shape: 1 }).native;
    const semaphore = device.importExternalSemaphore({ type: 'opaque-fd', fd: temporaryFile(8).fd });
    device.waitExternalSemaphore(semaphore);
    semaphore.signal();
    device.releaseExternalSemaphore(semaphore);
    memory.release();
    await device.sync();
    expect(calls).toEqual([
      ['import', 7, 0x9586],
      ['wait', 7, 1, buffer],
      ['signal', 7, 1, buffer],
      ['delete', 7],
    ]);
  });
}

await withDevice('opengl', () =>
  external('opengl', { 'opaque-fd': (use) => (vulkan(use), semaphores(use)) }),
);

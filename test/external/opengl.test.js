import { DeviceError } from 'isokernel';
import { expect, test } from 'vitest';
import { withDevice } from '../devices.js';
import { temporaryFile } from './owners.js';
import { external, openDescriptors } from './suite.js';

function vulkan(use) {
  test('a file that Vulkan did not export is refused, and no descriptor is lost or left', async () => {
    const { device, share } = use();
    const [{ fd }, { description }] = [temporaryFile(4096), share(4096)];
    const before = openDescriptors();
    expect(() => device.importExternalMemory({ type: 'opaque-fd', fd, byteLength: 4096 })).toThrow(
      DeviceError,
    );
    device.importExternalMemory(description).release();
    await device.sync();
    expect(openDescriptors()).toBe(before);
  });
}

await withDevice('opengl', () => external('opengl', { 'opaque-fd': vulkan }));

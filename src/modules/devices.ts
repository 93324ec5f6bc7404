import type { OpenOptions } from '../device/driver.ts';
import type { Device } from '../runtime/device.ts';
import { type DeviceName, requestedName } from '../runtime/kinds.ts';
import { open } from '../runtime/opening.ts';
import { fetchDriver } from './parts.ts';

/**
 * Opens a device for modules, as the main entry's `openDevice` does, but with no need of a C compiler or of NVRTC.
 *
 * @example
 * const { kernels } = await loadModule(bytes, await openDevice('cpu'));
 */
export async function openDevice(
  name: DeviceName | (string & {}) | undefined = requestedName(),
  options: OpenOptions = {},
): Promise<Device> {
  return open(name, options, { bare: true, fetchDriver });
}

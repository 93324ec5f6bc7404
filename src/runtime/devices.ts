/** Finds and opens devices. */
import type { Capabilities, OpenOptions } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { Device } from './device.ts';
import { type DeviceName, KINDS, parseName, proven, requestedName } from './kinds.ts';
import { attempt, open } from './opening.ts';
import { fetchJs, fetchShaders, fetchWebGpu } from './parts.ts';

/** A device that can be opened, or a kind of device that cannot, with what to do about that. */
export type DeviceListing = { readonly name: DeviceName } & (
  | { readonly available: true; readonly description: string; readonly capabilities: Capabilities }
  | { readonly available: false; readonly reason: string }
);

async function fetchDriver(name: string): Promise<void> {
  if (name.startsWith('js')) await fetchJs();
  if (/^(webgpu|metal)/.test(name)) await fetchWebGpu();
}

const fetchCompiler = (name: string): Promise<void> | undefined =>
  /^(webgpu|metal)/.test(name) ? fetchShaders() : undefined;

/**
 * Opens a device. One that is missing is an error that says what to install, and never another device. With no name,
 * it is the one that `ISOKERNEL_DEVICE` names, else the best GPU that is real hardware, else `cpu` or `wasm`.
 *
 * @example
 * const second = await openDevice('cuda:1');
 * const debugged = saxpy.on(await openDevice('js'));
 */
export async function openDevice(
  name: DeviceName | (string & {}) | undefined = requestedName(),
  options: OpenOptions = {},
): Promise<Device> {
  return open(name, options, { bare: false, fetchDriver, fetchCompiler });
}

async function listingOf(name: DeviceName): Promise<DeviceListing> {
  const { kind, index } = parseName(name);
  const driver = await attempt(async () => proven(await kind.open(index)));
  if (driver instanceof DeviceError) return { name, available: false, reason: driver.message };
  const { description, capabilities } = driver;
  driver.close();
  return { name, available: true, description, capabilities };
}

/**
 * Every device with its capabilities, or why it is unavailable. It opens and closes each one.
 *
 * @example
 * for (const one of await listDevices()) console.log(one.name, one.available ? one.description : one.reason);
 */
export async function listDevices(): Promise<DeviceListing[]> {
  const listings: DeviceListing[] = [];
  for (const name of Object.keys(KINDS) as (keyof typeof KINDS)[]) {
    await fetchDriver(name);
    const count = await attempt(() => KINDS[name].count());
    if (count instanceof DeviceError) listings.push({ name, available: false, reason: count.message });
    else
      for (let index = 0; index < Math.max(1, count); index++)
        listings.push(await listingOf(index === 0 ? name : `${name}:${index}`));
  }
  return listings;
}

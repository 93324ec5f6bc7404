/** Finds and opens devices. */
import { checkOptions } from '../data/options.ts';
import type { Capabilities, Driver, OpenOptions } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { type Device, deviceOf } from './device.ts';
import { type DeviceName, GPUS, KINDS, openHost, parseName, proven, requestedName } from './kinds.ts';
import { fetchJs, fetchShaders, fetchWebGpu } from './parts.ts';

/** A device that can be opened, or a kind of device that cannot, with what to do about that. */
export type DeviceListing = { readonly name: DeviceName } & (
  | { readonly available: true; readonly description: string; readonly capabilities: Capabilities }
  | { readonly available: false; readonly reason: string }
);

/** A device that is missing gives its error. Any other error is a fault to hear of. */
async function attempt<Result>(action: () => Promise<Result>): Promise<Result | DeviceError> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof DeviceError) return error;
    throw error;
  }
}

async function fetchDriver(name: string): Promise<void> {
  if (name.startsWith('js')) await fetchJs();
  if (/^(webgpu|metal)/.test(name)) await fetchWebGpu();
}

async function openBest(bare: boolean): Promise<Device> {
  for (const [name, kind] of Object.entries(GPUS)) {
    await fetchDriver(name);
    const driver = await attempt<Driver>(() => kind.open(0, { bare }));
    if (driver instanceof DeviceError) continue;
    if (driver.capabilities.hardware) {
      if (!bare) await fetchShaders();
      return deviceOf(name, driver);
    }
    driver.close();
  }
  return deviceOf(...openHost(bare));
}

async function open(name: string | undefined, options: OpenOptions, bare: boolean): Promise<Device> {
  const adopts = checkOptions('openDevice', options, ['device']).device !== undefined;
  if (adopts && name !== 'webgpu' && name !== 'metal')
    throw new TypeError("Only `webgpu` and `metal` can adopt a device: `openDevice('webgpu', { device })`.");
  if (name === undefined) return openBest(bare);
  const { kind, index } = parseName(name);
  await Promise.all([fetchDriver(name), !bare && /^(webgpu|metal)/.test(name) && fetchShaders()]);
  return deviceOf(name, await kind.open(index, { ...options, bare }));
}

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
  return open(name, options, false);
}

/**
 * Opens a device for modules, as the main entry's `openDevice` does, but with no need of a C compiler or of NVRTC.
 *
 * @example
 * const { kernels } = await loadModule(bytes, await openDevice('cpu'));
 */
export async function openBareDevice(
  name: DeviceName | (string & {}) | undefined = requestedName(),
  options: OpenOptions = {},
): Promise<Device> {
  return open(name, options, true);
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

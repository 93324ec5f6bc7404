/** Opens a device by name, for the main entry and for the one that has no compiler. */
import { checkOptions } from '../data/options.ts';
import type { Driver, OpenOptions } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { type Device, deviceOf } from './device.ts';
import { GPUS, openHost, parseName } from './kinds.ts';

/** What an entry needs of a device, and what a page must fetch for it. */
export interface Purpose {
  /** See `DriverOptions`. */
  readonly bare: boolean;
  fetchDriver(name: string): Promise<unknown>;
  fetchCompiler?(name: string): Promise<unknown> | undefined;
}

/** A device that is missing gives its error. Any other error is a fault to hear of. */
export async function attempt<Result>(action: () => Promise<Result>): Promise<Result | DeviceError> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof DeviceError) return error;
    throw error;
  }
}

async function openBest({ bare, fetchDriver, fetchCompiler }: Purpose): Promise<Device> {
  for (const [name, kind] of Object.entries(GPUS)) {
    await fetchDriver(name);
    const driver = await attempt<Driver>(() => kind.open(0, { bare }));
    if (driver instanceof DeviceError) continue;
    if (driver.capabilities.hardware) {
      await fetchCompiler?.(name);
      return deviceOf(name, driver);
    }
    driver.close();
  }
  await fetchDriver('wasm');
  return deviceOf(...openHost(bare));
}

export async function open(
  name: string | undefined,
  options: OpenOptions,
  purpose: Purpose,
): Promise<Device> {
  const adopts = checkOptions('openDevice', options, ['device']).device !== undefined;
  if (adopts && name !== 'webgpu' && name !== 'metal')
    throw new TypeError("Only `webgpu` and `metal` can adopt a device: `openDevice('webgpu', { device })`.");
  if (name === undefined) return openBest(purpose);
  const { kind, index } = parseName(name);
  await Promise.all([purpose.fetchDriver(name), purpose.fetchCompiler?.(name)]);
  return deviceOf(name, await kind.open(index, { ...options, bare: purpose.bare }));
}

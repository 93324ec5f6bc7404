import type { Driver, Target } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { openCpu } from '../drivers/cpu/driver.ts';
import { chooseLevel, detectProcessor } from '../drivers/cpu/processor.ts';
import { openJs } from '../drivers/js/driver.ts';

export type DeviceName = 'cpu' | 'js';

/** Somewhere that kernels run. */
export interface Device {
  readonly name: DeviceName;
  /** The processor, the compiler and the number of threads, for people. */
  readonly description: string;
  readonly threads: number;
  /** Waits for every launch so far. */
  sync(): Promise<void>;
  /** Later launches on this device throw. */
  close(): void;
}

const KINDS: Record<DeviceName, { open(): Driver; target(): Target }> = {
  cpu: { open: openCpu, target: () => ({ language: 'c', level: chooseLevel(detectProcessor()) }) },
  js: { open: openJs, target: () => ({ language: 'js' }) },
};

function kindOf(name: string): (typeof KINDS)[DeviceName] {
  if (Object.hasOwn(KINDS, name)) return KINDS[name as DeviceName];
  throw new DeviceError(
    `There is no device named ${JSON.stringify(name)}. The devices are: ${Object.keys(KINDS).join(', ')}.`,
  );
}

/** What to compile for, found without opening the device. */
export const targetOf = (name: string): Target => kindOf(name).target();

export class OpenDevice implements Device {
  readonly name: DeviceName;
  readonly description: string;
  readonly threads: number;
  readonly driver: Driver;
  closed = false;

  constructor(name: string) {
    this.driver = kindOf(name).open();
    this.name = name as DeviceName;
    this.description = this.driver.description;
    this.threads = this.driver.threads;
  }

  /** These devices finish a launch before it returns. */
  async sync(): Promise<void> {}

  close(): void {
    this.closed = true;
  }
}

let fallback: OpenDevice | undefined;

/** The device of a kernel that is not pinned to one. */
export const defaultDevice = (): OpenDevice =>
  (fallback ??= new OpenDevice(process.env.ISOKERNEL_DEVICE || 'cpu'));

/**
 * Opens a device by name, or the best one. A device that is missing is an error, never another device.
 *
 * @example
 * const debugged = saxpy.on(await openDevice('js'));
 */
export async function openDevice(name: DeviceName | (string & {}) = defaultDevice().name): Promise<Device> {
  return new OpenDevice(name);
}

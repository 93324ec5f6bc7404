/** The devices by name, and how each is opened. */
import type { Driver, DriverOptions, GpuKind, Target } from '../device/driver.ts';
import { Engine } from '../device/engine.ts';
import { cannotBlock } from '../device/stream.ts';
import { type Steps, Task } from '../device/task.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { openJs } from '../drivers/js/driver.ts';
import { openWasm } from '../drivers/wasm/driver.ts';
import { wasmTarget } from '../drivers/wasm/engine.ts';
import { metal, webgpu } from '../drivers/webgpu/driver.ts';
import { cpuTarget, cuda, hip, openCpu, opengl, sycl, threadCount } from './natives.ts';

type GpuName = 'cuda' | 'hip' | 'metal' | 'sycl' | 'webgpu' | 'opengl';

export type KindName = 'cpu' | 'wasm' | 'js' | GpuName;

/** In order of preference, for `openDevice()` with no name. Importing a driver must load no library. */
export const GPUS: Record<GpuName, GpuKind> = {
  cuda,
  hip,
  metal,
  sycl,
  webgpu,
  opengl,
};

interface Kind {
  readonly target: Target;
  open(index: number, options?: DriverOptions): Promise<Driver>;
  openSync?(index: number, bare?: boolean): Driver;
  count(): Promise<number>;
}

function onHost(name: string, open: (bare?: boolean) => Driver, target: () => Target): Kind {
  const openSync = (index: number, bare?: boolean): Driver => {
    if (index > 0)
      throw new DeviceError(`There is no \`${name}:${index}\`, as there is only one \`${name}\`.`);
    return open(bare);
  };
  return {
    get target() {
      return target();
    },
    open: async (index, options) => openSync(index, options?.bare),
    openSync,
    count: async () => 1,
  };
}

export const KINDS: Record<KindName, Kind> = {
  cpu: onHost('cpu', openCpu, cpuTarget),
  wasm: onHost('wasm', () => openWasm(threadCount()), wasmTarget),
  js: onHost('js', openJs, () => ({ language: 'js' })),
  ...GPUS,
};

/** A kind of device, or one card of that kind, as in `cuda:1`. */
export type DeviceName = KindName | `${KindName}:${number}`;

export function parseName(name: unknown): { kind: Kind; index: number } {
  if (typeof name !== 'string')
    throw new TypeError(`A device's name is a string such as 'cpu', but this is of type ${typeof name}.`);
  const [, kind = '', index = '0'] = /^(\w+)(?::(\d{1,4}))?$/.exec(name) ?? [];
  if (Object.hasOwn(KINDS, kind)) return { kind: KINDS[kind as KindName], index: Number(index) };
  throw new DeviceError(
    `There is no device named ${JSON.stringify(name)}. The devices are: ${Object.keys(KINDS).join(', ')}.`,
  );
}

/** What to compile for, found without opening the device. */
export const targetOf = (name: string): Target => parseName(name).kind.target;

/** The device that the environment asks for, if any. */
export const requestedName = (): string | undefined => globalThis.process?.env?.ISOKERNEL_DEVICE || undefined;

/** Gives the driver back once it is known to work, which on `cpu` with a cold cache means waiting for the compiler. */
export function proven(driver: Driver): Driver {
  try {
    if ('prove' in driver) driver.prove?.();
    return driver;
  } catch (error) {
    driver.close();
    throw error;
  }
}

function cpuOrWasm(open: () => Driver): [name: KindName, driver: Driver] {
  try {
    return ['cpu', open()];
  } catch (error) {
    if (!(error instanceof DeviceError)) throw error;
    return ['wasm', KINDS.wasm.openSync!(0)];
  }
}

/** The CPU, where no device was asked for: `cpu`, or `wasm` if that does not work. */
export const openHost = (bare?: boolean): [name: KindName, driver: Driver] =>
  cpuOrWasm(() => proven(KINDS.cpu.openSync!(0, bare)));

/** A default device that cannot be opened without waiting. */
export interface Opening {
  readonly name: string;
  readonly target: Target;
  readonly task: Task<Engine>;
}

let fallback: Engine | Opening | undefined;
/** The default device that nobody named, until it is known to work. A first launch does not wait to learn that. */
let unproven: Engine | undefined;

function* openLater(name: string, opened: Promise<Driver>): Steps<Engine> {
  let driver!: Driver;
  try {
    yield {
      done: false,
      blocks: false,
      wait: async () => void (driver = await opened),
      waitSync() {
        throw cannotBlock(name);
      },
    };
    return (fallback = new Engine(name, driver));
  } catch (error) {
    fallback = undefined;
    throw error;
  }
}

/** The device of a launch that is not pinned to one and has no device array. */
export function defaultEngine(): Engine | Opening {
  if (fallback) return fallback;
  const name = requestedName();
  if (!name) return (fallback = unproven = new Engine(...cpuOrWasm(() => KINDS.cpu.openSync!(0))));
  const { kind, index } = parseName(name);
  return (fallback = kind.openSync
    ? new Engine(name, kind.openSync(index))
    : { name, target: kind.target, task: new Task(openLater(name, kind.open(index))) });
}

/** Makes `wasm` the default if this is the default and its compiler cannot build. Gives true if it has. */
export function replaceIfBroken(place: Engine | Opening): boolean {
  if (place !== unproven) return false;
  const { driver } = unproven;
  const [name, chosen] = cpuOrWasm(() => proven(driver));
  if (chosen !== driver) fallback = new Engine(name, chosen);
  unproven = undefined;
  return chosen !== driver;
}

/**
 * Opens the CPU for a launch that is all but sure to need it, so that its pool is built while the kernel is read. A
 * failure is left for `defaultEngine` to meet again.
 */
export function anticipateHost(args: readonly unknown[]): void {
  const isPlain = args.every((one) => typeof one !== 'object' || ArrayBuffer.isView(one));
  if (fallback || !isPlain || !args.some(ArrayBuffer.isView) || (requestedName() ?? 'cpu') !== 'cpu') return;
  try {
    defaultEngine();
  } catch (error) {
    if (!(error instanceof DeviceError)) throw error;
  }
}

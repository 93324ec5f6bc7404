/** Finds WebGPU, in the platform or in Dawn, and opens a device with all that its adapter allows. */
import { DeviceError } from '../../diagnostics/errors.ts';

export type Flavour = 'webgpu' | 'metal';

export interface Connection {
  readonly device: GPUDevice;
  /** False for a device that the user lent. */
  readonly owned: boolean;
  /** True if it comes from the Dawn that this file loaded, which raises each error during the call. */
  readonly dawn: boolean;
}

/** Kernels check their own indices and zero their own workgroup memory. The profiler wants the clock unrounded. */
const DAWN_OPTIONS = [
  'enable-dawn-features=disable_workgroup_init,disable_robustness',
  'disable-dawn-features=timestamp_quantization',
];

const FEATURES: readonly GPUFeatureName[] = ['subgroups', 'timestamp-query'];

const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxStorageTexturesPerShaderStage',
  'maxSampledTexturesPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupsPerDimension',
] as const;

/** In a variable, so that a bundler for browsers leaves the package out. */
const DAWN_PACKAGE = 'webgpu';

/** Never emptied: the process aborts if an instance of Dawn is collected before its devices. */
const instances = new Map<Flavour, GPU>();

export const messageOf = (error: unknown): string =>
  String((error as { message?: unknown } | undefined)?.message ?? error).trim();

export const platformGpu = (): GPU | undefined =>
  (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu;

async function loadDawn(flavour: Flavour): Promise<GPU> {
  if (!globalThis.process?.versions?.node) {
    throw new DeviceError(
      'There is no `navigator.gpu` here. WebGPU needs a browser that has it, and a page from HTTPS or localhost.',
    );
  }
  let dawn: { create(options: string[]): GPU };
  try {
    dawn = await import(/* webpackIgnore: true */ /* @vite-ignore */ DAWN_PACKAGE);
  } catch (cause) {
    throw new DeviceError(
      `The ${flavour} device needs Dawn, which did not load: ${messageOf(cause).split('\n')[0]}\n` +
        '  Install it with `npm install webgpu`.',
      { cause },
    );
  }
  if (!instances.has(flavour))
    instances.set(flavour, dawn.create([...DAWN_OPTIONS, ...(flavour === 'metal' ? ['backend=metal'] : [])]));
  return instances.get(flavour)!;
}

async function findGpu(flavour: Flavour): Promise<GPU> {
  if (flavour === 'webgpu') return platformGpu() ?? loadDawn(flavour);
  if (globalThis.process?.platform === 'darwin') return loadDawn(flavour);
  throw new DeviceError('The metal device needs Node on macOS. Elsewhere, `webgpu` runs the same code.');
}

const identityOf = ({ info }: GPUAdapter): string =>
  [info.vendor, info.architecture, info.device, info.description].join();

/** WebGPU lists no cards. It offers the fastest and the most frugal, which may be one. */
export async function findAdapters(flavour: Flavour): Promise<GPUAdapter[]> {
  const gpu = await findGpu(flavour);
  const request = (powerPreference: GPUPowerPreference): Promise<GPUAdapter | null> =>
    gpu.requestAdapter({ powerPreference }).catch((cause: unknown) => {
      throw new DeviceError(`WebGPU could not list its adapters: ${messageOf(cause)}`, { cause });
    });
  const fastest = await request('high-performance');
  if (!fastest) {
    const hint =
      globalThis.process?.platform === 'linux'
        ? "Install the Vulkan loader (`libvulkan1`) and the card's Vulkan driver."
        : "Check that the GPU's driver is current, and that WebGPU is enabled.";
    throw new DeviceError(`The ${flavour} device found no adapter.\n  ${hint}`);
  }
  const frugal = await request('low-power');
  return frugal && identityOf(frugal) !== identityOf(fastest) ? [fastest, frugal] : [fastest];
}

export async function connect(flavour: Flavour, index: number): Promise<Connection> {
  const adapters = await findAdapters(flavour);
  const adapter = adapters[index];
  if (!adapter)
    throw new DeviceError(`There is no ${flavour}:${index}. The last is ${flavour}:${adapters.length - 1}.`);
  try {
    const device = await adapter.requestDevice({
      label: 'isokernel',
      requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]])),
    });
    return { device, owned: true, dawn: flavour === 'metal' || !platformGpu() };
  } catch (cause) {
    throw new DeviceError(`The ${flavour} device did not open: ${messageOf(cause)}`, { cause });
  }
}

export function adopt(device: unknown): Connection {
  if (typeof (device as Partial<GPUDevice> | null)?.createComputePipeline !== 'function')
    throw new DeviceError('The `device` option takes a GPUDevice, as `adapter.requestDevice()` gives.');
  return { device: device as GPUDevice, owned: false, dawn: false };
}

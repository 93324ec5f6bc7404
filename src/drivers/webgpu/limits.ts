/** What a `GPUDevice` means to the compiler and to its users. */
import type { Capabilities, GpuTarget } from '../../device/driver.ts';

/** WGSL promises structures of 1023 members, and the parameters are one. */
export const PARAMETER_BYTES = 4000;

/** What every WebGPU device has. */
export const BASELINE: GpuTarget = {
  language: 'wgsl',
  gpu: {
    wave: 1,
    groupSize: 256,
    groups: 65535,
    // WebGPU does not tell a card's size. This fills the largest, and costs small ones little.
    residentGroups: 1024,
    groupBytes: 16384,
    buffers: 8,
    parameterBytes: PARAMETER_BYTES,
    f64: false,
    int64: false,
    narrowStorage: false,
    atomicSums: [],
    fences: false,
    wideAccesses: true,
  },
};

/** A software device runs one workgroup on each core at a time. */
const RESIDENT_IN_SOFTWARE = 64;

/** Some implementations leave out the information, or parts of it. */
const infoOf = (device: GPUDevice): Partial<GPUAdapterInfo> => device.adapterInfo ?? {};

export function describe(device: GPUDevice): string {
  const { vendor, architecture, device: card, description } = infoOf(device);
  return [vendor, architecture, description || card].filter(Boolean).join(', ') || 'an unnamed adapter';
}

const isHardware = (device: GPUDevice): boolean =>
  !infoOf(device).isFallbackAdapter && !/software|swiftshader|llvmpipe|basic render/i.test(describe(device));

/** A driver that offers a range of sizes picks one for each pipeline, and need not fill its subgroups in order. */
function waveOf(device: GPUDevice): number {
  const { subgroupMinSize, subgroupMaxSize } = infoOf(device);
  return (device.features.has('subgroups') && subgroupMinSize === subgroupMaxSize && subgroupMinSize) || 1;
}

export function targetOf(device: GPUDevice): GpuTarget {
  const { limits } = device;
  const threads = Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  return {
    language: 'wgsl',
    gpu: {
      ...BASELINE.gpu,
      wave: waveOf(device),
      groupSize: 2 ** Math.floor(Math.log2(threads)),
      groups: limits.maxComputeWorkgroupsPerDimension,
      residentGroups: isHardware(device) ? BASELINE.gpu.residentGroups : RESIDENT_IN_SOFTWARE,
      isProcessor: !isHardware(device),
      groupBytes: limits.maxComputeWorkgroupStorageSize,
      buffers: limits.maxStorageBuffersPerShaderStage,
    },
  };
}

export function capabilitiesOf(device: GPUDevice): Capabilities {
  const bytes = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize);
  return {
    hardware: isHardware(device),
    f64: false,
    ieee: false,
    blocking: false,
    hostMemory: false,
    overlap: false,
    nativeGraphs: false,
    clock: device.features.has('timestamp-query'),
    textureHardware: false,
    arrayBytes: bytes - (bytes % 256),
    externalMemory: ['gpu-buffer', 'gpu-texture'],
    exportedMemory: ['gpu-buffer'],
    externalSemaphores: [],
  };
}

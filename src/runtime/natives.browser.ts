/** In a browser, the drivers that need Node have a target to write code for, and cannot be opened. */
import type { GpuKind, GpuTarget } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { AMD_CARD, NVIDIA_CARD } from '../drivers/cuda/typical.ts';
import { BASELINE } from '../drivers/opengl/baseline.ts';
import { gpuOf, TYPICAL } from '../drivers/sycl/features.ts';
import { countCores } from '../drivers/wasm/workers.ts';
import type * as OnNode from './natives.ts';

function refuse(name: string, instead: string): never {
  throw new DeviceError(`The ${name} device needs Node. In a browser, use \`${instead}\`.`);
}

function absent(name: string, target: () => GpuTarget): GpuKind {
  const fail = async (): Promise<never> => refuse(name, 'webgpu');
  return {
    get target() {
      return target();
    },
    open: fail,
    count: fail,
  };
}

export const openCpu: typeof OnNode.openCpu = () => refuse('cpu', 'wasm');
export const cpuTarget: typeof OnNode.cpuTarget = () => ({ language: 'c', level: 'avx2' });
export const threadCount: typeof OnNode.threadCount = countCores;
export const keepChunks: typeof OnNode.keepChunks = () => {};
export const cuda = absent('cuda', () => ({ language: 'cuda', gpu: NVIDIA_CARD }));
export const hip = absent('hip', () => ({ language: 'cuda', gpu: AMD_CARD }));
export const opengl = absent('opengl', () => ({ language: 'glsl', gpu: BASELINE }));
export const sycl = absent('sycl', () => ({ language: 'sycl', gpu: gpuOf(TYPICAL) }));

/** What a context can do, as the data that the compiler and the runtime go by. */
import { availableParallelism } from 'node:os';
import type { Gpu } from '../../ir/gpu.ts';
import { BASELINE } from './baseline.ts';
import { GL } from './constants.ts';
import type { Context } from './context.ts';

/** No extension has a sum or a compare-and-swap of `uint64_t` variables, so those arrays are updated as signed ones. */
const ATOMIC_SUMS = {
  f32: ['GL_NV_shader_atomic_float'],
  f64: ['GL_NV_shader_atomic_float64', 'GL_NV_shader_atomic_int64', 'GL_ARB_gpu_shader_int64'],
  i64: ['GL_NV_shader_atomic_int64', 'GL_ARB_gpu_shader_int64'],
} as const;

/** Enough for the threads of a software renderer to share out evenly. */
const GROUPS_A_CORE = 8;

export const isHardware = (renderer: string): boolean =>
  !/llvmpipe|softpipe|swiftshader|software/i.test(renderer);

export function describeGpu(context: Context, hardware: boolean): Gpu {
  const offers = (name: string): boolean => context.extensions.has(name);
  const elements = Object.keys(ATOMIC_SUMS) as (keyof typeof ATOMIC_SUMS)[];
  return {
    ...BASELINE,
    groups: Math.min(context.integer(GL.MAX_COMPUTE_WORK_GROUP_COUNT, 0), 2 ** 31 - 1),
    residentGroups: hardware ? BASELINE.residentGroups : GROUPS_A_CORE * availableParallelism(),
    isProcessor: !hardware,
    groupBytes: context.integer(GL.MAX_COMPUTE_SHARED_MEMORY_SIZE),
    buffers: Math.min(
      context.integer(GL.MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
      context.integer(GL.MAX_COMBINED_SHADER_STORAGE_BLOCKS),
      context.integer(GL.MAX_COMBINED_SHADER_OUTPUT_RESOURCES),
      context.integer(GL.MAX_SHADER_STORAGE_BUFFER_BINDINGS),
    ),
    // Half is left for the constants that drivers keep among the uniforms.
    parameterBytes: Math.min(context.integer(GL.MAX_COMPUTE_UNIFORM_COMPONENTS) * 2, 4096),
    int64: offers('GL_ARB_gpu_shader_int64'),
    atomicSums: elements.filter((element) => ATOMIC_SUMS[element].every(offers)),
  };
}

export function hasClock(context: Context): boolean {
  const bits = new Int32Array(1);
  context.enter().glGetQueryiv(GL.TIMESTAMP, GL.QUERY_COUNTER_BITS, bits);
  return bits[0] > 0;
}

/** What a SYCL device can do, as the data that the compiler and the runtime go by. */
import type { Capabilities } from '../../device/driver.ts';
import type { Gpu } from '../../ir/gpu.ts';

/** What the shim says of a device. Truth is 1. */
export interface Facts {
  readonly name: string;
  readonly driver: string;
  readonly gpu: number;
  readonly f64: number;
  readonly atomic64: number;
  /** Whether a fence can have the scope of the whole device. */
  readonly fences: number;
  /** The aspect `usm_atomic_host_allocations`. */
  readonly hostAtomics: number;
  readonly clock: number;
  readonly units: number;
  readonly groupSize: number;
  readonly groupBytes: number;
  /** For the buffers' addresses and the words together. */
  readonly parameterBytes: number;
  readonly arrayBytes: number;
  /** The sum of the sizes that a sub-group can have, which are powers of two. */
  readonly waves: number;
}

/** Intel's data-centre cards, to write code for when no device is open. */
export const TYPICAL: Facts = {
  name: '',
  driver: '',
  gpu: 1,
  f64: 1,
  atomic64: 1,
  fences: 1,
  hostAtomics: 0,
  clock: 1,
  units: 512,
  groupSize: 1024,
  groupBytes: 65536,
  parameterBytes: 2048,
  arrayBytes: 2 ** 32,
  waves: 16 + 32,
};

/** The size that every Intel card has, and that fills the widest vector unit. */
const WAVE = 16;
/**
 * A card's unit runs about half a group at once. A processor runs each wave's loop to its end, so it wants many short
 * loops, whose strides do not fall on the same cache sets.
 */
const GROUPS_A_UNIT = { gpu: 1, processor: 124 };

export function gpuOf(facts: Facts): Gpu {
  const buffers = Math.min(64, Math.floor(facts.parameterBytes / 32));
  return {
    wave: facts.waves & WAVE ? WAVE : 1,
    groupSize: Math.min(1024, 2 ** Math.floor(Math.log2(facts.groupSize))),
    // SYCL's compilers assume that a thread's number in its dispatch fits an `int`.
    groups: 2 ** 21 - 1,
    residentGroups: facts.units * (facts.gpu ? GROUPS_A_UNIT.gpu : GROUPS_A_UNIT.processor),
    groupBytes: facts.groupBytes,
    buffers,
    parameterBytes: facts.parameterBytes - 8 * buffers,
    f64: facts.f64 === 1,
    int64: true,
    narrowStorage: true,
    atomicSums: [
      'f32',
      ...(facts.atomic64 ? (facts.f64 ? (['f64', 'i64', 'u64'] as const) : (['i64', 'u64'] as const)) : []),
    ],
    fences: facts.fences === 1,
    wideAccesses: facts.gpu === 1,
    vectorised: facts.gpu !== 1,
    isProcessor: facts.gpu !== 1,
  };
}

export function capabilitiesOf(facts: Facts): Capabilities {
  return {
    hardware: facts.gpu === 1,
    f64: facts.f64 === 1,
    ieee: true,
    blocking: true,
    hostMemory: true,
    overlap: true,
    nativeGraphs: false,
    clock: facts.clock === 1,
    textureHardware: false,
    arrayBytes: facts.arrayBytes,
    externalMemory: ['device-pointer'],
    exportedMemory: ['device-pointer'],
    externalSemaphores: [],
  };
}

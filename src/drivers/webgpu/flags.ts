/** WebGPU's bit flags. Dawn does not make their namespaces global. */
export const USAGE = {
  mapRead: 0x1,
  copySource: 0x4,
  copyDestination: 0x8,
  index: 0x10,
  vertex: 0x20,
  uniform: 0x40,
  storage: 0x80,
  indirect: 0x100,
  queryResolve: 0x200,
} as const;

export const TEXTURE_USAGE = { copySource: 0x1, copyDestination: 0x2, sampled: 0x4, storage: 0x8 } as const;

export const MAP_READ = 0x1;
export const COMPUTE_STAGE = 0x4;

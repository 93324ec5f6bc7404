/** The `cuda` and `hip` devices. */
import type { Blas } from '../../device/blas.ts';
import type { GpuDriver, GpuKind } from '../../device/driver.ts';
import { Cache, keyOf } from '../cache/cache.ts';
import { AMD } from './amd.ts';
import { findBlas } from './blas.ts';
import { Card, openLibrary } from './card.ts';
import { Clock } from './clock.ts';
import { type Compiler, findCompiler } from './compiler.ts';
import { importMemory } from './external.ts';
import { allocate, free } from './memory.ts';
import { loadModule } from './module.ts';
import { NVIDIA } from './nvidia.ts';
import { StreamQueue } from './queue.ts';
import { textureHardwareOf } from './textures.ts';
import type { Vendor } from './vendor.ts';

function open(vendor: Vendor, index: number, bare = false): GpuDriver {
  const library = openLibrary(vendor);
  const card = new Card(vendor, library, index);
  const find = (): Compiler => findCompiler(vendor, card.architecture, library.version);
  let compiler = bare ? undefined : find();
  let cache = bare ? undefined : new Cache();
  const compile = (code: string): Uint8Array =>
    (cache ??= new Cache()).remember(keyOf(code, (compiler ??= find()).identity), () =>
      compiler!.compile(code),
    );
  const clock = new Clock(card);
  let blas: { readonly found: Blas | undefined } | undefined;
  let reclaim: (() => void) | undefined;
  const textures = textureHardwareOf(card);
  const sharing = card.enter().sharing?.(card);
  return {
    target: { language: 'cuda', gpu: card.gpu },
    description: `${card.name} (${card.architecture}), ${vendor.driver.versionName(library.version)}${compiler ? `, ${compiler.name}` : ''}`,
    architectures: vendor.runs(card.architecture),
    capabilities: {
      // So that a stand-in for the vendor's library is never chosen as the best device.
      hardware: !card.name.includes('test double'),
      f64: true,
      ieee: true,
      blocking: true,
      hostMemory: true,
      overlap: true,
      nativeGraphs: true,
      clock: true,
      textureHardware: !!textures,
      arrayBytes: card.bytes,
      externalMemory: ['opaque-fd', 'device-pointer'],
      exportedMemory: card.offers('exportedDescriptors')
        ? ['device-pointer', 'opaque-fd']
        : ['device-pointer'],
      externalSemaphores: !sharing
        ? []
        : card.offers('timelines')
          ? ['opaque-fd', 'timeline-fd']
          : ['opaque-fd'],
    },
    ...sharing,
    textures,
    importMemory: (source) => importMemory(card, source),
    allocate: (bytes, place) => allocate(card, bytes, place),
    release: (block) => free(card, block),
    whenShort: (callback) => void (reclaim = callback),
    blas: () => (blas ??= { found: findBlas(card) }).found,
    openQueue: () => new StreamQueue(card, clock),
    load({ code, binary, plan }) {
      const { dispatches } = plan!;
      if (dispatches.length === 0) return { pipelines: [], release() {} };
      return loadModule(card, binary?.bytes ?? compile(code), dispatches, reclaim);
    },
    close() {
      clock.close();
      card.close();
    },
  };
}

const kindOf = (vendor: Vendor): GpuKind => ({
  target: { language: 'cuda', gpu: vendor.gpu },
  open: async (index, options) => open(vendor, index, options?.bare),
  openSync: (index) => open(vendor, index),
  count: async () => openLibrary(vendor).cards,
});

export const cuda = kindOf(NVIDIA);
export const hip = kindOf(AMD);

/** All that differs between CUDA and HIP. */
import type { LibraryHandle } from 'koffi';
import type { Sharing } from '../../device/sharing.ts';
import type { Gpu } from '../../ir/gpu.ts';
import type { LoadedLibrary } from '../libraries.ts';
import type { Card } from './card.ts';
import type { CompilerApi, VendorName } from './functions.ts';
import type { Handle } from './signatures.ts';

export type Attribute =
  | 'wave'
  | 'groupSize'
  | 'groups'
  | 'groupBytes'
  | 'multiprocessors'
  | 'threadsPerMultiprocessor'
  | 'textureAlignment'
  | 'pitchAlignment'
  | 'textureWidth'
  | 'textureHeight'
  | 'texturePitch';

/** What some cards, virtual machines or builds of the driver lack. */
export type Feature = 'textures' | 'exportedDescriptors' | 'timelines';

/** Throws a `DeviceError` unless the status is success. `action` completes "could not ...". */
export type Check = (status: number, action: string) => void;

/** A hold on a card's primary context, which other libraries in the process share. */
export interface Context {
  /** Makes it the calling thread's, and gives the status. */
  enter(): number;
  release(): void;
}

/** The calls whose shapes differ. */
export interface VendorApi {
  /** The status's name and meaning. */
  describe(status: number): string;
  /** As the compiler names it: `sm_90`, `gfx90a`. */
  architecture(device: number, check: Check): string;
  retain(device: number, check: Check): Context;
  /** The addresses tell the direction. */
  copy(to: Handle, from: Handle, bytes: number, stream: Handle): number;
  /** Whether the instance could be made to match the graph. */
  updateInstance(instance: Handle, graph: Handle): boolean;
  /** Gives the status of the thread's latest failed call, and forgets it. */
  takeLastError?(): number;
  /** Semaphores, and memory to export as a descriptor. ROCm has no semaphores on Linux. */
  sharing?(card: Card): Sharing;
}

/** A run-time compiler, set up for one architecture. */
export interface Toolchain {
  readonly api: CompilerApi;
  readonly name: string;
  readonly options: readonly string[];
  /** Whether it gives PTX, which the driver has to finish. */
  readonly intermediate: boolean;
}

export interface Vendor {
  readonly name: VendorName;
  readonly maker: string;
  /** A typical card, for when none is open. */
  readonly gpu: Gpu;
  readonly attributes: Readonly<Record<Attribute, number>>;
  /** The attributes that must not be 0 for each feature. One that is left out is on no card. */
  readonly features: Readonly<Partial<Record<Feature, readonly number[]>>>;
  /** The most threads in one dispatch. */
  readonly threads: number;
  /** Added to the flags of each event, and of host memory that kernels use. */
  readonly eventFlags: number;
  readonly hostFlags: number;
  /** Whether updating or destroying a graph is promised to leave its queued launches as they were. */
  readonly queuedGraphsAreSafe: boolean;
  readonly driver: {
    readonly title: string;
    readonly advice: string;
    candidates(): Iterable<string>;
    bind(library: LibraryHandle): VendorApi;
    versionName(version: number): string;
  };
  readonly compiler: {
    readonly title: string;
    candidates(): Iterable<string>;
    advice(architecture: string, driverVersion: number): string;
    /** Throws, with the reason, if this library cannot serve the card or the driver. */
    prepare(library: LoadedLibrary, architecture: string, driverVersion: number): Toolchain;
  };
  readonly blas: { readonly name: string; candidates(): Iterable<string> };
  /** The architectures whose code a card of this one can load, best first. */
  runs(architecture: string): string[];
  hasTextures(architecture: string): boolean;
  /** The most that a texture over pitched memory may have. */
  textureLimits(ask: (name: Attribute) => number): Record<'width' | 'height' | 'pitch', number>;
  atomicSums(architecture: string): Gpu['atomicSums'];
}

import type { Gpu } from '../ir/gpu.ts';
import type { Artifact, Entry, LogListener } from './artifact.ts';
import type { Blas } from './blas.ts';
import type { Block, GpuQueue, Pipeline, Place, Queue } from './queue.ts';
import type { ExternalMemoryType, ExternalSemaphoreType, Sharing } from './sharing.ts';
import type { TextureHardware } from './textures.ts';

/** The vector instructions that generated C may use. `portable` is 128-bit code with no builtin of any processor. */
export type VectorLevel = 'avx512' | 'avx2' | 'neon' | 'portable';

/** `cuda` is also what `hip` compiles. */
export type GpuLanguage = 'cuda' | 'sycl' | 'glsl' | 'wgsl';

export interface GpuTarget {
  readonly language: GpuLanguage;
  readonly gpu: Gpu;
}

export interface WasmTarget {
  readonly language: 'wasm';
  /** Whether the engine has relaxed SIMD, with its fused multiply-add. */
  readonly relaxed: boolean;
}

/** What the compiler needs to know to write code for a device. */
export type Target =
  | { readonly language: 'js' }
  | { readonly language: 'c'; readonly level: VectorLevel }
  | WasmTarget
  | GpuTarget;

/** What a device offers its users. */
export interface Capabilities {
  /** False for a GPU interface that is implemented on the CPU. */
  readonly hardware: boolean;
  /** Whether kernels can compute with f64 fractions. */
  readonly f64: boolean;
  /** Whether NaN and the infinities behave as in JavaScript. */
  readonly ieee: boolean;
  /** Whether `k.sync` and the other calls that block work. */
  readonly blocking: boolean;
  /** Whether kernels can use memory that the host reaches with no copy. */
  readonly hostMemory: boolean;
  /** Whether the work of separate streams can overlap. */
  readonly overlap: boolean;
  /** Whether a graph is replayed by the driver, in one call. */
  readonly nativeGraphs: boolean;
  /** Whether the profiler has the device's own clock. */
  readonly clock: boolean;
  /** Whether a sampler can have the option `hardware`. */
  readonly textureHardware: boolean;
  /** The size of the largest array that a kernel can use. */
  readonly arrayBytes: number;
  /** The types of memory that it can import, those that it can export, and the types of semaphore that it can import. */
  readonly externalMemory: readonly ExternalMemoryType[];
  readonly exportedMemory: readonly ExternalMemoryType[];
  readonly externalSemaphores: readonly ExternalSemaphoreType[];
}

/** A loaded artifact. */
export interface Module {
  /** One for each of the plan's dispatches. */
  readonly pipelines: readonly Pipeline[];
  /** Called once no queued work uses it. */
  release(): void;
}

/** What every driver has, and all that the pool and the streams need. Every failure is a `DeviceError`. */
export interface DriverBase extends Sharing {
  /** One line for people: the processor or the card, the driver, the compiler. */
  readonly description: string;
  readonly capabilities: Capabilities;
  /** There with `capabilities.textureHardware`. */
  readonly textures?: TextureHardware | undefined;
  /** The kinds of `Binary` that it can load, best first, where there are several. */
  readonly architectures?: readonly string[];
  /** `bytes` is a multiple of 256. The contents are unspecified. Undefined if there is not enough memory. */
  allocate(bytes: number, place: Place): Block | undefined;
  /** Called once no queued work uses the block. */
  release(block: Block): void;
  /** Takes what to call when the driver itself runs short, to be given back the blocks that are only cached. */
  whenShort?(reclaim: () => void): void;
  openQueue(): Queue;
  /** The vendor's BLAS, if it is installed. It is loaded at the first call. */
  blas?(): Blas | undefined;
  /** Called last, once the queues are closed and every block is released. */
  close(): void;
}

/** A device that runs plans. */
export interface GpuDriver extends DriverBase {
  readonly target: GpuTarget;
  openQueue(): GpuQueue;
  load(artifact: Artifact): Module;
}

export interface OpenOptions {
  /** For `webgpu`: a `GPUDevice` of your own to use. Closing leaves it open. */
  readonly device?: unknown;
}

/** A `bare` device looks for the vendor's compiler only when it first meets code that is not yet a `Binary`. */
export type DriverOptions = OpenOptions & { readonly bare?: boolean };

/** What each file in `drivers` that offers a GPU exports. */
export interface GpuKind {
  /** What to compile for when no such device is open. */
  readonly target: GpuTarget;
  /** `index` picks a card. Rejects with a `DeviceError` that says what is missing and how to install it. */
  open(index: number, options?: DriverOptions): Promise<GpuDriver>;
  /** The same, on a device that can block. */
  openSync?(index: number): GpuDriver;
  /** How many cards there are. Fails as `open` does. */
  count(): Promise<number>;
}

/** A device that runs a whole kernel in one call, on the process's own memory. */
export interface HostDriver extends DriverBase {
  readonly target: Exclude<Target, GpuTarget>;
  /** How many iterations can run at the same time on separate threads. */
  readonly threads: number;
  /**
   * Makes an artifact runnable. The entry stays valid for as long as it is referenced. If that means waiting for
   * another process, `meanwhile` is called during the wait; it must not throw.
   */
  load(artifact: Artifact, onLog: LogListener, meanwhile?: () => void): Entry;
  /** Waits for what opening has left running, and throws a `DeviceError` if no artifact could be loaded. */
  prove?(): void;
}

export type Driver = HostDriver | GpuDriver;

export const isGpu = (driver: Driver): driver is GpuDriver => 'gpu' in driver.target;

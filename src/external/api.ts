/** The public face of memory and semaphores that another API or process has too. */
import type { ArrayData, DeviceArray, Disposes } from '../data/api.ts';
import type { DataOf, ElementType } from '../data/types.ts';
import type { ExternalMemoryType, ExternalSemaphoreType } from '../device/sharing.ts';
import type { DeviceImage } from '../images/api.ts';
import type { ImageFormat } from '../images/formats.ts';
import type { ImageDescription } from '../images/layout.ts';
import type { RankOf } from '../runtime/arguments.ts';
import type { Device } from '../runtime/device.ts';

/** A descriptor stays yours: the device keeps a duplicate, so close it whenever you like. */
type Descriptor = number | { readonly fd: number };

/** These stand for WebGPU's types, which a user need not have installed. */
type GpuBuffer = { readonly size: number; readonly usage: number };
type GpuTexture = { readonly width: number; readonly height: number; readonly format: string };

/** WebGPU's own type where it is installed. */
type Declared<Name extends string, Otherwise> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : Otherwise;

/**
 * Memory to import. `byteLength` is by default all of it, where the device can tell how much that is.
 *
 * @example
 * const description: ExternalMemoryDescriptor = { type: 'fd', fd: openSync('/dev/shm/frames', 'r+') };
 */
export type ExternalMemoryDescriptor = { readonly byteLength?: number | undefined } & (
  | { readonly type: 'fd'; readonly fd: Descriptor }
  | {
      readonly type: 'opaque-fd';
      readonly fd: Descriptor;
      /** The size of Vulkan's whole allocation. */
      readonly byteLength: number;
      /** Whether Vulkan made the allocation for one buffer or image alone. */
      readonly dedicated?: boolean | undefined;
    }
  | { readonly type?: 'shared-array-buffer' | 'SharedArrayBuffer'; readonly buffer: SharedArrayBuffer }
  | { readonly type?: 'gpu-buffer' | 'GPUBuffer'; readonly buffer: GpuBuffer }
  | { readonly type?: 'gpu-texture' | 'GPUTexture'; readonly texture: GpuTexture }
  | {
      readonly type?: 'device-pointer' | 'pointer';
      readonly pointer: bigint | number;
      readonly byteLength: number;
    }
);

/**
 * What `device.exportExternalMemory` gives, and `importExternalMemory` takes. A descriptor is a new one, yours to close.
 *
 * @example
 * const exported = device.exportExternalMemory(memory);
 * if (exported.type === 'fd') spawn('viewer', { stdio: ['ignore', 1, 2, exported.fd] });
 */
export type ExportedMemory = { readonly byteLength: number } & (
  | { readonly type: 'fd'; readonly fd: number }
  | { readonly type: 'opaque-fd'; readonly fd: number }
  | { readonly type: 'shared-array-buffer'; readonly buffer: SharedArrayBuffer }
  | { readonly type: 'gpu-buffer'; readonly buffer: Declared<'GPUBuffer', GpuBuffer> }
  | { readonly type: 'gpu-texture'; readonly texture: Declared<'GPUTexture', GpuTexture> }
  | { readonly type: 'device-pointer'; readonly pointer: bigint }
);

/**
 * Memory that a device shares with another API or process. Arrays and images are mapped on it with no copy.
 *
 * @example
 * using memory = device.importExternalMemory({ type: 'fd', fd, byteLength: 4096 });
 * const floats = device.mapExternalLinearMemory(memory, { type: f32, shape: 1024 });
 */
export interface ExternalMemory<Type extends ExternalMemoryType = ExternalMemoryType> extends Disposes {
  readonly device: Device;
  readonly type: Type;
  readonly byteLength: number;
  /** True if its descriptor does not allow writing. */
  readonly readOnly: boolean;
  /** Unmaps all that is mapped on it, and lets go of it once queued work has run. A second call does nothing. */
  release(): void;
}

/**
 * A semaphore of Vulkan's. `value` is for one of type `'timeline-fd'`.
 *
 * @example
 * using ready = device.importExternalSemaphore({ type: 'timeline-fd', fd });
 * ready.wait(2 * frame + 1);
 * filter.enqueue(pixels);
 * ready.signal(2 * frame + 2);
 */
export interface ExternalSemaphore extends Disposes {
  readonly device: Device;
  readonly type: ExternalSemaphoreType;
  /** Holds the current stream's later work back until it is signalled, or reaches `value`. Returns at once. */
  wait(value?: number | bigint): void;
  /** Signals it, or sets it to `value`, once the current stream's work so far has run. */
  signal(value?: number | bigint): void;
  /** Lets go of it once queued work has run. */
  release(): void;
}

/** The part of a `Device` that shares memory. Its capabilities list the types that each call takes. */
export interface SharingDevice {
  /**
   * Takes in memory that another API or process owns, with no copy.
   *
   * @example
   * const memory = device.importExternalMemory({ type: 'fd', fd, byteLength });
   */
  importExternalMemory(
    description: ExternalMemoryDescriptor | SharedArrayBuffer | GpuBuffer | GpuTexture,
  ): ExternalMemory;
  /**
   * An array whose elements are the memory's bytes from `offset` on. With no `shape`, it has as many as fit.
   *
   * @example
   * const floats = device.mapExternalLinearMemory(memory, { type: f32, shape: [480, 640], offset: 4096 });
   */
  mapExternalLinearMemory<
    Type extends ElementType,
    const Extents extends number | readonly number[] = number,
  >(
    memory: ExternalMemory,
    options: {
      readonly type: Type;
      readonly shape?: Extents | undefined;
      readonly offset?: number | undefined;
    },
  ): DeviceArray<Extract<DataOf<Type>, ArrayData>, RankOf<Extents>>;
  /** The same as `array.free()`. The bytes stay as they are. */
  unmapExternalLinearMemory(array: DeviceArray): void;
  /**
   * An image whose rows are the memory's bytes from `offset` on, `rowPitch` apart.
   *
   * @example
   * const frame = device.mapExternalImageMemory(memory, { width: 640, height: 480, format: 'rgba8unorm', rowPitch: 2816 });
   */
  mapExternalImageMemory<Name extends ImageFormat>(
    memory: ExternalMemory,
    description: ImageDescription<Name> & {
      readonly offset?: number | undefined;
      /** Vulkan's. `'optimal'` is refused, and on a card an `'opaque-fd'` needs this or a `rowPitch`. */
      readonly tiling?: 'linear' | 'optimal' | undefined;
    },
  ): DeviceImage<Name>;
  /** A `GPUTexture` has its own size and format. */
  mapExternalImageMemory(
    memory: ExternalMemory,
    description?: Pick<ImageDescription, 'mipLevels' | 'cube'>,
  ): DeviceImage;
  /** The same as `image.free()`. The bytes stay as they are. */
  unmapExternalImageMemory(image: DeviceImage): void;
  /** The same as `memory.release()`. */
  releaseExternalMemory(memory: ExternalMemory): void;
  /**
   * New zeroed memory that can be exported. `type` is by default the first of `capabilities.exportedMemory`.
   *
   * @example
   * const memory = device.allocateExportableMemory({ type: 'fd', byteLength: 4096 });
   * const { fd } = device.exportExternalMemory(memory);
   */
  allocateExportableMemory<Type extends ExternalMemoryType = ExternalMemoryType>(options: {
    readonly type?: Type | undefined;
    readonly byteLength: number;
  }): ExternalMemory<Type>;
  /** Describes memory for another API or process. On a GPU that exports pointers or buffers, any array will do. */
  exportExternalMemory<Type extends ExternalMemoryType = ExternalMemoryType>(
    subject: ExternalMemory<Type> | DeviceArray,
  ): Extract<ExportedMemory, { type: Type }>;
  /** Takes in a semaphore that Vulkan has exported. */
  importExternalSemaphore(description: {
    readonly type: ExternalSemaphoreType;
    readonly fd: Descriptor;
  }): ExternalSemaphore;
  /** The same as `semaphore.wait(value)`. */
  waitExternalSemaphore(semaphore: ExternalSemaphore, value?: number | bigint): void;
  /** The same as `semaphore.signal(value)`. */
  signalExternalSemaphore(semaphore: ExternalSemaphore, value?: number | bigint): void;
  /** The same as `semaphore.release()`. */
  releaseExternalSemaphore(semaphore: ExternalSemaphore): void;
}

/** Memory and semaphores that another API or process has too, as a driver provides them. */
import { DeviceError } from '../diagnostics/errors.ts';
import { showBytes } from '../diagnostics/sizes.ts';
import type { Block, Queue } from './queue.ts';

export type ExternalMemoryType =
  'fd' | 'opaque-fd' | 'shared-array-buffer' | 'gpu-buffer' | 'gpu-texture' | 'device-pointer';

/** A binary semaphore of Vulkan, or one with a counter. */
export type ExternalSemaphoreType = 'opaque-fd' | 'timeline-fd';

export interface TexelFormat {
  readonly name: string;
  readonly channels: number;
  readonly bytes: number;
}

/** Where a texture's texels would be, if they lay end to end. */
export interface TexelLayout {
  readonly format: TexelFormat;
  readonly levels: readonly { readonly offset: number; readonly rowPitch: number; readonly height: number }[];
  readonly byteLength: number;
}

/** A checked description. `handle` is a number for a descriptor, a bigint for a pointer, and else the object. */
export interface Source {
  readonly type: ExternalMemoryType;
  readonly handle: unknown;
  /** Always there for `opaque-fd` and `device-pointer`. */
  readonly byteLength?: number | undefined;
  readonly dedicated?: boolean | undefined;
  /** For `gpu-texture`. */
  readonly layout?: TexelLayout | undefined;
}

/** Where some bytes start. Two stretches can overlap only if they have one `space`. */
export interface Position {
  readonly space: unknown;
  readonly origin: bigint;
}

/** Where a block of a driver is, if other libraries know it by `native`. */
export const positionOf = (native: unknown): Position =>
  typeof native === 'bigint' ? { space: 'addresses', origin: native } : { space: native, origin: 0n };

/** Memory that a driver has taken in. */
export interface Foreign extends Position {
  readonly bytes: number;
  /** How many of them can be mapped, if not all. */
  readonly usable?: number;
  /** What a mapping's offset plus `origin` must be a multiple of, whatever it holds. */
  readonly alignment: number;
  readonly readOnly?: boolean;
  /** A block of exactly these bytes, which fit and are aligned. It is never given to the driver's `release`. */
  map(offset: number, bytes: number): Block;
  /** Called once no queued work uses the block. */
  unmap?(block: Block): void;
  /** Throws if the block, which ends at this offset, can no longer be used. */
  check?(block: Block, end: number): void;
  /** A handle of the same type, for another API or process. A descriptor is a new one. */
  export?(): unknown;
  /** Called once no queued work uses it. */
  release(): void;
}

export interface Semaphore {
  wait(queue: Queue, value: bigint): void;
  signal(queue: Queue, value: bigint): void;
  release(): void;
}

/** Each is called only for the types that the capabilities list. None takes over its caller's descriptor. */
export interface Sharing {
  importMemory?(source: Source): Foreign;
  /** Zeroed, unless it is an `opaque-fd`. Never called for a `device-pointer`. */
  allocateExportable?(type: ExternalMemoryType, bytes: number): Foreign;
  importSemaphore?(type: ExternalSemaphoreType, fd: number): Semaphore;
}

/** The size to import of `what`, which has `actual` bytes. */
export function fitting({ byteLength }: Source, actual: number, what: string): number {
  if (byteLength === undefined || byteLength <= actual) return byteLength ?? actual;
  throw new DeviceError(
    `\`byteLength\` is ${showBytes(byteLength)}, but ${what} has only ${showBytes(actual)}.`,
  );
}

/** A stretch of addresses that is someone else's to free. */
export const atAddress = (
  origin: bigint,
  bytes: number,
  alignment: number,
  blockAt: (address: bigint, bytes: number) => Block,
): Foreign => ({
  ...positionOf(origin),
  bytes,
  alignment,
  map: (offset, size) => blockAt(origin + BigInt(offset), size),
  export: () => origin,
  release() {},
});

/** Memory and ordered work, as a driver provides them. Pooling, checks and lifetimes are the runtime's. */
import type { Canvas, Picture } from './picture.ts';

/** `host` memory is the process's own, which the device can reach too. */
export type Place = 'device' | 'host';

/** One allocation, aligned to 256 bytes, or a mapping of external memory. */
export interface Block {
  /** A multiple of 256, except in a mapping. */
  readonly bytes: number;
  /** The bytes themselves, where the host can reach them. Not to be touched once the block is released. */
  readonly view?: Uint8Array | undefined;
  /** What other libraries know it by: an address, a `GPUBuffer`, a buffer's name. */
  readonly native: unknown;
  /** True for an `ArrayBuffer` of its own, which starts zeroed and needs no `release` to be collected. */
  readonly managed?: boolean;
}

/** One entry point of a loaded artifact. Only its driver looks inside. */
export interface Pipeline {
  readonly name: string;
}

/** A point in a queue. */
export interface Fence {
  /** Whether all that was queued before it is known to have finished, and its reads have landed. Never blocks. */
  reached(): boolean;
  /** Neither blocks nor spins the event loop. Rejects with a `DeviceError` if the device failed. */
  wait(): Promise<void>;
  /** Absent on a device that cannot block. */
  waitSync?(): void;
  /** For a timed fence that was waited for: when the device reached it, by the device's clock, from any fixed start. */
  nanoseconds?(): number;
  /** Gives back what it holds. It is not used afterwards. */
  release(): void;
}

/** Work that the driver has recorded in a form of its own. */
export interface Recording {
  /** Queues the work on the queue that recorded it. */
  enqueue(): void;
  /** May be called while the work is still queued. */
  release(): void;
}

/** Runs its commands in order, each seeing what the earlier ones wrote. Offsets and sizes are any number of bytes. */
export interface Queue {
  /** Has no more need of `data` when it returns. */
  write(to: Block, offset: number, data: Uint8Array): void;
  /** `into` is filled by the time that a later fence has been waited for. */
  read(from: Block, offset: number, into: Uint8Array): void;
  /** Between two different blocks of this driver. */
  copy(to: Block, toOffset: number, from: Block, fromOffset: number, bytes: number): void;
  /** Repeats a pattern of 1, 2, 4 or 8 bytes. The offset and the size are multiples of its length. */
  fill(to: Block, offset: number, bytes: number, pattern: Uint8Array): void;
  /** Draws the block on a canvas. Absent where the pixels have to go through the host. */
  present?(from: Block, picture: Picture, canvas: Canvas): void;
  fence(timed?: boolean): Fence;
  /** Holds later commands back until a fence of another queue of this driver is reached. */
  after(fence: Fence): void;
  /** Called once the queue is idle. */
  close(): void;
}

export interface GpuQueue extends Queue {
  /**
   * `buffers` are as `Dispatch.buffers` lists them, and `parameters` starts with `Dispatch.words` words. It has no more
   * need of either list when it returns. The work starts soon, whether or not a fence follows.
   */
  dispatch(pipeline: Pipeline, groups: number, buffers: readonly Block[], parameters: Uint32Array): void;
  /**
   * Records the dispatches, copies and fills that `commands` makes on this queue, and runs none. It takes over
   * `earlier`, which it may update in place. Absent where the driver has no graphs.
   */
  record?(commands: () => void, earlier?: Recording): Recording;
}

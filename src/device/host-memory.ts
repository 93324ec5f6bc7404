/** Memory and queues for the devices that work on the process's own memory, and finish each command at once. */
import type { DriverBase } from './driver.ts';
import type { Block, Fence, Queue } from './queue.ts';

const ALIGNMENT = 256;

export interface HostMemoryOptions {
  /** Where a buffer is. With it, blocks are aligned and are known by their addresses. */
  readonly addressOf?: (buffer: ArrayBuffer) => bigint;
  /** The length of the longest `Uint8Array`. */
  readonly longest?: number;
  readonly hasRoom?: (bytes: number) => boolean;
}

function fence(timed?: boolean): Fence {
  const time = timed ? performance.now() * 1e6 : 0;
  return { reached: () => true, async wait() {}, waitSync() {}, nanoseconds: () => time, release() {} };
}

function fill({ view }: Block, offset: number, bytes: number, pattern: Uint8Array): void {
  const target = view!.subarray(offset, offset + bytes);
  if (pattern.every((byte) => byte === pattern[0])) return void target.fill(pattern[0]);
  // As integers, which keep the bits of every NaN.
  const Words = pattern.length === 2 ? Uint16Array : pattern.length === 4 ? Uint32Array : BigUint64Array;
  const word = new Words(pattern.slice().buffer)[0];
  new Words(target.buffer as ArrayBuffer, target.byteOffset, bytes / pattern.length).fill(word as never);
}

const QUEUE: Queue = {
  write: (to, offset, data) => to.view!.set(data, offset),
  read: (from, offset, into) => into.set(from.view!.subarray(offset, offset + into.length)),
  copy: (to, toOffset, from, fromOffset, bytes) =>
    to.view!.set(from.view!.subarray(fromOffset, fromOffset + bytes), toOffset),
  fill,
  fence,
  after() {},
  close() {},
};

export function hostMemory({ addressOf, longest = 2 ** 32, hasRoom }: HostMemoryOptions = {}): Omit<
  DriverBase,
  'description'
> {
  function allocate(bytes: number): Block | undefined {
    if (hasRoom?.(bytes) === false) return undefined;
    try {
      const buffer = new ArrayBuffer(bytes + (addressOf ? ALIGNMENT : 0));
      const address = addressOf?.(buffer);
      const skip = address === undefined ? 0n : -address & BigInt(ALIGNMENT - 1);
      const view = new Uint8Array(buffer, Number(skip), bytes);
      return { bytes, view, native: address === undefined ? view : address + skip, managed: true };
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }
  return {
    capabilities: {
      hardware: true,
      f64: true,
      ieee: true,
      blocking: true,
      hostMemory: true,
      overlap: false,
      nativeGraphs: false,
      clock: true,
      textureHardware: false,
      arrayBytes: Math.min(longest - 2 * ALIGNMENT, 2 ** 34),
      externalMemory: [],
      exportedMemory: [],
      externalSemaphores: [],
    },
    allocate,
    release() {},
    openQueue: () => QUEUE,
    close() {},
  };
}

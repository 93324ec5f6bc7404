/** One launch's own part of the memory: the exchange, the arrays' addresses, two areas, and copies of host arrays. */
import type { Artifact } from '../../device/artifact.ts';
import { bytesOf } from '../../device/bytes.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { showBytes } from '../../diagnostics/sizes.ts';
import { type Extent, type Heap, Spare } from './heap.ts';

/** A larger frame is not kept for the next launch. */
const KEPT_BYTES = 2 ** 20;

const padded = (bytes: number): number => Math.ceil(bytes / 64) * 64;

/** Room to move a copy by up to 8 bytes. It also keeps arrays of one size from competing for the cache's sets. */
const GAP = 320;

/** A call into Node's native code takes as long as copying this many bytes. */
const CALL_BYTES = 4096;

/** Deno's is a loop over bytes. */
const fill =
  globalThis.process?.versions?.node && !('Deno' in globalThis) && globalThis.Buffer.prototype.fill;

/** V8 copies shared memory a word at a time. Node's `fill`, with a pattern as long as the range, is a `memcpy`. */
export function copy(from: Uint8Array, to: Uint8Array, at: number): void {
  if (from.length < CALL_BYTES || !fill) to.set(from, at);
  else fill.call(to.subarray(at, at + from.length), from);
}

/** Where the parts of a kernel's frames are, from their start. */
export interface Shape {
  readonly artifact: Artifact;
  readonly area: number;
  readonly taskArea: number;
  readonly end: number;
}

export function shapeOf(artifact: Artifact, mainBytes: number, taskBytes: number): Shape {
  const area = padded(8 * artifact.slots + 4 * artifact.arrays.length);
  return { artifact, area, taskArea: area + mainBytes, end: area + mainBytes + taskBytes };
}

export class Frames {
  /** Makes the device give back the memory that it only caches. */
  reclaim: (() => void) | undefined;
  private readonly heap: Heap;
  private readonly spare: Spare;

  constructor(heap: Heap) {
    this.heap = heap;
    this.spare = new Spare(heap, KEPT_BYTES);
  }

  private borrowAgain(bytes: number): Extent {
    this.reclaim?.();
    const frame = this.spare.borrow(bytes);
    if (frame) return frame;
    const { capacity, used } = this.heap;
    throw new DeviceError(
      `The device \`wasm\` is out of memory: this launch needs ${showBytes(bytes)} for copies of host arrays and the ` +
        `kernel's own, and the limit is ${showBytes(capacity)}, with ${showBytes(used)} in use.\n` +
        '  Launch on a part of the data at a time, or free some device arrays.',
    );
  }

  open({ artifact, end }: Shape, exchange: Uint32Array, arrays: readonly ArrayBufferView[]): Extent {
    const { heap } = this;
    let bytes = end;
    for (let n = 0; n < arrays.length; n++)
      if (!heap.holds(arrays[n])) bytes += padded(arrays[n].byteLength) + GAP;
    const frame = this.spare.borrow(bytes) ?? this.borrowAgain(bytes);
    const { words } = heap;
    const first = frame.start / 4;
    for (let at = 0; at < 2 * artifact.outputs; at++) words[first + at] = exchange[at];
    for (let n = 0, next = frame.start + end; n < arrays.length; n++) {
      const array = arrays[n];
      let address = array.byteOffset;
      if (bytes > end && !heap.holds(array)) {
        // V8 copies shared memory byte by byte unless both sides are aligned alike.
        address = next + (address % 8);
        next += padded(array.byteLength) + GAP;
        if (!artifact.arrays[n].overwritten && array.byteLength > 0)
          copy(bytesOf(array), heap.bytes, address);
      }
      words[first + 2 * artifact.slots + n] = address;
    }
    return frame;
  }

  /** Copies the values of a site to the exchange. */
  report({ artifact }: Shape, frame: Extent, exchange: Uint32Array, site: number): void {
    const { words } = this.heap;
    const end = 2 * (artifact.outputs + artifact.sites[site].types.length);
    for (let at = 2 * artifact.outputs; at < end; at++) exchange[at] = words[frame.start / 4 + at];
  }

  /** Copies back what the launch wrote. After a fault, an array that was not copied in would get stale bytes. */
  restore({ artifact }: Shape, frame: Extent, arrays: readonly ArrayBufferView[], isWhole: boolean): void {
    const { heap } = this;
    for (let n = 0; n < arrays.length; n++) {
      const array = arrays[n];
      const { written, overwritten } = artifact.arrays[n];
      if (!written || (overwritten && !isWhole) || heap.holds(array) || array.byteLength === 0) continue;
      const address = heap.words[frame.start / 4 + 2 * artifact.slots + n];
      copy(heap.bytes.subarray(address, address + array.byteLength), bytesOf(array), 0);
    }
  }

  close(frame: Extent): void {
    this.spare.giveBack(frame);
  }
}

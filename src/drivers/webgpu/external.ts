/** A `GPUBuffer` that someone else owns. Its mappings are windows on it. */
import { fitting, type Foreign, positionOf, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { USAGE } from './flags.ts';
import type { Buffer } from './stream.ts';

const NAMES = { storage: 'STORAGE', copySource: 'COPY_SRC', copyDestination: 'COPY_DST' } as const;

function requireUsage({ usage }: GPUBuffer, flag: keyof typeof NAMES, purpose: string): void {
  if (usage & USAGE[flag]) return;
  throw new DeviceError(
    `This GPUBuffer was made without \`GPUBufferUsage.${NAMES[flag]}\`, which ${purpose} needs.`,
  );
}

/** The whole buffer that a block is a part of, and an offset in that, for a command that reads from it or writes to it. */
export function reach(
  block: Buffer,
  offset: number,
  flag: 'copySource' | 'copyDestination',
): [Buffer, number] {
  if (!block.whole) return [block, offset];
  requireUsage(
    block.native,
    flag,
    flag === 'copySource' ? 'reading or copying it' : 'writing to it outside a kernel',
  );
  return [block.whole, block.window!.offset + offset];
}

export function importBuffer(
  source: Source,
  whole: Buffer,
  device: GPUDevice,
  nextId: () => number,
): Foreign {
  const { native } = whole;
  requireUsage(native, 'storage', 'a kernel');
  return {
    ...positionOf(native),
    bytes: fitting(source, native.size, 'the GPUBuffer'),
    alignment: device.limits.minStorageBufferOffsetAlignment,
    map(offset, bytes): Buffer {
      // A binding is a whole number of words, and at least one.
      if (bytes === 0)
        return {
          native: device.createBuffer({ size: 4, usage: USAGE.storage }),
          bytes,
          id: nextId(),
          batch: 0,
        };
      const window = { offset, size: 4 * Math.ceil(bytes / 4) };
      if (window.offset + window.size <= native.size)
        return { native, bytes, id: nextId(), batch: 0, whole, window };
      throw new DeviceError(
        `WebGPU works on words of 4 bytes, so this needs a GPUBuffer of ${window.offset + window.size} bytes, and it has ${native.size}.`,
      );
    },
    check() {
      if (native.mapState !== 'unmapped')
        throw new DeviceError('This GPUBuffer is mapped. Call its `unmap()` first.');
    },
    export: () => native,
    release() {},
  };
}

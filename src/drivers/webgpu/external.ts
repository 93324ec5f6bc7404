/** A `GPUBuffer` that someone else owns. Its mappings are windows on it. */
import type { Queue } from '../../device/queue.ts';
import { fitting, type Foreign, positionOf, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import type { Bytes } from './bytes.ts';
import { USAGE } from './flags.ts';
import type { Buffer } from './stream.ts';
import type { Textures } from './textures.ts';

const NAMES = { storage: 'STORAGE', copySource: 'COPY_SRC', copyDestination: 'COPY_DST' } as const;

function requireUsage({ usage }: GPUBuffer, flag: keyof typeof NAMES, purpose: string): void {
  if (usage & USAGE[flag]) return;
  throw new DeviceError(
    `This GPUBuffer was made without \`GPUBufferUsage.${NAMES[flag]}\`, which ${purpose} needs.`,
  );
}

/** The whole buffer that a block is a part of, and an offset in that, for a command that reads from it or writes to it. */
function reach(block: Buffer, offset: number, flag: 'copySource' | 'copyDestination'): [Buffer, number] {
  if (!block.whole) return [block, offset];
  requireUsage(
    block.native,
    flag,
    flag === 'copySource' ? 'reading or copying it' : 'writing to it outside a kernel',
  );
  return [block.whole, block.window!.offset + offset];
}

/** A queue's transfers, for blocks that may be windows or textures. */
export function transfersOf(
  bytes: Bytes,
  textures: Textures,
  download: (from: Buffer, offset: number, into: Uint8Array) => void,
): Pick<Queue, 'write' | 'read' | 'copy' | 'fill'> {
  const take = (
    from: Buffer,
    offset: number,
    size: number,
    use: (from: Buffer, offset: number) => void,
  ): void => {
    if (!from.texels) return use(...reach(from, offset, 'copySource'));
    textures.through(size, (stop) => {
      textures.move(from, offset, stop, 'copySource');
      use(stop, 0);
    });
  };
  const give = (
    to: Buffer,
    offset: number,
    size: number,
    use: (to: Buffer, offset: number) => void,
  ): void => {
    if (!to.texels) return use(...reach(to, offset, 'copyDestination'));
    textures.through(size, (stop) => {
      use(stop, 0);
      textures.move(to, offset, stop, 'copyDestination');
    });
  };
  return {
    write: (to: Buffer, offset, data) =>
      give(to, offset, data.length, (...place) => bytes.write(...place, data)),
    read: (from: Buffer, offset, into) =>
      take(from, offset, into.length, (...place) => download(...place, into)),
    copy: (to: Buffer, toOffset, from: Buffer, fromOffset, size) =>
      take(from, fromOffset, size, (...source) =>
        give(to, toOffset, size, (...target) => bytes.copy(...target, ...source, size)),
      ),
    fill: (to: Buffer, offset, size, pattern) =>
      give(to, offset, size, (...place) => bytes.fill(...place, size, pattern)),
  };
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

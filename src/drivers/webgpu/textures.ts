/** A `GPUTexture` that someone else owns, as a block whose bytes are its texels end to end. */
import { type Foreign, positionOf, type Source, type TexelLayout } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { TEXTURE_USAGE, USAGE } from './flags.ts';
import type { Buffer, Stream } from './stream.ts';
import { viewDimensionOf } from './texels.ts';

/** A copy between a buffer and several rows needs their pitch to be a multiple of this. */
const PITCH = 256;

export class Textures {
  private readonly stream: Stream;
  private readonly nextId: () => number;
  private readonly layouts = new WeakMap<GPUTexture, TexelLayout>();

  constructor(stream: Stream, nextId: () => number) {
    this.stream = stream;
    this.nextId = nextId;
  }

  import({ handle, layout }: Source): Foreign {
    const texture = handle as GPUTexture;
    const { format, levels, byteLength } = layout!;
    if (texture.sampleCount > 1)
      throw new DeviceError('A multisampled GPUTexture cannot be imported. Resolve it first.');
    this.layouts.set(texture, layout!);
    return {
      ...positionOf(texture),
      bytes: byteLength,
      alignment: 1,
      map: (_, bytes): Buffer => {
        const count = levels.filter(({ offset }) => offset < bytes).length;
        const view = this.stream.failures.watch('mapping a texture', () =>
          texture.createView({ dimension: viewDimensionOf(texture), mipLevelCount: count }),
        );
        // Every use of a block looks at `texels` first.
        const native = texture as unknown as GPUBuffer;
        return {
          native,
          bytes,
          id: this.nextId(),
          batch: 0,
          texels: { texture, view, format, levels: count },
        };
      },
      export: () => texture,
      release() {},
    };
  }

  /** Calls `use` with a buffer of its own, which it destroys once the commands so far are submitted. */
  through(bytes: number, use: (stop: Buffer) => void): void {
    const { stream } = this;
    const description = {
      size: 4 * Math.ceil(bytes / 4) || 4,
      usage: USAGE.storage | USAGE.copySource | USAGE.copyDestination,
    };
    const native = stream.failures.watch('copying texels', () => stream.device.createBuffer(description));
    try {
      use({ native, bytes, id: this.nextId(), batch: 0 });
    } finally {
      stream.submit();
      native.destroy();
    }
  }

  /** Copies whole texels between a stretch of a texture and the start of `stop`. */
  move({ texels }: Buffer, offset: number, stop: Buffer, flag: 'copySource' | 'copyDestination'): void {
    const { texture, format } = texels!;
    if (!(texture.usage & TEXTURE_USAGE[flag]))
      throw new DeviceError(
        `This GPUTexture was made without \`GPUTextureUsage.COPY_${flag === 'copySource' ? 'SRC' : 'DST'}\`, which this call needs.`,
      );
    const { levels } = this.layouts.get(texture)!;
    const encoder = this.stream.commands(stop);
    for (let done = 0; done < stop.bytes;) {
      const mipLevel = levels.findLastIndex((level) => level.offset <= offset + done);
      const { offset: first, rowPitch, height } = levels[mipLevel];
      const [at, left] = [offset + done - first, stop.bytes - done];
      const [row, skipped] = [Math.floor(at / rowPitch), at % rowPitch];
      const [y, length] = [row % height, Math.min(rowPitch - skipped, left)];
      const rows =
        length === rowPitch && rowPitch % PITCH === 0 ? Math.min(height - y, Math.floor(left / rowPitch)) : 1;
      const inTexture = { texture, mipLevel, origin: [skipped / format.bytes, y, Math.floor(row / height)] };
      const inBuffer = { buffer: stop.native, offset: done, ...(rows > 1 && { bytesPerRow: rowPitch }) };
      const size = [length / format.bytes, rows];
      if (flag === 'copySource') encoder.copyTextureToBuffer(inTexture, inBuffer, size);
      else encoder.copyBufferToTexture(inBuffer, inTexture, size);
      done += rows * length;
    }
  }
}

/** A card's own sampling of images, as a driver provides it. */
import type { Block } from './queue.ts';

/**
 * Rows of texels at the start of a block. Integers are read as shares of their greatest value. Coordinates count texels,
 * and kernels keep them inside.
 */
export interface SamplerRequest {
  readonly block: Block;
  readonly channel: 'u8' | 'i8' | 'u16' | 'i16' | 'f16' | 'f32';
  readonly channels: number;
  readonly srgb: boolean;
  readonly width: number;
  readonly height: number;
  readonly rowPitch: number;
  readonly linear: boolean;
  /** If given, the rows are divided into bands of so many, each of which also sees the next one's first row. */
  readonly bandRows?: number | undefined;
}

export type TextureSize = Pick<SamplerRequest, 'width' | 'height' | 'rowPitch' | 'bandRows'>;

/** The two words of what the operation `texel` takes: a texture object, or the address of a list with one for each band. */
export interface HardwareSampler {
  readonly low: number;
  readonly high: number;
  /** Called once no queued work uses it. */
  release(): void;
}

export interface TextureHardware {
  /** What an image's `rowPitch` must be a multiple of. */
  readonly pitchAlignment: number;
  /** Throws a `DeviceError` that names the limit, for rows that the hardware cannot take. */
  requireSize(size: TextureSize): void;
  /** For a size that it takes. Throws a `DeviceError` if the block is not aligned as it needs. */
  createSampler(request: SamplerRequest): HardwareSampler;
}

/** A card's own sampling of images, as a driver provides it. */
import type { Block } from './queue.ts';

export type HardwareAddress = 'edge' | 'border' | 'repeat' | 'mirror';

/** A 2-D image at the start of a block, and how to sample it. Integers are read as shares of their greatest value. */
export interface SamplerRequest {
  readonly block: Block;
  readonly channel: 'u8' | 'i8' | 'u16' | 'i16' | 'f16' | 'f32';
  readonly channels: number;
  readonly srgb: boolean;
  readonly width: number;
  readonly height: number;
  readonly rowPitch: number;
  readonly linear: boolean;
  /** True if an axis repeats. */
  readonly normalized: boolean;
  /** If either axis repeats, both must, and otherwise both must clamp. Kernels do the rest. */
  readonly address: readonly HardwareAddress[];
}

/** The two words of what the operation `texel` takes. */
export interface HardwareSampler {
  readonly low: number;
  readonly high: number;
  /** Called once no queued work uses it. */
  release(): void;
}

export interface TextureHardware {
  /** What an image's address and its `rowPitch` must be multiples of. */
  readonly alignment: number;
  readonly pitchAlignment: number;
  createSampler(request: SamplerRequest): HardwareSampler;
}

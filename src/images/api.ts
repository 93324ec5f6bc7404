/** The public face of images and their handles. */
import type { DeviceArray, Disposes } from '../data/api.ts';
import type { HalfArray } from '../data/types.ts';
import type { Device } from '../runtime/device.ts';
import type { Coordinates } from '../std/images/sampling.ts';
import type { Vec2, Vec3, Vec4 } from '../std/vectors.ts';
import type { ImageFormat } from './formats.ts';
import type { SamplerOptions } from './sampler.ts';

type Signed = 'snorm' | 'sint';

/** The typed array that holds the channels of a format as they are stored. */
export type TexelData<Name extends ImageFormat> = Name extends `${string}8${infer Kind}`
  ? Kind extends Signed
    ? Int8Array<ArrayBuffer>
    : Uint8Array<ArrayBuffer>
  : Name extends `${string}16${infer Kind}`
    ? Kind extends 'float'
      ? HalfArray
      : Kind extends Signed
        ? Int16Array<ArrayBuffer>
        : Uint16Array<ArrayBuffer>
    : Name extends `${string}float`
      ? Float32Array<ArrayBuffer>
      : Name extends `${string}sint`
        ? Int32Array<ArrayBuffer>
        : Uint32Array<ArrayBuffer>;

/**
 * A texel of one level. What is left out is 0.
 *
 * @example
 * const corner: ImageOrigin = { x: 16, y: 16, layer: 2 };
 */
export interface ImageOrigin {
  readonly x?: number | undefined;
  readonly y?: number | undefined;
  /** The slice: a depth, a layer, or for cubemaps 6 times the layer plus the face. */
  readonly z?: number | undefined;
  /** In place of `z`: one layer of an array, or one face of a cubemap. */
  readonly layer?: number | undefined;
  readonly face?: number | undefined;
  readonly level?: number | undefined;
}

/**
 * A box of texels. An extent that is left out reaches to the end of the level, or of the `layer` or the `face`.
 *
 * @example
 * const tile: ImageRegion = { x: 16, y: 16, width: 8, height: 8 };
 */
export interface ImageRegion extends ImageOrigin {
  readonly width?: number | undefined;
  readonly height?: number | undefined;
  readonly depth?: number | undefined;
}

/**
 * The memory of an image, made by `device.image`. Kernels reach it through its handles. Its operations run in order
 * with the launches on its device.
 *
 * @example
 * using image = device.image({ width: 2, height: 1, format: 'r32float' });
 * image.write([0, 10]);
 * await shade(image.sampled({ filter: 'linear' }), out);
 */
export interface DeviceImage<Name extends ImageFormat = ImageFormat> extends Disposes {
  readonly device: Device;
  readonly format: Name;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly layers: number;
  readonly cube: boolean;
  readonly mipLevels: number;
  /** The first sampler with `hardware` may raise these two. */
  readonly rowPitch: number;
  readonly byteLength: number;
  /** As an array's `native`. Reading it gives the image a block of its own, which it starts, until it is freed. */
  readonly native: unknown;
  /** A new handle that can `sample`, `gather` and `fetch`. */
  sampled(options?: SamplerOptions): SampledImage;
  /** A new handle that can `fetch` and `store`. */
  unsampled(): UnsampledImage;
  /** Queues a write of channels as they are stored, or of raw bytes. `rowPitch` is the data's, in bytes. */
  write(
    data: ArrayLike<number> | ArrayBufferLike | ArrayBufferView | DeviceArray,
    options?: ImageRegion & { readonly rowPitch?: number | undefined },
  ): void;
  /** Waits for earlier work, and gives the channels as they are stored, with no gaps. */
  read(region?: ImageRegion): Promise<TexelData<Name>>;
  /** The same without a promise, on a device that can block. */
  readSync(region?: ImageRegion): TexelData<Name>;
  /** Queues a copy to an image or an array on any device. Later work sees it, awaited or not. */
  copyTo(
    target: DeviceImage | DeviceArray,
    options?: ImageRegion & { readonly to?: ImageOrigin | undefined },
  ): Promise<void>;
  /** Queues the making of each level from the one above it. */
  generateMipmaps(): void;
  /** Destroys its handles, and gives the memory back once queued work is done with it. */
  free(): void;
}

type Indices = Vec2 | Vec3 | readonly number[];

/** What every handle has. All but `destroy` work both in kernels and on the host. */
export interface ImageHandle extends Disposes {
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly layers: number;
  readonly mipLevels: number;
  /** False if it is empty or destroyed, or its image is freed. Any other use is then an error. */
  readonly valid: boolean;
  /** The same image from that level down. */
  level(level: number): this;
  /** One texel. The layer of an array, or the face of a cubemap, is the last coordinate. */
  fetch(x: number, y?: number, z?: number): Vec4;
  fetch(at: Indices): Vec4;
  /** The same for a uint or sint format, which gives whole numbers even where other handles of its table give floats. */
  fetchInteger(x: number, y?: number, z?: number): Vec4;
  fetchInteger(at: Indices): Vec4;
  /** Makes it invalid wherever it is held. The image stays. */
  destroy(): void;
}

/**
 * A handle with a sampler: a plain value that can be an argument, be captured, or sit in an array or a struct.
 *
 * @example
 * const shade = kernel((table: SampledImage[], which: Int32Array, out: Float32Array) => {
 *   for (const i of parallel(out.length)) out[i] = table[which[i]].sample(vec2(0.5, 0.5)).x;
 * });
 */
export interface SampledImage extends ImageHandle {
  /** The filtered colour at a place: of level 0, of a level that may be fractional, or of the level for two gradients. */
  sample(at: Coordinates, level?: number): Vec4;
  sample(at: Coordinates, dx: Coordinates, dy: Coordinates): Vec4;
  sampleLevel(at: Coordinates, level: number): Vec4;
  sampleGrad(at: Coordinates, dx: Coordinates, dy: Coordinates): Vec4;
  /** One channel of the four texels that a linear filter would blend: (x0, y1), (x1, y1), (x1, y0), (x0, y0). */
  gather(at: Exclude<Coordinates, number>, channel?: number): Vec4;
}

/** A number stands for every channel. A short vector is completed from (0, 0, 0, 1). */
type Colour = Coordinates;

/**
 * A handle that can store.
 *
 * @example
 * const ramp = kernel((target: UnsampledImage) => {
 *   for (const [y, x] of parallel(target.height, target.width)) target.store(x, y, x / target.width);
 * });
 */
export interface UnsampledImage extends ImageHandle {
  store(at: number | Indices, value: Colour): void;
  store(x: number, y: number, value: Colour): void;
  store(x: number, y: number, z: number, value: Colour): void;
}

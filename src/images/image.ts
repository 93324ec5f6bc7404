/** An image, as users see it: checks each call, and knows whether it has been freed. */
import { DISPOSE } from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import { checkOptions } from '../data/options.ts';
import { read, readSync } from '../data/transfers.ts';
import { codecOfElement } from '../data/types.ts';
import type { Engine } from '../device/engine.ts';
import { ownKernels } from '../device/own-kernels.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { MODE } from '../std/images/modes.ts';
import type { ImageOrigin, ImageRegion } from './api.ts';
import { Directory } from './directory.ts';
import { type ImageFormat, modeOf } from './formats.ts';
import { HostHandle } from './handle.ts';
import { hardwareSampler } from './hardware.ts';
import type { Home, Place } from './heap.ts';
import { halveOnHost } from './host-mipmaps.ts';
import { checkWhole, type ImageLayout } from './layout.ts';
import { halve } from './mipmaps.ts';
import { type Box, boxIn, ORIGIN, packed, type Part, partOf, spanOf } from './regions.ts';
import { samplerMode, type SamplerOptions } from './sampler.ts';
import {
  bytesFor,
  copyBox,
  copyBoxAcross,
  crop,
  type End,
  requireSize,
  unitsIn,
  writeBox,
} from './transfers.ts';

let halving: { enqueue(...args: unknown[]): void } | undefined;

export class ImageMemory {
  readonly device: object;
  readonly format: ImageFormat;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly layers: number;
  readonly cube: boolean;
  readonly mipLevels: number;
  readonly #directory: Directory;
  readonly #home: Home;

  /** Zeroed, unless `over` gives it an array of its format's unit, which it then owns, and the unit where it starts. */
  constructor(
    device: object,
    engine: Engine,
    layout: ImageLayout,
    over?: { memory: ArrayHandle; offset?: number },
  ) {
    engine.refuseRecording('Making an image');
    const [first] = layout.levels;
    this.device = device;
    this.format = layout.format.name;
    this.width = first.width;
    this.height = first.height;
    this.depth = layout.dimensions === 3 ? first.slices : 1;
    this.layers = layout.layers;
    this.cube = layout.cube;
    this.mipLevels = layout.levels.length;
    this.#directory = Directory.of(device, engine);
    this.#home = this.#directory.heaps.create(layout, over);
    this.#directory.watch(this, this.#home);
    Object.freeze(this);
  }

  get rowPitch(): number {
    return this.#home.layout.levels[0].rowPitch;
  }

  get byteLength(): number {
    return this.#home.layout.byteLength;
  }

  #live(): Home {
    this.#directory.engine.requireOpen();
    if (!this.#home.place.live) throw new DeviceError('This image has been freed.');
    return this.#home;
  }

  /** Gives it a block that it never leaves. */
  pin(): Pick<Place, 'memory' | 'offset'> {
    const home = this.#live();
    this.#directory.heaps.pin(home);
    this.#directory.watch(this, home);
    return home.place;
  }

  get native(): unknown {
    return this.pin().memory.native;
  }

  #handle(mode: number): HostHandle {
    return new HostHandle(mode, { directory: this.#directory, image: this, home: this.#live() });
  }

  sampled(options: SamplerOptions = {}): HostHandle {
    const { layout } = this.#home;
    const mode = layout.mode | samplerMode(options, layout);
    if (mode & MODE.hardware) {
      hardwareSampler(this.#directory, this.#live(), mode);
      this.pin();
    }
    return this.#handle(mode);
  }

  unsampled(): HostHandle {
    return this.#handle(this.#home.layout.mode | MODE.unsampled);
  }

  /** An image that is taken for a handle would otherwise be said only to lack these. */
  static {
    for (const name of ['sample', 'fetch', 'store', 'gather']) {
      const get = (): never => {
        throw new TypeError(
          `\`${name}\` is a method of an image's handle. Make one with \`sampled()\` or \`unsampled()\`.`,
        );
      };
      Object.defineProperty(ImageMemory.prototype, name, { get });
    }
  }

  /** Where a part is for the time being. */
  #endOf(part: Part): End {
    const { place, layout } = this.#live();
    return {
      contents: ArrayHandle.require(place.memory, 'This image'),
      box: boxIn(layout, part, place.offset),
    };
  }

  #endIn(array: ArrayHandle, box: Box): End {
    const { format } = this.#home.layout;
    const contents = unitsIn(array, ArrayHandle.require(array), format);
    requireSize(box, array.byteLength, format);
    return { contents, box };
  }

  /** A replay of a graph looks for the ends again, as an image may have moved. */
  #copy(ends: () => [to: End, from: End]): Promise<unknown> | undefined {
    const [to, from] = ends();
    const { engine } = to.contents;
    if (engine === from.contents.engine) return void engine.perform(() => copyBox(...ends()));
    for (const { contents } of [to, from]) contents.engine.refuseRecording('A copy to another device');
    return Promise.all(copyBoxAcross(to, from).map((task) => task.promise()));
  }

  write(data: unknown, options: ImageRegion & { readonly rowPitch?: number | undefined } = {}): void {
    const { layout } = this.#live();
    const { engine } = this.#directory;
    const part = partOf('write', layout, options, ['rowPitch']);
    const source = packed(
      part,
      checkWhole('rowPitch', options.rowPitch ?? part.rowBytes, part.rowBytes, 2 ** 31),
    );
    if (data instanceof ArrayHandle) {
      if (source.rowPitch % layout.format.unitBytes !== 0)
        throw new RangeError(
          `For a device array, \`rowPitch\` must be a multiple of ${layout.format.unitBytes}.`,
        );
      return void this.#copy(() => [this.#endOf(part), this.#endIn(data, source)])?.catch((error) =>
        engine.defer(error),
      );
    }
    engine.refuseRecording('`write`');
    const bytes = bytesFor(layout.format, data);
    requireSize(source, bytes.length, layout.format);
    writeBox(this.#endOf(part), bytes, source);
  }

  #planRead(caller: string, region: ImageRegion): { args: Parameters<typeof read>; finish: () => unknown } {
    const { layout } = this.#home;
    const { contents, box } = this.#endOf(partOf(caller, layout, region));
    const span = new Uint8Array(spanOf(box));
    return {
      args: [contents, box.start / contents.codec.bytes, span],
      finish: () => codecOfElement(layout.format.channel).decode(crop(span, box)),
    };
  }

  async read(region: ImageRegion = {}): Promise<unknown> {
    const { args, finish } = this.#planRead('read', region);
    await read(...args).promise();
    return finish();
  }

  readSync(region: ImageRegion = {}): unknown {
    const { args, finish } = this.#planRead('readSync', region);
    readSync(...args);
    return finish();
  }

  async copyTo(
    target: unknown,
    options: ImageRegion & { readonly to?: ImageOrigin | undefined } = {},
  ): Promise<void> {
    const { layout } = this.#home;
    const part = partOf('copyTo', layout, options, target instanceof ArrayHandle ? [] : ['to']);
    if (target instanceof ArrayHandle)
      return void (await this.#copy(() => [this.#endIn(target, packed(part)), this.#endOf(part)]));
    if (!(target instanceof ImageMemory))
      throw new TypeError('`copyTo` needs an image or a device array. For a host array, use `read`.');
    if (target.format.replace('-srgb', '') !== this.format.replace('-srgb', ''))
      throw new TypeError(`An image of ${this.format} cannot be copied to one of ${target.format}.`);
    const size = { width: part.rowBytes / layout.format.bytes, height: part.height, depth: part.depth };
    const there = partOf('copyTo', target.#home.layout, {
      ...checkOptions('to', options.to ?? {}, ORIGIN),
      ...size,
    });
    await this.#copy(() => [target.#endOf(there), this.#endOf(part)]);
  }

  generateMipmaps(): void {
    const { layout, place } = this.#live();
    const { format, levels, dimensions } = layout;
    if (!(format.mode & (MODE.norm | MODE.float)))
      throw new TypeError(
        `The texels of ${format.name} are whole numbers, which have no average. Write each level.`,
      );
    const volume = dimensions === 3;
    const shape = modeOf({ unsampled: true, mipmapped: true, plane: true, volume, layered: !volume });
    if (!(halving ??= ownKernels.make?.(halve)))
      return halveOnHost(ArrayHandle.require(place.memory), place, layout, format.mode | shape);
    const handle = this.#handle(format.mode | shape);
    for (let level = 1; level < levels.length; level++)
      halving.enqueue(handle, level, levels[level], levels[level - 1]);
  }

  free(): void {
    this.#directory.release(this.#home);
  }

  [DISPOSE](): void {
    this.free();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const state = this.#home.place.live ? `on ${this.#directory.engine.name}` : 'freed';
    return `DeviceImage(${this.format} ${this.width} x ${this.height}, ${state})`;
  }
}

/** Handles on the host, and the type that arrays and structs hold them as. */
import { DISPOSE } from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import { readSync, write } from '../data/transfers.ts';
import { bytesOf } from '../device/bytes.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { HandleField } from '../records/api.ts';
import { declareType, type HandleType } from '../records/types.ts';
import { failAsInvalid, Handle, listedHandle } from '../std/images/handles.ts';
import { onHost, traitsOf } from '../std/images/intrinsics.ts';
import { MODE } from '../std/images/modes.ts';
import { type Storage, Texture, type Units } from '../std/images/texture.ts';
import { library } from '../std/library.ts';
import type { SampledImage, UnsampledImage } from './api.ts';
import { type Directory, entries, type Entry } from './directory.ts';
import { mix, spellMode } from './formats.ts';
import type { Home, Place } from './heap.ts';

/** A segment's units for code that runs as JavaScript. On a GPU, or behind queued work, each access is a transfer. */
function unitsOf(memory: ArrayHandle): Units {
  // During `k.check`, an array acts as its copy on the host.
  if (!(memory instanceof ArrayHandle)) return memory;
  const contents = ArrayHandle.require(memory);
  const { engine, codec, view } = contents;
  const atHand = 'gpu' in engine.driver.target || engine.held ? undefined : view;
  // External memory may be read-only, which `write` knows.
  if (atHand && !contents.isShared) return atHand as unknown as Units;
  // This throws if external memory can no longer be read.
  contents.allocation.recordsFor?.(false);
  const unit = codec.scalarsOf(new Uint8Array(codec.bytes));
  return new Proxy(unit as unknown as Units, {
    get(_, key) {
      if (key === 'BYTES_PER_ELEMENT') return codec.bytes;
      if (key === 'length') return contents.length;
      if (atHand) return atHand[Number(key)];
      if (!engine.blocking)
        throw new DeviceError(
          `The host cannot wait for a texel on \`${engine.name}\`.\n  Use the handle in a kernel, or in \`k.check\`.`,
        );
      readSync(contents, Number(key), bytesOf(unit));
      return unit[0];
    },
    set(_, key, value) {
      unit[0] = value;
      write(contents, Number(key), bytesOf(unit));
      return true;
    },
  });
}

interface Origin {
  readonly directory: Directory;
  readonly image: object;
  readonly home: Home;
}

/** A kernel reads its public fields at each launch. */
export class HostHandle extends Handle {
  /** As text, which makes it a constant of the variant. */
  readonly mode: string;
  place: Place;
  readonly sampler: Storage['sampler'];
  readonly #origin: Origin | undefined;
  #entry: Entry | undefined;

  /** With no origin, it is the empty handle. */
  constructor(mode: number, origin?: Origin) {
    super();
    this.mode = spellMode(mode);
    this.place = origin?.home.place ?? ({ live: false } as Place);
    this.sampler = origin?.home.samplers.get(mode);
    this.#origin = origin;
  }

  static directoryOf = (handle: HostHandle): Directory | undefined => handle.#origin?.directory;

  /** Its slot and its stamp, which are zeros unless it is valid. `isNew` is set if it had none until now. */
  static enter(handle: HostHandle): { slot: number; stamp: number; isNew?: boolean } {
    if (!handle.place.live || handle.#origin!.directory.engine.closed) return { slot: 0, stamp: 0 };
    if (handle.#entry) return handle.#entry;
    const { directory, image, home } = handle.#origin!;
    const { slot, stamp } = (handle.#entry = directory.list(handle, image, home, parseInt(handle.mode)));
    return { slot, stamp, isNew: true };
  }

  get valid(): boolean {
    return this.place.live && onHost(unlessClosed, this as object | null) !== null;
  }

  texture(): Texture {
    // Reading the memory first puts even a launch that is bound to fault on the image's device.
    const { memory, live, offset, width, height, slices, pitch, levels, leastPitch } = this.place;
    if (!live || memory === undefined) failAsInvalid();
    const segments = [{ id: 0, memory: onHost(unitsOf, memory) }];
    const traits = traitsOf(this.mode);
    const sampler = traits.mode & MODE.hardware ? this.sampler : undefined;
    return new Texture(
      traits,
      { readable: segments, writable: segments, segment: 0, isKnown: true, sampler },
      { offset, width, height, slices, pitch, levels, leastPitch },
    );
  }

  destroy(): void {
    if (!this.#origin) return;
    const { directory, home } = this.#origin;
    if (this.#entry) directory.unlist(this.#entry);
    this.place = { ...this.place, live: false, memory: directory.heaps.voidOf(home.layout.format.unit) };
  }

  [DISPOSE](): void {
    this.destroy();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const { live, width, height } = this.place;
    return `ImageHandle(${live ? `${this.#origin!.home.layout.format.name} ${width} x ${height}` : 'invalid'})`;
  }
}

const unlessClosed = (handle: object | null): object | null =>
  HostHandle.directoryOf(handle as HostHandle)!.engine.closed ? null : handle;

const EMPTY = Object.freeze(new HostHandle(0));

const TYPE: HandleType = {
  kind: 'handle',
  name: 'image handle',
  owner: HostHandle,
  enter: (handle) => HostHandle.enter(handle as HostHandle),
  find: (stamp) => entries.get(stamp)?.handle ?? EMPTY,
  mix,
  listingOf: (handle) => HostHandle.directoryOf(handle as HostHandle)?.listing,
  make: listedHandle,
};

/**
 * The type of a field or an element that holds a sampled handle. Left out, it is an empty one, which is not `valid`.
 *
 * @example
 * class Material extends struct({ albedo: sampledImage, roughness: f32 }) {}
 */
export const sampledImage: HandleField<SampledImage> = declareType({ kind: 'handle' }, TYPE);

/**
 * The same for an unsampled handle.
 *
 * @example
 * const targets = device.array(unsampledImage, 16);
 */
export const unsampledImage: HandleField<UnsampledImage> = declareType({ kind: 'handle' }, TYPE);

declareType(HostHandle, TYPE);
library(() => ({ MODE, HostHandle, failAsInvalid, onHost, unitsOf, unlessClosed, traitsOf, Texture }));

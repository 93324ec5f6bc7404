/** The methods of every handle, and the handles that a kernel makes: of a level, and from a table. */
import { library } from '../library.ts';
import { Vec4 } from '../vectors.ts';
import { checkIndex, traitsOf } from './intrinsics.ts';
import { DESCRIPTOR, MODE, MOST_EXTENT } from './modes.ts';
import { type Coordinates, gather, levelFor, partsOf, sample } from './sampling.ts';
import { finish, loadTexel, storeTexel } from './texels.ts';
import { type Segment, Texture } from './texture.ts';

/** Coordinates come as a vector or as separate numbers. */
function addressIn(texture: Texture, x: Coordinates, y?: number, z?: number): number {
  return typeof x === 'number' ? texture.locate(x, y, z) : texture.locate(x.x, x.y, partsOf(x).z);
}

const fetch = (texture: Texture, x: Coordinates, y?: number, z?: number): Vec4 =>
  finish(texture, loadTexel(texture, addressIn(texture, x, y, z), false));

function colourOf(value: Coordinates): Vec4 {
  if (typeof value === 'number') return new Vec4(value, value, value, value);
  const { x, y = 0, z = 0, w = 1 } = partsOf(value);
  return new Vec4(x, y, z, w);
}

export abstract class Handle {
  abstract get valid(): boolean;
  /** Faults unless it is valid. */
  abstract texture(): Texture;

  get width(): number {
    return this.texture().geometry.width;
  }

  get height(): number {
    return this.texture().geometry.height;
  }

  get depth(): number {
    const texture = this.texture();
    return texture.has(MODE.volume) ? texture.geometry.slices : 1;
  }

  get layers(): number {
    const texture = this.texture();
    const { slices } = texture.geometry;
    return texture.has(MODE.volume) ? 1 : texture.has(MODE.cube) ? Math.floor(slices / 6) : slices;
  }

  get mipLevels(): number {
    return this.texture().geometry.levels;
  }

  level(level: number): Handle {
    return new LevelHandle(this, level);
  }

  fetch(x: Coordinates, y?: number, z?: number): Vec4 {
    return fetch(this.texture(), x, y, z);
  }

  fetchInteger(x: Coordinates, y?: number, z?: number): Vec4 {
    const texture = this.texture();
    if (texture.has(MODE.float) || texture.has(MODE.norm))
      throw new TypeError('`fetchInteger` needs an image whose format is uint or sint.');
    return fetch(texture.without(MODE.float | MODE.norm | MODE.srgb | MODE.bgra), x, y, z);
  }

  store(x: Coordinates, second: Coordinates, third?: Coordinates, fourth?: Coordinates): void {
    const texture = this.texture();
    if (!texture.has(MODE.unsampled))
      throw new TypeError('A sampled handle cannot store. Make one that can with `image.unsampled()`.');
    const y = third === undefined ? undefined : (second as number);
    const z = fourth === undefined ? undefined : (third as number);
    storeTexel(texture, addressIn(texture, x, y, z), colourOf(fourth ?? third ?? second));
  }

  sample(at: Coordinates, second?: Coordinates, dy?: Coordinates): Vec4 {
    const texture = this.texture();
    if (dy !== undefined) return sample(texture, at, levelFor(texture, at, second!, dy));
    if (typeof second === 'object') throw new TypeError('`sample` takes a level, or two gradients.');
    return sample(texture, at, second);
  }

  sampleLevel(at: Coordinates, level: number): Vec4 {
    return this.sample(at, level);
  }

  sampleGrad(at: Coordinates, dx: Coordinates, dy: Coordinates): Vec4 {
    return this.sample(at, dx, dy);
  }

  gather(at: Coordinates, channel = 0): Vec4 {
    return gather(this.texture(), at, checkIndex('image channels', channel, 4));
  }
}

export function failAsInvalid(): never {
  throw new Error(
    'This image handle is empty or destroyed, or its image has been freed or is on another device.',
  );
}

class LevelHandle extends Handle {
  declare private readonly whole: Handle;
  declare private readonly number: number;

  constructor(whole: Handle, number: number) {
    super();
    this.whole = whole;
    this.number = number;
  }

  get valid(): boolean {
    return this.whole.valid;
  }

  texture(): Texture {
    const texture = this.whole.texture();
    return texture.from(checkIndex('image levels', this.number, texture.geometry.levels));
  }
}

/** The handles of one device that are in tables, as a kernel sees them. */
export interface Listing {
  /** A row for each slot. */
  readonly descriptors: readonly ArrayLike<number>[];
  /** The `|` and the `&` of their modes, as `traitsOf` takes them. */
  readonly some: string;
  readonly every: string;
  /** Null in place of an empty list, which a launch would take for an array of numbers. */
  readonly readable: readonly Segment[] | null;
  readonly writable: readonly Segment[] | null;
}

/** What a kernel loads from a table. It is valid while its slot's descriptor has its stamp, which no other handle gets. */
export class ListedHandle extends Handle {
  declare readonly slot: number;
  declare readonly stamp: number;
  declare private readonly listing: Listing | null;

  constructor(slot: number, stamp: number, listing: Listing | null) {
    super();
    this.slot = slot;
    this.stamp = stamp;
    this.listing = listing;
  }

  private get descriptor(): ArrayLike<number> {
    const { descriptors } = this.listing!;
    return descriptors[Math.min(Math.max(this.slot, 0), descriptors.length - 1)];
  }

  get valid(): boolean {
    const { listing, stamp } = this;
    if (listing === null || listing.some === '0') return false;
    return this.descriptor[DESCRIPTOR.stamp] === stamp && stamp !== 0;
  }

  texture(): Texture {
    if (!this.valid) failAsInvalid();
    const { descriptor } = this;
    const { some, every, readable, writable } = this.listing!;
    const extent = (word: number): number => descriptor[word] & MOST_EXTENT;
    const sampler =
      traitsOf(some).mode & MODE.hardware
        ? { low: descriptor[DESCRIPTOR.sampler], high: descriptor[DESCRIPTOR.sampler + 1] }
        : undefined;
    return new Texture(
      { mode: descriptor[DESCRIPTOR.mode], some: traitsOf(some).mode, every: traitsOf(every).mode },
      {
        readable: readable!,
        writable: writable ?? [],
        segment: descriptor[DESCRIPTOR.segment],
        isKnown: false,
        sampler,
      },
      {
        offset: descriptor[DESCRIPTOR.offset],
        width: extent(DESCRIPTOR.width),
        height: extent(DESCRIPTOR.height),
        pitch: descriptor[DESCRIPTOR.pitch],
        slices: extent(DESCRIPTOR.slices),
        levels: extent(DESCRIPTOR.levels),
      },
    );
  }
}

export const listedHandle = (slot: number, stamp: number, listing: Listing | null): ListedHandle =>
  new ListedHandle(slot, stamp, listing);

library(() => ({ addressIn, fetch, colourOf, Handle, failAsInvalid, LevelHandle, ListedHandle, listedHandle, Vec4, checkIndex, traitsOf, DESCRIPTOR, MODE, MOST_EXTENT, gather, levelFor, partsOf, sample, finish, loadTexel, storeTexel, Texture })); // prettier-ignore

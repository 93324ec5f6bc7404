/** The methods of every handle, and the handles that a kernel makes: of a level, and from a table. */
import { library } from '../library.ts';
import { Vec4 } from '../vectors.ts';
import { checkIndex, type Traits, traitsOf } from './intrinsics.ts';
import { DESCRIPTOR, MODE, MOST_EXTENT } from './modes.ts';
import { type Coordinates, gather, levelFor, partsOf, sample } from './sampling.ts';
import { exactly, finish, loadTexel, storeTexel } from './texels.ts';
import { type Segment, Texture } from './texture.ts';

/** Coordinates come as a vector or as separate numbers. */
function addressIn(texture: Texture, x: Coordinates, y?: number, z?: number): number {
  const parts = typeof x === 'number' ? { x, y, z } : partsOf(x);
  return texture.locate(parts.x, parts.y, parts.z);
}

function fetch(texture: Texture, x: Coordinates, y?: number, z?: number): Vec4 {
  const address = addressIn(texture, x, y, z);
  return exactly(texture, 0, (one) => finish(one, loadTexel(one, address, false)));
}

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
    const level = dy === undefined ? second : levelFor(texture, at, second!, dy);
    if (typeof level === 'object') throw new TypeError('`sample` takes a level, or two gradients.');
    return exactly(texture, level === undefined ? MODE.linear : MODE.linear | MODE.mipLinear, (one) =>
      sample(one, at, level),
    );
  }

  sampleLevel(at: Coordinates, level: number): Vec4 {
    return this.sample(at, level);
  }

  sampleGrad(at: Coordinates, dx: Coordinates, dy: Coordinates): Vec4 {
    return this.sample(at, dx, dy);
  }

  gather(at: Coordinates, channel = 0): Vec4 {
    const checked = checkIndex('image channels', channel, 4);
    return exactly(this.texture(), 0, (one) => gather(one, at, checked));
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

  destroy(): void {
    throw new TypeError('This handle is only a view of a level. Destroy the one that it came from.');
  }

  texture(): Texture {
    const texture = this.whole.texture();
    return texture.from(checkIndex('image levels', this.number, texture.geometry.levels));
  }
}

/** By the unit of their memory. Null stands for an empty list, which a launch would take for an array of numbers. */
type Segments = Readonly<Record<'u8' | 'u16' | 'i32', readonly Segment[] | null>>;

/** The handles of one device that are in tables, as a kernel sees them. */
export interface Listing {
  /** By part, and then by slot. */
  readonly descriptors: readonly (readonly ArrayLike<number>[])[] | null;
  readonly readable: Segments;
  readonly writable: Segments;
}

/** Those that a mixture's formats could lie in. The kernel does not depend on the others. */
function segmentsFor({ some, every }: Traits, all: Segments): Segment[] {
  const pair = MODE.green | MODE.bits16;
  const mayBeNarrow = (every & (MODE.alpha | MODE.bits32)) === 0 && (every & pair) !== pair;
  const mayBeWide = (some & (MODE.alpha | MODE.bits32)) !== 0 || (some & pair) === pair;
  return [
    ...((mayBeNarrow && (every & pair) === 0 ? all.u8 : null) ?? []),
    ...((mayBeNarrow && (some & pair) !== 0 ? all.u16 : null) ?? []),
    ...((mayBeWide ? all.i32 : null) ?? []),
  ];
}

/** What a kernel loads from a table. It is valid while its slot's descriptor has its stamp, which no other handle gets. */
export class ListedHandle extends Handle {
  declare readonly slot: number;
  declare readonly stamp: number;
  /** The mixture of the field that it came from. */
  declare readonly mode: string;
  declare private readonly listing: Listing | null;

  constructor(slot: number, stamp: number, mode: string, listing: Listing | null) {
    super();
    this.slot = slot;
    this.stamp = stamp;
    this.mode = mode;
    this.listing = listing;
  }

  /** One word of its descriptor. */
  private word(number: number): number {
    const part = this.listing!.descriptors![number >> 2];
    return part[Math.min(Math.max(this.slot, 0), part.length - 1)][number & 3];
  }

  /** True if no handle of its table can be valid. */
  private get isVoid(): boolean {
    return this.listing === null || this.listing.descriptors === null || this.mode === '0';
  }

  get valid(): boolean {
    return !this.isVoid && this.word(DESCRIPTOR.stamp) === this.stamp && this.stamp !== 0;
  }

  texture(): Texture {
    if (this.isVoid) failAsInvalid();
    const [stamp, offset, width, rows] = [
      DESCRIPTOR.stamp,
      DESCRIPTOR.offset,
      DESCRIPTOR.width,
      DESCRIPTOR.rows,
    ].map((word) => this.word(word));
    if (stamp !== this.stamp || stamp === 0) failAsInvalid();
    const bits = width >> 24;
    const [listing, traits] = [this.listing!, traitsOf(this.mode)];
    const extent = (word: number): number => this.word(word) & MOST_EXTENT;
    const sampler =
      traits.some & MODE.hardware
        ? { low: this.word(DESCRIPTOR.sampler), high: this.word(DESCRIPTOR.sampler + 1) }
        : undefined;
    return new Texture(
      { ...traits, mode: this.word(DESCRIPTOR.mode) },
      {
        readable: segmentsFor(traits, listing.readable),
        writable: traits.some & MODE.unsampled ? segmentsFor(traits, listing.writable) : [],
        segment: this.word(DESCRIPTOR.segment),
        isKnown: false,
        sampler,
      },
      {
        offset,
        width: width & MOST_EXTENT,
        height: ((rows & ~(-1 << bits)) + 1) & MOST_EXTENT,
        pitch: (rows >>> bits) | 0,
        slices: extent(DESCRIPTOR.slices),
        levels: extent(DESCRIPTOR.levels),
        leastPitch: this.word(DESCRIPTOR.leastPitch),
      },
    );
  }
}

export const listedHandle = (
  slot: number,
  stamp: number,
  mode: string,
  listing: Listing | null,
): ListedHandle => new ListedHandle(slot, stamp, mode, listing);

library(() => ({ addressIn, fetch, colourOf, Handle, failAsInvalid, LevelHandle, segmentsFor, exactly, ListedHandle, listedHandle, Vec4, checkIndex, traitsOf, DESCRIPTOR, MODE, MOST_EXTENT, gather, levelFor, partsOf, sample, finish, loadTexel, storeTexel, Texture })); // prettier-ignore

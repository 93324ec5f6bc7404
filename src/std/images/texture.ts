/** One handle's numbers, in the form that fetching, storing and sampling work on. */
import { library } from '../library.ts';
import { checkIndex, type Traits } from './intrinsics.ts';
import { MODE } from './modes.ts';

/** Memory that images lie in, as the units of their formats. */
export interface Units {
  [index: number]: number;
  readonly length: number;
  readonly BYTES_PER_ELEMENT: number;
}

export interface Segment {
  readonly id: number;
  readonly memory: Units;
}

/** The segments that a handle could lead to, and the `id` of the one that it does. */
export interface Storage {
  readonly readable: readonly Segment[];
  readonly writable: readonly Segment[];
  readonly segment: number;
  /** True if the launch gives the geometry, so that addresses can be proved valid. */
  readonly isKnown: boolean;
  /** There if the handle may have the trait `hardware`. */
  readonly sampler?: { readonly low: number; readonly high: number } | undefined;
}

/** The offset and the pitch count units. */
export interface Geometry {
  readonly offset: number;
  readonly width: number;
  readonly height: number;
  readonly slices: number;
  readonly pitch: number;
  readonly levels: number;
  /** The lower levels have no gaps between rows, unless this is more. */
  readonly leastPitch: number;
}

export class Texture {
  declare readonly traits: Traits;
  declare readonly storage: Storage;
  declare readonly geometry: Geometry;

  constructor(traits: Traits, storage: Storage, geometry: Geometry) {
    this.traits = traits;
    this.storage = storage;
    this.geometry = geometry;
  }

  /** Whether it has a trait. That is a constant where the launch's handles agree on it. */
  has(trait: number): boolean {
    const { mode, some, every } = this.traits;
    return (every & trait) !== 0 || ((some & trait) !== 0 && (mode & trait) !== 0);
  }

  /** A constant: false if none of the launch's handles has any of these traits. */
  mayHave(traits: number): boolean {
    return (this.traits.some & traits) !== 0;
  }

  /** A constant: true if `has` is one for each of these traits. */
  isSureOf(traits: number): boolean {
    return ((this.traits.some ^ this.traits.every) & traits) === 0;
  }

  /** The same, for code that has ruled these traits out. */
  without(traits: number): Texture {
    const { mode, some, every } = this.traits;
    return new Texture({ mode, some: some & ~traits, every: every & ~traits }, this.storage, this.geometry);
  }

  /** The same, for code that has made sure of these traits. */
  having(traits: number): Texture {
    const { mode, some, every } = this.traits;
    return new Texture({ mode, some: some | traits, every: every | traits }, this.storage, this.geometry);
  }

  /** The units in a texel. */
  get units(): number {
    if (this.has(MODE.bits32)) return this.has(MODE.alpha) ? 4 : this.has(MODE.green) ? 2 : 1;
    return this.has(MODE.bits16) && this.has(MODE.alpha) ? 2 : 1;
  }

  /** How many numbers it takes to name a texel. For a cubemap, that counts its faces as the layers of an array. */
  get rank(): number {
    if (this.has(MODE.volume) || this.has(MODE.cube)) return 3;
    return (this.has(MODE.plane) ? 2 : 1) + (this.has(MODE.layered) ? 1 : 0);
  }

  /** True if so many coordinates do not name a texel. Those of extents that are 1 can be left out. */
  needsMoreThan(count: number): boolean {
    const { height, slices } = this.geometry;
    return count < this.rank && (slices > 1 || (count < 2 && height > 1));
  }

  /** Where a texel starts. It must be inside the image. */
  addressOf(x: number, y: number, slice: number): number {
    const { offset, height, pitch } = this.geometry;
    const isFlat = !this.mayHave(MODE.volume | MODE.layered | MODE.cube);
    if (this.storage.isKnown) return offset + (isFlat ? y : slice * height + y) * pitch + x * this.units;
    return (offset + Math.imul(isFlat ? y : Math.imul(slice, height) + y, pitch) + x * this.units) | 0;
  }

  /** The same for a user's coordinates, which are checked. The second of a 1-D array is its layer. */
  locate(x: number, y: number | undefined, z: number | undefined): number {
    const { width, height, slices } = this.geometry;
    const given = y === undefined ? 1 : z === undefined ? 2 : 3;
    if (this.needsMoreThan(given))
      throw new RangeError(`A texel of this image has ${this.rank} coordinates.`);
    const isLines = !this.has(MODE.plane) && this.has(MODE.layered);
    const [row, slice] = isLines ? [z ?? 0, y ?? 0] : [y ?? 0, z ?? 0];
    return this.addressOf(
      checkIndex('image row', x, width),
      given < 2 ? 0 : checkIndex('image column', row, height),
      given < 3 && !isLines ? 0 : checkIndex('image slices', slice, slices),
    );
  }

  /** The image from one of its levels down. */
  from(level: number): Texture {
    if (!this.mayHave(MODE.mipmapped)) return this;
    const { units, geometry } = this;
    let { offset, width, height, slices, pitch } = geometry;
    for (let above = 0; above < level; above++) {
      offset = (offset + Math.imul(Math.imul(slices, height), pitch)) | 0;
      width = Math.max(width >> 1, 1);
      height = Math.max(height >> 1, 1);
      if (this.has(MODE.volume)) slices = Math.max(slices >> 1, 1);
      pitch = Math.max(Math.imul(width, units), geometry.leastPitch);
    }
    return new Texture(
      this.traits,
      { ...this.storage, isKnown: false },
      { ...geometry, offset, width, height, slices, pitch, levels: geometry.levels - level },
    );
  }
}

library(() => ({ Texture, checkIndex, MODE }));

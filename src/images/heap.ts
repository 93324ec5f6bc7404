/**
 * Where the images of one device lie. A kernel binds a segment for each block that its handles could lead to, so images
 * that are in tables share heaps, one or more for each unit. Until then, an image has a block of its own.
 */
import { ArrayHandle } from '../data/array.ts';
import { observers } from '../data/observers.ts';
import { copy } from '../data/transfers.ts';
import { codecOfElement } from '../data/types.ts';
import type { Engine } from '../device/engine.ts';
import type { HardwareSampler } from '../device/textures.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { MAX_LENGTH } from '../ir/types.ts';
import { texelArrays } from '../ir/views.ts';
import type { Geometry } from '../std/images/texture.ts';
import type { Format } from './formats.ts';
import { type ImageLayout, respaced, rowsOf } from './layout.ts';
import { observe } from './observe.ts';
import { boxIn, partOf } from './regions.ts';
import { copyBox } from './transfers.ts';

/** In units. It keeps narrow images in separate words, and texels as aligned as in a block of their own. */
const ALIGNMENT = 4;
const LEAST_HEAP = 4096;
/** A heap is made this much larger than what it must hold, so that moving costs a constant for each unit. */
const GROWTH = 1.5;

/** Once there are so many blocks, an image of at most so many bytes starts in a heap. */
const MANY = { blocks: 256, bytes: 2 ** 20 };

/** What a kernel reads of an image whose handle is known at the launch. */
export interface Place extends Geometry {
  live: boolean;
  memory: ArrayHandle;
  offset: number;
}

export class Segment {
  readonly id: number;
  readonly isHeap: boolean;
  memory!: ArrayHandle;
  /** In order of offset. */
  readonly homes = new Set<Home>();
  /** For a heap: where its zeroed units start, and how many before that are in use. */
  end = 0;
  used = 0;

  constructor(id: number, isHeap: boolean, memory: ArrayHandle) {
    this.id = id;
    this.isHeap = isHeap;
    this.take(memory);
  }

  /** Starts empty in new memory. */
  take(memory: ArrayHandle): void {
    [this.memory, this.end, this.used] = [memory, 0, 0];
    texelArrays.add(memory);
    observers.set(memory, (bytes) => observe(this.homes, bytes));
  }
}

/** An image's memory. It does not refer to the image, which can thus be collected. */
export class Home {
  layout: ImageLayout;
  readonly place: Place;
  /** Those of the texture hardware, by mode. */
  readonly samplers = new Map<number, HardwareSampler>();
  segment: Segment | undefined;
  /** True if others know its address. */
  isPinned = false;

  constructor(layout: ImageLayout, memory: ArrayHandle) {
    const { format, levels } = layout;
    const [{ width, height, slices, rowPitch }] = levels;
    const pitch = rowPitch / format.unitBytes;
    this.layout = layout;
    this.place = {
      live: true,
      memory,
      offset: 0,
      width,
      height,
      slices,
      pitch,
      levels: levels.length,
      leastPitch: 0,
    };
  }

  /** In units. */
  get length(): number {
    return this.layout.byteLength / this.layout.format.unitBytes;
  }

  get room(): number {
    return Math.ceil(this.length / ALIGNMENT) * ALIGNMENT;
  }
}

export class Heaps {
  private readonly device: object;
  private readonly engine: Engine;
  private readonly moved: (home: Home) => void;
  private readonly heaps = new Set<Segment>();
  private readonly voids = new Map<string, ArrayHandle>();
  private blocks = 0;
  private lastId = 0;

  constructor(device: object, engine: Engine, moved: (home: Home) => void) {
    this.device = device;
    this.engine = engine;
    this.moved = moved;
  }

  allocate(unit: Format['unit'], shape: readonly number[]): ArrayHandle {
    return new ArrayHandle(this.device, this.engine, codecOfElement(unit), shape, 'device');
  }

  /** An array with no elements, which stands for the memory of an image that has none. */
  voidOf(unit: Format['unit']): ArrayHandle {
    if (!this.voids.has(unit)) this.voids.set(unit, this.allocate(unit, [0]));
    texelArrays.add(this.voids.get(unit)!);
    return this.voids.get(unit)!;
  }

  /** Zeroed, unless the memory is given. */
  create(layout: ImageLayout, given?: { memory: ArrayHandle; offset?: number }): Home {
    const home = new Home(layout, this.voidOf(layout.format.unit));
    const heap =
      !given && this.blocks >= MANY.blocks && layout.byteLength <= MANY.bytes && this.heapFor(home);
    this.settle(home, heap || this.blockFor(home, given?.memory), given?.offset);
    home.isPinned = !!given;
    return home;
  }

  /** Moves an image to a heap, if one can hold it. */
  share(home: Home): void {
    const heap = !home.isPinned && !home.segment!.isHeap && this.heapFor(home);
    if (heap) this.move(home, heap);
  }

  pin(home: Home): void {
    if (home.segment!.isHeap) this.move(home, this.blockFor(home));
    home.isPinned = true;
  }

  /** Moves an image to a block of its own, with the rows of every level so far apart. */
  respace(home: Home, rowPitch: number): void {
    const { layout, place, segment } = home;
    const { unit, unitBytes } = layout.format;
    const [wider, pitch] = [respaced(layout, rowPitch), rowPitch / unitBytes];
    const memory = this.allocate(unit, [pitch * rowsOf(layout.levels)]);
    layout.levels.forEach((_, level) => {
      const part = partOf('sampled', layout, { level });
      const to = { contents: ArrayHandle.require(memory), box: boxIn(wider, part) };
      const box = boxIn(layout, part, place.offset);
      copyBox(to, { contents: ArrayHandle.require(place.memory), box }).run();
    });
    this.vacate(home, segment);
    home.layout = wider;
    Object.assign(place, { pitch, leastPitch: pitch });
    this.settle(home, this.blockFor(home, memory));
  }

  release(home: Home): void {
    for (const sampler of home.samplers.values()) sampler.release();
    this.vacate(home, home.segment);
    home.segment = undefined;
    Object.assign(home.place, { live: false, memory: this.voidOf(home.layout.format.unit) });
  }

  private blockFor(home: Home, memory = this.allocate(home.layout.format.unit, [home.length])): Segment {
    this.blocks++;
    return new Segment(++this.lastId, false, memory);
  }

  /** A heap with room at its end. Undefined if the image is too large to share one. */
  private heapFor({ layout, room }: Home): Segment | undefined {
    const { unit, unitBytes } = layout.format;
    const most = Math.min(this.engine.driver.capabilities.arrayBytes / unitBytes, MAX_LENGTH) - LEAST_HEAP;
    // With less than this to spare, each new image could move all the others.
    const fullest = most * (7 / 8);
    const lengthFor = (used: number): number =>
      Math.floor(Math.min(Math.max(used * GROWTH, LEAST_HEAP), most));
    if (room > fullest) return undefined;
    for (const heap of this.heaps) {
      if (heap.memory.itemType.element !== unit) continue;
      if (heap.end + room <= heap.memory.length) return heap;
      if (heap.used + room > fullest) continue;
      this.compact(heap, this.allocate(unit, [lengthFor(heap.used + room)]));
      return heap;
    }
    const heap = new Segment(++this.lastId, true, this.allocate(unit, [lengthFor(room)]));
    this.heaps.add(heap);
    return heap;
  }

  private compact(heap: Segment, memory: ArrayHandle): void {
    const [old, runs] = [heap.memory, [] as { to: number; offset: number; length: number }[]];
    heap.take(memory);
    for (const home of heap.homes) {
      const [{ offset }, last] = [home.place, runs.at(-1)];
      if (last && last.offset + last.length === offset) last.length += home.room;
      else runs.push({ to: heap.end, offset, length: home.room });
      this.settle(home, heap);
    }
    for (const run of runs) copy(ArrayHandle.require(memory), run.to, ArrayHandle.require(old), run).run();
    old.free();
  }

  /** Gives back most of a large heap that is mostly empty, if there is the memory to move the rest. */
  private shrink(heap: Segment): void {
    const { length, itemType } = heap.memory;
    if (!heap.isHeap || length < 64 * LEAST_HEAP || heap.used > length / 4 || this.engine.closed) return;
    try {
      this.compact(heap, this.allocate(itemType.element as Format['unit'], [Math.ceil(heap.used * GROWTH)]));
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
    }
  }

  private settle(home: Home, segment: Segment, offset = segment.end): void {
    segment.homes.add(home);
    segment.end += home.room;
    segment.used += home.room;
    home.segment = segment;
    home.place.memory = segment.memory;
    home.place.offset = offset;
    this.moved(home);
  }

  private move(home: Home, to: Segment): void {
    const { segment, place, length } = home;
    const [target, source] = [to.memory, place.memory].map((memory) => ArrayHandle.require(memory));
    copy(target, to.end, source, { offset: place.offset, length }).run();
    this.settle(home, to);
    this.vacate(home, segment);
  }

  private vacate(home: Home, segment: Segment | undefined): void {
    if (!segment?.homes.delete(home)) return;
    segment.used -= home.room;
    if (segment.homes.size > 0) return this.shrink(segment);
    if (!this.heaps.delete(segment)) this.blocks--;
    segment.memory.free();
  }
}

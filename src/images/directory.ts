/**
 * The images of one device, and the descriptors of their handles. A handle gets a slot when it is first put in a table,
 * and a stamp that no other handle of the process ever has. A table holds those two numbers.
 */
import { ArrayHandle } from '../data/array.ts';
import { write } from '../data/transfers.ts';
import { bytesOf } from '../device/bytes.ts';
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { DESCRIPTOR, MODE } from '../std/images/modes.ts';
import type { Format } from './formats.ts';
import { Heaps, type Home, type Segment } from './heap.ts';

export interface Entry {
  readonly slot: number;
  readonly stamp: number;
  readonly mode: number;
  readonly home: Home;
  readonly handle: { readonly mode: string };
}

/** What a kernel takes for a `Listing`. */
interface Listed {
  readonly descriptors: ArrayHandle | null;
  readonly readable: Readonly<Record<Format['unit'], readonly Pick<Segment, 'id' | 'memory'>[] | null>>;
  readonly writable: Listed['readable'];
}

/** By stamp. A table on a device may be all that refers to a handle, so this keeps it and its image. */
export const entries = new Map<number, Entry>();
let lastStamp = 0;

const LEAST_SLOTS = 16;

const directories = new WeakMap<Engine, Directory>();

function tally<Key>(counts: Map<Key, number>, key: Key, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}

function byUnit(counts: ReadonlyMap<Segment, number>): Listed['readable'] {
  const all = Array.from(counts.keys(), ({ id, memory }) => ({ id, memory })).sort((a, b) => a.id - b.id);
  const [u8, u16, i32] = [1, 2, 4].map((bytes) => {
    const some = all.filter(({ memory }) => memory.itemType.bytes === bytes);
    return some.length > 0 ? some : null;
  });
  return { u8, u16, i32 };
}

export class Directory {
  readonly device: object;
  readonly engine: Engine;
  readonly heaps: Heaps;
  private readonly byHome = new Map<Home, Set<Entry>>();
  /** How many entries lead to each segment, and could store to each. */
  private readonly readers = new Map<Segment, number>();
  private readonly writers = new Map<Segment, number>();
  /** The segment that each slot was counted in. */
  private counted: (Segment | undefined)[] = [];
  private vacant: number[] = [];
  /** Four words for each slot in each. */
  private parts: Int32Array[] = [];
  /** The words of each part that the device has not seen. */
  private stale = { from: Infinity, to: 0 };
  private descriptors: ArrayHandle | undefined;
  private known: Listed | undefined;

  private constructor(device: object, engine: Engine) {
    this.device = device;
    this.engine = engine;
    this.heaps = new Heaps(device, engine, (home) =>
      this.byHome.get(home)?.forEach((one) => this.describe(one)),
    );
    engine.own(engine, { release: () => this.byHome.forEach((_, home) => this.unlistAll(home)) });
  }

  static of(device: object, engine: Engine): Directory {
    if (!directories.has(engine)) directories.set(engine, new Directory(device, engine));
    return directories.get(engine)!;
  }

  /** A block of its own is reclaimed as an array is. Room in a heap is given back once `image` has been collected. */
  watch(image: object, home: Home): void {
    this.engine.finalisers.unregister(home);
    if (home.segment?.isHeap) this.engine.finalisers.register(image, this.release.bind(this, home), home);
  }

  release(home: Home): void {
    this.engine.finalisers.unregister(home);
    this.unlistAll(home);
    this.heaps.release(home);
  }

  list(handle: Entry['handle'], image: object, home: Home, mode: number): Entry {
    if (lastStamp === 2 ** 31 - 1)
      throw new DeviceError('This process has put 2^31 image handles in tables.');
    this.heaps.share(home);
    this.watch(image, home);
    const entry = { slot: this.vacant.pop() ?? this.counted.length, stamp: ++lastStamp, mode, home, handle };
    const room = this.parts[0]?.length ?? 0;
    if (4 * entry.slot === room) {
      this.parts = Array.from({ length: DESCRIPTOR.parts }, (_, n) => {
        const part = new Int32Array(Math.max(2 * room, 4 * LEAST_SLOTS));
        part.set(this.parts[n] ?? []);
        return part;
      });
    }
    entries.set(entry.stamp, entry);
    this.byHome.set(home, (this.byHome.get(home) ?? new Set()).add(entry));
    this.describe(entry);
    return entry;
  }

  unlist(entry: Entry): void {
    if (!entries.delete(entry.stamp)) return;
    const siblings = this.byHome.get(entry.home)!;
    siblings.delete(entry);
    if (siblings.size === 0) this.byHome.delete(entry.home);
    this.describe(entry);
    this.vacant.push(entry.slot);
    if (this.byHome.size > 0) return;
    this.descriptors?.free();
    [this.descriptors, this.parts, this.counted, this.vacant] = [undefined, [], [], []];
  }

  private unlistAll(home: Home): void {
    this.byHome.get(home)?.forEach((entry) => this.unlist(entry));
  }

  /** Brings an entry's slot up to date, which for one that is no longer listed is zeros. */
  private describe({ slot, stamp, mode, home }: Entry): void {
    const segment = entries.has(stamp) ? home.segment : undefined;
    for (const counts of mode & MODE.unsampled ? [this.readers, this.writers] : [this.readers]) {
      if (segment) tally(counts, segment, 1);
      if (this.counted[slot]) tally(counts, this.counted[slot], -1);
    }
    this.counted[slot] = segment;
    const [at, { offset, width, height, slices, pitch, levels, leastPitch }] = [4 * slot, home.place];
    const { low = 0, high = 0 } = home.samplers.get(mode) ?? {};
    const bits = 32 - Math.clz32(height - 1);
    const words = segment && [
      [stamp, offset, width | (bits << 24), (height - 1) | (pitch << bits)],
      [mode, segment.id, slices, levels],
      [low, high, leastPitch, 0],
    ];
    this.parts.forEach((part, n) => part.set(words?.[n] ?? [0, 0, 0, 0], at));
    this.stale = { from: Math.min(this.stale.from, at), to: Math.max(this.stale.to, at + 4) };
    this.known = undefined;
  }

  /** Queues the changes to the descriptors. Launches that were queued earlier keep what they were given. */
  private upload(): ArrayHandle | null {
    const { parts } = this;
    if (parts.length === 0) return null;
    const [{ length }] = parts;
    if (this.descriptors?.size !== parts.length * length) {
      const descriptors = this.heaps.allocate('i32', [parts.length, length / 4, 4]);
      this.descriptors?.free();
      [this.descriptors, this.stale] = [descriptors, { from: 0, to: length }];
    }
    const [{ from, to }, contents] = [this.stale, ArrayHandle.require(this.descriptors)];
    parts.forEach((part, n) => write(contents, n * length + from, bytesOf(part.subarray(from, to))));
    this.stale = { from: Infinity, to: 0 };
    return this.descriptors;
  }

  get listing(): Listed {
    return (this.known ??= {
      descriptors: this.upload(),
      readable: byUnit(this.readers),
      writable: byUnit(this.writers),
    });
  }
}

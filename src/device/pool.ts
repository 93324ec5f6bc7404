/**
 * A device's memory. Whole blocks are kept by size for later requests, as WebGPU cannot divide a buffer. A block
 * carries the record of the work that uses it, so its next user is queued behind that work with no wait, and the
 * driver gets it back only once it is idle.
 */
import { DeviceError } from '../diagnostics/errors.ts';
import { showBytes } from '../diagnostics/sizes.ts';
import type { DriverBase } from './driver.ts';
import type { Block, Place } from './queue.ts';
import type { Retirements } from './retirements.ts';
import { Usage } from './stream.ts';

/** In bytes. */
export interface MemoryUse {
  /** What the live arrays hold. */
  readonly used: number;
  /** What has been taken from the driver: that, rounded up, and what is kept for reuse or used by the runtime. */
  readonly reserved: number;
  /** The most that `used` has been. */
  readonly peak: number;
}

const GRAIN = 256;

/** With this many sizes between two powers of two, rounding wastes at most an eighth. */
const SIZES_PER_DOUBLING = 8;

/** The cache holds as much as was ever in use at once, so that a loop's second round allocates nothing, within these. */
export const CACHE_BYTES = { least: 2 ** 25, most: 2 ** 30 };

const roundUp = (bytes: number, step: number): number => Math.max(1, Math.ceil(bytes / step)) * step;

/** Empties every view of a buffer, if that can be done. `structuredClone` would refuse a buffer over native memory. */
export function detach(view: Uint8Array): boolean {
  try {
    void new ReadableStream({
      type: 'bytes',
      start: (controller) => controller.enqueue(view as Uint8Array<ArrayBuffer>),
    });
  } catch {
    // A shared buffer stays as it is.
  }
  return view.length === 0;
}

export class Allocation extends Usage {
  readonly block: Block;
  readonly place: Place;
  readonly generation: number;
  /** How much of it counts as `used`. */
  counted = 0;
  /** True until the pool has had it back. */
  fresh = true;
  /** True once the user has had a view of it. It then serves no other array, and its views are emptied as it goes. */
  exposed = false;
  /** How many imports of its memory keep it from being freed. Each calls `free` too. */
  retained = 0;

  /** For a mapping of external memory: whether a copy between the two needs a stop, and what freeing it does. */
  shares?(other: Allocation): boolean;
  giveBack?(): void;

  constructor(block: Block, place: Place, generation: number) {
    super();
    this.block = block;
    this.place = place;
    this.generation = generation;
  }
}

export class Pool {
  /** Blocks from earlier generations are not reused. */
  generation = 0;
  private readonly name: string;
  private readonly driver: DriverBase;
  private readonly retirements: Retirements;
  /** Oldest first, both in the set and in the list for each place and size. */
  private readonly cached = new Set<Allocation>();
  private readonly lists = { device: new Map<number, Allocation[]>(), host: new Map<number, Allocation[]>() };
  /** What is handed out, unless the garbage collector can free it. */
  private readonly lent = new Set<Allocation>();
  private readonly bytes = { used: 0, peak: 0, reserved: 0, cached: 0, lent: 0, mostLent: 0 };
  private closed = false;

  constructor(name: string, driver: DriverBase, retirements: Retirements) {
    this.name = name;
    this.driver = driver;
    this.retirements = retirements;
  }

  get memory(): MemoryUse {
    const { used, reserved, peak } = this.bytes;
    return { used, reserved, peak };
  }

  /** A block with any contents. The runtime's `own` blocks do not count as used. */
  allocate(bytes: number, place: Place, own = false): Allocation {
    const { arrayBytes } = this.driver.capabilities;
    const least = roundUp(bytes, GRAIN);
    if (least > arrayBytes) {
      throw new DeviceError(
        `An array of ${showBytes(bytes)} is too large for \`${this.name}\`, whose limit is ${showBytes(arrayBytes)}.\n` +
          '  Divide the data among several arrays.',
      );
    }
    const step = Math.max(GRAIN, 2 ** Math.floor(Math.log2(least)) / SIZES_PER_DOUBLING);
    const size = Math.min(roundUp(least, step), arrayBytes - (arrayBytes % GRAIN));
    const allocation = this.reuse(size, place) ?? this.take(size, place) ?? this.retry(bytes, least, place);
    if (!allocation.block.managed) this.lent.add(allocation);
    const totals = this.bytes;
    totals.peak = Math.max(totals.peak, (totals.used += allocation.counted = own ? 0 : bytes));
    totals.mostLent = Math.max(totals.mostLent, (totals.lent += allocation.block.bytes));
    return allocation;
  }

  private reuse(size: number, place: Place): Allocation | undefined {
    const allocation = this.lists[place].get(size)?.pop();
    if (allocation) this.uncache(allocation);
    return allocation;
  }

  private take(size: number, place: Place): Allocation | undefined {
    this.retirements.poll();
    const block = this.driver.allocate(size, place);
    if (block) this.bytes.reserved += block.bytes;
    return block && new Allocation(block, place, this.generation);
  }

  private retry(bytes: number, least: number, place: Place): Allocation {
    this.trim();
    if (this.driver.capabilities.blocking) this.retirements.finishSync();
    const allocation = this.take(least, place);
    if (allocation) return allocation;
    const { used, reserved } = this.bytes;
    throw new DeviceError(
      `The device \`${this.name}\` is out of memory: ${showBytes(bytes)} were asked for, ` +
        `with ${showBytes(used)} in use and ${showBytes(reserved)} reserved.\n` +
        '  Call `free()` on the arrays that are no longer needed.',
    );
  }

  /** Takes a block back, which queued work may still use. */
  free(allocation: Allocation): void {
    if (this.closed) return;
    if (allocation.giveBack) return allocation.giveBack();
    if (allocation.retained > 0) return void allocation.retained--;
    const { bytes } = allocation.block;
    const totals = this.bytes;
    this.lent.delete(allocation);
    totals.used -= allocation.counted;
    totals.lent -= bytes;
    allocation.fresh = false;
    const limit = Math.min(CACHE_BYTES.most, Math.max(CACHE_BYTES.least, totals.mostLent));
    if (allocation.exposed || allocation.generation !== this.generation || bytes > limit)
      return this.release(allocation);
    const lists = this.lists[allocation.place];
    if (!lists.has(bytes)) lists.set(bytes, []);
    lists.get(bytes)!.push(allocation);
    this.cached.add(allocation);
    totals.cached += bytes;
    if (totals.cached > limit) this.trim(limit);
  }

  /** The blocks in use that pass a test. Each then needs one more `free`. */
  retain(test: (allocation: Allocation) => boolean): Allocation[] {
    const found = [...this.lent].filter(test);
    for (const allocation of found) allocation.retained++;
    return found;
  }

  /** Accounts for a managed block that the garbage collector has taken. */
  forget(bytes: number, counted: number): void {
    if (this.closed) return;
    this.bytes.used -= counted;
    this.bytes.lent -= bytes;
    this.bytes.reserved -= bytes;
  }

  private uncache(allocation: Allocation): void {
    this.cached.delete(allocation);
    this.bytes.cached -= allocation.block.bytes;
  }

  private release(allocation: Allocation): void {
    this.retirements.add(allocation, () => {
      if (allocation.exposed && !detach(allocation.block.view!)) return;
      this.bytes.reserved -= allocation.block.bytes;
      this.driver.release(allocation.block);
    });
  }

  /** Gives cached blocks back to the driver, oldest first, until no more than `keep` bytes are left. */
  trim(keep = 0): void {
    for (const allocation of this.cached) {
      if (this.bytes.cached <= keep) break;
      this.lists[allocation.place].get(allocation.block.bytes)!.shift();
      this.uncache(allocation);
      this.release(allocation);
    }
  }

  /** For when the device has failed. WebGPU hands out a buffer first and says later that there was no room for it. */
  distrust(): void {
    this.generation++;
    this.trim();
  }

  /** Releases every block, lent ones too. */
  close(): void {
    this.closed = true;
    this.trim();
    for (const allocation of this.lent) this.release(allocation);
    this.lent.clear();
    this.retirements.poll();
    Object.assign(this.bytes, { used: 0, reserved: 0 });
  }
}

/**
 * The buffer of a layout tree on a device. It is replaced by a larger one as its pools fill, and only in the device's
 * turn, so work that is queued must look at `block` when its own turn comes.
 */
import type { Engine } from '../device/engine.ts';
import type { Epoch, Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { type Arrangement, capacityAfter, limitOf } from '../layouts/arrangement.ts';
import { TreeImage } from '../layouts/image.ts';
import { Packer } from '../layouts/packing.ts';
import { WORD } from '../layouts/plan.ts';
import { regionsOf } from '../layouts/regions.ts';
import { Contents } from './contents.ts';
import type { Stretch } from './options.ts';
import { unwatch, watch } from './reclaim.ts';
import { clear, copy, readNow, write } from './transfers.ts';
import { codecOfElement } from './types.ts';

/** What stands for a region in a launch. */
export class Part extends Contents {
  readonly store: TreeStore;
  readonly region: number;
  /** For a table of owners, the number of its pool. */
  readonly pool: number | undefined;

  constructor(store: TreeStore, arrangement: Arrangement, region: number, whole: Contents) {
    const { element, start, length } = arrangement.regionAt(region);
    super(store.engine, codecOfElement(element), [length], { whole, start });
    this.store = store;
    this.region = region;
    const { holds, pool } = regionsOf(arrangement.plan)[region];
    this.pool = holds === 'owners' ? arrangement.plan.pointers.indexOf(pool!) : undefined;
  }
}

/** One buffer, whose arrangement never changes. */
export class TreeBlock {
  readonly arrangement: Arrangement;
  readonly whole: Contents;
  readonly parts: readonly Part[];
  /** The buffer itself, on a device whose work is done by the time that its turn ends. */
  readonly inPlace: TreeImage | undefined;

  /** Zeroed, unless there are bytes for all of it. */
  constructor(store: TreeStore, arrangement: Arrangement, bytes?: Uint8Array) {
    const { engine } = store;
    const whole = (this.whole = new Contents(engine, codecOfElement('u8'), [arrangement.bytes], 'device'));
    this.arrangement = arrangement;
    this.parts = regionsOf(arrangement.plan).map((_, region) => new Part(store, arrangement, region, whole));
    this.inPlace = 'threads' in engine.driver ? new TreeImage(arrangement, whole.bytes!) : undefined;
    try {
      if (bytes) write(whole, 0, bytes);
      else clear(whole);
    } catch (error) {
      whole.free();
      throw error;
    }
  }
}

/** How many blocks of each pool a launch on a GPU left in use, once its epoch has ended. */
interface Reading {
  readonly epoch: Epoch;
  readonly used: Int32Array;
  /** The most that the launches since can have taken. */
  readonly since: number[];
}

/** Each list of numbers is by `Plan.pointers`. */
export class TreeStore {
  readonly device: object;
  readonly engine: Engine;
  block: TreeBlock;
  /** How many of its fields have not been freed. */
  live: number;
  /** The capacities that the next launch is owed. They follow from what each launch left in use, on any device. */
  private wanted: readonly number[];
  /** The most blocks that can be in use. */
  private most: number[];
  /** Those that are on their way, oldest first. */
  private readonly readings: Reading[] = [];
  /** The size that the device last had no memory for. */
  private refused = Infinity;
  private readonly packers: readonly Packer[];

  constructor(device: object, engine: Engine, arrangement: Arrangement, bytes?: Uint8Array) {
    this.device = device;
    this.engine = engine;
    this.block = new TreeBlock(this, arrangement, bytes);
    this.live = arrangement.plan.fields.length;
    this.wanted = arrangement.pools.map(({ capacity }) => capacity);
    this.most = arrangement.pools.map(() => 0);
    this.packers = arrangement.plan.pointers.map((pointer) => new Packer(pointer));
    watch(this, this.block.whole);
  }

  get canGrow(): boolean {
    const { pools, plan } = this.block.arrangement;
    return pools.some(({ capacity }, n) => capacity < limitOf(plan.pointers[n]));
  }

  /** A pool that cannot grow is not counted, as a driver's recording may take its blocks. */
  mostUsed(pool: number): number {
    this.takeReadings();
    return this.canGrow ? this.most[pool] : this.block.arrangement.pools[pool].capacity;
  }

  private wantedAfter(used: ArrayLike<number>): number[] {
    const { pointers } = this.block.arrangement.plan;
    return this.wanted.map((capacity, n) => capacityAfter(pointers[n], capacity, used[n]));
  }

  /** Says how many blocks are in use, or are about to be. No reading may be on its way. */
  note(used: readonly number[]): void {
    [this.wanted, this.most] = [this.wantedAfter(used), [...used]];
  }

  private takeReadings(): void {
    while (this.readings[0]?.epoch.done) {
      const { used, since } = this.readings.shift()!;
      this.wanted = this.wantedAfter(used);
      this.most = since.map((more, n) => used[n] + more);
    }
  }

  /**
   * Before work that can take so many blocks, or any number. It waits to hear what the earlier launches took, unless the
   * pools have room whatever that was.
   */
  *makeRoom(stream: Stream, demands?: readonly number[]): Steps {
    const { pools, plan } = this.block.arrangement;
    const fits = (most: number, n: number): boolean =>
      most === 0 ||
      this.most[n] + most <= pools[n].capacity ||
      pools[n].capacity >= limitOf(plan.pointers[n]);
    while (this.readings.length > 0) {
      this.readings[0].epoch.stream.poll();
      this.takeReadings();
      if (this.readings.length === 0 || demands?.every(fits)) break;
      yield this.readings[0].epoch;
    }
    this.grow(stream);
  }

  /** Before a launch that goes through a pool's blocks, or takes some. */
  tend(pool: number): void {
    const [{ inPlace }, { driver }] = [this.block, this.engine];
    if (inPlace && 'threads' in driver) this.packers[pool].tend(inPlace, driver.threads);
  }

  /** After a launch that can have taken so many blocks. A GPU is asked only if the answer could make a pool grow. */
  observe(stream: Stream, demands: readonly number[]): void {
    const { whole, arrangement, inPlace } = this.block;
    if (inPlace) return this.note(inPlace.used);
    for (const counts of [this.most, ...this.readings.map(({ since }) => since)])
      demands.forEach((most, n) => (counts[n] += most));
    if (this.wantedAfter(this.most).every((capacity, n) => capacity === this.wanted[n])) return;
    const used = new Int32Array(demands.length);
    arrangement.pools.forEach(({ owners }, n) =>
      readNow(stream, whole, owners, new Uint8Array(used.buffer, n * WORD, WORD)),
    );
    this.readings.push({ epoch: stream.seal(), used, since: demands.map(() => 0) });
  }

  /** Gives true if it did. A device with no memory to spare keeps what it has, and a launch that needs more says so. */
  grow(stream: Stream): boolean {
    const { engine, block: old, wanted } = this;
    if (old.arrangement.pools.every(({ capacity }, n) => capacity === wanted[n])) return false;
    const room = Math.min(engine.driver.capabilities.arrayBytes, this.refused - 1);
    const grown = old.arrangement.grownTo(wanted, room);
    return grown !== old.arrangement && engine.now(stream, () => this.moveTo(grown));
  }

  private moveTo(grown: Arrangement): boolean {
    const old = this.block;
    try {
      this.block = new TreeBlock(this, grown);
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
      this.refused = (grown.bytes + old.arrangement.bytes) / 2;
      return false;
    }
    const move = (to: number, stretch: Stretch): void => copy(this.block.whole, to, old.whole, stretch).run();
    move(0, { offset: 0, length: grown.plan.bytes });
    grown.plan.pointers.forEach((pointer, n) => {
      move(grown.pools[n].owners, old.arrangement.ownersOf(pointer));
      move(grown.pools[n].blocks, old.arrangement.blocksOf(pointer));
    });
    unwatch(old.whole);
    old.whole.free();
    watch(this, this.block.whole);
    return true;
  }

  release(): void {
    const { engine } = this;
    engine.tidy(() => {
      unwatch(this.block.whole);
      engine.pool.free(this.block.whole.allocation);
    });
  }
}

/** The buffer of a layout tree on a device, which is replaced by a larger one as its pools fill. */
import type { Engine } from '../device/engine.ts';
import type { Epoch, Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import type { Tended } from '../device/tending.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { type Arrangement, limitOf } from '../layouts/arrangement.ts';
import { blocksTouched, type Elements } from '../layouts/elements.ts';
import { TreeImage } from '../layouts/image.ts';
import { type Field, WORD } from '../layouts/plan.ts';
import { regionsOf } from '../layouts/regions.ts';
import { Contents } from './contents.ts';
import type { Stretch } from './options.ts';
import { unwatch, watch } from './reclaim.ts';
import { clear, copy, write, writeNow } from './transfers.ts';
import { codecOfElement } from './types.ts';

export type Witness = (image: TreeImage) => void;

/** One buffer, whose arrangement never changes. Queued work keeps this, so the store can grow or be freed. */
export class TreeBlock {
  readonly arrangement: Arrangement;
  readonly whole: Contents;
  /** What stands for each region in a launch. */
  readonly parts: readonly Contents[];
  /** The buffer itself, on a device whose work is done by the time that its turn ends. */
  readonly inPlace: TreeImage | undefined;

  /** Zeroed, unless there are bytes for all of it. */
  constructor(engine: Engine, arrangement: Arrangement, bytes?: Uint8Array) {
    const whole = (this.whole = new Contents(engine, codecOfElement('u8'), [arrangement.bytes], 'device'));
    this.arrangement = arrangement;
    this.parts = regionsOf(arrangement.plan).map((_, region) => {
      const { element, start, length } = arrangement.regionAt(region);
      return new Contents(engine, codecOfElement(element), [length], { whole, start });
    });
    this.inPlace = 'threads' in engine.driver ? new TreeImage(arrangement, whole.bytes!) : undefined;
    try {
      if (bytes) write(whole, 0, bytes);
      else clear(whole);
    } catch (error) {
      whole.free();
      throw error;
    }
  }

  get all(): Stretch {
    return { offset: 0, length: this.arrangement.bytes };
  }

  /** In the device's turn: an image of which a stretch is as the work so far leaves it, once `stream` is next sealed. */
  fetch(stream: Stream, { offset, length }: Stretch): TreeImage {
    stream.use(this.whole.allocation, false);
    if (this.inPlace) return this.inPlace;
    const bytes = new Uint8Array(this.arrangement.bytes);
    stream.queue.read(this.whole.allocation.block, offset, bytes.subarray(offset, offset + length));
    return new TreeImage(this.arrangement, bytes);
  }

  /** Changes a stretch on the host. These steps hold the device, and leave the faults of earlier work to the next wait. */
  *edit(stream: Stream, stretch: Stretch, change: (image: TreeImage) => void): Steps {
    const image = this.fetch(stream, stretch);
    if (this.inPlace) return change(image);
    yield stream.seal();
    change(image);
    const { offset, length } = stretch;
    writeNow(stream, this.whole, offset, image.bytes.subarray(offset, offset + length));
  }
}

export class TreeStore implements Tended {
  readonly device: object;
  readonly engine: Engine;
  block: TreeBlock;
  /** How many of its fields have not been freed. */
  live: number;
  /** Counts the calls that have taken `block`. It cannot be replaced before one that is queued. */
  takers = 0;
  /** On a GPU: how many blocks of each pool were in use at the latest reading, and the readings that are on their way. */
  private used: readonly number[];
  private readings: { readonly epoch: Epoch; readonly used: Int32Array }[] = [];
  /** For each write from the host that is still queued, the blocks of each pool that it touches. */
  private readonly promised = new Set<readonly number[]>();
  /** The size that the device last had no memory for. */
  private refused = Infinity;
  private readonly stopTending: (() => void) | undefined;

  constructor(device: object, engine: Engine, arrangement: Arrangement) {
    this.device = device;
    this.engine = engine;
    this.block = new TreeBlock(engine, arrangement);
    this.live = arrangement.plan.fields.length;
    this.used = arrangement.pools.map(() => 0);
    watch(this, this.block.whole);
    this.stopTending = this.canGrow ? engine.tending.add(this) : undefined;
  }

  private get canGrow(): boolean {
    const { pools, plan } = this.block.arrangement;
    return pools.some(({ capacity }, n) => capacity < limitOf(plan.pointers[n]));
  }

  collect(stream: Stream): void {
    const { whole, arrangement, inPlace } = this.block;
    if (inPlace || whole.allocation.writer !== stream.epoch) return;
    const used = new Int32Array(arrangement.pools.length);
    arrangement.pools.forEach(({ owners }, n) =>
      stream.queue.read(whole.allocation.block, owners, new Uint8Array(used.buffer, n * WORD, WORD)),
    );
    this.catchUp();
    this.readings.push({ epoch: stream.epoch, used });
  }

  private catchUp(): void {
    const latest = this.readings.findLastIndex(({ epoch }) => epoch.done);
    if (latest >= 0) this.used = [...this.readings.splice(0, latest + 1)[latest].used];
  }

  /** Never waits. While launches are queued with no wait, it keeps one reading on its way. */
  private reading(): readonly number[] {
    const { whole, inPlace } = this.block;
    if (inPlace) return inPlace.used;
    const { writer } = whole.allocation;
    this.readings[0]?.epoch.stream.poll();
    this.catchUp();
    if (this.readings.length === 0 && writer && writer === writer.stream.epoch && !this.engine.held)
      writer.stream.seal();
    return this.used;
  }

  private usage(): readonly number[] {
    let used = this.reading();
    for (const blocks of this.promised) used = used.map((count, n) => count + blocks[n]);
    return used;
  }

  tend(): void {
    if (!this.engine.closed) this.provide(this.usage());
  }

  /** Makes room for a write from the host. What it gives is to be shown the image that the write leaves. */
  expect(field: Field, elements: Elements): Witness | undefined {
    const { plan, pools } = this.block.arrangement;
    const blocks = blocksTouched(plan, field, elements);
    if (!blocks.some(Boolean)) return undefined;
    this.promised.add(blocks);
    // Those may be active already, so this is only for a pool that could not hold them all.
    this.provide(this.usage().map((most, n) => (most > pools[n].capacity ? most : 0)));
    return ({ used }) => {
      this.promised.delete(blocks);
      [this.used, this.readings] = [used, []];
    };
  }

  /** A device with no memory to spare keeps what it has, and a launch that needs more says so. */
  private provide(used: readonly number[]): void {
    const { engine, block: old } = this;
    if (old.arrangement.pools.every(({ capacity }, n) => 2 * used[n] < capacity)) return;
    const grown = old.arrangement.grownFor(
      used,
      Math.min(engine.driver.capabilities.arrayBytes, this.refused - 1),
    );
    if (grown === old.arrangement) return;
    try {
      this.block = new TreeBlock(engine, grown);
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
      this.refused = (grown.bytes + old.arrangement.bytes) / 2;
      return;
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
  }

  release(): void {
    this.stopTending?.();
    unwatch(this.block.whole);
    this.block.whole.free();
  }
}

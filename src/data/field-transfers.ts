/**
 * Reads, writes, fills and copies of a field. One that lies as a plain array does is moved by the driver. Any other is
 * picked out of its tree by the host, which on a GPU means fetching that part of the tree.
 */
import { claimOf, hold, rivalsOf } from '../device/claims.ts';
import type { Command } from '../device/command.ts';
import type { Job } from '../device/engine.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { type Elements, gather, isContiguous, isDense, scatter } from '../layouts/elements.ts';
import type { TreeImage } from '../layouts/image.ts';
import { type Field, isSparse, type Level, offsetOf, pathTo, poolOf, productOf } from '../layouts/plan.ts';
import { regionOf } from '../layouts/regions.ts';
import type { Contents } from './contents.ts';
import type { Stretch } from './options.ts';
import { copy, fill, write, writeNow } from './transfers.ts';
import type { TreeBlock, TreeStore, Witness } from './tree-store.ts';

/** The bytes of its tree that a field's elements and their activity are in. */
function stretchOf(block: TreeBlock, field: Field): Stretch {
  if (block.arrangement.pools.length > 0 && !isDense(field)) return block.all;
  const { from, to } = regionOf(field, 'words');
  return { offset: from, length: to - from };
}

/** Hands `look` an image of the field as the work so far leaves it. It is a wait. */
// oxlint-disable-next-line require-yield
export function* inspect<Result>(
  stream: Stream,
  block: TreeBlock,
  field: Field,
  look: (image: TreeImage) => Result,
): Job<Result> {
  const image = block.fetch(stream, stretchOf(block, field));
  const early = block.inPlace && [look(image)];
  const epoch = stream.seal(true);
  return (function* () {
    yield* block.whole.engine.settle(epoch);
    return early ? early[0] : look(image);
  })();
}

/** `change` runs in the device's turn. */
function edit(block: TreeBlock, field: Field, change: (image: TreeImage) => void): Command {
  const { engine } = block.whole;
  return { run: () => void engine.detach(block.edit(engine.stream, stretchOf(block, field), change)) };
}

const scattering =
  (field: Field, elements: Elements, witness?: Witness) =>
  (image: TreeImage): void => {
    try {
      scatter(image, field, elements);
    } finally {
      witness?.(image);
    }
  };

export const startOf = (field: Field, position: number): number => offsetOf(field) + position * field.bytes;

export function writeField(store: TreeStore, field: Field, elements: Elements): void {
  const { engine } = store;
  if (isContiguous(field)) return write(store.block.whole, startOf(field, elements.offset), elements.bytes);
  const witness = store.expect(field, elements);
  const claims = [claimOf(elements.bytes, false)];
  const [rivals, { block }] = [rivalsOf(claims), store];
  const isBorrowed = rivals.length > 0 || (block.inPlace && !engine.held);
  const kept = isBorrowed ? elements : { ...elements, bytes: elements.bytes.slice() };
  const steps = block.edit(engine.stream, stretchOf(block, field), scattering(field, kept, witness));
  hold(engine.detach(steps, rivals), isBorrowed ? claims : []);
}

const zeroing = ({ whole }: TreeBlock, stretch: Stretch): Command => fill(whole, stretch, Uint8Array.of(0));

/** True if the cells of a level hold the field and nothing else: no other field, and no word of a sparse node. */
function isAloneIn(level: Level, field: Field): boolean {
  const path = pathTo(field.parent);
  const inner = path.slice(path.indexOf(level) + 1);
  return (
    !inner.some(isSparse) && level.cellBytes === field.bytes * productOf(inner.map(({ cells }) => cells))
  );
}

/** The driver fills a whole field that has its tiles to itself, and zeroes one that has its blocks to itself. */
export function fillField(block: TreeBlock, field: Field, elements: Elements, witness?: Witness): Command {
  const { length, bytes } = elements;
  const [start, pointer] = [offsetOf(field), poolOf(field.parent)];
  const [isWhole, isZero] = [length === productOf(field.shape), !bytes.some(Boolean)];
  if (isWhole && isZero && pointer && isAloneIn(pointer, field))
    return zeroing(block, block.arrangement.blocksOf(pointer));
  const isOneRun =
    isContiguous(field) || (isWhole && isDense(field) && isAloneIn(pathTo(field.parent)[0], field));
  // A driver repeats a pattern only from a multiple of its length.
  return isOneRun && (isZero || start % 8 === 0 || bytes.length % 8 !== 0)
    ? fill(block.whole, elements, bytes, start)
    : edit(block, field, scattering(field, elements, witness));
}

/** The commands that empty the outermost sparse node around a field. */
export function emptying(block: TreeBlock, field: Field): Command[] {
  const { arrangement } = block;
  const path = pathTo(field.parent);
  const level = path.find(isSparse)!;
  const around = path.slice(0, path.indexOf(level));
  if (around.some(({ cellBytes }, n) => cellBytes !== path[n + 1].bytes))
    return [edit(block, field, (image) => image.deactivateAll(level))];
  const pools = arrangement.plan.pointers
    .filter((pointer) => pathTo(pointer).includes(level))
    .flatMap((pointer) => [arrangement.ownersOf(pointer), arrangement.blocksOf(pointer)]);
  const stretches = [{ offset: path[0].offset, length: path[0].bytes }, ...pools];
  return stretches.map((stretch) => zeroing(block, stretch));
}

/** One end of a copy: bytes that lie end to end from `start`, or else a field. */
export type End =
  | { readonly whole: Contents; readonly start: number }
  | { readonly whole: Contents; readonly store: TreeStore; readonly block: TreeBlock; readonly field: Field };

export function endOf(store: TreeStore, field: Field): End {
  const { block } = store;
  return {
    whole: block.whole,
    ...(isContiguous(field) ? { start: offsetOf(field) } : { store, block, field }),
  };
}

/** `size` is the bytes of an element. A copy that goes through the host gives a promise of its end. */
export function copyBetween(
  to: End,
  toOffset: number,
  from: End,
  { offset, length }: Stretch,
  size: number,
): Command & { run(): Promise<void> | void } {
  const [source, target] = [from.whole.engine, to.whole.engine];
  if (source === target && 'start' in to && 'start' in from)
    return copy(to.whole, to.start + toOffset * size, from.whole, {
      offset: from.start + offset * size,
      length: length * size,
    });
  // oxlint-disable-next-line require-yield
  function* fetch(stream: Stream, bytes: Uint8Array): Job<void> {
    let finish = (): void => {};
    if ('start' in from) {
      stream.use(from.whole.allocation, false);
      if (length > 0) stream.queue.read(from.whole.allocation.block, from.start + offset * size, bytes);
    } else {
      const image = from.block.fetch(stream, stretchOf(from.block, from.field));
      const pick = (): void => gather(image, from.field, { offset, length, bytes });
      if (from.block.inPlace) pick();
      else finish = pick;
    }
    const epoch = stream.seal();
    return (function* () {
      yield epoch;
      finish();
    })();
  }
  const takers = 'store' in to && to.store.takers;
  function* deliver(stream: Stream, fetched: Steps, bytes: Uint8Array): Steps {
    yield* fetched;
    if ('start' in to) return writeNow(stream, to.whole, to.start + toOffset * size, bytes);
    const [{ store, block, field }, elements] = [to, { offset: toOffset, length, bytes }];
    if (store.takers === takers && store.live === 0) return;
    // Only now is it known what room the values need. A tree that grows is copied after this turn, and they follow it.
    const isLatest = store.takers === takers && !target.closed;
    const change = scattering(field, elements, isLatest ? store.expect(field, elements) : undefined);
    if (isLatest && store.block !== block) edit(store.block, field, change).run();
    else yield* block.edit(stream, stretchOf(block, field), change);
  }
  const run = (): Promise<void> => {
    const bytes = new Uint8Array(length * size);
    const fetched = source.start(fetch(source.stream, bytes)).result();
    return target.detach(deliver(target.stream, fetched, bytes)).wait();
  };
  return { run };
}

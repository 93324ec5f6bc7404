/**
 * Reads, writes, fills and copies of a field. One that lies as a plain array does is moved by the driver. Any other is
 * picked out of its tree by the host.
 */
import { claimOf, hold, rivalsOf, unlessResized } from '../device/claims.ts';
import type { Command } from '../device/command.ts';
import type { Engine, Job } from '../device/engine.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { blocksTouched, type Elements, gather, isContiguous, isDense, scatter } from '../layouts/elements.ts';
import { FullPool, type TreeImage } from '../layouts/image.ts';
import { type Field, isSparse, type Level, offsetOf, pathTo, poolOf, productOf } from '../layouts/plan.ts';
import { regionOf } from '../layouts/regions.ts';
import type { Contents } from './contents.ts';
import type { Stretch } from './options.ts';
import { copy, fill, readNow, writeNow } from './transfers.ts';
import { visit } from './tree-pages.ts';
import type { TreeBlock, TreeStore } from './tree-store.ts';

/** A field on a device. */
interface Held {
  readonly store: TreeStore;
  readonly field: Field;
}

/** One end of a transfer: bytes that lie end to end from `start`, or else a field. */
export type End = { readonly whole: Contents; readonly start: number } | Held;

export const engineOf = (end: End): Engine => ('store' in end ? end.store : end.whole).engine;

/** Where an end's elements lie for now, if that is end to end. */
function runOf(end: End): Exclude<End, Held> | undefined {
  if ('start' in end) return end;
  return isContiguous(end.field) ? { whole: end.store.block.whole, start: offsetOf(end.field) } : undefined;
}

/** The bytes of its tree that a field's elements and their activity are in. */
function stretchesOf({ store, field }: Held): Stretch[] {
  const { arrangement } = store.block;
  const path = pathTo(field.parent);
  const { from, to } = regionOf(path[0], 'words');
  const pools = arrangement.plan.pointers.filter((pointer) => path.includes(pointer));
  return [{ offset: from, length: to - from }, ...pools.flatMap((one) => poolStretches(store.block, one))];
}

const poolStretches = ({ arrangement }: TreeBlock, pointer: Level): Stretch[] => [
  arrangement.ownersOf(pointer),
  arrangement.blocksOf(pointer),
];

/** To fetch all of a field is quicker than to find what is needed of it, if that is at most so many times the elements. */
const WASTE = 4;

function likelyFor(held: Held, { length }: Elements): Stretch[] {
  const all = stretchesOf(held);
  return all.reduce((sum, one) => sum + one.length, 0) <= WASTE * length * held.field.bytes ? all : [];
}

/** The rest of a job whose reads have landed, or are in the open epoch. */
const settling = <Result>(engine: Engine, stream: Stream, isOpen: boolean, result: Result): Steps<Result> => {
  const epochs = isOpen ? [stream.seal(true)] : [];
  return (function* () {
    yield* engine.settle(...epochs);
    return result;
  })();
};

/** Hands `look` an image of the tree as the work so far leaves it. It is a wait. */
export function* inspect<Result>(
  stream: Stream,
  store: TreeStore,
  look: (image: TreeImage) => Result,
): Job<Result> {
  const result = yield* visit(stream, store.block, { run: look });
  return settling(store.engine, stream, !!store.block.inPlace, result);
}

/** In the device's turn. Gives true if the stream has still to be sealed and waited for. */
function* take(stream: Stream, from: End, elements: Elements, size: number): Steps<boolean> {
  const run = runOf(from);
  if (run) return (readNow(stream, run.whole, run.start + elements.offset * size, elements.bytes), true);
  const { store, field } = from as Held;
  const uses = likelyFor(from as Held, elements);
  yield* visit(stream, store.block, { run: (image) => gather(image, field, elements), uses });
  return !!store.block.inPlace;
}

export function* readField(stream: Stream, held: Held, elements: Elements): Job<void> {
  const isOpen = yield* take(stream, held, elements, held.field.bytes);
  return settling(held.store.engine, stream, isOpen, undefined);
}

/** In the device's turn. The pools grow as far as the elements need. */
function* pick(stream: Stream, held: Held, elements: Elements): Steps {
  const { store, field } = held;
  const isPooled = !!poolOf(field.parent);
  if (isPooled) yield* store.makeRoom(stream);
  const run = (image: TreeImage): number[] => (scatter(image, field, elements), isPooled ? image.used : []);
  for (;;) {
    try {
      const used = yield* visit(stream, store.block, { run, writes: true, uses: likelyFor(held, elements) });
      return isPooled ? store.note(used) : undefined;
    } catch (error) {
      if (!(error instanceof FullPool)) throw error;
      const { plan, pools } = store.block.arrangement;
      const needed = blocksTouched(plan, field, elements);
      const full = plan.pointers.indexOf(error.pointer);
      store.note(needed.with(full, Math.max(needed[full], pools[full].capacity)));
      if (!store.grow(stream)) throw error;
    }
  }
}

function* put(stream: Stream, to: End, elements: Elements, size: number): Steps {
  const run = runOf(to);
  if (run) writeNow(stream, run.whole, run.start + elements.offset * size, elements.bytes);
  else yield* pick(stream, to as Held, elements);
}

export function writeField(held: Held, elements: Elements): void {
  const { engine, block } = held.store;
  const claims = [claimOf(elements.bytes, false)];
  const rivals = rivalsOf(claims);
  const isBorrowed = rivals.length > 0 || (!engine.held && !!(block.inPlace ?? runOf(held)));
  const kept = isBorrowed ? elements : { ...elements, bytes: elements.bytes.slice() };
  const steps = unlessResized([kept.bytes], put(engine.stream, held, kept, held.field.bytes));
  hold(engine.detach(steps, rivals), isBorrowed ? claims : []);
}

/** The driver's own commands, which `make` gives for the buffers of the moment. */
function direct(engine: Engine, make: () => Command[]): Command {
  const runAll = (): void => make().forEach((command) => command.run());
  let known: { readonly parts: Command['parts'] } | undefined;
  const joined = (): Command['parts'] => {
    const all = make().map(({ parts }) => parts!);
    if (all.some((parts) => !parts)) return undefined;
    return { use: all[0].use, issue: (stream) => all.forEach(({ issue }) => issue(stream)) };
  };
  return {
    run: () => engine.command((stream) => engine.now(stream, runAll)),
    get parts() {
      return (known ??= { parts: joined() }).parts;
    },
  };
}

const onHost = (engine: Engine, steps: (stream: Stream) => Steps): Command => ({
  run: () => void engine.detach(steps(engine.stream)),
});

const zeroing = ({ store }: Held, stretchesIn: (block: TreeBlock) => Stretch[]): Command =>
  direct(store.engine, () =>
    stretchesIn(store.block).map((stretch) => fill(store.block.whole, stretch, Uint8Array.of(0))),
  );

/** True if the cells of a level hold the field and nothing else: no other field, and no word of a sparse node. */
function isAloneIn(level: Level, field: Field): boolean {
  const path = pathTo(field.parent);
  const inner = path.slice(path.indexOf(level) + 1);
  return (
    !inner.some(isSparse) && level.cellBytes === field.bytes * productOf(inner.map(({ cells }) => cells))
  );
}

/** The driver fills a whole field that has its tiles to itself, and zeroes one that has its blocks to itself. */
export function fillField(held: Held, elements: Elements): Command {
  const [{ store, field }, { length, bytes }] = [held, elements];
  const [start, pointer] = [offsetOf(field), poolOf(field.parent)];
  const [isWhole, isZero] = [length === productOf(field.shape), !bytes.some(Boolean)];
  if (isWhole && isZero && pointer && isAloneIn(pointer, field))
    return zeroing(held, ({ arrangement }) => [arrangement.blocksOf(pointer)]);
  const isOneRun =
    isContiguous(field) || (isWhole && isDense(field) && isAloneIn(pathTo(field.parent)[0], field));
  // A driver repeats a pattern only from a multiple of its length.
  return isOneRun && (isZero || start % 8 === 0 || bytes.length % 8 !== 0)
    ? direct(store.engine, () => [fill(store.block.whole, elements, bytes, start)])
    : onHost(store.engine, (stream) => pick(stream, held, elements));
}

/** Empties the outermost sparse node around a field. */
export function emptying(held: Held): Command {
  const { store, field } = held;
  const path = pathTo(field.parent);
  const level = path.find(isSparse)!;
  const around = path.slice(0, path.indexOf(level));
  const pointers = store.block.arrangement.plan.pointers.filter((one) => pathTo(one).includes(level));
  const stretchesIn = (block: TreeBlock): Stretch[] => [
    { offset: path[0].offset, length: path[0].bytes },
    ...pointers.flatMap((pointer) => poolStretches(block, pointer)),
  ];
  if (around.every(({ cellBytes }, n) => cellBytes === path[n + 1].bytes)) return zeroing(held, stretchesIn);
  return onHost(store.engine, function* (stream) {
    const run = (image: TreeImage): void => image.deactivateAll(level);
    yield* visit(stream, store.block, { run, writes: true, uses: stretchesIn(store.block) });
  });
}

/** `size` is the bytes of an element. A copy that goes through the host gives a promise of its end. */
export function copyBetween(
  to: End,
  toOffset: number,
  from: End,
  { offset, length }: Stretch,
  size: number,
): Command & { run(): Promise<void> | void } {
  const [source, target] = [engineOf(from), engineOf(to)];
  if (source === target && runOf(to) && runOf(from))
    return direct(source, () => {
      const [into, outOf] = [runOf(to)!, runOf(from)!];
      const stretch = { offset: outOf.start + offset * size, length: length * size };
      return [copy(into.whole, into.start + toOffset * size, outOf.whole, stretch)];
    });
  function* fetch(stream: Stream, bytes: Uint8Array): Job<void> {
    const epochs = (yield* take(stream, from, { offset, length, bytes }, size)) ? [stream.seal()] : [];
    return (function* () {
      yield* epochs;
    })();
  }
  function* deliver(stream: Stream, fetched: Steps, bytes: Uint8Array): Steps {
    yield* fetched;
    yield* put(stream, to, { offset: toOffset, length, bytes }, size);
  }
  const run = (): Promise<void> => {
    const bytes = new Uint8Array(length * size);
    const fetched = source.start(fetch(source.stream, bytes)).result();
    return target.detach(deliver(target.stream, fetched, bytes)).wait();
  };
  return { run };
}

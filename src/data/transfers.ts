/** Fills, copies, reads and writes of the contents of device arrays. Offsets and lengths are in elements. */
import { claimOf, hold, rivalsOf, unlessResized } from '../device/claims.ts';
import type { Command, CommandParts } from '../device/command.ts';
import { type Engine, type Job, once } from '../device/engine.ts';
import type { Allocation } from '../device/pool.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps, Task } from '../device/task.ts';
import type { Contents } from './contents.ts';
import type { Stretch } from './options.ts';

function timed(engine: Engine, stream: Stream, name: string, issue: () => void): void {
  const end = engine.timer?.begin(stream, { name, kind: 'copy' });
  issue();
  end?.();
}

function commandOf(engine: Engine, name: string, parts: CommandParts): Command {
  const issue = (stream: Stream): void => {
    parts.use(stream);
    timed(engine, stream, name, () => parts.issue(stream));
  };
  return { run: () => engine.command(issue), parts };
}

export function writeNow(stream: Stream, to: Contents, offset: number, bytes: Uint8Array): void {
  if (bytes.length === 0) return;
  stream.use(to.allocation, true);
  timed(to.engine, stream, 'write', () =>
    stream.queue.write(to.allocation.block, offset * to.codec.bytes, bytes),
  );
}

/** Has no more need of `bytes` when it returns, unless an earlier launch has still to write them. */
export function write(to: Contents, offset: number, bytes: Uint8Array): void {
  const claims = [claimOf(bytes, false)];
  const rivals = rivalsOf(claims);
  if (rivals.length > 0) {
    const { stream } = to.engine;
    const steps = once(() => writeNow(stream, to, offset, bytes));
    return hold(to.engine.detach(unlessResized([bytes], steps), rivals), claims);
  }
  const kept = to.engine.held ? bytes.slice() : bytes;
  to.engine.command((stream) => writeNow(stream, to, offset, kept));
}

/** `into` is filled once the stream's open epoch has ended. */
export function readNow(stream: Stream, from: Contents, offset: number, into: Uint8Array): void {
  const { engine, allocation, codec } = from;
  stream.use(allocation, false);
  if (into.length > 0)
    timed(engine, stream, 'read', () => stream.queue.read(allocation.block, offset * codec.bytes, into));
}

// oxlint-disable-next-line require-yield
function* readJob(stream: Stream, from: Contents, offset: number, into: Uint8Array): Job<void> {
  readNow(stream, from, offset, into);
  return from.engine.settle(stream.seal(true));
}

/** `into` belongs to the task until it ends, as a host array does to a launch. */
export function read(from: Contents, offset: number, into: Uint8Array): Task<void> {
  const { engine } = from;
  const claims = [claimOf(into, true)];
  return engine.start(readJob(engine.stream, from, offset, into), rivalsOf(claims), claims);
}

export function readSync(from: Contents, offset: number, into: Uint8Array): void {
  const { engine } = from;
  engine.block(readJob(engine.stream, from, offset, into), rivalsOf([claimOf(into, true)]));
}

/** Puts the device's later work after the launches that hold a mapped view of these contents, on any device. */
export function reclaimView({ engine, bytes }: Contents): void {
  const rivals = bytes ? rivalsOf([claimOf(bytes, true)]) : [];
  if (rivals.length > 0)
    engine.detach(
      once(() => {}),
      rivals,
    );
}

/** Waits until no queued work uses the array. */
export function quiet({ engine, allocation }: Contents): Task<void> {
  // oxlint-disable-next-line require-yield
  function* job(stream: Stream): Job<void> {
    stream.use(allocation, true);
    return engine.settle(stream.seal(true));
  }
  return engine.start(job(engine.stream));
}

/** The shortest pattern that the element repeats, if a driver can fill with that. */
function patternOf(item: Uint8Array): Uint8Array | undefined {
  const period = [4, 8, 2, 1].find(
    (size) => item.length % size === 0 && item.every((byte, n) => byte === item[n % size]),
  );
  return period === undefined ? undefined : item.subarray(0, period);
}

/** `item` is the bytes of one element, and the stretch counts such items from the byte `origin`. */
export function fill(to: Contents, { offset, length }: Stretch, item: Uint8Array, origin = 0): Command {
  const { engine, allocation } = to;
  const pattern = patternOf(item);
  if (pattern) {
    return commandOf(engine, 'fill', {
      use: (stream) => stream.use(allocation, true),
      issue({ queue }) {
        if (length > 0)
          queue.fill(allocation.block, origin + offset * item.length, length * item.length, pattern);
      },
    });
  }
  const run = (): void => {
    const bytes = new Uint8Array(length * item.length);
    if (length > 0) bytes.set(item);
    for (let filled = item.length; filled < bytes.length; filled *= 2) bytes.copyWithin(filled, 0, filled);
    write(to, (origin + offset * item.length) / to.codec.bytes, bytes);
  };
  return { run };
}

/** Zeroes the elements from `offset` on, in contents that are new. */
export function clear(to: Contents, offset = 0): void {
  const { block, fresh } = to.allocation;
  if (!(fresh && block.managed))
    fill(to, { offset, length: to.size - offset }, new Uint8Array(to.codec.bytes)).run();
}

/** Whether a copy between two blocks has to go through a third. */
export const needsStop = (one: Allocation, other: Allocation): boolean =>
  one === other || !!(one.shares?.(other) || other.shares?.(one));

/** On one device. The two may be one array, and the stretches may then overlap. */
export function copy(to: Contents, toOffset: number, from: Contents, { offset, length }: Stretch): Command {
  const { engine, codec } = to;
  type End = Pick<Contents, 'allocation'>;
  const between = (target: End, at: number, source: End, start: number): Command =>
    commandOf(engine, 'copy', {
      use(stream) {
        stream.use(source.allocation, false);
        stream.use(target.allocation, true);
      },
      issue({ queue }) {
        const [into, outOf] = [target.allocation.block, source.allocation.block];
        if (length > 0) queue.copy(into, at * codec.bytes, outOf, start * codec.bytes, length * codec.bytes);
      },
    });
  if (!needsStop(to.allocation, from.allocation)) return between(to, toOffset, from, offset);
  // Drivers copy only between different blocks.
  const run = (): void => {
    const spare = { allocation: engine.pool.allocate(length * codec.bytes, 'device', true) };
    try {
      between(spare, 0, from, offset).run();
      between(to, toOffset, spare, 0).run();
    } finally {
      engine.tidy(() => engine.pool.free(spare.allocation));
    }
  };
  return { run };
}

/** Between two devices, through the host. Later work on the target's device waits for the data. */
export function copyAcross(
  to: Contents,
  toOffset: number,
  from: Contents,
  { offset, length }: Stretch,
): Task<void> | undefined {
  const size = from.codec.bytes;
  // An array on the host with nothing queued before it needs no stop on the way.
  const inPlace = ({ engine, allocation, bytes }: Contents, at: number): Uint8Array | undefined =>
    allocation.block.managed && engine.plain && !engine.held
      ? bytes!.subarray(at * size, (at + length) * size)
      : undefined;
  const source = inPlace(from, offset);
  if (source) return void write(to, toOffset, source);
  const target = inPlace(to, toOffset);
  const bytes = target ?? new Uint8Array(length * size);
  const reading = read(from, offset, bytes);
  function* deliver(stream: Stream): Steps {
    yield* reading.result();
    if (!target) writeNow(stream, to, toOffset, bytes);
  }
  return to.engine.takeTurn(deliver(to.engine.stream));
}

/** The stretches of elements that have the same indices in two shapes, and where each starts in both. */
export function commonStretches(
  shape: readonly number[],
  old: readonly number[],
): { to: number; from: number; length: number }[] {
  const axis = Math.max(
    0,
    shape.findLastIndex((extent, n) => extent !== old[n]),
  );
  const common = shape.map((extent, n) => Math.min(extent, old[n]));
  const length = common.slice(axis).reduce((a, b) => a * b);
  const inner = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  const visit = (depth: number, toRow: number, fromRow: number): ReturnType<typeof commonStretches> => {
    const [target, source] = [toRow * shape[depth], fromRow * old[depth]];
    if (depth === axis) return [{ to: target * inner, from: source * inner, length }];
    return Array.from({ length: common[depth] }, (_, n) => visit(depth + 1, target + n, source + n)).flat();
  };
  return length > 0 ? visit(0, 0, 0) : [];
}

/** Fills new contents with the old at the same indices, and with zeros elsewhere. */
export function carryOver(to: Contents, from: Contents): void {
  const stretches = commonStretches(to.shape, from.shape);
  clear(to, stretches.length === 1 ? stretches[0].length : 0);
  for (const { to: target, from: offset, length } of stretches)
    copy(to, target, from, { offset, length }).run();
}

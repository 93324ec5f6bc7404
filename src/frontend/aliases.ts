/**
 * When a variable may hold either of two objects, it gets a copy of the chosen one's fields. That is exact unless
 * one of them is changed and the other is then read. This file finds that case. The kernel is then read again with
 * those objects held by reference, or refused if one of them comes from an earlier round of a loop.
 */
import { CompileError, type Span } from '../diagnostics/errors.ts';
import type { Lessons } from './lessons.ts';
import { type Birth, isLive, type Region } from './state.ts';
import type { ArrayValue, HostValue, LocalObject, Single } from './values.ts';

interface Source {
  readonly object: LocalObject | HostValue;
  /** Set when the copy is made for the next round of this loop. */
  readonly loop: Region | undefined;
}

/** The objects that one expression made in earlier rounds of a loop, within the present round of any around that. */
interface Earlier {
  readonly made: number;
  readonly loop: Region;
}

/** An object as first made. One from an earlier round of a loop is not the one that this round makes. */
type Origin = number | Earlier | HostValue;

const idOf = (origin: number | Earlier): number => (typeof origin === 'number' ? origin : origin.made);
const isHost = (origin: Origin): origin is HostValue => typeof origin === 'object' && 'path' in origin;

export class Aliases {
  private readonly sources = new Map<LocalObject, Source[]>();
  /** For each field, the last time it was read, and the last within the round that made its object. */
  private readonly lastReads = new Map<LocalObject, Map<string, { ever: number; inRound: number }>>();
  private readonly writes: { object: LocalObject; name: string; when: Birth; span: Span | undefined }[] = [];
  /** Objects by id, and arrays by birth, that were frozen, or read from a device array where a change would not reach. */
  private readonly frozen = new Set<number | Birth | undefined>();
  private readonly loaded = new Set<LocalObject>();
  private readonly comparisons: {
    objects: readonly Source['object'][];
    when: Birth;
    span: Span | undefined;
  }[] = [];

  noteCopy(copy: LocalObject, object: Source['object'], loop?: Region): void {
    if (!this.sources.has(copy)) this.sources.set(copy, []);
    this.sources.get(copy)!.push({ object, loop });
  }

  isCopy(object: LocalObject): boolean {
    return this.sources.has(object);
  }

  /** True if it stands for another object, or for one that was read from an array. */
  lacksIdentity(object: LocalObject): boolean {
    return this.isCopy(object) || this.loaded.has(object);
  }

  noteRead(object: LocalObject, name: string, time: number): void {
    let reads = this.lastReads.get(object);
    if (!reads) this.lastReads.set(object, (reads = new Map()));
    const { ever = 0, inRound = 0 } = reads.get(name) ?? {};
    const loop = loopAround(object.birth);
    // A read after the loop sees the object as the last round left it.
    const seen = loop && time > loop.end ? (loop.lastExit ?? time) : time;
    reads.set(name, { ever: Math.max(time, ever), inRound: Math.max(seen, inRound) });
  }

  isReadAfter(object: LocalObject, write: Birth): boolean {
    return [...object.fields.keys()].some((name) => this.maySee(object, name, write));
  }

  /** True if a read of this object's field can come after the write. */
  private maySee(reader: LocalObject, name: string, write: Birth): boolean {
    const reads = this.lastReads.get(reader)?.get(name);
    if (!reads || reader.birth.time > write.time) return false;
    const isInRound = write.time < (loopAround(reader.birth)?.end ?? 0);
    return (isInRound ? reads.inRound : reads.ever) >= visibleFrom(write, reader);
  }

  noteWrite(object: LocalObject, name: string, when: Birth, span: Span | undefined): void {
    if (this.frozen.has(object.id)) throw frozenError(span);
    this.writes.push({ object, name, when, span });
  }

  freeze(value: Single): void {
    if (value.kind === 'object') this.frozen.add(value.id);
    else if (value.kind === 'array' && value.birth) this.frozen.add(value.birth);
  }

  noteStore({ birth }: ArrayValue, span: Span | undefined): void {
    if (this.frozen.has(birth)) throw frozenError(span);
  }

  /** For a vector or a matrix that was read from an array. */
  noteLoad(object: LocalObject): void {
    this.freeze(object);
    this.loaded.add(object);
  }

  /** Notes a `===` that was taken to be false, though one side is a copy. */
  noteComparison(objects: readonly Source['object'][], when: Birth, span: Span | undefined): void {
    this.comparisons.push({ objects, when, span });
  }

  /** Asks for everything that an object was copied from to be held by reference. */
  private keepApart(lessons: Lessons, start: readonly Source['object'][]): void {
    const objects = new Set(start);
    for (const object of objects) {
      if (object.kind !== 'object') continue;
      if (object.site) lessons.learn(object.site, 'byReference', true);
      for (const source of this.sources.get(object) ?? []) objects.add(source.object);
    }
  }

  /** For each copy, and each object that one came from, the objects that it may really be. */
  private origins(): Map<LocalObject, Set<Origin>> {
    const origins = new Map<LocalObject, Set<Origin>>();
    const births = new Map<number, number>();
    const of = (object: LocalObject): Set<Origin> => {
      let found = origins.get(object);
      if (!found) origins.set(object, (found = new Set(this.isCopy(object) ? [] : [object.id])));
      births.set(object.id, object.birth.time);
      return found;
    };
    const earlier = new Map<string, Earlier>();
    const inNextRound = (origin: Origin, loop: Region): Origin => {
      if (isHost(origin) || births.get(idOf(origin))! <= loop.start) return origin;
      if (typeof origin === 'object' && origin.loop.start <= loop.start) return origin;
      const key = `${idOf(origin)} ${loop.start}`;
      if (!earlier.has(key)) earlier.set(key, { made: idOf(origin), loop });
      return earlier.get(key)!;
    };
    for (let changed = true; changed;) {
      changed = false;
      for (const [copy, sources] of this.sources) {
        if (!isLive(copy.birth)) continue;
        const mine = of(copy);
        const before = mine.size;
        for (const { object, loop } of sources) {
          for (const origin of object.kind === 'host' ? [object] : of(object))
            mine.add(loop ? inNextRound(origin, loop) : origin);
        }
        changed ||= mine.size !== before;
      }
    }
    return origins;
  }

  /** `change` is told of an object of the host that the kernel may change. */
  check(lessons: Lessons, change: (object: HostValue) => void): void {
    const firstCopy = [...this.sources.keys()].reduce(
      (time, copy) => Math.min(time, copy.birth.time),
      Infinity,
    );
    const writes = this.writes.filter(({ when }) => when.time > firstCopy && isLive(when));
    const comparisons = this.comparisons.filter(({ when }) => isLive(when));
    if (writes.length + comparisons.length === 0) return;
    const origins = this.origins();
    const holders = new Map<Origin, LocalObject[]>();
    for (const [object, all] of origins) {
      for (const origin of all) {
        if (!holders.has(origin)) holders.set(origin, []);
        holders.get(origin)!.push(object);
      }
    }
    // Every conflict is learnt from before any is reported, so that one more reading is enough.
    let refusal: (() => CompileError) | undefined;
    for (const { objects, span } of comparisons) {
      this.keepApart(lessons, objects);
      refusal ??= () =>
        new CompileError(
          'Which object this is depends on a branch, a loop or an index, so it cannot be compared by identity.',
          {
            span,
            hint: 'Compare a field, such as an index.',
          },
        );
    }
    for (const { object, name, when, span } of writes) {
      for (const origin of origins.get(object) ?? []) {
        if (isHost(origin)) {
          change(origin);
          throw new CompileError(`This may change \`${origin.path.name}\`, which lives outside the kernel.`, {
            span,
            hint: 'Copy the object first, and change the copy.',
          });
        }
        // A write that a frozen object has had itself is its constructor's.
        if (origin !== object.id && this.frozen.has(idOf(origin))) throw frozenError(span);
        const reader = holders
          .get(origin)!
          .find((other) => other !== object && this.maySee(other, name, when));
        if (!reader) continue;
        this.keepApart(lessons, [object, reader]);
        refusal ??= () =>
          new CompileError(
            `\`${name}\` is changed on an object from an earlier round of a loop, which another variable may also hold.`,
            {
              span,
              hint: 'Make a new object in place of changing this one, or make the objects before the loop.',
            },
          );
        break;
      }
    }
    if (refusal) throw refusal();
  }
}

function frozenError(span: Span | undefined): CompileError {
  return new CompileError(
    "This changes a frozen object, or an array's vector or `shape`, which are immutable.",
    {
      span,
      hint: 'Make a new one, as in `a[i] = vec2(x, a[i].y)`.',
    },
  );
}

function loopAround(birth: Birth): Region | undefined {
  let region: Region | undefined = birth.region;
  while (region && !region.repeats) region = region.parent;
  return region;
}

/** The earliest read that can see a write: in a loop that the reader outlives, any read in that loop can. */
function visibleFrom(write: Birth, reader: LocalObject): number {
  let time = write.time;
  for (
    let region: Region | undefined = write.region;
    region && region.start > reader.birth.time;
    region = region.parent
  ) {
    if (region.repeats) time = region.start;
  }
  return time;
}

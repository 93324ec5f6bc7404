/**
 * When a variable may hold either of two objects, it gets a copy of the chosen one's fields. That is exact unless
 * one of them is changed and the other is then read. This file finds that case, so that it can be refused.
 */
import { CompileError, type Span } from '../diagnostics/errors.ts';
import { type Birth, isLive, type Region } from './state.ts';
import type { HostValue, LocalObject } from './values.ts';

interface Source {
  readonly object: LocalObject | HostValue;
  /** Set when the copy is made for the next round of this loop. */
  readonly loop: Region | undefined;
}

/** An object as first made. One from an earlier round of a loop is not the one that this round makes. */
type Origin = number | HostValue;

export class Aliases {
  private readonly sources = new Map<LocalObject, Source[]>();
  private readonly lastReads = new Map<LocalObject, Map<string, number>>();
  private readonly writes: { object: LocalObject; name: string; when: Birth; span: Span | undefined }[] = [];

  noteCopy(copy: LocalObject, object: Source['object'], loop?: Region): void {
    this.sources.set(copy, [...(this.sources.get(copy) ?? []), { object, loop }]);
  }

  isCopy(object: LocalObject): boolean {
    return this.sources.has(object);
  }

  noteRead(object: LocalObject, name: string, time: number): void {
    let reads = this.lastReads.get(object);
    if (!reads) this.lastReads.set(object, (reads = new Map()));
    reads.set(name, Math.max(time, reads.get(name) ?? 0));
  }

  noteWrite(object: LocalObject, name: string, when: Birth, span: Span | undefined): void {
    this.writes.push({ object, name, when, span });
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
    for (let changed = true; changed;) {
      changed = false;
      for (const [copy, sources] of this.sources) {
        if (!isLive(copy.birth)) continue;
        const mine = of(copy);
        const before = mine.size;
        for (const { object, loop } of sources) {
          for (const origin of object.kind === 'host' ? [object] : of(object)) {
            const earlierRound = loop && typeof origin === 'number' && (births.get(origin) ?? 0) > loop.start;
            mine.add(earlierRound ? -origin : origin);
          }
        }
        changed ||= mine.size !== before;
      }
    }
    return origins;
  }

  check(): void {
    const firstCopy = Math.min(...[...this.sources.keys()].map((copy) => copy.birth.time));
    const writes = this.writes.filter(({ when }) => when.time > firstCopy && isLive(when));
    if (writes.length === 0) return;
    const origins = this.origins();
    const holders = new Map<Origin, LocalObject[]>();
    for (const [object, all] of origins) {
      for (const origin of all) holders.get(origin)?.push(object) ?? holders.set(origin, [object]);
    }
    for (const { object, name, when, span } of writes) {
      for (const origin of origins.get(object) ?? []) {
        if (typeof origin !== 'number') {
          throw new CompileError(`This may change \`${origin.path.name}\`, which lives outside the kernel.`, {
            span,
            hint: 'Copy the object first, and change the copy.',
          });
        }
        for (const other of holders.get(origin)!) {
          if (other === object || other.birth.time > when.time) continue;
          if ((this.lastReads.get(other)?.get(name) ?? 0) < visibleFrom(when, other)) continue;
          throw new CompileError(
            `\`${name}\` is changed on an object that another variable may also hold, depending on a branch or a loop.`,
            {
              span,
              hint: 'Make a new object in place of changing this one, or change it inside the branch.',
            },
          );
        }
      }
    }
  }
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

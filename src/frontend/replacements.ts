/**
 * A view names a place, and storing an object copies it. In JavaScript a variable names the object, and storing shares
 * it. This file finds the kernels that could tell the two apart.
 */
import { CompileError, type Span } from '../diagnostics/errors.ts';
import { newId } from '../ir/nodes.ts';
import type { Place } from '../records/schema.ts';
import { distance } from './accumulations.ts';
import type { Context } from './context.ts';
import { type Birth, hiddenAt, isLive, type Region } from './state.ts';
import type { Anchor, ArrayValue, LocalObject, Single } from './values.ts';

interface Event<Subject> {
  readonly subject: Subject;
  readonly when: Birth;
  readonly span: Span | undefined;
}

interface Gift extends Event<LocalObject | ArrayValue> {
  readonly at: Anchor;
  readonly id: number;
}

/** True if control can pass `first` and then `second` within one round of every loop around both. */
function leadsTo(first: Birth, second: Birth): boolean {
  const hidden = hiddenAt(first, second.time);
  return first.time < second.time && (!hidden || hidden.repeats || !!hidden.merge);
}

/** True if control can pass `first` and then `second`, both after something was made at `since`. */
function mayFollow(since: number, first: Birth, second: Birth): boolean {
  for (let region: Region | undefined = first.region; region && region.start > since; region = region.parent)
    if (region.repeats && region.start < second.time && second.time < region.end) return true;
  return first.time > since && leadsTo(first, second);
}

const isWithin = (inner: Place | undefined, outer: Place): boolean =>
  !!inner && (inner === outer || isWithin(inner.parent, outer));

const live = <One extends { when: Birth }>(events: readonly One[]): One[] =>
  events.filter(({ when }) => isLive(when));

export class Replacements {
  private readonly context: Context;
  private readonly uses: Event<Anchor>[] = [];
  private readonly replacements: (Event<Anchor> & { source: Single | undefined })[] = [];
  private readonly copies: Event<readonly Anchor[]>[] = [];
  private readonly changes: Event<Anchor>[] = [];
  private readonly stored: Event<LocalObject>[] = [];
  private readonly gifts: Gift[] = [];
  private readonly localChanges: Event<LocalObject>[] = [];

  constructor(context: Context) {
    this.context = context;
  }

  private event<Subject>(subject: Subject): Event<Subject> {
    return { subject, when: this.context.state.now(), span: this.context.span };
  }

  noteUse(view: Anchor): void {
    this.uses.push(this.event(view));
  }

  noteReplacement(at: Anchor, source?: Single): void {
    this.replacements.push({ ...this.event(at), source });
  }

  /** In JavaScript these two places now hold one object. */
  noteCopy(from: Anchor, to: Anchor): void {
    this.copies.push(this.event([from, to]));
  }

  /** A field of the object at this place is assigned. */
  noteChange(at: Anchor): void {
    this.changes.push(this.event(at));
  }

  noteStored(object: LocalObject): void {
    this.stored.push(this.event(object));
  }

  /** One that the kernel made is stored in a list of ordinary objects. */
  noteGift(gift: LocalObject | ArrayValue, at: Anchor): void {
    this.gifts.push({ ...this.event(gift), at, id: newId() });
  }

  noteLocalChange(object: LocalObject): void {
    this.localChanges.push(this.event(object));
  }

  /** How far apart the indices are of two places, of which the first is the second or a part of it. */
  private gaps(part: Anchor, whole: Anchor): (number | undefined)[] | undefined {
    if (part.graph !== whole.graph || !isWithin(part.place, whole.place)) return undefined;
    return whole.indices.map((index, n) => distance(this.context, index, part.indices[n]));
  }

  private mayLieIn(part: Anchor, whole: Anchor): boolean {
    return !!this.gaps(part, whole)?.every((gap) => !gap);
  }

  private liesIn(part: Anchor, whole: Anchor): boolean {
    return !!this.gaps(part, whole)?.every((gap) => gap === 0);
  }

  isSame(a: Anchor, b: Anchor): boolean {
    return a.place === b.place && this.liesIn(a, b);
  }

  private checkViews(): void {
    const uses = live(this.uses);
    for (const { subject: at, when, span, source } of live(this.replacements)) {
      const use = uses.find(
        ({ subject: view, when: used }) =>
          view !== source && mayFollow(view.since, when, used) && this.mayLieIn(view, at),
      );
      if (!use) continue;
      throw new CompileError(
        `This uses a view of an element of \`${at.graph.nameOf(at.place.table)}\` that may have been replaced since.`,
        {
          span: use.span,
          related: span,
          hint: `In JavaScript it would still be the old object. Take a copy with \`${at.graph.outlined ? '{ ...p }' : '.clone()'}\` where the element is read.`,
        },
      );
    }
  }

  private changeAfter({ subject: ends, when }: Event<readonly Anchor[]>): Event<unknown> | undefined {
    const isParted = (until: Birth, follows: typeof leadsTo): boolean =>
      live(this.replacements).some(
        (one) =>
          one.source !== ends[0] &&
          follows(when, one.when) &&
          follows(one.when, until) &&
          ends.some((end) => this.mayLieIn(end, one.subject)),
      );
    const inAnyRound: typeof leadsTo = (first, second) => mayFollow(-1, first, second);
    return live(this.changes).find((one) =>
      ends.some((end) => {
        // Indices that are known to be equal are so only within a round. Others may meet in any round.
        const follows = this.liesIn(one.subject, end) ? leadsTo : inAnyRound;
        return this.mayLieIn(one.subject, end) && follows(when, one.when) && !isParted(one.when, follows);
      }),
    );
  }

  private localChangeAfter({ subject, when }: Event<LocalObject>): Event<unknown> | undefined {
    return this.localChanges.find(
      (one) => one.subject === subject && isLive(one.when) && mayFollow(subject.birth.time, when, one.when),
    );
  }

  /** A change that JavaScript would show in the stored object, or in another place that it was stored in. */
  private changeOfGift(gift: Gift): Event<unknown> | undefined {
    const { aliases, writes } = this.context;
    const { subject, at, when, id } = gift;
    const born = subject.birth!.time;
    const isRepeated = mayFollow(born, when, when);
    if (
      subject.kind === 'array' &&
      writes.get(subject.memory)?.some((one) => one.id > id || (isRepeated && one.id > subject.memory.id))
    )
      return gift;
    const isShared = isRepeated || live(this.gifts).some((one) => one !== gift && one.subject === subject);
    const change = live(this.changes).find(
      (one) =>
        this.mayLieIn(one.subject, at) &&
        mayFollow(isShared ? -1 : born, when, one.when) &&
        (isShared || subject.kind === 'array' || aliases.isReadAfter(subject, one.when)),
    );
    return change ?? (subject.kind === 'object' ? this.localChangeAfter({ ...gift, subject }) : undefined);
  }

  check(): void {
    this.checkViews();
    const pairs = [
      ...live(this.copies).map((store) => ({ store, change: this.changeAfter(store) })),
      ...live(this.gifts).map((store) => ({ store, change: this.changeOfGift(store) })),
      ...live(this.stored).map((store) => ({ store, change: this.localChangeAfter(store) })),
    ];
    const found = pairs.find(({ change }) => change);
    if (!found) return;
    throw new CompileError(
      'This changes an object after it has been stored, and storing an object copies it.',
      {
        span: found.change!.span,
        related: found.store.span,
        hint: "In JavaScript both would change. Store a copy, such as a struct's `.clone()`, or make the change first.",
      },
    );
  }
}

// Any kernel comes to these two, and in a page with no structs they do nothing.

export const noteLocalChange = (context: Context, object: LocalObject): void =>
  context.replacements.noteLocalChange(object);

export const checkReplacements = (context: Context): void => context.replacements.check();

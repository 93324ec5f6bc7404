/** The objects and arrays in the plain arrays of instances of one launch, at the places that its kernel uses. */
import type { Regions } from '../records/code.ts';
import type { Census } from '../records/encode.ts';
import { identityPartOf, placesOf, stridesOf } from '../records/identities.ts';
import { type Layout, unlistedPosition } from '../records/layout.ts';
import type { Place, Schema } from '../records/schema.ts';
import type { Fields } from '../records/struct.ts';
import type { Holding } from './sharing.ts';

/** What a kernel does with the structs or the arrays at a place. */
export interface PlaceUse extends Omit<Holding, 'held' | 'nameOf'> {
  readonly place: Place;
  /** Set if it compares them: the part that has their identities. */
  readonly identity?: number | undefined;
}

/** For a list field, these are of the lists that it holds. Each comes before those within it. */
export function placeUsesOf(schema: Schema, used: Regions, written: Regions): PlaceUse[] {
  const isIn = (parts: Regions, { columns }: Place): boolean =>
    columns.some(({ region }) => parts.has(region));
  const isCompared = (place: Place): boolean => used.has(identityPartOf(schema, place));
  const isUsed = (place: Place): boolean =>
    isIn(used, place) || isCompared(place) || [...place.children.values()].some(isUsed);
  return placesOf(schema).flatMap((place): PlaceUse | [] => {
    const parts: [string, Place][] =
      place.type.kind === 'list' ? [['', schema.tables[place.target].place]] : [...place.children];
    const namesOf = (test: (part: Place) => boolean): string[] =>
      parts.flatMap(([name, part]) => (test(part) ? name : []));
    if (parts.length === 0 || !isUsed(place)) return [];
    return {
      place,
      identity: isCompared(place) ? identityPartOf(schema, place) : undefined,
      fields: namesOf((part) => isCompared(place) || isUsed(part)),
      written: namesOf((part) => isIn(written, part)),
      holdsNumbers: parts[0][0] === '' && parts[0][1].type.kind === 'scalar',
    };
  });
}

const keyOf = (place: Place): string => [...place.parent!.children].find(([, one]) => one === place)![0];

export class InstanceHoldings {
  private readonly census: Census;
  private readonly names: readonly string[];
  private readonly uses: readonly PlaceUse[];
  /** Those of the listed rows, and then of the others. */
  private readonly values = new Map<Place, unknown[]>();

  /** `names` are those of the census's arrays. */
  constructor(census: Census, names: readonly string[], uses: readonly PlaceUse[]) {
    this.census = census;
    this.names = names;
    this.uses = uses;
  }

  /** Looks into the rows again, and gives true if it finds other objects than the last time. */
  collect(): boolean {
    const { values, census } = this;
    let hasOthers = false;
    for (const { place } of this.uses) {
      const { parent, table } = place;
      if (!values.has(place)) {
        values.set(place, parent ? [] : census.listed[table].concat(census.unlisted[table]));
        hasOthers = true;
      }
      if (!parent) continue;
      const [own, key] = [values.get(place)!, keyOf(place)];
      const count = parent.type.kind === 'array' ? parent.type.length : 1;
      let at = 0;
      for (const holder of values.get(parent) as (Fields | undefined)[])
        for (let n = 0; n < count; n++, at++) {
          const value = holder?.[key || n];
          hasOthers ||= own[at] !== value;
          own[at] = value;
        }
    }
    return hasOthers;
  }

  get holdings(): Holding[] {
    return this.uses.map((use) => {
      const all = this.values.get(use.place)!;
      // The rows that share a list share its copy too.
      const held = use.place.type.kind === 'list' ? [...new Set(all)] : all;
      return { ...use, held, nameOf: (n) => this.nameOf(use.place, held === all ? n : all.indexOf(held[n])) };
    });
  }

  /** Fills the column of a place whose objects are compared. */
  identify(place: Place, { firsts }: Layout, column: Int32Array, numberOf: (one: unknown) => number): void {
    const [[count], { length }] = [stridesOf(place), this.census.listed[place.table]];
    this.values.get(place)!.forEach((one, n) => {
      const at = Math.floor(n / count);
      const row = firsts[place.table] + (at < length ? at : unlistedPosition(at - length));
      column[row * count + (n % count)] = numberOf(one);
    });
  }

  private nameOf(place: Place, n: number): string {
    const { parent, table } = place;
    if (parent?.type.kind === 'array')
      return `${this.nameOf(parent, Math.floor(n / parent.type.length))}[${n % parent.type.length}]`;
    if (parent) return `${this.nameOf(parent, n)}.${keyOf(place)}`;
    const { ranges, schema } = this.census;
    const at = ranges.findIndex((one) => one.table === table && n < one.position + one.shape[0]);
    return at < 0 ? `(one of ${schema.tables[table].name})` : `${this.names[at]}[${n - ranges[at].position}]`;
  }
}

/** The objects of a block of records on the host, for `k.check` to run JavaScript on and to compare. */
import { sizeOf } from '../data/host-data.ts';
import { countIn } from '../data/list.ts';
import type { Observation } from '../data/observers.ts';
import type { Image } from '../data/store.ts';
import { isFloat } from '../ir/types.ts';
import { Decoder } from '../records/decode.ts';
import { type Range, unlistedPosition } from '../records/layout.ts';
import { type Fields, storedAs } from '../records/struct.ts';
import type { DataType } from '../records/types.ts';
import { type Mirror, nest } from './mirrors.ts';

/** A number that must be exactly the same on both sides. */
export class Whole {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

/** An array of the launch. */
export interface Member {
  readonly name: string;
  readonly handle: object;
  readonly range: Range;
}

const flatten = (rows: readonly unknown[], rank: number): unknown[] => rows.flat(rank - 1);

/** Orders two summaries by the first part in which they differ. */
export function compare(a: unknown, b: unknown): number {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a! < b! ? -1 : a! > b! ? 1 : 0;
  return Object.keys(a).reduce((order, key) => order || compare((a as Fields)[key], (b as Fields)[key]), 0);
}

/** A value as plain data to compare. `names` has those of the objects that references lead to. */
export function summarise(type: DataType, value: unknown, names?: ReadonlyMap<unknown, string>): unknown {
  if (value === null || value === undefined || type.kind === 'value') return value;
  if (type.kind === 'bool') return Boolean(value);
  if (type.kind === 'handle') return new Whole(type.enter(value).stamp);
  if (type.kind === 'ref') return names?.get(value) ?? 'a new object';
  if (type.kind === 'scalar') {
    const stored = storedAs(type.element, value);
    return isFloat(type.element) || type.element === 'f16' ? stored : new Whole(stored);
  }
  if (type.kind !== 'struct')
    return Array.from(value as unknown[], (item) => summarise(type.item, item, names));
  return Object.fromEntries(
    [...type.fields].map(([name, inner]) => [name, summarise(inner, (value as Fields)[name], names)]),
  );
}

export class Twin {
  /** What the function works on in place of each array. */
  readonly mirrors: [object, Pick<Mirror, 'value'>][];
  private readonly image: Image;
  private readonly members: readonly Member[];
  /** The objects that references can lead to and that no member lists, by their names. */
  private readonly others = new Map<string, { type: DataType; value: unknown }>();

  constructor(image: Image, members: readonly Member[]) {
    const { layout, bytes } = image;
    const decoder = new Decoder(layout, bytes);
    this.image = image;
    this.members = members;
    this.mirrors = members.map(({ handle, range: { table, position, shape, counter } }) => {
      const count = counter === undefined ? sizeOf(shape) : countIn(image, counter, shape[0]);
      const items = decoder.items(table, position, count);
      return [handle, { value: counter === undefined ? nest(items, shape) : items }];
    });
    layout.schema.tables.forEach(({ isTarget, name, place: { type } }, table) => {
      const { listed, unlisted } = layout.rows[table];
      const isListed = (at: number): boolean =>
        members.some(
          ({ range }) =>
            range.table === table && at >= range.position && at < range.position + sizeOf(range.shape),
        );
      const first = unlistedPosition(unlisted - 1);
      const values = isTarget ? decoder.items(table, first, listed - first) : [];
      values.forEach((value, n) => {
        if (value && n !== unlisted && !isListed(first + n))
          this.others.set(`(${name} ${n})`, { type, value });
      });
    });
  }

  /** Plain data to compare, with a name in place of each reference. Pushes come in any order, so lists are sorted. */
  observe(): Observation[] {
    const lists = this.members.map(({ range }, n) =>
      flatten(this.mirrors[n][1].value as unknown[], range.shape.length),
    );
    const names = new Map<unknown, string>([...this.others].map(([name, { value }]) => [value, name]));
    this.members.forEach(({ name, range }, n) =>
      lists[n].forEach((item, at) => {
        if (!names.has(item))
          names.set(item, range.counter === undefined ? `${name}[${at}]` : `an item of ${name}`);
      }),
    );
    const { tables, regions } = this.image.layout.schema;
    const tolerance = regions.some(({ element }) => element === 'f16') ? 2 ** -10 : 0;
    return [
      ...this.members.map(({ name, range: { table, shape, counter } }, n) => {
        const items = lists[n].map((item) => summarise(tables[table].place.type, item, names));
        return { name, tolerance, value: counter === undefined ? nest(items, shape) : items.sort(compare) };
      }),
      ...[...this.others].map(([name, { type, value }]) => ({
        name,
        tolerance,
        value: summarise(type, value, names),
      })),
    ];
  }
}

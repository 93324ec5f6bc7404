/** Makes objects of rows, or brings existing ones up to date, without recursing along references. */
import { constructorOf, type TypedArray } from '../ir/views.ts';
import { type Code, eachPart, generated, indexIn, namingViews, type Regions } from './code.ts';
import type { Census } from './encode.ts';
import { type Layout, unlistedPosition } from './layout.ts';
import type { Place } from './schema.ts';
import { blankMakerOf, type Fields } from './struct.ts';
import type { StructType } from './types.ts';

/** Code for the scalars that a place holds itself. */
const scalarsAt = ({ columns }: Place, indices: readonly string[], views = 'views'): string[] =>
  columns.map((column) => `${views}${column.region}[${indexIn(column, indices)}]`);

/** Code that sets `target` to a new value with what is at a place. */
function reading(code: Code, place: Place, target: string, indices: readonly string[]): string {
  const { type } = place;
  const scalars = scalarsAt(place, indices);
  const filled = (blank: string, own = code.fresh()): string =>
    `const ${own} = ${blank}; ${eachPart(code, place, own, indices, reading)} ${target} = ${own};`;
  switch (type.kind) {
    case 'scalar':
      return `${target} = ${scalars[0]};`;
    case 'bool':
      return `${target} = ${scalars[0]} !== 0;`;
    case 'value':
      return `${target} = ${code.use(type.make)}(${scalars});`;
    case 'ref':
      return `${target} = decoder.follow(${place.target}, ${scalars[0]});`;
    case 'handle':
      return `${target} = ${code.use(type)}.find(${scalars[1]});`;
    case 'list':
      return `${target} = decoder.listAt(${place.target}, ${scalars});`;
    case 'array': {
      const { item, length } = type;
      return filled(
        `new ${item.kind === 'scalar' ? code.use(constructorOf(item.element)) : 'Array'}(${length})`,
      );
    }
    case 'struct':
      return filled(`${code.use(blankMakerOf(type))}()`);
  }
}

/** Code that gives `target` what has changed at a place since `earlier`. */
function updating(code: Code, place: Place, target: string, indices: readonly string[]): string {
  if (place.columns.length === 0) {
    const own = code.fresh();
    return `const ${own} = ${target}; ${eachPart(code, place, own, indices, updating)}`;
  }
  const before = scalarsAt(place, indices, 'earlier');
  const changes = scalarsAt(place, indices).map((now, n) => `!Object.is(${now}, ${before[n]})`);
  return `if (${changes.join(' || ')}) { ${reading(code, place, target, indices)} }`;
}

/** For the rows of one table. `fill` is for a blank struct, and `update` gives the value that the row should then have. */
type Readers = Record<
  'read' | 'fill' | 'update',
  (decoder: Decoder, row: number, value?: unknown) => unknown
> & { updateAll(decoder: Decoder, values: readonly unknown[], row: number, step: number): void };

const readersOf = generated<Place, Readers>((place, code) => {
  const start = `const { views, earlier = views } = decoder; ${namingViews(place, 'views')} ${namingViews(place, 'earlier')}`;
  const method = (body: string): string => `(decoder, row, value) { ${start} ${body} return value; }`;
  const [read, fill] = [
    reading(code, place, 'value', ['row']),
    eachPart(code, place, 'value', ['row'], reading),
  ];
  const update = updating(code, place, 'value', ['row']);
  return `{
    read${method(read)},
    fill${method(fill)},
    update${method(update)},
    updateAll(decoder, values, row, step) {
      ${start}
      for (let n = 0; n < values.length; n++, row += step) { let value = values[n]; ${update} }
    } }`;
});

export class Decoder {
  private readonly layout: Layout;
  readonly views: TypedArray[];
  /** When updating: what the objects were encoded as. A field that is the same in both is left alone. */
  earlier: TypedArray[] | undefined;
  private readonly readers: Readers[];
  private readonly blanks: (() => object)[] = [];
  /** For each table, by row. */
  private readonly objects: (Fields | undefined)[][];
  private readonly lists: Map<string, unknown[]>[];
  /** Objects that have been made and not yet filled. */
  private readonly pending: [table: number, row: number][] = [];

  constructor(layout: Layout, bytes: Uint8Array) {
    const { tables } = layout.schema;
    this.layout = layout;
    this.views = layout.viewsOf(bytes);
    this.readers = tables.map(({ place }) => readersOf(place));
    this.objects = tables.map(({ isTarget }, n) => Array.from({ length: isTarget ? layout.totals[n] : 0 }));
    this.lists = tables.map(() => new Map());
  }

  /** The values at some positions of a table, with all that they reach. */
  items(table: number, position: number, count: number): unknown[] {
    const { firsts, schema } = this.layout;
    const { isTarget } = schema.tables[table];
    const items = Array.from({ length: count }, (_, n) => {
      const row = firsts[table] + position + n;
      return isTarget ? this.objectAt(table, row) : this.readers[table].read(this, row);
    });
    for (let next = this.pending.pop(); next; next = this.pending.pop()) {
      const [own, row] = next;
      this.readers[own].fill(this, row, this.objects[own][row]);
    }
    return items;
  }

  /** Gives the objects of a census what has changed in some regions since they were encoded as `before`, which is the same at each call. */
  update(census: Census, before: Uint8Array, only: Regions): void {
    const { firsts, schema } = this.layout;
    const updaters = schema.tables.map(({ place }) => readersOf(place, only));
    this.earlier ??= this.layout.viewsOf(before);
    const pools = schema.tables.flatMap(({ isTarget }, table) =>
      isTarget
        ? []
        : [...census.positions[table]].map(([list, start]) => ({ table, start, list: list as unknown[] })),
    );
    for (const { table, start, list } of pools) this.lists[table].set(`${start} ${list.length}`, list);
    if (schema.tables.some(({ isTarget }) => isTarget)) {
      census.forEach((table, position, value) => {
        if (schema.tables[table].isTarget) this.objects[table][firsts[table] + position] = value as Fields;
      });
    }
    schema.tables.forEach(({ isTarget }, table) => {
      if (census.positions[table].size > 0 && !isTarget) return;
      updaters[table].updateAll(this, census.listed[table], firsts[table], 1);
      updaters[table].updateAll(this, census.unlisted[table], firsts[table] + unlistedPosition(0), -1);
    });
    for (const { table, start, list } of pools)
      for (let n = 0; n < list.length; n++) {
        const item = updaters[table].update(this, start + n, list[n]);
        if (!Object.is(item, list[n])) list[n] = item;
      }
  }

  follow(table: number, link: number): Fields | null {
    return link === 0 ? null : this.objectAt(table, this.layout.firsts[table] + link - 1);
  }

  /** A reference to a row that `resize` has dropped reads as null. */
  private objectAt(table: number, row: number): Fields | null {
    const objects = this.objects[table];
    if (row >= objects.length) return null;
    if (!objects[row]) {
      const { type } = this.layout.schema.tables[table].place;
      objects[row] = (this.blanks[table] ??= blankMakerOf(type as StructType))() as Fields;
      this.pending.push([table, row]);
    }
    return objects[row];
  }

  listAt(table: number, start: number, length: number): unknown[] {
    const key = `${start} ${length}`;
    const list =
      this.lists[table].get(key) ??
      Array.from({ length }, (_, n) => this.readers[table].read(this, start + n));
    if (length > 0) this.lists[table].set(key, list);
    return list;
  }
}

/** Makes objects of rows, or brings existing ones up to date, without recursing along references. */
import { constructorOf, type TypedArray } from '../ir/views.ts';
import { type Census, indexIn } from './encode.ts';
import type { Layout } from './layout.ts';
import type { Place } from './schema.ts';
import { blankOf, type Fields } from './struct.ts';
import type { StructType } from './types.ts';

export class Decoder {
  private readonly layout: Layout;
  private readonly views: TypedArray[];
  /** When updating: what the objects were encoded as. A field that is the same in both is left alone. */
  private earlier: TypedArray[] | undefined;
  /** For each table, by row. */
  private readonly objects: (Fields | undefined)[][];
  private readonly lists: Map<string, unknown[]>[];
  /** Objects that have been made and not yet filled. */
  private readonly pending: [table: number, row: number][] = [];

  constructor(layout: Layout, bytes: Uint8Array) {
    const { tables } = layout.schema;
    this.layout = layout;
    this.views = layout.viewsOf(bytes);
    this.objects = tables.map(({ isTarget }, n) => Array.from({ length: isTarget ? layout.totals[n] : 0 }));
    this.lists = tables.map(() => new Map());
  }

  /** The values at some positions of a table, with all that they reach. */
  items(table: number, position: number, count: number): unknown[] {
    const { firsts, schema } = this.layout;
    const { isTarget, place } = schema.tables[table];
    const items = Array.from({ length: count }, (_, n) => {
      const row = firsts[table] + position + n;
      return isTarget ? this.objectAt(table, row) : this.read(place, [row]);
    });
    for (let next = this.pending.pop(); next; next = this.pending.pop()) {
      const [own, row] = next;
      const object = this.objects[own][row]!;
      for (const [name, child] of schema.tables[own].place.children) object[name] = this.read(child, [row]);
    }
    return items;
  }

  /** Gives the objects of a census what has changed since they were encoded as `before`. */
  update(census: Census, before: Uint8Array): void {
    const { firsts, schema } = this.layout;
    this.earlier = this.layout.viewsOf(before);
    const pools = schema.tables.flatMap(({ isTarget }, table) =>
      isTarget
        ? []
        : [...census.positions[table]].map(([list, start]) => ({ table, start, list: list as unknown[] })),
    );
    for (const { table, start, list } of pools) this.lists[table].set(`${start} ${list.length}`, list);
    census.forEach((table, position, value) => {
      if (schema.tables[table].isTarget) this.objects[table][firsts[table] + position] = value as Fields;
    });
    census.forEach((table, position, value) => {
      const { place } = schema.tables[table];
      if (census.positions[table].size === 0 || schema.tables[table].isTarget)
        this.read(place, [firsts[table] + position], value);
    });
    for (const { table, start, list } of pools)
      for (let n = 0; n < list.length; n++) this.set(list, n, schema.tables[table].place, [start + n]);
  }

  /** A reference to a row that `resize` has dropped reads as null. */
  private objectAt(table: number, row: number): Fields | null {
    const objects = this.objects[table];
    if (row >= objects.length) return null;
    if (!objects[row]) {
      objects[row] = blankOf(this.layout.schema.tables[table].place.type as StructType);
      this.pending.push([table, row]);
    }
    return objects[row];
  }

  private listAt(table: number, start: number, length: number): unknown[] {
    const key = `${start} ${length}`;
    const { place } = this.layout.schema.tables[table];
    const list =
      this.lists[table].get(key) ?? Array.from({ length }, (_, n) => this.read(place, [start + n]));
    if (length > 0) this.lists[table].set(key, list);
    return list;
  }

  private set(holder: object, key: string | number, place: Place, indices: number[]): void {
    const old = (holder as Fields)[key];
    const value = this.read(place, indices, old);
    if (!Object.is(value, old)) (holder as Fields)[key] = value;
  }

  private isUnchanged({ columns }: Place, indices: number[]): boolean {
    return columns.every((column) => {
      const [{ region }, index] = [column, indexIn(column, indices)];
      return Object.is(this.views[region][index], this.earlier![region][index]);
    });
  }

  private read(place: Place, indices: number[], old?: unknown): unknown {
    const { type, columns, children, target } = place;
    if (old !== undefined && columns.length > 0 && this.isUnchanged(place, indices)) return old;
    const at = (n: number): number => this.views[columns[n].region][indexIn(columns[n], indices)] as number;
    switch (type.kind) {
      case 'scalar':
        return at(0);
      case 'bool':
        return at(0) !== 0;
      case 'value':
        return type.make(...columns.map((_, n) => at(n)));
      case 'ref':
        return at(0) === 0 ? null : this.objectAt(target, this.layout.firsts[target] + at(0) - 1);
      case 'handle':
        return type.find(at(1));
      case 'list':
        return this.listAt(target, at(0), at(1));
      case 'array': {
        const { item, length } = type;
        const items = (old ??
          (item.kind === 'scalar' ? new (constructorOf(item.element))(length) : [])) as unknown[];
        for (let n = 0; n < length; n++) {
          if (old) this.set(items, n, children.get('')!, [...indices, n]);
          else items[n] = this.read(children.get('')!, [...indices, n]);
        }
        return items;
      }
      case 'struct': {
        const object = (old as Fields | undefined) ?? blankOf(type);
        for (const [name, child] of children) {
          if (old) this.set(object, name, child, indices);
          else object[name] = this.read(child, indices);
        }
        return object;
      }
    }
  }
}

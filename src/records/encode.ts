/** Finds every object that some lists reach, and writes them as rows. Neither recurses along references. */
import { isBig } from '../ir/types.ts';
import type { TypedArray } from '../ir/views.ts';
import { Layout, NO_ROWS, type Range, type Rows, unlistedPosition } from './layout.ts';
import type { Column, Place, Schema } from './schema.ts';
import type { Fields } from './struct.ts';
import { isLinked } from './types.ts';

export function indexIn({ strides, offset }: Column, indices: readonly number[]): number {
  let index = offset;
  for (let n = 0; n < strides.length; n++) index += strides[n] * indices[n];
  return index;
}

function put(views: TypedArray[], column: Column, indices: readonly number[], scalar: number | bigint): void {
  views[column.region][indexIn(column, indices)] = scalar;
}

function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isList(value)) return `a list of ${value.length}`;
  return typeof value === 'object' ? `an object of class ${value.constructor?.name}` : `a ${typeof value}`;
}

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

export const hasPrototype = (value: unknown, prototype: object): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === prototype;

/** The objects and items of one upload, with the positions that they will have. */
export class Census {
  readonly schema: Schema;
  /** For each table, in order of position. */
  readonly listed: unknown[][];
  readonly unlisted: object[][];
  /** For each table: the position of an object, or of the first item of a list. */
  readonly positions: Map<unknown, number>[];
  readonly ranges: Range[] = [];
  /** For each table, the rows that the new ones come after. */
  private readonly taken: readonly Rows[];

  constructor(
    schema: Schema,
    lists: readonly { readonly table: number; readonly items: ArrayLike<unknown> }[],
    taken: readonly Rows[] = [],
  ) {
    const { tables } = schema;
    this.schema = schema;
    this.taken = tables.map((_, n) => taken[n] ?? NO_ROWS);
    this.listed = tables.map(() => []);
    this.unlisted = tables.map(() => []);
    this.positions = tables.map(() => new Map());
    for (const { table, items } of lists) {
      const position = this.append(table, items);
      this.ranges.push({ table, position, shape: [items.length] });
      const known = this.positions[table];
      if (!tables[table].isTarget) continue;
      for (let n = 0; n < items.length; n++) if (!known.has(items[n])) known.set(items[n], position + n);
    }
    this.explore();
  }

  private append(table: number, items: ArrayLike<unknown>): number {
    const rows = this.listed[table];
    for (let n = 0; n < items.length; n++) rows.push(items[n]);
    return this.taken[table].listed + rows.length - items.length;
  }

  private explore(): void {
    const queues = this.schema.tables.flatMap(({ place }, table) =>
      isLinked(place.type)
        ? [this.listed[table], this.unlisted[table]].map((rows) => ({ place, rows, done: 0 }))
        : [],
    );
    while (queues.some(({ rows, done }) => done < rows.length))
      for (const queue of queues)
        while (queue.done < queue.rows.length) this.visit(queue.place, queue.rows[queue.done++]);
  }

  /** Passes over a value of the wrong type, which `write` reports. */
  private visit({ type, children, target }: Place, value: unknown): void {
    if (typeof value !== 'object' || value === null || type.kind === 'value') return;
    if (type.kind === 'struct')
      for (const [name, child] of children) this.visit(child, (value as Fields)[name]);
    else if (type.kind === 'array' && isList(value) && type.item.kind !== 'scalar')
      for (let n = 0; n < value.length; n++) this.visit(children.get('')!, value[n]);
    else if (target < 0 || this.positions[target].has(value)) return;
    else if (type.kind === 'ref') {
      const number = this.taken[target].unlisted + this.unlisted[target].push(value) - 1;
      this.positions[target].set(value, unlistedPosition(number));
    } else if (isList(value)) this.positions[target].set(value, this.append(target, value));
  }

  /** That of a block with only these rows. */
  get layout(): Layout {
    const rows = this.listed.map(({ length }, n) => ({ listed: length, unlisted: this.unlisted[n].length }));
    return new Layout(this.schema, rows);
  }

  /** Visits each row with its position in `layout`. */
  forEach(visit: (table: number, position: number, value: unknown) => void): void {
    this.listed.forEach((rows, table) => {
      for (let n = 0; n < rows.length; n++) visit(table, n, rows[n]);
      this.unlisted[table].forEach((value, n) => visit(table, unlistedPosition(n), value));
    });
  }

  encode(layout: Layout, bytes: Uint8Array = new Uint8Array(layout.bytes)): Uint8Array {
    const views = layout.viewsOf(bytes);
    const indices: number[] = [];
    this.forEach((table, position, value) => {
      indices[0] = layout.firsts[table] + position;
      this.write(views, this.schema.tables[table].place, value, indices, 1);
    });
    return bytes;
  }

  private mismatch({ type, table, label }: Place, value: unknown): TypeError {
    const holder = label ? `\`${this.schema.tables[table].name}${label}\`` : 'This array';
    const name = type.kind === 'ref' ? `${type.target().name} or null` : type.name;
    return new TypeError(`${holder} holds ${name}, and cannot hold ${describe(value)}.`);
  }

  private positionOf(place: Place, value: unknown): number {
    const position = this.positions[place.target].get(value);
    if (position !== undefined) return position;
    throw new TypeError('The references among some objects changed while a launch was waiting to use them.');
  }

  private write(views: TypedArray[], place: Place, value: unknown, indices: number[], depth: number): void {
    const { type, columns, children } = place;
    switch (type.kind) {
      case 'scalar':
        if (typeof value !== (isBig(type.element) ? 'bigint' : 'number')) break;
        return put(views, columns[0], indices, value as number);
      case 'bool':
        if (typeof value !== 'boolean') break;
        return put(views, columns[0], indices, value ? 1 : 0);
      case 'value':
        if (!hasPrototype(value, type.prototype)) break;
        for (let n = 0; n < columns.length; n++) {
          let part: unknown = value;
          for (const key of type.paths[n]) part = (part as Fields | undefined)?.[key];
          if (typeof part !== 'number') throw this.mismatch(place, value);
          put(views, columns[n], indices, part);
        }
        return;
      case 'ref': {
        if (value === null) return put(views, columns[0], indices, 0);
        const target = this.schema.tables[place.target].place.type;
        if (target.kind !== 'struct' || !hasPrototype(value, target.owner.prototype)) break;
        return put(views, columns[0], indices, this.positionOf(place, value) + 1);
      }
      case 'handle': {
        if (value !== null && !(value instanceof type.owner)) break;
        const { slot, stamp } = type.enter(value ?? type.find(0));
        put(views, columns[0], indices, slot);
        return put(views, columns[1], indices, stamp);
      }
      case 'list':
        if (!isList(value)) break;
        put(views, columns[0], indices, this.positionOf(place, value));
        return put(views, columns[1], indices, value.length);
      case 'array':
        if (!isList(value) || value.length !== type.length) break;
        for (let n = 0; n < type.length; n++) {
          indices[depth] = n;
          this.write(views, children.get('')!, value[n], indices, depth + 1);
        }
        return;
      case 'struct':
        if (!hasPrototype(value, type.owner.prototype) && !hasPrototype(value, Object.prototype)) break;
        for (const [name, child] of children) this.write(views, child, value[name], indices, depth);
        return;
    }
    throw this.mismatch(place, value);
  }
}

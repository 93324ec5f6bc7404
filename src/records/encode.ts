/** Finds every object that some lists reach, and writes them as rows. Neither recurses along references. */
import { isBig } from '../ir/types.ts';
import type { TypedArray } from '../ir/views.ts';
import { type Code, eachPart, generated, indexIn, member, namingViews, type Regions } from './code.ts';
import { Layout, NO_ROWS, type Range, type Rows, unlistedPosition } from './layout.ts';
import type { Place, Schema } from './schema.ts';
import type { Fields } from './struct.ts';
import { isLinked } from './types.ts';

export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isList(value)) return `a list of ${value.length}`;
  return typeof value === 'object' ? `an object of class ${value.constructor?.name}` : `a ${typeof value}`;
}

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

export const hasPrototype = (value: unknown, prototype: object): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === prototype;

/** Code that calls `reach` with each reference and list in a value. It passes over a value of the wrong type. */
function linksIn(code: Code, place: Place, value: string): string {
  if (!isLinked(place.type)) return '';
  const own = code.fresh();
  const inside =
    place.target < 0 ? eachPart(code, place, own, [], linksIn) : `census.reach(${code.use(place)}, ${own});`;
  return `const ${own} = ${value}; if (typeof ${own} === 'object' && ${own} !== null) { ${inside} }`;
}

const explorerOf = generated<Place, (census: Census, value: unknown) => void>(
  (place, code) => `(census, value) => { ${linksIn(code, place, 'value')} }`,
);

/** Code that checks a value, and writes it to `views`. */
function writing(code: Code, place: Place, value: string, indices: readonly string[]): string {
  const { type, columns } = place;
  const [own, here] = [code.fresh(), code.use(place)];
  const require = (test: string): string => `if (!(${test})) throw census.mismatch(${here}, ${own});`;
  const put = (n: number, scalar: string): string =>
    `views${columns[n].region}[${indexIn(columns[n], indices)}] = ${scalar};`;
  // Once V8 has read a field, it knows the prototype with no call.
  const isOf = (prototype: object, field?: string): string =>
    `(${own} != null && (${field === undefined ? 0 : own + member(field)}, Object.getPrototypeOf(${own}) === ${code.use(prototype)}))`;
  const position = `census.positionOf(${here}, ${own})`;
  const lines = ((): string[] => {
    switch (type.kind) {
      case 'scalar':
        return [require(`typeof ${own} === '${isBig(type.element) ? 'bigint' : 'number'}'`), put(0, own)];
      case 'bool':
        return [require(`typeof ${own} === 'boolean'`), put(0, `${own} ? 1 : 0`)];
      case 'value':
        return [
          require(isOf(type.prototype, type.paths[0][0])),
          ...type.paths.map((path, n) => {
            const part = own + path.map((key) => `?.${member(key)}`).join('');
            return require(`typeof ${part} === 'number'`) + put(n, part);
          }),
        ];
      case 'ref':
        return [
          require(`${own} === null || ${isOf(type.target().owner.prototype)}`),
          put(0, `${own} === null ? 0 : ${position} + 1`),
        ];
      case 'handle':
        return [
          require(`${own} === null || ${own} instanceof ${code.use(type.owner)}`),
          `{ const entry = ${here}.type.enter(${own} ?? ${here}.type.find(0));`,
          `${put(0, 'entry.slot')} ${put(1, 'entry.stamp')} }`,
        ];
      case 'list':
        return [require(`${code.use(isList)}(${own})`), put(0, position), put(1, `${own}.length`)];
      case 'array':
        return [
          require(`${code.use(isList)}(${own}) && ${own}.length === ${type.length}`),
          eachPart(code, place, own, indices, writing),
        ];
      case 'struct':
        return [
          require(
            `${isOf(type.owner.prototype, type.fields.keys().next().value)} || ${isOf(Object.prototype)}`,
          ),
          eachPart(code, place, own, indices, writing),
        ];
    }
  })();
  return [`const ${own} = ${value};`, ...lines].join('\n');
}

/** Writes values to the rows from `row` on, up or down. */
type Writer = (
  census: Census,
  views: TypedArray[],
  values: readonly unknown[],
  row: number,
  step: number,
) => void;

const writerOf = generated<Place, Writer>(
  (place, code) => `(census, views, values, row, step) => { ${namingViews(place, 'views')}
    for (let n = 0; n < values.length; n++, row += step) { ${writing(code, place, 'values[n]', ['row'])} } }`,
);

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
        ? [this.listed[table], this.unlisted[table]].map((rows) => ({
            visit: explorerOf(place),
            rows,
            done: 0,
          }))
        : [],
    );
    while (queues.some(({ rows, done }) => done < rows.length))
      for (const queue of queues)
        while (queue.done < queue.rows.length) queue.visit(this, queue.rows[queue.done++]);
  }

  /** Gives rows to the target of a reference, or to the items of a list, unless it has them. */
  reach({ type, target }: Place, value: object): void {
    if (this.positions[target].has(value)) return;
    if (type.kind === 'ref') {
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
    this.encodeTo(layout, layout.viewsOf(bytes));
    return bytes;
  }

  /** With `only`, it neither checks nor writes the fields that lie in other regions. */
  encodeTo({ firsts }: Layout, views: TypedArray[], only?: Regions): void {
    this.schema.tables.forEach(({ place }, table) => {
      const write = writerOf(place, only);
      write(this, views, this.listed[table], firsts[table], 1);
      write(this, views, this.unlisted[table], firsts[table] + unlistedPosition(0), -1);
    });
  }

  mismatch({ type, table, label }: Place, value: unknown): TypeError {
    const holder = label ? `\`${this.schema.tables[table].name}${label}\`` : 'This array';
    const name = type.kind === 'ref' ? `${type.target().name} or null` : type.name;
    return new TypeError(`${holder} holds ${name}, and cannot hold ${describe(value)}.`);
  }

  positionOf(place: Place, value: unknown): number {
    const position = this.positions[place.target].get(value);
    if (position !== undefined) return position;
    throw new TypeError('The references among some objects changed while a launch was waiting to use them.');
  }
}

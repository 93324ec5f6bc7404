/**
 * Where each scalar of a set of types lies. There is a table for each class that is listed or referred to, and one for
 * the items of each list field. The code generator and the host's conversions both read their offsets from here.
 */
import { type Element, ELEMENTS } from '../ir/types.ts';
import { type DataType, measure, scalarsIn } from './types.ts';

export type Arrangement = 'aos' | 'soa';

/** A run of bytes with so many for each row of a table: all its fields, or with `'soa'` one of them. */
export interface Band {
  readonly table: number;
  readonly rowBytes: number;
}

/** A band, seen as an array of one element. The columns of two regions never share a byte. */
export interface Region {
  readonly band: number;
  readonly element: Element;
  readonly columns: Column[];
}

/** One scalar of each row. Its index in its region is `offset` plus each index of the place times its stride. */
export interface Column {
  readonly region: number;
  readonly strides: readonly number[];
  readonly offset: number;
  /** As in `.pos.x`. */
  readonly label: string;
}

/** A type where it lies in a table. It is picked by a row, and an index for each fixed array around it. */
export interface Place {
  readonly type: DataType;
  readonly table: number;
  readonly label: string;
  readonly parent: Place | undefined;
  readonly columns: readonly Column[];
  /** A struct's fields, or under `''` a fixed array's item. */
  readonly children: Map<string, Place>;
  /** The table that a reference or a list points into. */
  readonly target: number;
}

export interface Table {
  readonly name: string;
  readonly place: Place;
  /** True if references point to its rows. */
  readonly isTarget: boolean;
}

/** Its rows are the lengths of the growing lists. */
export const COUNTS = 0;
const COUNT: DataType = { kind: 'scalar', name: 'length', element: 'u32' };

/** A fixed array around a place: its length, and the bytes of an item. */
type Level = readonly [length: number, bytes: number];

export class Schema {
  readonly arrangement: Arrangement;
  readonly roots: readonly DataType[];
  readonly tables: Table[] = [];
  readonly bands: Band[] = [];
  readonly regions: Region[] = [];
  /** The places of image handles. */
  readonly handles: Place[] = [];
  /** By its item's type, or for the items of a list field, by that field's. */
  private readonly numbers = new Map<DataType | Place, number>();
  private readonly pending: { type: DataType; name: string }[] = [];
  private readonly targets = new Set<number>();
  private readonly extensions = new WeakMap<DataType, Schema>();

  private constructor(arrangement: Arrangement, roots: readonly DataType[]) {
    this.arrangement = arrangement;
    this.roots = roots;
    const places: Place[] = [];
    for (const root of [COUNT, ...roots]) {
      this.request(root, root, root.name);
      while (places.length < this.pending.length) places.push(this.placeTable(places.length));
    }
    places.forEach((place, n) =>
      this.tables.push({ name: this.pending[n].name, place, isTarget: this.targets.has(n) }),
    );
  }

  private static readonly empty = { aos: new Schema('aos', []), soa: new Schema('soa', []) };

  /** One object for equal arguments. */
  static of(arrangement: Arrangement, roots: readonly DataType[]): Schema {
    return roots.reduce((schema, root) => schema.with(root), Schema.empty[arrangement]);
  }

  /** The schema that also has a table of this type. Its tables and bands start with those of this one. */
  with(root: DataType): Schema {
    if (this.numbers.has(root)) return this;
    if (!this.extensions.has(root))
      this.extensions.set(root, new Schema(this.arrangement, [...this.roots, root]));
    return this.extensions.get(root)!;
  }

  tableOf(root: DataType): number {
    return this.numbers.get(root)!;
  }

  private request(key: DataType | Place, type: DataType, name: string): number {
    if (!this.numbers.has(key)) this.numbers.set(key, this.pending.push({ type, name }) - 1);
    return this.numbers.get(key)!;
  }

  private placeTable(table: number): Place {
    const { type: root, name } = this.pending[table];
    const rowBytes = measure(root).stride;
    const whole = this.arrangement === 'aos' ? this.bands.push({ table, rowBytes }) - 1 : undefined;

    const columnOf = (element: Element, at: number, levels: readonly Level[], label: string): Column => {
      const { bytes } = ELEMENTS[element];
      const strides =
        whole === undefined
          ? levels.reduceRight((inner, [length]) => [length * inner[0], ...inner], [1])
          : [rowBytes, ...levels.map((level) => level[1])].map((step) => step / bytes);
      const band = whole ?? this.bands.push({ table, rowBytes: strides[0] * bytes }) - 1;
      let region = this.regions.findIndex((one) => one.band === band && one.element === element);
      if (region < 0) region = this.regions.push({ band, element, columns: [] }) - 1;
      const column = { region, strides, offset: whole === undefined ? 0 : at / bytes, label };
      this.regions[region].columns.push(column);
      return column;
    };

    const visit = (
      type: DataType,
      at: number,
      levels: readonly Level[],
      label: string,
      parent?: Place,
    ): Place => {
      const columns = scalarsIn(type).map((element, n) => {
        const part = type.kind === 'value' ? `.${type.paths[n].join('.')}` : '';
        return columnOf(element, at + n * ELEMENTS[element].bytes, levels, label + part);
      });
      const place = { type, table, label, parent, columns, children: new Map<string, Place>(), target: -1 };
      if (type.kind === 'handle') this.handles.push(place);
      if (type.kind === 'ref') {
        const target = type.target();
        this.targets.add((place.target = this.request(target, target, target.name)));
      } else if (type.kind === 'list') place.target = this.request(place, type.item, name + label);
      else if (type.kind === 'array') {
        const level: Level = [type.length, measure(type.item).stride];
        place.children.set('', visit(type.item, at, [...levels, level], `${label}[]`, place));
      } else if (type.kind === 'struct') {
        const { offsets } = measure(type);
        [...type.fields].forEach(([field, inner], n) =>
          place.children.set(field, visit(inner, at + offsets[n], levels, `${label}.${field}`, place)),
        );
      }
      return place;
    };
    return visit(root, 0, [], '');
  }
}

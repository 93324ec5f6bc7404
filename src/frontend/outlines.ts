/**
 * A list of ordinary objects, as a graph of records whose type is found as the kernel is read: a field gets its place, and
 * its part of the list's outline, when the kernel first names it. The sample's first object says what it holds.
 */
import type { Span } from '../diagnostics/errors.ts';
import { constant } from '../ir/constants.ts';
import { type Memory, newId, type Value } from '../ir/nodes.ts';
import type { Path } from '../ir/signature.ts';
import { type Element, isBig, MAX_LENGTH } from '../ir/types.ts';
import { elementOf, Resident } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { Copier, Copy } from '../records/columns.ts';
import { describe } from '../records/encode.ts';
import type { ListOutline, ObjectOutline, Outline, Outlined } from '../records/outline.ts';
import type { Column, Place } from '../records/schema.ts';
import { Seated } from '../records/seat.ts';
import { type DataType, type StructClass, typeOfValue } from '../records/types.ts';
import type { Context } from './context.ts';
import type { Graph } from './graphs.ts';
import { START_AGAIN } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { type Known, type Sequence, text } from './values.ts';

/** A field of strings is one of so many, each with a branch of its own. */
const MOST_STRINGS = 32;

const BY_INDEX = 'Keep links between objects as indices, or use `struct` classes with `ref` fields.';

const isOrdinary = (value: unknown): value is object =>
  Object.prototype.toString.call(value) === '[object Object]' &&
  !(value instanceof Resident || value instanceof Seated || plots.has(value as object)) &&
  (typeOfValue(value)?.kind ?? 'value') === 'value';

/** Goes by the first item, and is undefined if there are only empty lists. Numbers, and rows of them, have quicker ways in. */
export function suitsColumns(list: readonly unknown[], depth = 0): boolean | undefined {
  for (const item of list) {
    if (typeof item === 'number') return depth > 1;
    if (!Array.isArray(item))
      return elementOf(item) ? depth > 0 : /boolean|bigint/.test(typeof item) || isOrdinary(item);
    const suits = depth < LIMITS.objectDepth && suitsColumns(item, depth + 1);
    if (suits !== undefined) return suits;
  }
  return undefined;
}

/** Takes a list out of columns for the next reading, and gives true if it could. */
export const spellOut = ({ lessons }: Context, key: string): boolean =>
  lessons.maySpellOut.delete(key) && !!lessons.inColumns.set(key, false);

/** Where a place is. `strides` has one for its row, and one for each list of a fixed length around it. */
interface Position extends Pick<Place, 'table' | 'label' | 'parent'> {
  readonly strides: readonly number[];
  readonly depth: number;
}

interface Found {
  readonly outline: Outline;
  readonly position: Position;
  /** What the sample has there. */
  readonly values: readonly unknown[];
}

export class OutlinedList implements Graph {
  readonly id = newId();
  readonly cells = undefined;
  readonly handles = undefined;
  readonly isStaged = true;
  readonly outlined = this;
  readonly sequence: Sequence;
  private readonly context: Context;
  private readonly path: Path;
  readonly sample: readonly unknown[];
  private readonly whole: Outlined;
  private readonly elements: Element[] = [];
  private readonly memories: Memory[] = [];
  private readonly tables: Place[] = [];
  private readonly found = new Map<Place, Found>();
  private readonly spans = new Map<Outline, Span | undefined>();

  constructor(context: Context, path: Path, sample: readonly unknown[]) {
    const { host } = context.builder;
    this.context = context;
    this.path = path;
    this.sample = sample;
    const place = this.placeTable('', Array.from(sample), 0);
    this.whole = { root: { kind: 'list', item: this.outlineAt(place) }, columns: this.elements };
    path.expectation = { kind: 'objects', outlined: this.whole };
    const length = host.input(host.length(this.bind('extents'), sample.length, 0), 'number');
    this.sequence = {
      kind: 'sequence',
      graph: this,
      place,
      indices: [constant(0)],
      since: 0,
      length,
      inner: [],
    };
  }

  nameOf(table: number): string {
    return this.path.name + (table === 0 ? '' : '[]');
  }

  placeOf(table: number): Place {
    return this.tables[table];
  }

  isTarget(): boolean {
    return false;
  }

  first(): Value {
    return constant(0);
  }

  /** A kernel cannot change where a list is, so there is nothing to keep it within. */
  total(): Value {
    return constant(MAX_LENGTH - 1);
  }

  checked(_: number, row: Value): Value {
    return this.context.builder.math('and', row, MAX_LENGTH - 1);
  }

  memoryOf({ region }: Column): Memory {
    return this.memories[region];
  }

  outlineAt(place: Place): Outline {
    return this.found.get(place)!.outline;
  }

  /** As in `` `ps[].pos` ``. */
  labelOf({ label }: Pick<Place, 'label'>): string {
    return `\`${this.path.name}[]${label}\``;
  }

  /** A short list that is not written can be read object by object instead, which any object allows. */
  refuse(reason: string, hint?: string, span?: Span): never {
    if (spellOut(this.context, this.path.key)) throw START_AGAIN;
    return this.context.refuse(reason, hint, span);
  }

  refuseToAdd(object: string, field: string): never {
    return this.refuse(
      `\`${object}\` has no field \`${field}\`, and a kernel cannot add one to the objects of a list.`,
      'Give it to every object first.',
    );
  }

  private bind(part: 'extents' | number): number {
    return this.context.hostValues.signature.bindings.push({ path: this.path, part }) - 1;
  }

  private column(
    element: Element,
    { strides, label }: Position,
    rows: number,
    more?: Partial<Memory>,
  ): Column {
    const { host } = this.context.builder;
    const region = this.elements.push(element) - 1;
    const binding = this.bind(region);
    const length = host.input(host.length(binding, rows), 'number');
    this.memories.push({ id: newId(), name: this.path.name + label, element, binding, length, ...more });
    return { region, strides, offset: 0, label };
  }

  /** The column that says which of the objects at a place are new, or which are one. */
  markOf(place: Place, mark: 'fresh' | 'identity'): Column {
    const { outline, position, values } = this.found.get(place)!;
    const region = ((outline as ObjectOutline)[mark] ??= this.column('i32', position, values.length).region);
    return { region, strides: position.strides, offset: 0, label: position.label };
  }

  identityAt(place: Place): Column {
    return this.markOf(place, 'identity');
  }

  private placeTable(
    label: string,
    values: readonly unknown[],
    depth: number,
    of?: Element | 'plain',
  ): Place {
    const table = this.tables.length++;
    return (this.tables[table] = this.place(
      { table, label, parent: undefined, strides: [1], depth },
      values,
      of,
    ));
  }

  /** `of` is set for the items of a list. */
  private place(position: Position, values: readonly unknown[], of?: Element | 'plain'): Place {
    const { table, label, parent, depth } = position;
    if (depth > LIMITS.objectDepth)
      this.refuse(
        `The objects in \`${this.path.name}\` nest more than ${LIMITS.objectDepth} deep.`,
        BY_INDEX,
      );
    const place = {
      table,
      label,
      parent,
      columns: [] as Column[],
      children: new Map<string, Place>(),
      target: -1,
    };
    const sample = values.length === 0 ? 0 : values.find((value) => value !== undefined && value !== null);
    const [type, outline] =
      Array.isArray(sample) || elementOf(sample)
        ? this.list(place as Place & typeof place, position, values, elementOf(sample))
        : isOrdinary(sample) && !typeOfValue(sample)
          ? this.object(sample)
          : this.leaf(place.columns, position, values, sample, of);
    this.found.set(Object.assign(place, { type }), { outline, position, values });
    this.spans.set(outline, this.context.span);
    return place as Place & typeof place;
  }

  private leaf(
    columns: Column[],
    position: Position,
    values: readonly unknown[],
    sample: unknown,
    of: Element | 'plain' | undefined,
  ): [DataType, Outline] {
    const column = this.elements.length;
    const add = (element: Element, more?: Partial<Memory>): unknown =>
      columns.push(this.column(element, position, values.length, more));
    const value = typeOfValue(sample);
    if (value?.kind === 'value') {
      for (const path of value.paths) {
        const partOf = (one: unknown): unknown => path.reduce((part, key) => Object(part)[key], one);
        add('f64', { isLoose: true, looksWhole: () => values.map(partOf).every(Number.isInteger) });
      }
      return [value, { kind: 'value', name: value.name, column }];
    }
    if (typeof sample === 'number' || (of && of !== 'plain')) {
      const element = of && of !== 'plain' ? of : 'f64';
      const looksWhole = (): boolean => values.every(Number.isInteger);
      add(element, of === element ? {} : { looksWhole, isLoose: !of });
      return [
        { kind: 'scalar', name: 'a number', element },
        { kind: isBig(element) ? 'bigint' : 'number', column },
      ];
    }
    if (typeof sample === 'bigint' && !of) {
      add('i64');
      return [
        { kind: 'scalar', name: 'a bigint', element: 'i64' },
        { kind: 'bigint', column },
      ];
    }
    if (typeof sample === 'boolean') {
      add('i32');
      return [
        { kind: 'bool', name: 'a boolean' },
        { kind: 'boolean', column },
      ];
    }
    if (typeof sample === 'string' && !of) {
      const own = new Set(values.filter((one) => typeof one === 'string'));
      if (own.size > MOST_STRINGS)
        this.refuse(
          `${this.labelOf(position)} has more than ${MOST_STRINGS} different strings, which a kernel cannot use.`,
          'Give each kind a number.',
        );
      add('i32');
      const options = [...new Set([...own, ...this.context.lessons.storedStrings])].sort();
      return [
        { kind: 'scalar', name: 'a string', element: 'i32' },
        { kind: 'string', options, column },
      ];
    }
    return this.refuse(
      `${this.labelOf(position)} is ${describe(sample ?? values[0])}, which a kernel cannot use in a list of objects.`,
      'Their fields can be numbers, bigints, booleans, strings, vectors, matrices, and objects and arrays of those.',
    );
  }

  private object(sample: object): [DataType, Outline] {
    const outline: ObjectOutline = { kind: 'object', fields: [], lacks: [] };
    const prototype: object | null = Object.getPrototypeOf(sample);
    const type: DataType = {
      kind: 'struct',
      name: prototype?.constructor?.name ?? 'Object',
      fields: new Map(),
      // Whoever asks makes the variant depend on it.
      get owner() {
        outline.class = prototype;
        return { prototype: prototype ?? Object.prototype } as unknown as StructClass;
      },
    };
    return [type, outline];
  }

  private list(
    place: Place & { target: number; columns: Column[] },
    position: Position,
    values: readonly unknown[],
    element: Element | undefined,
  ): [DataType, Outline] {
    const { lessons, builder } = this.context;
    // Those of a short list are better used in place.
    if (
      element === 'f16' ||
      (element && !builder.host.breadth?.lists && lessons.maySpellOut.has(this.path.key))
    )
      this.refuse(
        `${this.labelOf(position)} is a Float16Array, which a kernel cannot use in a list of objects.`,
      );
    const lists = values.filter((one): one is unknown[] => Array.isArray(one) || !!elementOf(one));
    const items = lists.flatMap((one) => Array.from(one));
    const [label, depth, { length }] = [`${position.label}[]`, position.depth + 1, lists[0]];
    const of = element ?? 'plain';
    if (
      length > 0 &&
      builder.host.breadth?.lists !== 'ragged' &&
      lists.every((one) => one.length === length)
    ) {
      const strides = [...position.strides.map((stride) => stride * length), 1];
      const item = this.place({ table: position.table, label, parent: place, strides, depth }, items, of);
      place.children.set('', item);
      return [
        { kind: 'array', name: `an array of ${length}`, item: item.type, length },
        { kind: 'list', element, length, item: this.outlineAt(item) },
      ];
    }
    const column = this.elements.length;
    place.columns.push(...[0, 1].map(() => this.column('i32', position, values.length)));
    const item = this.placeTable(label, items, depth, of);
    place.target = item.table;
    return [
      { kind: 'list', name: 'an array', item: item.type },
      { kind: 'list', element, column, item: this.outlineAt(item) },
    ];
  }

  /** Undefined if the objects have no such field of their own. */
  fieldAt(parent: Place, name: string): Place | undefined {
    const { outline, position, values } = this.found.get(parent)!;
    const { fields, lacks } = outline as ObjectOutline;
    if (lacks.some(([other]) => other === name)) return undefined;
    if (name.startsWith('#'))
      this.refuse(
        `The private members of ${this.labelOf(parent)} cannot be used in a list of objects.`,
        'Make them public.',
      );
    const label = `${position.label}.${name}`;
    const objects = values as readonly (Record<string, unknown> | undefined)[];
    const owner = objects.find((one) => one && Object.hasOwn(one, name));
    if (!owner) {
      let home: object | null = (parent.type as { owner: StructClass }).owner.prototype;
      while (home && !Object.hasOwn(home, name)) home = Object.getPrototypeOf(home);
      lacks.push([name, !!home && !('value' in Object.getOwnPropertyDescriptor(home, name)!)]);
      return undefined;
    }
    if (!('value' in Object.getOwnPropertyDescriptor(owner, name)!))
      this.refuse(
        `${this.labelOf({ label })} is a getter of the object's own, which a kernel cannot use in a list of objects.`,
        'Make it a plain field, or a getter of a class.',
      );
    const child = this.place(
      { ...position, label, parent, depth: position.depth + 1 },
      objects.map((one) => one?.[name]),
    );
    parent.children.set(name, child);
    fields.push([name, this.outlineAt(child)]);
    return child;
  }

  /** What `Object.keys` gives. */
  keysAt(place: Place): readonly string[] {
    const { outline, values } = this.found.get(place)!;
    return ((outline as ObjectOutline).keys ??= Object.keys(values.find(isOrdinary)!));
  }

  /** What was loaded from a place, as JavaScript has it. */
  decode(place: Place, value: Known): Known {
    const outline = this.outlineAt(place);
    if (value.kind === 'array') return { ...value, plain: !(outline as ListOutline).element };
    if (outline.kind !== 'string' || value.kind !== 'scalar') return value;
    const options = outline.options.map((option, n) => ({
      when: this.context.builder.math('eq', value.value, n),
      value: text(option),
    }));
    return options.length === 1 ? options[0].value : { kind: 'union', options };
  }

  /** Once the whole kernel has been read. */
  check(): void {
    for (const [place, { outline }] of this.found) {
      if (outline.kind !== 'object' || !outline.made) continue;
      const { made, fields, keys = made, identity } = outline;
      const span = this.spans.get(outline);
      if (identity !== undefined)
        this.refuse(
          `A kernel cannot both replace ${this.labelOf(place)} and compare it by identity.`,
          'Compare indices.',
          span,
        );
      if (`${keys}` !== `${made}` || fields.length > made.length)
        this.refuse(
          `The kernel stores objects with the fields ${made.join(', ')} in ${this.labelOf(place)}, and uses other fields there.`,
          'Give the new objects the fields of the old ones, in their order.',
          span,
        );
    }
    const misfit = new Copy(new Copier(this.whole, this.path.name)).load(this.sample);
    if (misfit)
      this.refuse(
        `The items of \`${this.path.name}\` differ in shape: ${misfit.message}`,
        'Give every object each field that the kernel uses, with a value of one type.',
        this.spans.get(misfit.outline),
      );
  }
}

/**
 * The blocks of records that a kernel reaches. Each column is a `Memory` of its own, so no analysis sees one field as
 * another. It is indexed as its region is, and `passes/fields` later makes the columns of a region one array.
 */
import { constant, numberOf } from '../ir/constants.ts';
import { type Input, type Memory, newId, type Value } from '../ir/nodes.ts';
import type { Binding, Path } from '../ir/signature.ts';
import { MAX_LENGTH } from '../ir/types.ts';
import { identityPartOf, stridesOf } from '../records/identities.ts';
import { EXTENTS, type Layout } from '../records/layout.ts';
import type { Column, Place } from '../records/schema.ts';
import { censusOf, type Seat, type Seated } from '../records/seat.ts';
import type { Context } from './context.ts';
import type { Cells } from './fields/cells.ts';
import { HeldHandles } from './handles.ts';
import { START_AGAIN } from './lessons.ts';
import type { OutlinedList } from './outlines.ts';
import type { HostValue, Sequence } from './values.ts';

/** Gives one of the numbers of `Layout.extentsOf`. */
type Extents = (axis: number) => Input;

const bind = ({ hostValues }: Context, binding: Binding): number =>
  hostValues.signature.bindings.push(binding) - 1;

/** A number that is nearly always zero, and then is better a constant. */
function oftenZero({ builder: { host } }: Context, value: Input): Value {
  return host.decide(host.apply('eq', value.expression, 0)) ? constant(0) : value;
}

/** Rows of records, with a memory for each column. */
export interface Graph {
  readonly id: number;
  /** Set for a field of a layout tree, which finds its own elements. */
  readonly cells: Cells | undefined;
  /** Set for a list of ordinary objects, which finds its own fields. */
  readonly outlined?: OutlinedList;
  /** Set if it has fields of image handles. */
  readonly handles: HeldHandles | undefined;
  /** True for the copy of plain arrays. */
  readonly isStaged: boolean;
  nameOf(table: number): string;
  placeOf(table: number): Place;
  /** True if references point to its rows. */
  isTarget(table: number): boolean;
  /** The row of position 0. */
  first(table: number): Value;
  total(table: number): Value;
  /** A row that came from a reference, as an index. */
  checked(table: number, row: Value): Value;
  memoryOf(column: Column): Memory;
  /** For the copy of plain arrays: a column that is equal only for one object. */
  identityAt(place: Place): Column;
}

export class BlockGraph implements Graph {
  readonly id = newId();
  readonly layout: Layout;
  /** What the user calls each table that an array lists. */
  readonly names = new Map<number, string>();
  readonly cells: Cells | undefined;
  handles: HeldHandles | undefined;
  /** Whether the sample lies in external memory. */
  isMapped = false;
  private readonly context: Context;
  private readonly path: Path;
  private readonly extents!: Extents;
  private readonly regions = new Map<number, Omit<Memory, 'id' | 'name'>>();
  private readonly identities = new Map<Place, Column>();
  private readonly memories = new Map<Column, Memory>();

  constructor(context: Context, layout: Layout, path: Path, source: Extents | Cells) {
    this.context = context;
    this.layout = layout;
    this.path = path;
    if (typeof source === 'function') this.extents = source;
    else this.cells = source;
  }

  get isStaged(): boolean {
    return this.path.expectation.kind === 'instances';
  }

  nameOf(table: number): string {
    return this.names.get(table) ?? this.layout.schema.tables[table].name;
  }

  placeOf(table: number): Place {
    return this.layout.schema.tables[table].place;
  }

  isTarget(table: number): boolean {
    return this.layout.schema.tables[table].isTarget;
  }

  first(table: number): Value {
    return oftenZero(this.context, this.extents(EXTENTS.first(table)));
  }

  checked(table: number, row: Value): Value {
    const { builder } = this.context;
    if (this.cells) return row;
    return numberOf(oftenZero(this.context, this.extents(EXTENTS.mayDangle))) === 0
      ? builder.math('and', row, MAX_LENGTH - 1)
      : builder.checkIndex(this.nameOf(table), [row, this.total(table)]);
  }

  total(table: number): Value {
    return this.extents(EXTENTS.total(table));
  }

  private bindRegion(number: number): Omit<Memory, 'id' | 'name'> {
    const { context, layout, path } = this;
    const { host } = context.builder;
    const { bands, regions } = layout.schema;
    const { band, columns } = regions[number];
    const { element, length } = layout.regionAt(number);
    const binding = bind(context, { path, part: number });
    return {
      element,
      binding,
      length: host.input(host.length(binding, length), 'number'),
      shared: host.constant(false),
      mapped: path.expectation.kind === 'records' ? host.shared(binding, this.isMapped) : undefined,
      region: {
        name: this.nameOf(bands[band].table),
        block: path.expectation.kind === 'records' ? this.id : undefined,
        isMixed: regions.some((other, n) => other.band === band && n !== number),
        stride: columns[0].strides[0],
        labels: columns.map(({ offset, label }) => [offset, label]),
      },
    };
  }

  identityAt(place: Place): Column {
    const { context, layout, path, identities } = this;
    if (!identities.has(place)) {
      const { host } = context.builder;
      const [region, strides] = [identityPartOf(layout.schema, place), stridesOf(place)];
      const column = { region, strides, offset: 0, label: place.label };
      const binding = bind(context, { path, part: region });
      const length = host.input(host.length(binding, layout.totals[place.table] * strides[0]), 'number');
      const name = this.nameOf(place.table) + place.label;
      this.memories.set(column, { id: newId(), name, element: 'i32', binding, length });
      identities.set(place, column);
    }
    return identities.get(place)!;
  }

  memoryOf(column: Column): Memory {
    if (!this.memories.has(column)) {
      if (!this.regions.has(column.region)) this.regions.set(column.region, this.bindRegion(column.region));
      const region = this.regions.get(column.region)!;
      this.memories.set(column, { ...region, id: newId(), name: region.region!.name + column.label });
    }
    return this.memories.get(column)!;
  }
}

export class Graphs {
  /** What describes the image handles that its arrays hold. A launch has one device, and so needs only one. */
  listing: HostValue | undefined;
  /** True once a handle has been loaded without that. */
  lackedListing = false;
  private readonly context: Context;
  private readonly byLayout = new Map<Layout, BlockGraph>();
  /** Of the first of each set of arrays that a module's variant takes to be one. */
  private readonly seats = new Map<number | undefined, Seat>();
  /** Of the plain arrays of instances. */
  private staged: Seat[] | undefined;

  constructor(context: Context) {
    this.context = context;
  }

  adoptResident(path: Path, sample: Seated): Sequence {
    const group = this.context.builder.host.breadth?.aliases.get(path.key);
    const seat = this.seats.get(group) ?? sample.seat;
    if (group !== undefined) this.seats.set(group, seat);
    const { layout, range } = seat;
    const known = [...this.byLayout.keys()].indexOf(layout);
    path.expectation = {
      kind: 'records',
      schema: layout.schema,
      table: range.table,
      rank: range.shape.length,
      grows: range.counter !== undefined,
      block: known < 0 ? this.byLayout.size : known,
    };
    return this.sequenceOf(path, sample, seat);
  }

  /** Every such array is needed to lay out any of them, so the kernel is read again when another turns up. */
  adoptInstances(path: Path, sample: readonly unknown[]): Sequence {
    const { instanceLists } = this.context.lessons;
    if (!instanceLists.has(path.key)) {
      instanceLists.set(path.key, sample);
      throw START_AGAIN;
    }
    if (!this.staged) {
      const { layout, ranges } = censusOf([...instanceLists.values()]);
      this.staged = ranges.map((range) => ({ layout, range }));
    }
    const order = [...instanceLists.keys()].indexOf(path.key);
    const seat = this.staged[order];
    path.expectation = { kind: 'instances', schema: seat.layout.schema, table: seat.range.table, order };
    return this.sequenceOf(path, sample, seat);
  }

  private sequenceOf(path: Path, sample: object, { layout, range, parts }: Seat): Sequence {
    const { context } = this;
    const { host } = context.builder;
    const [binding, samples] = [bind(context, { path, part: 'extents' }), layout.extentsOf(range)];
    const extents: Extents = (axis) => host.input(host.length(binding, samples[axis], axis), 'number');
    if (!this.byLayout.has(layout)) this.byLayout.set(layout, new BlockGraph(context, layout, path, extents));
    const graph = this.byLayout.get(layout)!;
    graph.isMapped = !!parts?.[0]?.isShared;
    if (layout.schema.handles.length > 0)
      (graph.handles ??= new HeldHandles(context, path)).join({ kind: 'host', sample, path });
    if (!graph.names.has(range.table)) graph.names.set(range.table, path.name);
    const [length, ...inner] = range.shape.map((_, n) => extents(samples.length - range.shape.length + n));
    return {
      kind: 'sequence',
      graph,
      place: graph.placeOf(range.table),
      indices: [oftenZero(context, extents(EXTENTS.start))],
      since: 0,
      length,
      inner,
      shaped: path.expectation.kind === 'records' && range.counter === undefined,
      counter: range.counter === undefined ? undefined : { row: extents(EXTENTS.counter), path },
    };
  }
}

/**
 * A field in a kernel. It is a `Sequence` of records whose indices are the field's own, and whose scalars are found anew at
 * each access, so that a view of an inactive cell reads zeros and activates it when it is written.
 */
import { sourceTypeOf } from '../../ir/builder.ts';
import { constant, zeroOf } from '../../ir/constants.ts';
import { type Memory, newId, type Value } from '../../ir/nodes.ts';
import type { Path } from '../../ir/signature.ts';
import { isBig } from '../../ir/types.ts';
import type { Arrangement } from '../../layouts/arrangement.ts';
import { extentOf, type Field, isSparse, type Level, listAlong } from '../../layouts/plan.ts';
import type { Placement } from '../../layouts/plots.ts';
import { Layout } from '../../records/layout.ts';
import type { Column } from '../../records/schema.ts';
import type { DataType } from '../../records/types.ts';
import { appendItem } from '../../std/sparse.ts';
import { distance, isCurrent, type Stored, storeOrUpdate } from '../accumulations.ts';
import type { Context } from '../context.ts';
import { BlockGraph } from '../graphs.ts';
import { initialise } from '../record-stores.ts';
import { anchorAt, itemOf } from '../records.ts';
import { type Anchor, type ArrayValue, type Known, scalar, type Sequence } from '../values.ts';
import { arrayAt, type Position, schemaOf, TreeBuffer } from './buffer.ts';
import { shorten } from './clearing.ts';
import { controlOf, type Cursor, Descent } from './descent.ts';

/** Where a value was read, and when. */
interface Reading {
  readonly id: number;
  readonly memory: Memory;
  readonly indices: readonly Value[];
}

export class Cells {
  readonly descent: Descent;
  readonly graph: BlockGraph;
  readonly field: Field;
  private readonly context: Context;
  private readonly readings = new Map<Value, Reading>();
  /** The field's indices, by the address that each write went to. */
  private readonly written = new Map<Value, readonly Value[]>();

  constructor(descent: Descent, path: Path) {
    const schema = schemaOf(descent.field);
    this.descent = descent;
    this.field = descent.field;
    this.context = descent.buffer.context;
    this.graph = new BlockGraph(this.context, new Layout(schema, []), path, this);
    this.graph.names.set(schema.tableOf(this.field.type), path.name);
  }

  get isDense(): boolean {
    return !this.descent.path.some(isSparse);
  }

  whole(): Sequence | ArrayValue {
    const { graph, field } = this;
    const [length, ...inner] = field.shape.map((extent) => constant(extent));
    const place = graph.placeOf(graph.layout.schema.tableOf(field.type));
    const indices = field.shape.map(() => constant(0));
    return this.simplest({ kind: 'sequence', graph, place, indices, since: 0, length, inner, shaped: true });
  }

  /** Numbers that lie end to end are an ordinary array, and so have all its fast paths. */
  simplest(row: Sequence): Sequence | ArrayValue {
    const { descent, field } = this;
    const [last, axis] = [descent.path.at(-1), field.shape.length - 1];
    const isPacked = !last || (extentOf(last, axis) === field.shape[axis] && last.stride === field.bytes);
    if (row.inner.length > 0 || field.type.kind !== 'scalar' || !this.isDense || !isPacked) return row;
    const { memory, index } = descent.buffer.scalarAt(
      field,
      row.place.columns[0],
      descent.activate(row.indices),
    );
    return { kind: 'array', memory, offset: index, length: row.length, plain: false, shaped: true };
  }

  /** The axis that indexing a part of the field goes along. */
  axisOf({ inner }: Sequence): number {
    return this.field.shape.length - 1 - inner.length;
  }

  private split(indices: readonly Value[]): [cell: readonly Value[], items: readonly Value[]] {
    return [indices.slice(0, this.field.shape.length), indices.slice(this.field.shape.length)];
  }

  load({ indices }: Anchor, column: Column): Value {
    const { context, descent, field } = this;
    const [cell, items] = this.split(indices);
    const isBigint = isBig(schemaOf(field).regions[column.region].element);
    let from!: Memory;
    const value = descent.read(cell, zeroOf(isBigint ? 'bigint' : 'number'), (at) => {
      const { memory, index } = descent.buffer.scalarAt(field, column, at, items);
      return context.builder.load((from = memory), [index], sourceTypeOf(memory));
    });
    this.readings.set(value, { id: newId(), memory: from, indices });
    return value;
  }

  /** True if each iteration of the outermost loop is at a cell of its own. */
  private isOwn(cell: readonly Value[]): boolean {
    const { iteration } = this.context;
    const cursor = this.descent.cursors.find(({ isOutermost }) => isOutermost);
    const own = cursor?.indices ?? (iteration?.outer ? undefined : iteration?.indices);
    return !!own && this.descent.areSame(cell, own);
  }

  /** The address of an inactive cell changes as it is written, so an accumulation is known by the field's indices. */
  store({ indices }: Anchor, column: Column, value: Value): Stored | undefined {
    const { context, descent } = this;
    const [cell, items] = this.split(indices);
    const { memory, index } = descent.buffer.scalarAt(this.field, column, descent.activate(cell), items);
    const misses = (address: Value): boolean =>
      !!this.written.get(address)?.some((other, n) => distance(context, other, indices[n]));
    const isOld = (one: Value): boolean => {
      const reading = this.readings.get(one);
      return (
        reading?.memory === memory &&
        descent.areSame(reading.indices, indices) &&
        isCurrent(context, reading, misses)
      );
    };
    const isOwn = this.isOwn(cell);
    const stored = storeOrUpdate(context, memory, index, value, isOld, !!context.iteration && !isOwn);
    if (stored && isOwn) Object.assign(stored.before, { isOwnCell: true });
    if (index.kind !== 'constant') this.written.set(index, indices);
    return stored;
  }

  /** For `Atomics`: an item of a row of numbers, as an array of one. */
  elementOf(row: Sequence, index: Value, isWrite: boolean): ArrayValue | undefined {
    const { context, descent, field } = this;
    if (row.inner.length > 0 || row.place.type.kind !== 'scalar') return undefined;
    const [cell, items] = this.split(itemOf(context, row, index, field.name).indices);
    const addressIn = (at: Position): ArrayValue =>
      arrayAt(descent.buffer.scalarAt(field, row.place.columns[0], at, items));
    if (isWrite) return addressIn(descent.activate(cell));
    let array!: ArrayValue;
    const offset = descent.read(cell, constant(0), (at) => (array = addressIn(at)).offset);
    return { ...array, offset };
  }

  /** The `dynamic` level, if this part of the field is one of its lists. */
  listOf(part: Sequence): Level | undefined {
    return part.place.parent ? undefined : listAlong(this.descent.path, this.axisOf(part));
  }

  lengthOf(part: Sequence, list: Level): Value {
    const { buffer } = this.descent;
    const word = controlOf(buffer, list, ...this.descent.containerOf(part.indices, list, false));
    return this.context.builder.math('min', buffer.naturals.of(buffer.load(word)), list.most);
  }

  /** `push` and `append` of a list. */
  methodOf(part: Sequence, name: string): Known | undefined {
    const method = name === 'push' ? Array.prototype.push : name === 'append' ? appendItem : undefined;
    return method && this.listOf(part) && this.context.hostValues.fixed(method);
  }

  push(part: Sequence, list: Level, items: readonly Known[]): Known {
    const { context, descent } = this;
    const { builder } = context;
    const name = this.graph.nameOf(part.place.table);
    if (part.inner.length > 0)
      context.refuse(
        `The items of this list of \`${name}\` are arrays, which cannot be pushed.`,
        'Append to a field that is placed directly in the same `dynamic`, and write to the index that gives.',
      );
    const { memory, index } = controlOf(
      descent.buffer,
      list,
      ...descent.containerOf(part.indices, list, true),
    );
    descent.noteChange(list, 'grows');
    const start = builder.update(memory, 'add', [index, constant(items.length)], 'number', true);
    const end = builder.math('add', start, items.length);
    builder.if(builder.math('lt', list.most, end), () => {
      builder.update(memory, 'min', [index, constant(list.most)], 'number', true);
      const parts = [`A list of \`${name}\` is full: its capacity is ${list.most}.`];
      builder.emit({
        kind: 'fail',
        parts,
        args: [],
        hint: 'Give `dynamic` a larger number.',
        span: context.span,
      });
    });
    items.forEach((item, n) => {
      const slot = descent.buffer.naturals.of(builder.math('add', start, n));
      initialise(context, anchorAt(context, part, part.place, part.indices.with(-1, slot)), item);
    });
    return scalar(end);
  }

  /** `list.length = length`. */
  shorten(part: Sequence, list: Level, length: Value): void {
    const { builder } = this.context;
    const bound = builder.math('add', this.lengthOf(part, list), 1);
    shorten(this.descent, part.indices, list, builder.checkIndex(this.field.name, [length, bound]));
  }
}

interface Trees {
  readonly buffers: Map<Arrangement, { buffer: TreeBuffer; fields: Map<Field, Cells> }>;
  readonly cursors: Cursor[];
}

const reached = /* @__PURE__ */ new WeakMap<Context, Trees>();

const holdsStruct = (type: DataType): boolean =>
  type.kind === 'array' ? holdsStruct(type.item) : type.kind === 'struct';

export function adoptField(context: Context, path: Path, placement: Placement): Sequence | ArrayValue {
  const { arrangement, field, key } = placement;
  if (!reached.has(context)) reached.set(context, { buffers: new Map(), cursors: [] });
  const { buffers, cursors } = reached.get(context)!;
  if (!buffers.has(arrangement))
    buffers.set(arrangement, { buffer: new TreeBuffer(context, path, placement), fields: new Map() });
  const { buffer, fields } = buffers.get(arrangement)!;
  const block = [...buffers.keys()].indexOf(arrangement);
  path.expectation = {
    kind: 'field',
    key,
    number: field.number,
    block,
    ...(arrangement.pools.length > 0 && { hasPools: true }),
    ...(holdsStruct(field.type) && { type: field.type }),
  };
  if (!fields.has(field)) fields.set(field, new Cells(new Descent(buffer, field, path.name, cursors), path));
  return fields.get(field)!.whole();
}

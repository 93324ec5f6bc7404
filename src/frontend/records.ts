/** Reading the fields and items of records in memory. A struct stays a view, and everything else is loaded. */
import { sourceTypeOf } from '../ir/builder.ts';
import { constant, numberOf } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import { isBig, MAX_LENGTH } from '../ir/types.ts';
import type { Column, Place } from '../records/schema.ts';
import type { StructType } from '../records/types.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { boundOf } from './growth.ts';
import { handleOf } from './handles.ts';
import {
  type Anchor,
  type HostValue,
  type Known,
  NULL,
  type RecordView,
  scalar,
  type Sequence,
} from './values.ts';

export const plus = ({ builder }: Context, a: Value, b: Value): Value =>
  numberOf(a) === 0 ? b : numberOf(b) === 0 ? a : builder.op('add', [a, b]);

/** The sum of products that a person would write for a flat array. */
export function addressOf(
  context: Context,
  { strides, offset }: Pick<Column, 'strides' | 'offset'>,
  indices: readonly Value[],
): Value {
  const { builder } = context;
  const terms = strides.map((stride, n) =>
    stride === 1 ? indices[n] : builder.math('mul', indices[n], stride),
  );
  const fixed = terms.reduce((sum, term) => sum + (numberOf(term) ?? 0), offset);
  return [...terms.filter(({ kind }) => kind !== 'constant'), constant(fixed)].reduce((a, b) =>
    plus(context, a, b),
  );
}

export const anchorAt = (
  { state }: Context,
  { graph }: Anchor,
  place: Place,
  indices: readonly Value[],
): Anchor => ({
  graph,
  place,
  indices,
  since: state.now().time,
});

function loadColumn(context: Context, at: Anchor, n: number): Value {
  const { graph, place, indices } = at;
  if (graph.cells) return graph.cells.load(at, place.columns[n]);
  const memory = graph.memoryOf(place.columns[n]);
  return context.builder.load(memory, [addressOf(context, place.columns[n], indices)], sourceTypeOf(memory));
}

function follow(context: Context, at: Anchor): Known {
  const { builder } = context;
  const { graph, place } = at;
  const link = loadColumn(context, at, 0);
  const isNull = builder.math('eq', link, 0);
  // Without the `| 0`, the range of the sum would need a float.
  const row = builder.math(
    'or',
    builder.op('add', [link, builder.math('sub', graph.first(place.target), 1)]),
    0,
  );
  const target = anchorAt(context, at, graph.placeOf(place.target), [row]);
  return {
    kind: 'union',
    options: [
      { when: isNull, value: NULL },
      { when: builder.op('not', [isNull]), value: { kind: 'record', ...target, loose: true } },
    ],
  };
}

/** Numbers are an ordinary array, and so have all its fast paths. */
function itemsAt(context: Context, first: Anchor, length: Value, plain: boolean): Known {
  const { graph, place, indices } = first;
  if (place.type.kind !== 'scalar' || graph.cells) return { kind: 'sequence', ...first, length, inner: [] };
  const [column] = place.columns;
  const memory = graph.memoryOf(column);
  const offset = addressOf(context, column, indices);
  return { kind: 'array', memory, offset, length, plain: plain && !isBig(memory.element), anchor: first };
}

/** A race could pair one list's start with another's length, so both are kept within the table. */
function listAt(context: Context, at: Anchor): Known {
  const { builder } = context;
  const { graph, place } = at;
  const natural = (value: Value): Value => builder.math('and', value, MAX_LENGTH - 1);
  const total = graph.total(place.target);
  const start = builder.op('min', [natural(loadColumn(context, at, 0)), total]);
  const length = natural(
    builder.op('min', [natural(loadColumn(context, at, 1)), builder.op('sub', [total, start])]),
  );
  return itemsAt(context, anchorAt(context, at, graph.placeOf(place.target), [start]), length, true);
}

export function load(context: Context, at: Anchor): Known {
  const value = loadAsStored(context, at);
  return at.graph.outlined?.decode(at.place, value) ?? value;
}

function loadAsStored(context: Context, at: Anchor): Known {
  const { builder } = context;
  const { type, columns, children } = at.place;
  switch (type.kind) {
    case 'scalar':
      return scalar(loadColumn(context, at, 0));
    case 'bool':
      return scalar(builder.op('not', [builder.math('eq', loadColumn(context, at, 0), 0)]));
    case 'value': {
      const components = columns.map((_, n) => scalar(loadColumn(context, at, n)));
      const value = callLibrary(context, type.make, components);
      if (value.kind === 'object') context.aliases.noteLoad(value);
      return value;
    }
    case 'struct':
      return { kind: 'record', ...at, loose: false };
    case 'ref':
      return follow(context, at);
    case 'handle':
      return handleOf(
        context,
        type,
        [0, 1].map((n) => loadColumn(context, at, n)),
        at.graph.handles!.mixtureAt(at.place),
      );
    case 'list':
      return listAt(context, at);
    case 'array': {
      const first = anchorAt(context, at, children.get('')!, [...at.indices, constant(0)]);
      return itemsAt(context, first, constant(type.length), false);
    }
  }
}

/** Undefined if the struct has no such field. */
export function fieldOf(context: Context, view: RecordView, name: string): Anchor | undefined {
  const { graph, place, indices, loose } = view;
  const field = place.children.get(name) ?? graph.outlined?.fieldAt(place, name);
  if (!field) return undefined;
  context.replacements.noteUse(view);
  const [row, ...inner] = indices;
  const checked = loose ? graph.checked(place.table, row) : row;
  return anchorAt(context, view, field, [checked, ...inner]);
}

/** An item of a fixed array is reached through that array, which may have been replaced. */
export function noteItemUse({ replacements }: Context, { graph, place, indices, since }: Anchor): void {
  if (place.parent)
    replacements.noteUse({ graph, place: place.parent, indices: indices.slice(0, -1), since });
}

/** An item of a fixed array in a list of ordinary objects is assigned, which changes that array. */
export function noteItemChange({ replacements }: Context, { graph, place, indices, since }: Anchor): void {
  if (graph.outlined && place.parent)
    replacements.noteChange({ graph, place: place.parent, indices: indices.slice(0, -1), since });
}

/** The item that is so many after a sequence's first. */
export function itemAfter(context: Context, sequence: Sequence, count: Value): Anchor {
  const { place, indices } = sequence;
  noteItemUse(context, sequence);
  return anchorAt(context, sequence, place, indices.with(-1, plus(context, indices.at(-1)!, count)));
}

export function itemOf(context: Context, sequence: Sequence, index: Value, name: string): Anchor {
  const { builder } = context;
  const checked = builder.checkIndex(name, [index, boundOf(context, sequence)]);
  const { graph, place, indices } = sequence;
  if (graph.cells && !place.parent)
    return anchorAt(context, sequence, place, indices.with(graph.cells.axisOf(sequence), checked));
  const count = sequence.inner.reduce((product, extent) => builder.op('mul', [product, extent]), checked);
  return itemAfter(context, sequence, count);
}

/** `sequence[index]`. */
export function loadItem(context: Context, sequence: Sequence, index: Value, name: string): Known {
  const at = itemOf(context, sequence, index, name);
  const [length, ...inner] = sequence.inner;
  if (!length) return load(context, at);
  const part = { ...sequence, ...at, length, inner };
  return sequence.graph.cells?.simplest(part) ?? part;
}

export const classOf = (context: Context, { owner, name }: StructType): HostValue =>
  context.hostValues.fixedObject(owner.prototype, `${name}.prototype`);

/** Stores to a list of ordinary objects, and comparisons of its objects. Neither may convert a value or lose an identity. */
import { constant } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { ListOutline, ObjectOutline } from '../records/outline.ts';
import type { StructType } from '../records/types.ts';
import { store } from './accumulations.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { START_AGAIN } from './lessons.ts';
import { ownField, prototypeOf, publicNames } from './objects.ts';
import { toBigInt } from './operators.ts';
import { addressOf } from './records.ts';
import {
  ABSENT,
  type Anchor,
  type ArrayValue,
  type LocalObject,
  describe,
  type Known,
  listLength,
  literal,
  optionsOf,
  type RecordView,
  type Single,
  stringOf,
  typeName,
} from './values.ts';

/** Says what is wrong with a new object for a place, if anything is. */
function faultOfObject(context: Context, { graph, place }: Anchor, value: Single): string | undefined {
  const list = graph.outlined!;
  const outline = list.outlineAt(place) as ObjectOutline;
  if (value.kind !== 'object' || listLength(value) !== undefined) return describe(value);
  const prototype = prototypeOf(context, value);
  const own = prototype ? prototype.kind === 'host' && prototype.sample : Object.prototype;
  if (own !== (place.type as StructType).owner.prototype) return 'an object of another class';
  const names = publicNames(value);
  if (value.members.size > 0 || names.length < value.fields.size)
    return 'an object with private fields or getters of its own';
  const made = names.filter((name) => ownField(context, value, name) !== ABSENT);
  if (`${(outline.made ??= made)}` !== `${made}`)
    return `an object with the fields ${made.join(', ')}, where another store has ${outline.made.join(', ')}`;
  const extra = made.find((name) => !place.children.has(name) && !list.fieldAt(place, name));
  return extra && `an object with the field \`${extra}\`, which those there now lack`;
}

function faultOfList({ element, length }: ListOutline, value: Single): string | undefined {
  if (value.kind !== 'array' && listLength(value) === undefined) return describe(value);
  if (length === undefined) return 'another array, while they differ in length';
  const own = value.kind === 'array' && !value.plain ? value.memory.element : undefined;
  return own === element ? undefined : 'an array of another kind';
}

/** Checks what is about to be stored at a place, and gives what its columns are to get. */
export function encoded(context: Context, at: Anchor, value: Known): Known {
  const { graph, place, indices } = at;
  const list = graph.outlined!;
  const outline = list.outlineAt(place);
  const mismatch = (what: string): never =>
    context.refuse(
      `${list.labelOf(place)} holds ${place.type.kind === 'struct' ? 'objects' : place.type.name}, and this may be ${what}.`,
      'A kernel cannot change the type of a field in a list of objects.',
    );
  if (outline.kind === 'value') return value;
  const isInTypedArray = place.parent && (list.outlineAt(place.parent) as ListOutline).element;
  if (outline.kind === 'string')
    return dispatch(context, value, (one) => {
      const string = stringOf(one) ?? mismatch(describe(one));
      if (outline.options.includes(string)) return literal(outline.options.indexOf(string));
      context.lessons.storedStrings.add(string);
      throw START_AGAIN;
    });
  for (const { value: one } of optionsOf(value)) {
    if (one.kind === 'invalid') context.refuse(one.reason, one.hint);
    if (outline.kind !== 'object' && outline.kind !== 'list') {
      if (typeName(one) !== outline.kind) mismatch(describe(one));
      continue;
    }
    const isNew = one.kind === 'object' || (one.kind === 'array' && one.site);
    if (!isNew && typeName(one) === 'object' && one.kind !== 'null')
      context.refuse(
        `${list.labelOf(place)} can be given only an object or an array that the kernel has made.`,
        'Store a copy, such as `{ ...p }`, or an index.',
      );
    const fault = outline.kind === 'object' ? faultOfObject(context, at, one) : faultOfList(outline, one);
    if (fault) mismatch(fault);
    context.replacements.noteGift(one as LocalObject | ArrayValue, at);
  }
  if (outline.kind === 'bigint' && !isInTypedArray) {
    const { builder } = context;
    const big = toBigInt(context, value);
    const fits = builder.op('eq', [builder.op('asIntN', [constant(64), big]), big]);
    context.require(fits, [
      `A bigint that is stored in ${list.labelOf(place)} must fit 64 bits with a sign.`,
    ]);
  }
  if (outline.kind === 'object' || outline.kind === 'list') {
    const column = list.markOf(place, 'fresh');
    store(context, list.memoryOf(column), addressOf(context, column, indices), constant(1));
  }
  return value;
}

/** `a === b`, if either is an object or an array inside a list that the launch copies, and its place does not tell. */
export function sameOutlined(context: Context, a: Single, b: Single): Value | undefined {
  if (typeName(a) !== 'object' || typeName(b) !== 'object') return undefined;
  const { builder } = context;
  const anchors = [a, b].map((one) => ('place' in one ? one : one.kind === 'array' ? one.anchor : undefined));
  const inner = anchors.find((one, n) => one?.graph.outlined && one.graph.outlined.sequence !== [a, b][n]);
  const views = [a, b].filter(
    (one): one is RecordView => one.kind === 'record' && one.graph.isStaged && !one.graph.outlined === !inner,
  );
  const refusal = (label: string): [reason: string, hint: string] => [
    `In a list of objects, ${label} can be compared by identity only as an object with another of such a list.`,
    'Compare an index or a field.',
  ];
  if (views.length < 2) {
    if (inner) inner.graph.outlined!.refuse(...refusal(inner.graph.outlined!.labelOf(inner.place)));
    const [[view], host] = [views, [a, b].find((one) => one.kind === 'host')];
    if (!view || !host) return undefined;
    const { graph, place } = view;
    // A nested struct may be a plain object.
    const kinds = [(place.type as StructType).owner.prototype, place.parent && Object.prototype];
    if (!kinds.includes(Object.getPrototypeOf(host.sample))) return undefined;
    context.refuse(...refusal(`\`${graph.nameOf(place.table)}[]${place.label}\``));
  }
  const identities = views.map((view) => {
    const { graph, place, indices, loose } = view;
    if (!inner) context.replacements.noteUse(view);
    const column = graph.identityAt(place);
    const rows = indices.with(0, loose ? graph.checked(place.table, indices[0]) : indices[0]);
    return builder.load(graph.memoryOf(column), [addressOf(context, column, rows)], 'number');
  });
  return builder.op('eq', identities);
}

/** Storing to the fields and items of records in memory. An object is copied, a scalar at a time. */
import { constant, numberOf } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import { isBig } from '../ir/types.ts';
import { structOf, type ValueType } from '../records/types.ts';
import { store, type Stored } from './accumulations.ts';
import { lengthOf } from './arrays.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { wordsOf } from './handles.ts';
import { getMember } from './members.ts';
import { prototypeOf } from './objects.ts';
import { toBigInt, toNumber, truthy } from './operators.ts';
import { encoded } from './outlined-uses.ts';
import { addressOf, anchorAt } from './records.ts';
import {
  type Anchor,
  describe,
  type Known,
  literal,
  optionsOf,
  scalar,
  type Single,
  text,
} from './values.ts';

/** A longer array of numbers is copied by a loop. */
const UNROLLED_ITEMS = 32;

/** A store whose value has been worked out. All of an object is read before any of it is written. */
type Write = () => Stored | undefined;

const nameOf = ({ graph, place }: Anchor): string => `\`${graph.nameOf(place.table)}${place.label}\``;

function mismatch(context: Context, at: Anchor, what: string): never {
  const { type } = at.place;
  const name = type.kind === 'ref' ? `${type.target().name} or null` : type.name;
  return context.mistake(`${nameOf(at)} holds ${name}, and this may be ${what}.`);
}

function write(context: Context, at: Anchor, n: number, value: Value): Write {
  const { graph, place, indices } = at;
  const [column, { cells }] = [place.columns[n], graph];
  if (cells) return () => cells.store(at, column, value);
  return () => store(context, graph.memoryOf(column), addressOf(context, column, indices), value);
}

function prototypeIn(context: Context, value: Single): object | undefined {
  const prototype =
    value.kind === 'object' || value.kind === 'host' ? prototypeOf(context, value) : undefined;
  return prototype?.kind === 'host' ? prototype.sample : undefined;
}

function requireLength(context: Context, at: Anchor, list: Known, wanted: number): void {
  dispatch(context, list, (one) => {
    const length = lengthOf(context, one) ?? mismatch(context, at, describe(one));
    if ((numberOf(length) ?? wanted) !== wanted) mismatch(context, at, 'of another size');
    context.require(context.builder.math('eq', length, wanted), [
      `${nameOf(at)} is of another size than this.`,
    ]);
  });
}

function componentsOf(context: Context, at: Anchor, { paths, prototype }: ValueType, value: Known): Value[] {
  for (const one of optionsOf(value)) {
    if (one.value.kind !== 'invalid' && prototypeIn(context, one.value) !== prototype)
      mismatch(context, at, describe(one.value).replace('an object', 'another kind of object'));
  }
  return paths.map((path, n) => {
    const component = path.reduce((part, key) => {
      if (n === paths.length - 1 && /^\d/.test(key)) requireLength(context, at, part, Number(key) + 1);
      return getMember(context, part, text(key), 'The value');
    }, value);
    return toNumber(context, component);
  });
}

function linkTo(context: Context, at: Anchor, target: Single): Known {
  const { builder } = context;
  const { graph, place } = at;
  if (target.kind === 'null') return literal(0);
  if (target.kind === 'record' && target.graph === graph && target.place === graph.placeOf(place.target))
    return scalar(builder.op('sub', [target.indices[0], builder.math('sub', graph.first(place.target), 1)]));
  const isAlike = target.kind === 'record' && target.place.type === graph.placeOf(place.target).type;
  if (!isAlike && target.kind !== 'object' && target.kind !== 'host') mismatch(context, at, describe(target));
  return context.refuse(
    `${nameOf(at)} can refer only to an element of its own graph, and this object is not one.`,
    'Upload arrays that refer to one another together, with `device.from({ a, b })`, or make one with `{ beside: a }`.',
  );
}

/** A list's first row and length. */
function extentOf(context: Context, at: Anchor, value: Known): Value[] {
  const pool = at.graph.placeOf(at.place.target);
  const pair = dispatch(context, value, (list) => {
    const length = lengthOf(context, list) ?? mismatch(context, at, describe(list));
    const anchor = list.kind === 'sequence' ? list : list.kind === 'array' ? list.anchor : undefined;
    if (anchor?.graph === at.graph && anchor.place === pool)
      return context.list([list.kind === 'array' ? list.offset : anchor.indices[0], length].map(scalar));
    if (numberOf(length) === 0) return context.list([literal(0), literal(0)]);
    return context.refuse(
      `A kernel can set the list ${nameOf(at)} only to \`[]\`, or to the same field of another element.`,
      'Change its items one by one, or give it the length that it needs on the host.',
    );
  });
  return [0, 1].map((n) => toNumber(context, getMember(context, pair, literal(n), 'The list')));
}

function itemWrites(context: Context, at: Anchor, length: number, items: Known): Write[] {
  const place = at.place.children.get('')!;
  const one = (index: Value): Write[] =>
    writesOf(
      context,
      anchorAt(context, at, place, [...at.indices, index]),
      getMember(context, items, scalar(index), 'The array'),
    );
  requireLength(context, at, items, length);
  if (length <= UNROLLED_ITEMS || place.type.kind !== 'scalar' || items.kind !== 'array')
    return Array.from({ length }, (_, n) => one(constant(n))).flat();
  const round = (index: Value): Value[] => (one(index).forEach((run) => run()), []);
  return [() => void context.builder.forRange(constant(0), constant(length), 1, [], round)];
}

function fieldWrites(context: Context, at: Anchor, object: Known): Write[] {
  for (const { value } of optionsOf(object)) {
    if (value.kind === 'invalid') continue;
    if (!['record', 'object', 'host'].includes(value.kind)) mismatch(context, at, describe(value));
    const type =
      value.kind === 'record' && !value.graph.outlined
        ? value.place.type
        : structOf(prototypeIn(context, value) ?? null);
    if (type && type !== at.place.type) mismatch(context, at, `of class ${type.name}`);
    if (value.kind === 'object') context.replacements.noteStored(value);
  }
  return [...at.place.children].flatMap(([name, place]) =>
    writesOf(context, { ...at, place }, getMember(context, object, text(name), 'The object')),
  );
}

function writesOf(context: Context, at: Anchor, given: Known): Write[] {
  const value = at.graph.outlined ? encoded(context, at, given) : given;
  const { type } = at.place;
  const scalars = (...values: Value[]): Write[] => values.map((one, n) => write(context, at, n, one));
  switch (type.kind) {
    case 'scalar':
      return scalars(isBig(type.element) ? toBigInt(context, value) : toNumber(context, value));
    case 'bool':
      return scalars(context.builder.op('select', [truthy(context, value), constant(1), constant(0)]));
    case 'value':
      return scalars(...componentsOf(context, at, type, value));
    case 'ref': {
      const link = dispatch(context, value, (target) => linkTo(context, at, target));
      return scalars(toNumber(context, link));
    }
    case 'handle':
      if (at.graph.isStaged && at.place === at.graph.placeOf(at.place.table))
        context.refuse(
          `A kernel cannot change ${nameOf(at)}, a plain array of handles.`,
          'Upload it with `device.from`.',
        );
      return scalars(...wordsOf(context, at, value, (one) => mismatch(context, at, describe(one))));
    case 'list':
      return scalars(...extentOf(context, at, value));
    case 'array':
      return itemWrites(context, at, type.length, value);
    case 'struct':
      return fieldWrites(context, at, value);
  }
}

/** For a place that held nothing before. */
export function initialise(context: Context, at: Anchor, value: Known): void {
  dispatch(context, value, (one) => {
    for (const run of writesOf(context, at, one)) run();
    if (one.kind === 'record') context.replacements.noteCopy(one, at);
  });
}

/** Gives what happened to a number if the assignment was an accumulation. */
export function assign(context: Context, at: Anchor, value: Known): Stored | undefined {
  const { replacements } = context;
  const { type, parent, table } = at.place;
  if (parent) replacements.noteChange({ ...at, place: parent });
  const noteAssigned = (): void => {
    if (at.graph.outlined) at.graph.outlined.outlineAt(at.place).assigned = true;
  };
  if (type.kind !== 'struct' && type.kind !== 'array') {
    noteAssigned();
    const outcomes = writesOf(context, at, value).map((run) => run());
    return type.kind === 'scalar' ? outcomes[0] : undefined;
  }
  dispatch(context, value, (one) => {
    if (one.kind === 'record' && replacements.isSame(one, at)) return replacements.noteUse(one);
    if (!parent && at.graph.isTarget(table))
      context.refuse(
        `An element of ${nameOf(at)} cannot be replaced, because references to the old object would lead to the new one.`,
        'Assign its fields, as `Object.assign(element, other)` does.',
      );
    noteAssigned();
    initialise(context, at, one);
    replacements.noteReplacement(at, one);
  });
  return undefined;
}

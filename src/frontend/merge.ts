/**
 * Makes one value out of those that several paths bring to the end of a block or the top of a loop.
 *
 * A `Slot` first learns every kind of value that arrives. It then builds a value of that shape, asking a `Join`
 * for each scalar in it.
 */
import { FALSE, isFixed, TRUE } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { Type } from '../ir/types.ts';
import type { Context } from './context.ts';
import { LIMITS } from './limits.ts';
import { fieldNames, ownField, prototypeOf } from './objects.ts';
import { type Birth, isLive } from './state.ts';
import {
  ABSENT,
  type ArrayValue,
  type Grid,
  type HostValue,
  type Invalid,
  type Known,
  listLength,
  type LocalObject,
  NULL,
  optionsOf,
  scalar,
  scalarsOf,
  type ScalarValue,
  type Single,
  stringOf,
  UNDEFINED,
} from './values.ts';

interface Option {
  readonly example: Single;
  /** True once two different values of this kind have arrived. */
  varies: boolean;
  /** For views: when the oldest was made. */
  since: number;
  readonly fields: Map<string, Slot>;
}

export type Slot = Map<unknown, Option>;

/** Finds a part of the value that arrives at a time; undefined if that value has no such part. */
export type Getter<Part> = (value: Known, time: number) => Part | undefined;

export interface Join {
  readonly birth: Birth;
  scalar(type: Type, name: string, get: Getter<Value>): Value;
  /** Says that an object is a copy of whichever one arrives. */
  copy(object: LocalObject, get: Getter<(LocalObject | HostValue)[]>): void;
}

export const OUTLIVES: Invalid = {
  kind: 'invalid',
  reason: 'A function or an array made in one round of a loop is used after that round.',
  hint: 'Declare it before the loop, and copy values into it.',
};
const TOO_DEEP: Invalid = {
  kind: 'invalid',
  reason: `Objects here nest more than ${LIMITS.objectDepth} deep, or grow with each round of a loop.`,
  hint: 'Keep linked structures in arrays of a `struct` class with `ref` fields, or with indices for links.',
};
const NOT_FIXED: Invalid = {
  kind: 'invalid',
  reason: 'A string with values in it, or the result of `parallel`, cannot depend on a branch or a loop.',
  hint: 'Write it where it is used.',
};

const isRecord = (value: Single): value is LocalObject | HostValue =>
  value.kind === 'object'
    ? value.members.size === 0
    : value.kind === 'host' && typeof value.sample === 'object';

const birthOf = (value: Single): Birth | undefined => ('birth' in value ? value.birth : undefined);

/** An object keeps the key that it was first given, though it may gain fields later. */
const recordKeys = new WeakMap<LocalObject | HostValue, unknown>();

function recordKey(context: Context, record: LocalObject | HostValue): unknown {
  if (!recordKeys.has(record)) {
    const prototype = context.hostValues.idOf(prototypeOf(context, record));
    recordKeys.set(record, `${prototype} ${listLength(record)} ${fieldNames(record).sort()}`);
  }
  return recordKeys.get(record);
}

/** Values with one key can be merged scalar by scalar. */
function keyOf(context: Context, value: Single, since: number): unknown {
  if (value.kind === 'object' && value.site?.byReference && value.birth.time <= since) return value;
  if (value.kind === 'host' && typeof value.sample === 'function') return value.path;
  if (isRecord(value)) return recordKey(context, value);
  switch (value.kind) {
    case 'scalar':
      return value.value.type;
    case 'text':
      return `"${stringOf(value)}`;
    case 'array':
      return `array ${value.memory.id} ${value.holes || false} ${!!value.booleans} ${value.cast}`;
    case 'grid':
      return `grid ${value.memory.id} ${value.inner.length}`;
    case 'record':
      return `record ${value.graph.id} ${value.place.table} ${value.place.label}`;
    case 'sequence': {
      const { graph, place, inner, counter } = value;
      return `sequence ${graph.id} ${place.table} ${place.label} ${inner.map(({ id }) => id)} ${counter?.row.id}`;
    }
    case 'null':
      return NULL;
    case 'undefined':
      return value === ABSENT ? ABSENT : UNDEFINED;
    default:
      return value;
  }
}

/** What arrives in place of a value that cannot be carried. `since` is the start of the loop, if it is one. */
function admit(value: Single, since: number, depth: number): Single {
  if (value.kind === 'range' || (value.kind === 'text' && value.holes.length > 0)) return NOT_FIXED;
  if (isRecord(value)) return depth > LIMITS.objectDepth ? TOO_DEEP : value;
  return (birthOf(value)?.time ?? 0) > since ? OUTLIVES : value;
}

function same(a: Single, b: Single): boolean {
  if ('offset' in a && 'offset' in b) {
    return a.offset === b.offset && a.length === b.length && isFixed(a.offset) && isFixed(a.length);
  }
  if ('place' in a && 'place' in b)
    return scalarsOf(a).every((one, n) => one === scalarsOf(b)[n] && isFixed(one));
  return a.kind === 'host' && b.kind === 'host' ? a.path === b.path : a === b;
}

/** Teaches a slot a value. Gives true if its shape had to change; widen until it does not. */
export function widen(
  context: Context,
  slot: Slot,
  arriving: Known,
  time: number,
  since = Infinity,
  depth = 0,
): boolean {
  let changed = false;
  for (const one of optionsOf(arriving)) {
    const value = admit(one.value, since, depth);
    const key = keyOf(context, value, since);
    let option = slot.get(key);
    if (!option) {
      slot.set(key, (option = { example: value, varies: false, since: Infinity, fields: new Map() }));
      changed = true;
    }
    if ('place' in value) option.since = Math.min(option.since, value.since);
    if (!option.varies && (isRecord(value) || 'offset' in value || 'place' in value)) {
      option.varies = !same(option.example, value) || (birthOf(value)?.time ?? 0) > since;
      changed ||= option.varies;
    }
    if (!option.varies || !isRecord(value)) continue;
    for (const name of new Set([...option.fields.keys(), ...fieldNames(value)])) {
      if (!option.fields.has(name)) option.fields.set(name, new Map());
      changed =
        widen(
          context,
          option.fields.get(name)!,
          ownField(context, value, name, time),
          time,
          since,
          depth + 1,
        ) || changed;
    }
  }
  return changed;
}

/** Drops the kinds of value that came from discarded attempts and can never arrive again. */
export function prune(slot: Slot): void {
  for (const [key, { example, varies, fields }] of slot) {
    // A copy needs only the prototype of its example.
    const needed = varies && example.kind === 'object' ? example.prototype : example;
    const birth = needed && birthOf(needed);
    if (birth && !isLive(birth)) slot.delete(key);
    else fields.forEach(prune);
  }
}

export function build(
  context: Context,
  slot: Slot,
  join: Join,
  name: string,
  since = Infinity,
  whole: Getter<Known> = (value) => value,
  depth = 0,
): Known {
  const { builder } = context;
  const options = [...slot].map(([key, option]) => {
    const { example } = option;
    // Several options match only at the end of a round, where objects that it held by reference become one copy.
    const matches = <Kind extends Single>(
      arriving: Known,
      time: number,
    ): { when: Value; value: Kind }[] | undefined => {
      const part = whole(arriving, time);
      const found =
        part &&
        optionsOf(part).filter((one) => keyOf(context, admit(one.value, since, depth), since) === key);
      return (example.kind === 'invalid' ? found?.slice(0, 1) : found) as
        { when: Value; value: Kind }[] | undefined;
    };
    const joinPart = <Kind extends Single>(type: Type, partOf: (value: Kind) => Value): Value =>
      join.scalar(type, name, (...at) =>
        matches<Kind>(...at)?.reduce<Value | undefined>(
          (other, { when, value }) =>
            other ? builder.op('select', [when, partOf(value), other]) : partOf(value),
          undefined,
        ),
      );
    const anyOf = (conditions: readonly Value[]): Value =>
      conditions.length === 0 ? FALSE : conditions.reduce((a, b) => builder.op('either', [a, b]));
    const when =
      slot.size === 1
        ? TRUE
        : join.scalar('bool', name, (...at) => {
            const found = matches(...at);
            return found && anyOf(found.map((one) => one.when));
          });
    if (example.kind === 'scalar')
      return { when, value: scalar(joinPart<ScalarValue>(example.value.type, (one) => one.value)) };
    const oldest = Math.min(option.since, since);
    if (!option.varies)
      return {
        when,
        value: 'place' in example && example.since > oldest ? { ...example, since: oldest } : example,
      };
    if ('place' in example) {
      const parts = scalarsOf(example).map((_, n) =>
        joinPart<typeof example>('number', (one) => scalarsOf(one)[n]),
      );
      const own = example.kind === 'record' ? { loose: true } : { length: parts.pop()! };
      return { when, value: { ...example, ...own, indices: parts, since: oldest } };
    }
    if (example.kind === 'grid')
      return { when, value: { ...example, offset: joinPart<Grid>('number', (one) => one.offset) } };
    if (example.kind === 'array') {
      const offset = joinPart<ArrayValue>('number', (one) => one.offset);
      const length = joinPart<ArrayValue>('number', (one) => one.length);
      return { when, value: { ...example, offset, length } };
    }
    const record = example as LocalObject | HostValue;
    const copy: LocalObject = {
      ...context.object(prototypeOf(context, record), listLength(record), join.birth),
      site: record.kind === 'object' ? record.site : undefined,
    };
    recordKeys.set(copy, key);
    join.copy(copy, (...at) => matches<typeof record>(...at)?.map((one) => one.value));
    for (const [field, inner] of option.fields) {
      const getField: Getter<Known> = (arriving, time) => {
        const sources = matches<typeof record>(arriving, time) ?? [];
        if (sources.length <= 1) return sources[0] && ownField(context, sources[0].value, field, time);
        const all = sources.flatMap((source) =>
          optionsOf(ownField(context, source.value, field, time)).map((one) => ({
            when: builder.op('both', [source.when, one.when]),
            value: one.value,
          })),
        );
        return { kind: 'union', options: all };
      };
      const value = build(context, inner, join, `${name}.${field}`, since, getField, depth + 1);
      copy.fields.set(field, context.state.cell(`${name}.${field}`, value, join.birth));
    }
    return { when, value: copy };
  });
  return options.length === 1 ? options[0].value : { kind: 'union', options };
}

/** Reading and writing `object.name` and `object[key]`. */
import { constant, numberOf, TRUE } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import { ELEMENTS } from '../ir/types.ts';
import { isFieldGetter, unknownField } from '../records/struct.ts';
import type { StructType } from '../records/types.ts';
import type { Callable } from '../reflect/locate.ts';
import { parseFunction, textOf } from '../reflect/parse.ts';
import { classesWith, nameIn } from '../reflect/privates.ts';
import { ARRAY_METHODS, byByte } from '../std/arrays.ts';
import type { Stored } from './accumulations.ts';
import { lengthOf, loadElement, rowOf, storeElement, stopIfNoItem } from './arrays.ts';
import { bufferOf } from './builtins/buffers.ts';
import { call, callLibrary } from './calls.ts';
import { privateMember } from './classes.ts';
import type { Context } from './context.ts';
import { branch, dispatch } from './control.ts';
import { extentsOf, partOf, storeVector } from './grids.ts';
import { setLength } from './growth.ts';
import { converted, structOfValue } from './instances.ts';
import { LIMITS } from './limits.ts';
import { readList, writeList } from './lists.ts';
import { aboutColumns, noteHostChange } from './object-lists.ts';
import { type AnyObject, exposed, isPresent, ownField, prototypeOf, publicNames } from './objects.ts';
import { concatenate, equals, refuseString, toNumber } from './operators.ts';
import { keyOn } from './privates.ts';
import { assign } from './record-stores.ts';
import { classOf, fieldOf, itemOf, load, loadItem } from './records.ts';
import { noteLocalChange } from './replacements.ts';
import {
  ABSENT,
  describe,
  elementIn,
  type HostValue,
  isInMemory,
  isNullish,
  type Known,
  listLength,
  literal,
  optionsOf,
  type RecordView,
  scalar,
  type Single,
  stringOf,
  text,
  typeName,
  UNDEFINED,
  whyMissing,
} from './values.ts';

/** What a name is on an object or its prototypes. */
export interface Member {
  readonly value?: Known | undefined;
  readonly get?: Known | undefined;
  readonly set?: Known | undefined;
}

const GROWING = new Set(['push', 'pop', 'shift', 'unshift', 'splice', 'filter', 'flat', 'flatMap']);

function hostMember(context: Context, object: HostValue, name: string): Member {
  const { hostValues } = context;
  if (name.startsWith('#')) {
    return (
      privateMember(context, object, name) ?? {
        value:
          hostValues.privateField(object, name) ??
          context.refuse(
            `The private field \`${nameIn(name)}\` of \`${object.path.name}\` cannot be read here.`,
            'Make the field public.',
          ),
      }
    );
  }
  let home: object | null = object.sample;
  while (home && !Object.hasOwn(home, name)) home = Object.getPrototypeOf(home);
  const { get, set } = (home && Object.getOwnPropertyDescriptor(home, name)) ?? {};
  const housed = (value: Single): Single => (value.kind === 'host' && home ? { ...value, home } : value);
  // An accessor that is built in, or that does not look at its object (a module's export), is read by the host.
  if (isFieldGetter(get)) return { value: hostValues.member(object, name) };
  const isCompiled = get && parseFunction(get) && /\b(this|super)\b/.test(textOf(get));
  const accessor = (fn: Callable, part: 'get' | 'set'): Known =>
    housed(home === object.sample ? hostValues.accessor(object, name, part) : hostValues.fixed(fn));
  const accessors = { get: isCompiled ? accessor(get, 'get') : undefined, set: set && accessor(set, 'set') };
  if (accessors.get || (set && !get)) return accessors;
  const value = housed(hostValues.member(object, name));
  if (!home && value.kind === 'undefined') return {};
  return {
    ...accessors,
    value: name === 'prototype' && value.kind === 'host' ? hostValues.pin(value) : value,
  };
}

function findMember(context: Context, object: AnyObject | undefined, name: string): Member | undefined {
  if (!object) return undefined;
  if (object.kind === 'host') return hostMember(context, object, name);
  const value = context.readField(object, name);
  if (value && !optionsOf(value).some((one) => one.value === ABSENT)) return { value };
  const inherited = object.members.get(name) ?? findMember(context, object.prototype, name);
  if (!value || value === ABSENT) return inherited;
  return { value: dispatch(context, value, (one) => (one === ABSENT ? inherited?.value : one)) };
}

/** The library's function that does what this method of the array does. */
function methodFor(context: Context, array: Single, name: string, label: string): Known {
  const builtIn = (key: string): Known => context.hostValues.fixed(ARRAY_METHODS.get(key));
  if (
    name ===
    (array.kind === 'array' && !array.plain
      ? 'concat'
      : array.kind !== 'grid' && array.kind !== 'sequence' && 'set')
  )
    context.mistake(`This kind of array has no \`${name}\`.`);
  const own = array.kind === 'array' && context.hostValues.memberOfArray(array.memory, name);
  if (!own || own.kind !== 'host' || !parseFunction(own.sample as Callable)) return builtIn(name);
  if (own.sample !== Reflect.get(globalThis.Buffer?.prototype ?? {}, name))
    context.refuse(`The class of \`${label}\` replaces \`${name}\`.`, 'Pass a plain array or typed array.');
  if (name === 'slice' && context.builder.host.breadth)
    context.refuse(
      'A module cannot tell a `Buffer`, whose `slice` is a view, from a `Uint8Array`.',
      'Use `subarray`.',
    );
  const method = builtIn(name === 'slice' ? 'subarray' : name);
  return /Of|includes/.test(name) ? callLibrary(context, byByte, [method, array]) : method;
}

function arrayMember(context: Context, array: Single, name: string, label: string): Known {
  if (name === 'length') return scalar(lengthOf(context, array)!);
  const extents = name === 'shape' && extentsOf(context, array);
  if (extents) return extents;
  if (array.kind === 'array' && !array.plain) {
    const { bytes } = ELEMENTS[elementIn(array)];
    if (name === 'BYTES_PER_ELEMENT') return literal(bytes);
    if (name === 'byteLength') return scalar(context.builder.math('mul', array.length, bytes));
    if (name === 'buffer') return bufferOf(context, array);
  }
  if (name === 'keys' || name === 'values' || name === 'entries')
    return context.hostValues.fixed(Array.prototype[name]);
  if (ARRAY_METHODS.has(name)) return methodFor(context, array, name, label);
  if (name === 'push' && array.kind === 'sequence' && array.counter)
    return context.hostValues.fixed(Array.prototype.push);
  const own = array.kind === 'sequence' && array.graph.cells?.methodOf(array, name);
  if (own) return own;
  if (GROWING.has(name)) {
    context.refuse(
      `\`${name}\` changes or needs a length that is not fixed, and a kernel's arrays cannot grow.`,
      'Pass a `device.list`, which takes `push`, or use an array of a fixed length with a count beside it.',
    );
  }
  if (name in Array.prototype || name in Uint8Array.prototype) {
    context.refuse(
      `\`${name}\` of an array is not available in a kernel.`,
      `These are: length, keys, values, entries, ${[...ARRAY_METHODS.keys()].join(', ')}.`,
    );
  }
  if (array.kind === 'object' || array.kind === 'host')
    return findMember(context, array, name)?.value ?? lacking(array, label, name);
  if (array.kind === 'array' && array.site) return lacking(array, label, name);
  return context.refuse(
    `\`${label}\` is an array, and a kernel cannot read its \`${name}\`.`,
    'Check the spelling and the order of the arguments. Pass what belongs with an array beside it.',
  );
}

const isIndexed = (value: Single): boolean => isInMemory(value) || listLength(value) !== undefined;

const isNumeric = (name: string): boolean => String(Number(name)) === name;

/** `table[key]`, for an object whose fields have these numbers as their names. */
function lookUp(
  context: Context,
  table: Single,
  [name, ...others]: string[],
  key: Known,
  label: string,
): Known {
  if (!name) return UNDEFINED;
  return branch(
    context,
    equals(context, key, literal(Number(name))),
    () => getMember(context, table, text(name), label),
    () => lookUp(context, table, others, key, label),
  );
}

/** A key as a name or, for an array or a list, as an index. */
function keyFor(context: Context, target: Single, key: Single): string | Value {
  const indexed = isIndexed(target);
  if (key.kind === 'text') {
    const name = stringOf(key) ?? refuseString(context);
    if (name.startsWith('#')) return keyOn(context, objectOf(context, target), name);
    return indexed && isNumeric(name) ? literal(Number(name)).value : name;
  }
  if (key.kind !== 'scalar' || key.value.type === 'bool')
    context.mistake(
      `An index must be a number, but this is ${describe(key)}.`,
      describe(key) === 'an array'
        ? 'With several extents, `parallel` gives a tuple: `for (const [y, x] of parallel(h, w))`.'
        : whyMissing(key),
    );
  const index =
    key.value.type === 'bigint' ? context.builder.op('toNumber', [key.value]) : toNumber(context, key);
  if (indexed) return index;
  if (index.kind === 'constant') return String(index.value);
  return context.mistake(
    `Only arrays can be indexed by a variable, and this is ${describe(target)}.`,
    'Use a typed array or a list.',
  );
}

/** The field of a list that an index names, if that is known now. */
function fieldAt(list: Single, index: Value): string | undefined {
  const position = numberOf(index);
  return position !== undefined && Number.isInteger(position) && position >= 0 && position < listLength(list)!
    ? String(position)
    : undefined;
}

/** Where the search for a name starts, once it is no field in memory. */
function objectOf(context: Context, target: Single): AnyObject | undefined {
  if (target.kind === 'object' || target.kind === 'host') return target;
  if (target.kind === 'record') return classOf(context, target.place.type as StructType);
  return target.kind === 'closure' ? target.statics : undefined;
}

function checkTarget(context: Context, target: Single, label: string): void {
  if (isNullish(target))
    context.mistake(`\`${label}\` is ${target.kind}, so it has no fields or elements.`, whyMissing(target));
  if (target.kind === 'range')
    context.refuse(`\`${label}\` can only be looped over.`, 'Write `for (const i of parallel(n)) { ... }`.');
  if (target.kind === 'text') refuseString(context);
  stopIfNoItem(context, target);
  if (target.kind === 'scalar')
    context.mistake(
      `\`${label}\` is ${describe(target)}, so it has no fields or elements.`,
      'Check what is passed for it, and the order of the arguments.',
    );
}

function lacking(target: Single, label: string, name: string): Known {
  const isExotic = target.kind === 'host' && name === 'length';
  const why = isExotic
    ? `\`${label}\` is ${describe(target)}, which has no \`length\`. Pass a typed array or an array of numbers.`
    : `\`${label}\` has no \`${name}\`.`;
  return { kind: 'undefined', why };
}

/** `label` is how the user wrote the object. `receiver` is what a getter gets as `this`. */
export function getMember(
  context: Context,
  object: Known,
  key: Known,
  label: string,
  receiver?: Known,
): Known {
  return dispatch(context, object, (target) => {
    if (target.kind === 'scalar' && /^to[A-Z]/.test(stringOf(key) ?? '')) refuseString(context);
    checkTarget(context, target, label);
    return dispatch(context, key, (oneKey) => {
      const isTable = (target.kind === 'object' || target.kind === 'host') && !isIndexed(target);
      if (isTable && typeName(oneKey) === 'number' && !stringOf(concatenate(oneKey))) {
        const names = publicNames(target).filter(isNumeric);
        if (names.length > 0 && names.length <= LIMITS.listLength)
          return lookUp(context, target, names, oneKey, label);
      }
      const name = keyFor(context, target, oneKey);
      if (typeof name !== 'string') {
        if (target.kind === 'array') return loadElement(context, target, name, label);
        if (target.kind === 'rows') return rowOf(context, target, name, label);
        if (target.kind === 'grid') return partOf(context, target, name, label);
        if (target.kind === 'sequence') return loadItem(context, target, name, label);
        const field = fieldAt(target, name);
        return field
          ? exposed(ownField(context, target as AnyObject, field))
          : readList(context, target as AnyObject, name, label);
      }
      if (isIndexed(target)) return arrayMember(context, target, name, label);
      if ((name === 'call' || name === 'apply' || name === 'bind') && typeName(target) === 'function') {
        return context.hostValues.fixed(Function.prototype[name]);
      }
      const stored = target.kind === 'record' && fieldOf(context, target, name);
      if (stored) return load(context, stored);
      const member = findMember(context, objectOf(context, target), name);
      if (!member && name in (target.kind === 'closure' ? Function.prototype : {}))
        context.refuse(`\`${name}\` of ${describe(target)} is not available in a kernel.`);
      return member?.get
        ? call(context, member.get, receiver ?? target, [])
        : (member?.value ?? lacking(target, label, name));
    });
  });
}

/** Gives what happened to an array's element if the assignment was an accumulation. */
export function setMember(
  context: Context,
  object: Known,
  key: Known,
  value: Known,
  label: string,
): Stored | undefined {
  let stored: Stored | undefined;
  dispatch(context, object, (target) => {
    checkTarget(context, target, label);
    dispatch(context, key, (oneKey) => {
      const name = keyFor(context, target, oneKey);
      if (target.kind === 'array' && typeof name !== 'string')
        return void (stored = storeElement(context, target, name, value, label));
      if (target.kind === 'grid' && target.inner.length === 0 && typeof name !== 'string')
        return storeVector(context, target, name, value, label);
      if (target.kind === 'sequence' && target.inner.length === 0 && typeof name !== 'string')
        return void (stored = assign(context, itemOf(context, target, name, label), value));
      if (target.kind === 'sequence' && name === 'length' && setLength(context, target, value)) return;
      const place = target.kind === 'record' && fieldOf(context, target, name as string);
      if (place) return void (stored = assign(context, place, value));
      if (name === 'length' && isIndexed(target))
        context.refuse("A kernel's arrays cannot change their length.");
      const holder = objectOf(context, target);
      if (typeof name === 'string' && holder && !(holder.kind === 'object' && holder.fields.has(name))) {
        const setter = setterOf(context, holder, name);
        if (setter) return void call(context, setter, target, [value]);
      }
      if (target.kind === 'record') {
        target.graph.outlined?.refuseToAdd(label, name as string);
        const { name: owner, fields } = target.place.type as StructType;
        context.mistake(unknownField(owner, fields, name as string));
      }
      if (holder?.kind !== 'object') {
        if (holder) noteHostChange(context, holder);
        context.refuse(
          `\`${label}\` lives outside the kernel, which cannot ${isInMemory(target) && target.kind !== 'array' ? 'replace its rows' : 'change it'}.`,
          `Only the elements of arrays can be changed. Make a temporary object inside the loop, return the new value, or keep it in a typed array.${aboutColumns()}`,
        );
      }
      const field = typeof name === 'string' ? name : fieldAt(holder, name);
      noteLocalChange(context, holder);
      const type = structOfValue(context, holder)?.fields.get(field!);
      if (field !== undefined)
        context.writeField(holder, field, type ? converted(context, type, value) : value);
      else if (holder.length === 0)
        context.refuse(
          "A kernel's arrays cannot grow.",
          'Start from `new Array(length).fill(0)` or a typed array.',
        );
      else writeList(context, holder, name as Value, value, label);
    });
  });
  return object.kind === 'union' || key.kind === 'union' ? undefined : stored;
}

function setterOf(context: Context, object: AnyObject | undefined, name: string): Known | undefined {
  if (!object) return undefined;
  const own =
    object.kind === 'object'
      ? object.members.get(name)
      : name.startsWith('#')
        ? (privateMember(context, object, name) ?? {})
        : Object.getOwnPropertyDescriptor(object.sample, name);
  if (!own) return setterOf(context, prototypeOf(context, object), name);
  if (own.get && !own.set) context.mistake(`\`${nameIn(name)}\` has a getter and no setter.`);
  return own.set && (object.kind === 'host' ? hostMember(context, object, name) : (own as Member)).set;
}

const keysOfRecord = ({ graph, place }: RecordView): readonly string[] =>
  graph.outlined?.keysAt(place) ?? [...place.children.keys()];

/** `name in target`. */
export function hasMember(context: Context, target: Single, written: string): Value {
  const name = keyOn(context, objectOf(context, target), written);
  if (target.kind === 'host') {
    if (/^#.*@/.test(name)) return constant(classesWith(target.sample, name).length > 0);
    context.hostValues.member(target, name);
    return constant(name in target.sample);
  }
  if (target.kind === 'record')
    return keysOfRecord(target).includes(name) ? TRUE : hasMember(context, objectOf(context, target)!, name);
  if (target.kind === 'closure' && target.statics) return hasMember(context, target.statics, name);
  if (target.kind !== 'object') context.mistake(`\`in\` needs an object, but this is ${describe(target)}.`);
  if (target.members.has(name)) return TRUE;
  const inherited = target.prototype ? hasMember(context, target.prototype, name) : constant(name in {});
  return context.builder.op('either', [isPresent(context, target, name), inherited]);
}

/** Visits what `Object.entries` gives. A field that only some paths have added is visited in a branch. */
export function eachEntry(
  context: Context,
  object: Single,
  visit: (name: string, value: Known) => void,
): void {
  if (object.kind === 'record') {
    for (const name of keysOfRecord(object))
      visit(name, getMember(context, object, text(name), 'The object'));
    return;
  }
  if (object.kind !== 'object' && object.kind !== 'host')
    context.mistake(`An object is needed here, but this is ${describe(object)}.`, whyMissing(object));
  if (object.kind === 'object' && object.members.size > 0)
    context.refuse(
      'The fields of an object with its own getters cannot be listed or spread.',
      'Use a class.',
    );
  for (const name of publicNames(object)) {
    branch(context, isPresent(context, object, name), () => {
      visit(name, getMember(context, object, text(name), 'The object'));
    });
  }
}

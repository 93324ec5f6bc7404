/** Instances of struct classes that a kernel makes. They are local objects, whose whole fields convert as stored ones do. */
import { constant } from '../ir/constants.ts';
import { isBig } from '../ir/types.ts';
import { unknownField } from '../records/struct.ts';
import { type DataType, structOf, type StructType } from '../records/types.ts';
import { CONVERSIONS } from '../std/conversions.ts';
import { ARRAY_METHODS } from '../std/arrays.ts';
import { allocate, lengthOf } from './arrays.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { handleOf } from './handles.ts';
import { getMember } from './members.ts';
import { prototypeOf, publicNames } from './objects.ts';
import { classOf } from './records.ts';
import {
  describe,
  type Known,
  literal,
  type LocalObject,
  NULL,
  type Single,
  text,
  UNDEFINED,
} from './values.ts';

export function structOfValue(context: Context, value: Single): StructType | undefined {
  if (value.kind === 'record') return value.place.type as StructType;
  const prototype =
    value.kind === 'object' || value.kind === 'host' ? prototypeOf(context, value) : undefined;
  if (!prototype) return undefined;
  return prototype.kind === 'host' ? structOf(prototype.sample) : structOfValue(context, prototype);
}

/** What a field of this type holds after an assignment. */
export function converted(context: Context, type: DataType | undefined, value: Known): Known {
  const convert = type?.kind === 'scalar' && CONVERSIONS[type.element];
  return convert ? callLibrary(context, convert, [value]) : value;
}

function copyOfItems(context: Context, { item, length }: DataType & { kind: 'array' }, items: Single): Known {
  const isGiven = items.kind !== 'undefined';
  if (isGiven) {
    const given =
      lengthOf(context, items) ?? context.mistake(`An array is needed here, but this is ${describe(items)}.`);
    context.require(context.builder.op('eq', [given, constant(length)]), [
      `This field holds ${length} elements.`,
    ]);
  }
  if (item.kind === 'scalar') {
    const array = allocate(context, item.element, length);
    if (isGiven) callLibrary(context, ARRAY_METHODS.get('set')!, [items], array);
    return array;
  }
  const at = (n: number): Known => (isGiven ? getMember(context, items, literal(n), 'The array') : UNDEFINED);
  return context.list(Array.from({ length }, (_, n) => copyOf(context, item, at(n))));
}

function zeroOf(context: Context, type: DataType): Known {
  if (type.kind === 'scalar') return literal(isBig(type.element) ? 0n : 0);
  if (type.kind === 'value') return callLibrary(context, type.make, []);
  if (type.kind === 'handle') return handleOf(context, type);
  return type.kind === 'bool' ? literal(false) : type.kind === 'list' ? context.list([]) : NULL;
}

/** What a new instance keeps of a value, as on the host. */
export function copyOf(context: Context, type: DataType, value: Known): Known {
  return dispatch(context, value, (one) => {
    if (type.kind === 'array') return copyOfItems(context, type, one);
    if (type.kind === 'struct') return setFields(context, type, context.object(classOf(context, type)), one);
    return one.kind === 'undefined' ? zeroOf(context, type) : converted(context, type, one);
  });
}

function setFields(
  context: Context,
  { fields }: StructType,
  object: LocalObject,
  source: Single,
): LocalObject {
  for (const [name, type] of fields) {
    const given =
      source.kind === 'undefined' ? source : getMember(context, source, text(name), 'The argument');
    context.writeField(object, name, copyOf(context, type, given));
  }
  return object;
}

/** The constructor of the class that `struct` gives. */
export function constructStruct(
  context: Context,
  type: StructType,
  self: LocalObject,
  given: Known = UNDEFINED,
): Known {
  dispatch(context, given, (source) => {
    const isLiteral = (source.kind === 'object' || source.kind === 'host') && !structOfValue(context, source);
    const unknown = isLiteral ? publicNames(source).find((name) => !type.fields.has(name)) : undefined;
    if (unknown !== undefined)
      context.mistake(unknownField((structOfValue(context, self) ?? type).name, type.fields, unknown));
    setFields(context, type, self, source);
  });
  return UNDEFINED;
}

export const cloneOf = (context: Context, value: Single): Known =>
  copyOf(
    context,
    structOfValue(context, value) ?? context.mistake('`clone` needs an instance of a struct.'),
    value,
  );

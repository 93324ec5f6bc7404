/** The own fields and the prototype of an object, whether the kernel made it or the host did. */
import { TRUE } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { Context } from './context.ts';
import { ABSENT, type HostValue, type Known, type LocalObject, optionsOf, UNDEFINED } from './values.ts';

export type AnyObject = LocalObject | HostValue;

export function fieldNames(object: AnyObject): string[] {
  if (object.kind === 'object') return [...object.fields.keys()];
  const keys = Object.keys(object.sample);
  if (object.path.expectation.kind === 'object') object.path.expectation.keys = [...keys];
  return keys;
}

/** What `Object.keys` gives. */
export const publicNames = (object: AnyObject): string[] =>
  Object.keys(
    Object.fromEntries(fieldNames(object).flatMap((name) => (name.startsWith('#') ? [] : [[name]]))),
  );

export function ownField(context: Context, object: AnyObject, name: string, time?: number): Known {
  if (object.kind === 'host') return context.hostValues.member(object, name);
  return context.readField(object, name, time) ?? ABSENT;
}

/** What reading a field gives. */
export function exposed(value: Known): Known {
  if (value.kind !== 'union') return value === ABSENT ? UNDEFINED : value;
  if (!value.options.some((one) => one.value === ABSENT)) return value;
  return {
    ...value,
    options: value.options.map((one) => (one.value === ABSENT ? { ...one, value: UNDEFINED } : one)),
  };
}

/** Whether one of an object's own fields has been added by now. */
export function isPresent(context: Context, object: AnyObject, name: string): Value {
  const absent = optionsOf(ownField(context, object, name)).find((one) => one.value === ABSENT);
  return absent ? context.builder.op('not', [absent.when]) : TRUE;
}

/** Undefined for a plain object or a list. */
export function prototypeOf(context: Context, object: AnyObject): AnyObject | undefined {
  if (object.kind === 'object') return object.prototype;
  const prototype: object | null = Object.getPrototypeOf(object.sample);
  if (!prototype || Array.isArray(prototype) || !Object.getPrototypeOf(prototype)) return undefined;
  return context.hostValues.fixedObject(prototype, `${prototype.constructor?.name}.prototype`);
}

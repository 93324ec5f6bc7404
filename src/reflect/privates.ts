/**
 * Private names. A class and one that it extends may each have a `#a`, and after a minifier they often do, so a member's
 * key is its name with a mark made of the text of its class.
 */
import type { AnyNode } from 'acorn';
import type { Callable } from './locate.ts';
import { READERS } from './notes.ts';
import { parseFunction, textOf } from './parse.ts';

export function privateKey(name: string, classText: string): string {
  let hash = 0;
  for (let at = 0; at < classText.length; at++) hash = Math.imul(hash ^ classText.charCodeAt(at), 16777619);
  return `${name}@${hash >>> 0}`;
}

/** A key's `#name`. */
export const nameIn = (key: string): string => key.split('@')[0];

export const declares = (node: AnyNode | undefined, name: string): boolean =>
  (node?.type === 'ClassExpression' || node?.type === 'ClassDeclaration') &&
  node.body.body.some(
    (one) => 'key' in one && one.key.type === 'PrivateIdentifier' && `#${one.key.name}` === name,
  );

/** The classes that give an object a member with this name or key. The object may be a class, for a static one. */
export function classesWith(object: object, key: string): Callable[] {
  const classes: unknown[] = [];
  if (typeof object === 'function') classes.push(object);
  else for (let at = object; at; at = Object.getPrototypeOf(at)) classes.push(ownValue(at, 'constructor'));
  const name = nameIn(key);
  return (classes as Callable[]).filter(
    (one) =>
      typeof one === 'function' &&
      declares(parseFunction(one)?.node, name) &&
      (key === name || key === privateKey(name, textOf(one))),
  );
}

const ownValue = (object: object, name: string): unknown =>
  Object.getOwnPropertyDescriptor(object, name)?.value;

type Reader = (object: object) => unknown;

/** By class, or by the prototype of instances, and then by key. */
const readers = new WeakMap<object, Map<string, Reader | undefined>>();

function findReader(object: object, key: string): Reader | undefined {
  const [owner] = classesWith(object, key);
  const list = owner && (ownValue(owner, READERS) as (() => Reader[]) | undefined);
  return list?.().find((reader) => {
    const body = parseFunction(reader)?.node.body;
    return (
      body?.type === 'MemberExpression' && `#${(body.property as { name: string }).name}` === nameIn(key)
    );
  });
}

/** What the plugin has written to read a private field of this object. */
export function notedReader(object: object, key: string): Reader | undefined {
  const kind = typeof object === 'function' ? object : (Object.getPrototypeOf(object) ?? object);
  const known = readers.get(kind) ?? readers.set(kind, new Map()).get(kind)!;
  if (!known.has(key)) known.set(key, findReader(object, key));
  return known.get(key);
}

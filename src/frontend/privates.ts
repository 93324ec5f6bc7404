/** Finds the class that a private name belongs to. */
import type { PrivateIdentifier } from 'acorn';
import type { Callable } from '../reflect/locate.ts';
import { parseFunction, textOf } from '../reflect/parse.ts';
import { classesWith, declares, privateKey } from '../reflect/privates.ts';
import { pathTo } from '../reflect/tree.ts';
import type { Context } from './context.ts';
import type { AnyObject } from './objects.ts';
import type { Scope } from './scope.ts';

/** Its key, if its class is in the text that is being read. The text of a method alone gives just `#name`. */
export function writtenKey(node: PrivateIdentifier, { unit }: Scope): string {
  const [fn, name] = [unit.fn.sample as Callable, `#${node.name}`];
  const owner = pathTo(parseFunction(fn)!.node, node).findLast((one) => declares(one, name));
  return owner
    ? privateKey(name, textOf(fn).slice(owner.start - unit.offset, owner.end - unit.offset))
    : name;
}

const holds = (owner: object, fn: Callable): boolean =>
  Object.values(Object.getOwnPropertyDescriptors(owner)).some((one) => Object.values(one).includes(fn));

/** Completes a bare `#name` from the classes of the object that the present function applies it to. */
export function keyOn(context: Context, object: AnyObject | undefined, name: string): string {
  if (!/^#[^@]+$/.test(name) || !object) return name;
  if (object.kind === 'object') return keyOn(context, object.prototype, name);
  const [all, { fn }] = [classesWith(object.sample, name), context.span!];
  const around = all.filter((one) => textOf(one).includes(textOf(fn)));
  const owners =
    around.length > 1 ? around.filter((one) => holds(one, fn) || holds(one.prototype, fn)) : around;
  if (around.length > 1 && owners.length !== 1)
    context.refuse(
      `A class and one that it extends both have a \`${name}\` that this may be.`,
      'Rename one of them.',
    );
  return owners.length > 0 ? privateKey(name, textOf(owners[0])) : name;
}

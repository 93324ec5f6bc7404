/** Classes and `new`. */
import type { Class, MethodDefinition, Property } from 'acorn';
import { findType, isBase, type StructType } from '../records/types.ts';
import type { Callable } from '../reflect/locate.ts';
import { builtinConstructorFor } from './builtins/index.ts';
import { callClosure, deeper, inline, isClass, methodScope, open } from './calls.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { evaluate, keyName } from './expressions.ts';
import { constructStruct } from './instances.ts';
import { getMember, type Member } from './members.ts';
import { type AnyObject, prototypeOf } from './objects.ts';
import { classOf } from './records.ts';
import type { Scope } from './scope.ts';
import { runBody } from './statements.ts';
import {
  type Closure,
  describe,
  type HostValue,
  type Known,
  type LocalObject,
  optionsOf,
  type Single,
  text,
  typeName,
  UNDEFINED,
} from './values.ts';

/** Adds a method, a getter or a setter, and gives its name. */
export function defineMember(
  context: Context,
  members: LocalObject['members'],
  node: MethodDefinition | Property,
  scope: Scope,
  above?: Known,
): string {
  const name = keyName(context, node, scope);
  const closure = { kind: 'closure', node: node.value, scope, above, birth: context.state.now() } as Closure;
  members.set(
    name,
    node.kind === 'get' || node.kind === 'set'
      ? { ...members.get(name), [node.kind]: closure }
      : { value: closure },
  );
  return name;
}

function instancesOf(context: Context, fn: Single): AnyObject | undefined {
  if (fn.kind === 'closure') return fn.instances;
  const prototype = getMember(context, fn, text('prototype'), 'The class');
  return prototype.kind === 'host' ? prototype : undefined;
}

function defineFields(
  context: Context,
  type: Closure,
  object: LocalObject,
  self: Known,
  isStatic: boolean,
): void {
  for (const member of (type.node as Class).body.body) {
    if (member.type === 'MethodDefinition' || (member.type === 'StaticBlock' || member.static) !== isStatic)
      continue;
    const scope = methodScope(context, type, self);
    if (member.type === 'StaticBlock') runBody(context, member.body, scope);
    else {
      const name = keyName(context, member, scope);
      context.at(member, scope);
      if (member.key.type === 'PrivateIdentifier' && object.fields.has(name))
        context.refuse(
          'A class with private fields extends another that has the same text.',
          'Make the fields public.',
        );
      context.writeField(object, name, member.value ? evaluate(context, member.value, scope) : UNDEFINED);
    }
  }
}

/** A class that the kernel itself declares. */
export function defineClass(context: Context, node: Class, outer: Scope): Closure {
  const scope = outer.child();
  const parent = node.superClass ? evaluate(context, node.superClass, scope) : undefined;
  if (parent && parent.kind !== 'closure' && parent.kind !== 'host')
    context.refuse('A class can only extend a class that is fixed.');
  const above = parent && instancesOf(context, parent);
  const [instances, statics] = [
    context.object(above),
    context.object(parent?.kind === 'closure' ? parent.statics : parent),
  ];
  const type: Closure = {
    kind: 'closure',
    node,
    scope,
    birth: context.state.now(),
    instances,
    statics,
    parent,
    above,
  };
  if (node.id) scope.cells.set(node.id.name, context.state.cell(node.id.name, type));
  instances.members.set('constructor', { value: type });
  for (const member of node.body.body) {
    if (member.type !== 'MethodDefinition' || member.kind === 'constructor') continue;
    defineMember(
      context,
      (member.static ? statics : instances).members,
      member,
      scope,
      member.static ? parent : above,
    );
  }
  defineFields(context, type, statics, type, true);
  return type;
}

/** A private method or accessor of a host class, which only the class's text shows. */
export function privateMember(context: Context, object: HostValue, name: string): Member | undefined {
  const isStatic = typeof object.sample === 'function';
  const owner = isStatic
    ? object.sample
    : Object.getOwnPropertyDescriptor(object.sample, 'constructor')?.value;
  if (typeof owner === 'function') {
    const { node, scope } = open(context, context.hostValues.fixedObject(owner));
    const members: LocalObject['members'] = new Map();
    for (const member of isClass(node) ? node.body.body : []) {
      if (
        member.type === 'MethodDefinition' &&
        member.key.type === 'PrivateIdentifier' &&
        member.static === isStatic
      ) {
        defineMember(context, members, member, scope, isStatic ? undefined : prototypeOf(context, object));
      }
    }
    if (members.has(name)) return members.get(name);
  }
  const above = isStatic ? undefined : prototypeOf(context, object);
  return above?.kind === 'host' ? privateMember(context, above, name) : undefined;
}

/** Runs a constructor on an object that already has its prototype. Gives what the constructor returns. */
function initialise(context: Context, fn: Known, self: LocalObject, args: readonly Known[]): Known {
  if (fn.kind !== 'closure' && (fn.kind !== 'host' || typeof fn.sample !== 'function')) return UNDEFINED;
  if (fn.kind === 'host' && isBase(fn.sample))
    return constructStruct(context, findType(context.hostValues.pin(fn).sample) as StructType, self, args[0]);
  let type = fn.kind === 'host' ? open(context, fn) : fn;
  const { node } = type;
  if (!isClass(node)) return callClosure(context, type, self, args);
  if (fn.kind === 'host' && node.superClass) {
    const parent = context.hostValues.fixed(Object.getPrototypeOf(context.hostValues.pin(fn).sample));
    type = { ...type, parent, above: instancesOf(context, parent) };
  }
  const begin = (given: readonly Known[]): Known => {
    const made = type.parent ? initialise(context, type.parent, self, given) : self;
    if (optionsOf(made).some(({ value }) => value !== self && value.kind !== 'undefined'))
      context.refuse('The constructor of a class that is extended cannot return another value.');
    defineFields(context, type, self, self, false);
    return self;
  };
  const own = node.body.body.find(
    (member) => member.type === 'MethodDefinition' && member.kind === 'constructor',
  );
  return deeper(context, () => {
    if (!own || !type.parent) begin(args);
    if (!own) return UNDEFINED;
    const scope = methodScope(context, type, self);
    scope.callSuper = begin;
    return inline(context, (own as MethodDefinition).value, scope, args);
  });
}

export function construct(context: Context, callee: Known, args: readonly Known[], label: string): Known {
  return dispatch(context, callee, (fn) => {
    if (fn.kind !== 'closure' && (fn.kind !== 'host' || typeof fn.sample !== 'function')) {
      context.mistake(`${label} is ${describe(fn)}, not a class.`);
    }
    const builtin = fn.kind === 'host' && builtinConstructorFor(fn.sample);
    if (builtin) return builtin(context, args, UNDEFINED);
    const self = context.object(instancesOf(context, fn));
    const returned = initialise(context, fn, self, args);
    return dispatch(context, returned, (one) =>
      one.kind === 'object' || one.kind === 'array' || one.kind === 'host' ? one : self,
    );
  });
}

export function isInstance(context: Context, value: Single, type: Known): boolean {
  if (type.kind !== 'host' && type.kind !== 'closure')
    context.refuse('`instanceof` needs a class that is fixed.');
  const wanted = instancesOf(context, type);
  if (type.kind === 'host' && type.sample === Object)
    return !['scalar', 'text', 'null', 'undefined'].includes(value.kind);
  if (type.kind === 'host' && type.sample === Function) return typeName(value) === 'function';
  const maker = value.kind === 'array' && context.hostValues.memberOfArray(value.memory, 'constructor');
  if (maker && maker.kind === 'host' && type.kind === 'host')
    return Object.create((maker.sample as Callable).prototype) instanceof (type.sample as Callable);
  if (value.kind !== 'object' && value.kind !== 'host' && value.kind !== 'record') return false;
  const own =
    value.kind === 'record' ? classOf(context, value.place.type as StructType) : prototypeOf(context, value);
  for (let at = own; at; at = prototypeOf(context, at)) {
    if (context.hostValues.idOf(at) === context.hostValues.idOf(wanted)) return true;
  }
  return false;
}

/** The left side of declarations and assignments. */
import type { Expression, Identifier, Pattern } from 'acorn';
import { constant } from '../ir/constants.ts';
import { extreme } from '../std/arrays.ts';
import type { Stored } from './accumulations.ts';
import { fixedLength, lengthOf, stopIfNoItem } from './arrays.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { branch, dispatch, narrow } from './control.ts';
import { evaluate, evaluateKey, keyName, labelOf } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { eachEntry, getMember, setMember } from './members.ts';
import { holds, refuseString } from './operators.ts';
import type { Scope } from './scope.ts';
import { isLive } from './state.ts';
import {
  describe,
  type Known,
  listLength,
  literal,
  type Range,
  type Single,
  text,
  whyMissing,
} from './values.ts';

/** Something that can be assigned, with its object and key already evaluated. */
export interface Place {
  get(): Known;
  set(value: Known): Stored | undefined;
}

function assignVariable(
  context: Context,
  node: Identifier,
  scope: Scope,
  value: Known,
  declaring: boolean,
): undefined {
  const owner = scope.owner(node.name);
  context.at(node, scope);
  if (!owner) {
    context.refuse(
      `\`${node.name}\` lives outside the kernel, which cannot assign it.`,
      'Declare it inside the kernel and return its value, or keep it in a typed array.',
    );
  }
  if (!declaring && owner.constants.has(node.name))
    context.refuse(`\`${node.name}\` is a constant.`, 'Declare it with `let`.');
  if (value.kind === 'array' && value.memory.name === 'local')
    Object.assign(value.memory, { name: node.name });
  context.write(owner.cells.get(node.name)!, value);
}

/** Runs `use` on a place, once for each object that it may be in, so that an accumulation stays whole in each. */
export function withPlace(
  context: Context,
  node: Pattern | Expression,
  scope: Scope,
  use: (place: Place) => Known,
): Known {
  if (node.type === 'Identifier') {
    return use({
      get: () => evaluate(context, node, scope),
      set: (value) => assignVariable(context, node, scope, value, false),
    });
  }
  if (node.type !== 'MemberExpression' || node.object.type === 'Super')
    return context.refuse('This cannot be assigned in a kernel.');
  const [object, key] = [evaluate(context, node.object, scope), evaluateKey(context, node, scope)];
  const label = labelOf(node.object, scope, object);
  const each = (one: Known): Known =>
    use({
      get() {
        context.at(node, scope);
        return getMember(context, one, key, label);
      },
      set(value) {
        context.at(node, scope);
        return setMember(context, one, key, value, label);
      },
    });
  return object.kind === 'union' ? dispatch(context, object, each) : each(object);
}

function iterable(context: Context, value: Single): Single {
  if (value.kind === 'text') refuseString(context);
  if (!lengthOf(context, value)) {
    stopIfNoItem(context, value);
    context.mistake(
      `An array is needed here, but this is ${describe(value)}.`,
      value.kind === 'scalar'
        ? 'With one extent, `parallel` gives a number and not a tuple.'
        : value.kind === 'range'
          ? 'Write `for (const i of parallel(n)) { ... }`.'
          : whyMissing(value),
    );
  }
  return value;
}

/** In JavaScript a range is an iterator, which a second loop would find used up. */
export function consume(context: Context, range: Range): void {
  const earlier = context.consumed.get(range);
  if ((earlier && isLive(earlier)) || !context.state.follows(range.birth))
    context.refuse('These indices can be looped over only once.', 'Make them in the head of each loop.');
  context.consumed.set(range, context.state.now());
}

/** An array of all that a range gives. */
export function drain(context: Context, range: Range): Known {
  if (!range.source) return context.list(spread(context, range));
  consume(context, range);
  return range.source;
}

/** The elements of an array, whose number must be known now. For a call of `Math.min` or `Math.max`, one stands for all. */
export function spread(context: Context, whole: Known, callee?: Known): Known[] {
  const list = dispatch(context, whole, (one) => {
    if (
      one.kind === 'array' &&
      callee?.kind === 'host' &&
      (callee.sample === Math.min || callee.sample === Math.max)
    )
      return context.list([callLibrary(context, extreme, [callee, one])]);
    if (one.kind === 'range' && one.step) {
      consume(context, one);
      const length = fixedLength(context, one.to[0], LIMITS.listLength, 'a spread array');
      return context.list(Array.from({ length }, (_, n) => one.step!(literal(n))));
    }
    const count = fixedLength(
      context,
      lengthOf(context, iterable(context, one))!,
      LIMITS.listLength,
      'a spread array',
    );
    return context.list(
      Array.from({ length: count }, (_, n) => getMember(context, one, literal(n), 'The array')),
    );
  });
  if (list.kind !== 'object') context.refuse('The length of a spread array must not depend on a branch.');
  return Array.from({ length: list.length! }, (_, n) => context.readField(list, String(n))!);
}

/** An element for destructuring, which gives undefined past the end. */
function elementAt(context: Context, whole: Known, position: number, optional: boolean): Known {
  return dispatch(context, whole, (one) => {
    const length = lengthOf(context, iterable(context, one))!;
    const read = (): Known =>
      getMember(context, one, literal(position), one.kind === 'array' ? one.memory.name : 'The array');
    if (!optional && listLength(one) === undefined) return read();
    return branch(context, context.builder.op('lt', [constant(position), length]), read);
  });
}

export function bindPattern(
  context: Context,
  node: Pattern,
  scope: Scope,
  value: Known,
  declaring: boolean,
): void {
  const bind = (inner: Pattern, part: Known): void => bindPattern(context, inner, scope, part, declaring);
  context.at(node, scope);
  switch (node.type) {
    case 'Identifier':
      return assignVariable(context, node, scope, value, declaring);
    case 'AssignmentPattern': {
      const missing = holds(context, value, (one) => one.kind === 'undefined');
      return bind(
        node.left,
        branch(
          context,
          missing,
          () => evaluate(context, node.right, scope),
          () => narrow(context, value),
        ),
      );
    }
    case 'ArrayPattern':
      if (value.kind === 'range' && value.step) return bind(node, drain(context, value));
      return node.elements.forEach((element, n) => {
        if (element?.type === 'RestElement')
          bind(element.argument, context.list(spread(context, value).slice(n)));
        else if (element) bind(element, elementAt(context, value, n, element.type === 'AssignmentPattern'));
      });
    case 'ObjectPattern': {
      const taken = new Set<string>();
      for (const property of node.properties) {
        if (property.type === 'RestElement') {
          const rest = (one: Single): Known => {
            const object = context.object();
            eachEntry(context, one, (name, part) => {
              if (!taken.has(name)) context.writeField(object, name, part);
            });
            return object;
          };
          bind(property.argument, dispatch(context, value, rest));
        } else {
          const name = keyName(context, property, scope);
          taken.add(name);
          bind(property.value, getMember(context, value, text(name), 'The destructured value'));
        }
      }
      return;
    }
    default:
      withPlace(context, node, scope, (place) => {
        place.set(value);
        return value;
      });
  }
}

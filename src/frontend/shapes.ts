/** Flattens a value that leaves the kernel into scalars, and a shape that puts it together again. */
import { constant } from '../ir/constants.ts';
import type { Shape, Value } from '../ir/nodes.ts';
import { isLinked, type StructType } from '../records/types.ts';
import { fixedLength, loadElement } from './arrays.ts';
import type { Context } from './context.ts';
import { cloneOf } from './instances.ts';
import { LIMITS } from './limits.ts';
import { itemsOf } from './lists.ts';
import { eachEntry } from './members.ts';
import { ownField, prototypeOf, publicNames } from './objects.ts';
import { ABSENT, describe, elementIn, type Known, listLength, stringOf } from './values.ts';

export function shapeOf(
  context: Context,
  value: Known,
  values: Value[],
  use: 'returned' | 'logged',
  depth = 0,
): Shape {
  if (values.length > LIMITS.resultSize || depth > LIMITS.objectDepth) {
    context.refuse(
      `This is too large to be ${use}: the limit is ${LIMITS.resultSize} numbers, ${LIMITS.objectDepth} objects deep.`,
    );
  }
  const inner = (part: Known): Shape => shapeOf(context, part, values, use, depth + 1);
  switch (value.kind) {
    case 'scalar':
      return { kind: 'scalar', at: values.push(value.value) - 1 };
    case 'undefined':
    case 'null':
      return { kind: 'fixed', value: value.kind === 'null' ? null : undefined };
    case 'union':
      return {
        kind: 'choice',
        options: value.options.map((option) => ({
          when: values.push(option.when) - 1,
          shape: shapeOf(context, option.value, values, use, depth),
        })),
      };
    case 'invalid':
      return context.refuse(value.reason, value.hint);
    case 'text':
      if (use === 'returned') break;
      return stringOf(value) === undefined
        ? { kind: 'text', parts: value.parts, holes: value.holes.map(inner) }
        : { kind: 'fixed', value: stringOf(value) };
    case 'array': {
      if (value.memory.binding !== undefined && !value.anchor?.graph.outlined && use === 'returned') {
        context.refuse(
          'A kernel cannot return one of its arguments.',
          'The array is changed in place, so the caller already has it.',
        );
      }
      const count = fixedLength(context, value.length, LIMITS.resultSize, `an array that is ${use}`);
      const items = Array.from({ length: count }, (_, n) => inner(loadElement(context, value, constant(n))));
      return { kind: 'list', items, element: value.plain ? undefined : elementIn(value) };
    }
    case 'record':
      if (value.graph.outlined) {
        const fields: [string, Shape][] = [];
        eachEntry(context, value, (name, field) => fields.push([name, inner(field)]));
        return { kind: 'object', prototype: (value.place.type as StructType).owner.prototype, fields };
      }
      if (isLinked(value.place.type))
        context.refuse(
          `An object with references or lists cannot be ${use}.`,
          'Use its other fields, or its index.',
        );
      return shapeOf(context, cloneOf(context, value), values, use, depth);
    case 'object':
    case 'host': {
      if (listLength(value) !== undefined) return { kind: 'list', items: itemsOf(context, value).map(inner) };
      if (value.kind === 'host' && typeof value.sample === 'function') break;
      const prototype = prototypeOf(context, value);
      const hidden =
        value.kind === 'object' && (value.members.size > 0 || publicNames(value).length < value.fields.size);
      if (use === 'returned' && (hidden || prototype?.kind === 'object')) {
        context.refuse(
          'An object with private fields or its own getters, or of a class declared in the kernel, cannot be returned.',
          'Return its fields in a plain object.',
        );
      }
      const fields = publicNames(value)
        .filter((name) => ownField(context, value, name) !== ABSENT)
        .map((name) => [name, inner(ownField(context, value, name))] as const);
      return {
        kind: 'object',
        prototype: prototype?.kind === 'host' ? prototype.sample : Object.prototype,
        fields,
      };
    }
  }
  return context.refuse(
    `This is ${describe(value)}, which cannot be ${use}.`,
    'Use numbers, booleans, vectors, and small objects or lists of those.',
  );
}

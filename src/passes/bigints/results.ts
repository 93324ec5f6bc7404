/** Hands bigints to the host, one word each. */
import type { Shape, Value } from '../../ir/nodes.ts';
import { TRUE } from '../../ir/constants.ts';
import { fitsWord, isSigned, wordType } from './ranges.ts';
import type { Big, Values } from './values.ts';

const TOO_LARGE = 'A bigint that leaves the kernel does not fit in 64 bits.';

/** For a hole of a message. */
export const showBig = (values: Values, value: Big): Value =>
  values.toWord(value, wordType(value.range), TOO_LARGE);

function replaceScalars(shape: Shape, replacements: ReadonlyMap<number, Shape>): Shape {
  const replace = (inner: Shape): Shape => replaceScalars(inner, replacements);
  switch (shape.kind) {
    case 'scalar':
      return replacements.get(shape.at) ?? shape;
    case 'fixed':
      return shape;
    case 'text':
      return { ...shape, holes: shape.holes.map(replace) };
    case 'list':
      return { ...shape, items: shape.items.map(replace) };
    case 'object':
      return { ...shape, fields: shape.fields.map(([name, field]) => [name, replace(field)]) };
    case 'choice':
      return { ...shape, options: shape.options.map((one) => ({ ...one, shape: replace(one.shape) })) };
  }
}

/** The arguments and shape of a `return` or a `log`. A bigint that may need either type goes as both, with a choice. */
export function sendToHost(
  values: Values,
  items: readonly (Value | Big)[],
  shape: Shape,
): { args: Value[]; shape: Shape } {
  const { pairs } = values;
  const extra: Value[] = [];
  const choices = new Map<number, Shape>();
  const append = (value: Value): number => items.length + extra.push(value) - 1;
  const args = items.map((item, at) => {
    if ('kind' in item) return item;
    if (fitsWord(item.range) || !isSigned(item.range)) return showBig(values, item);
    values.raiseIf(pairs.op('both', values.exceeds(item, 'i64'), values.exceeds(item, 'u64')), TOO_LARGE);
    choices.set(at, {
      kind: 'choice',
      options: [
        { when: append(values.isNegative(item)), shape: { kind: 'scalar', at } },
        { when: append(TRUE), shape: { kind: 'scalar', at: append(item.low) } },
      ],
    });
    return pairs.as('i64', item.low);
  });
  return { args: [...args, ...extra], shape: replaceScalars(shape, choices) };
}

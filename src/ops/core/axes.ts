/** Sees an array as lines along one of its axes, and checks the counts that users give. */
import type { Call } from './call.ts';
import { showShape, sizeOf, type Tensor } from './tensor.ts';

/** Element `k` of line `[o, i]` is at `(o * length + k) * inner + i`. */
export interface Lines {
  readonly axis: number;
  readonly outer: number;
  readonly length: number;
  readonly inner: number;
}

/** A negative axis counts from the end. */
export function linesOf(call: Call, { name, shape }: Tensor, given: number): Lines {
  const axis = given < 0 ? given + shape.length : given;
  if (!Number.isInteger(given) || axis < 0 || axis >= shape.length)
    throw new RangeError(
      `\`${call.name}\` has no axis ${String(given)} in \`${name}\`, which has the shape ${showShape(shape)}.`,
    );
  return {
    axis,
    outer: sizeOf(shape, 0, axis),
    length: shape[axis],
    inner: sizeOf(shape, axis + 1),
  };
}

export function requireCount(call: Call, name: string, value: unknown, least = 0): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) < 2 ** 31)
    return value as number;
  throw new RangeError(
    `\`${call.name}\` needs \`${name}\` to be a whole number, ${least} or more, but it is ${String(value)}.`,
  );
}

/** The entry of a table that an option names. */
export function requireChoice<Entry>(
  call: Call,
  name: string,
  value: unknown,
  table: Readonly<Record<string, Entry>>,
): Entry {
  if (typeof value === 'string' && Object.hasOwn(table, value)) return table[value];
  const known = Object.keys(table).map((key) => `'${key}'`);
  throw new TypeError(
    `\`${call.name}\` needs \`${name}\` to be ${known.join(' or ')}, but it is ${String(value)}.`,
  );
}

import type { Value } from '../../ir/nodes.ts';
import type { Context } from '../context.ts';
import { toNumber } from '../operators.ts';
import { type Known, UNDEFINED } from '../values.ts';

/** Compiles a call to a function that is known by value. */
export type Builtin = (context: Context, args: readonly Known[], self: Known) => Known;

/** A function, with what compiles it. */
export type Entry = readonly [fn: unknown, builtin: Builtin];

/** The first `count` arguments, as numbers. */
export function numbers(context: Context, args: readonly Known[], count: number): Value[] {
  return Array.from({ length: count }, (_, n) => toNumber(context, args[n] ?? UNDEFINED));
}

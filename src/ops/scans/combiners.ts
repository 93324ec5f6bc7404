/** The functions that scans and folds combine elements with: a user's, or one of ours by name. */
import { f16, f32, i32, i64, library, type ScalarType, u32, u64 } from 'isokernel';
import { requireChoice } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { isBig, isFloat, isSigned, limitsOf } from '../core/elements.ts';
import { heldAs, itemFor } from '../core/moves.ts';

/** It must be associative, and need not commute. It is compiled as a kernel's helper is. */
export type Combine<Item = number> = (a: Item, b: Item) => Item;

/** How elements are combined. */
export type Combiner<Item = number> = 'sum' | 'product' | 'min' | 'max' | Combine<Item>;

const add = (a: number, b: number): number => a + b;
const addWords = (a: number, b: number): number => (a + b) | 0;
const addSigned = (a: bigint, b: bigint): bigint => BigInt.asIntN(64, a + b);
const addUnsigned = (a: bigint, b: bigint): bigint => BigInt.asUintN(64, a + b);
const multiply = (a: number, b: number): number => a * b;
const multiplyWords = (a: number, b: number): number => Math.imul(a, b);
const multiplySigned = (a: bigint, b: bigint): bigint => BigInt.asIntN(64, a * b);
const multiplyUnsigned = (a: bigint, b: bigint): bigint => BigInt.asUintN(64, a * b);

export const lesser = (a: number, b: number): number =>
  typeof a === 'bigint' ? (b < a ? b : a) : Math.min(a, b);
export const greater = (a: number, b: number): number =>
  typeof a === 'bigint' ? (b > a ? b : a) : Math.max(a, b);

/** For floats, for integers of up to 32 bits, for i64 and for u64. Integers wrap as their arrays do. */
const NAMED = {
  sum: [add, addWords, addSigned, addUnsigned],
  product: [multiply, multiplyWords, multiplySigned, multiplyUnsigned],
  min: [lesser, lesser, lesser, lesser],
  max: [greater, greater, greater, greater],
};

/** The function for results of this type. */
export function combineOf(call: Call, op: Combiner<never>, type: ScalarType): Combine {
  if (typeof op === 'function') return op as Combine<never> as never;
  return requireChoice(call, 'op', op, NAMED)[
    isFloat(type) ? 0 : type === i64 ? 2 : type === u64 ? 3 : 1
  ] as Combine;
}

/** What a named combiner ignores. For a user's function it is 0. */
export function identityOf(op: Combiner<never>, type: ScalarType): number {
  if (op === 'min' || op === 'max') return limitsOf(type)[op === 'min' ? 1 : 0];
  return itemFor({ type }, op === 'product' ? 1 : 0);
}

/** Whether results are bound to stay among the elements. */
export const chooses = (op: Combiner<never>): boolean => op === 'min' || op === 'max';

/** The type with the same values that has 32 bits at least. */
export const widened = (type: ScalarType): ScalarType =>
  type === f16 ? f32 : type.bytes >= 4 ? type : isSigned(type) ? i32 : u32;

export function requireItem(call: Call, name: string, value: unknown, type: ScalarType): number {
  const isWhole = Number.isInteger(value) || value === Infinity || value === -Infinity;
  if (isWhole || typeof value === (isBig(type) ? 'bigint' : 'number')) return heldAs(type, value as number);
  throw new TypeError(
    `\`${call.name}\` needs \`${name}\` to be a ${isBig(type) ? 'bigint' : 'number'}, but it is of type ${typeof value}.`,
  );
}

library(() => ({
  add,
  addWords,
  addSigned,
  addUnsigned,
  multiply,
  multiplyWords,
  multiplySigned,
  multiplyUnsigned,
  lesser,
  greater,
}));

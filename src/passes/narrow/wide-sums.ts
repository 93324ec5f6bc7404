/** Finds the sums of 32-bit integers that are held in f64, and only compared or cut to 32 bits again. */
import { wrappedFloat } from '../../ir/arithmetic.ts';
import { isOp } from '../../ir/constants.ts';
import type { Label, Operation, Program, Statement, Value, Variable } from '../../ir/nodes.ts';
import { walk } from '../../ir/walk.ts';
import { I32 } from '../ranges/intervals.ts';

/** Each use of a sum has a copy of it in f64, so this bounds the code. */
const MOST_PARTS = 24;

export function isLeaf(value: Value): boolean {
  if (value.type !== 'f64') return false;
  if (value.kind === 'constant') return Object.is(Number(value.value) | 0, value.value);
  if (value.kind !== 'input') return isOp(value, 'convert') && value.args[0].type === 'i32';
  const { whole, least, most } = value.expression;
  return whole && least >= I32[0] && most <= I32[1];
}

/** The f64 values that an operation compares, or the one that it cuts to 32 bits. */
export function takenBy(node: Operation): readonly Value[] {
  const [first] = node.args;
  if (isOp(node, 'eq', 'lt', 'le')) return first.type === 'f64' ? node.args : [];
  if (node.type !== 'i32') return [];
  const value =
    node.op !== 'convert'
      ? wrappedFloat(node)
      : isOp(first, 'convert') && first.type === 'i64'
        ? first.args[0]
        : first;
  return value?.type === 'f64' ? [value] : [];
}

export const partsOf = ({ op, args }: Operation): readonly Value[] =>
  op === 'select' ? args.slice(1) : args;

/** The operations that take sums, and the sums and variables that they come from. */
export function findSums(body: readonly Statement[], refused = new Set<Variable>()): Set<Value | Variable> {
  const sizes = new Map<Value | Variable, number>();
  const sources = new Map<Value | Variable, (Value | Variable)[]>();
  const total = (values: readonly Value[]): number =>
    values.reduce((sum, one) => sum + (isLeaf(one) ? 0 : (sizes.get(one) ?? Infinity)), 0);
  const note = (one: Value | Variable, size: number, from: readonly (Value | Variable)[]): void => {
    if (size <= MOST_PARTS) sizes.set(one, size);
    sources.set(one, [...from]);
  };
  const [found, before] = [new Set<Value | Variable>(), refused.size];
  walk(body, (one) => {
    if (one.kind === 'assign' && sizes.has(one.variable)) {
      if (total(one.args) > MOST_PARTS) refused.add(one.variable);
      sources.get(one.variable)!.push(...one.args);
    } else if (one.kind === 'operation' && one.type !== 'f64') {
      const taken = takenBy(one);
      if (total(taken) === 0 || total(taken) > MOST_PARTS) return;
      found.add(one);
      sources.set(one, [...taken]);
    } else if (
      one.kind === 'operation' &&
      isOp(one, 'add', 'sub', 'neg', 'abs', 'min', 'max', 'select', 'splat')
    )
      note(one, total(partsOf(one)) + 1, partsOf(one));
    else if (one.kind === 'variable' && !refused.has(one) && total(one.args) === 0) note(one, 1, []);
    else if (one.kind === 'read' && sizes.has(one.variable)) note(one, 1, [one.variable]);
  });
  if (found.size > 0 && refused.size > before) return findSums(body, refused);
  for (const one of found)
    for (const source of sources.get(one) ?? []) if (sizes.has(source)) found.add(source);
  return found;
}

/** The blocks that a sum leaves. */
export function findJoins(body: readonly Statement[]): Set<Label> {
  const isTerm = (value: Value): boolean => isLeaf(isOp(value, 'splat') ? value.args[0] : value);
  const isSum = (value: Value): boolean =>
    value.lanes > 1 && isOp(value, 'add', 'sub') && value.args.every(isTerm);
  const joins = new Set<Label>();
  walk(body, (one) => one.kind === 'jump' && one.args.some(isSum) && joins.add(one.label));
  return joins;
}

/** Whether `narrowSums` may find anything to do. */
export const hasWideSums = ({ body }: Program): boolean => findJoins(body).size + findSums(body).size > 0;

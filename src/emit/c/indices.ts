/** What can be told of a vector of indices from where it comes. */
import { isOp, numberOf, splitIndex } from '../../ir/constants.ts';
import type { Statement, Value, Variable } from '../../ir/nodes.ts';
import { sourcesOf, walk } from '../../ir/walk.ts';

/** For indices that are a scalar plus a vector: those two. */
export function inRow(index: Value): [start: Value, columns: Value] | undefined {
  if (!isOp(index, 'add')) return undefined;
  const [row, columns] = isOp(index.args[0], 'splat') ? index.args : index.args.toReversed();
  return isOp(row, 'splat') ? [row.args[0], columns] : undefined;
}

/** Lanes that are this many words apart span more than any window. */
const SPREAD = 5;

/** True for indices that are evenly spaced, and too widely to lie close together or in a small table. */
export function isSpread(index: Value, elementBytes: number): boolean {
  const columns = inRow(splitIndex(index)[0])?.[1];
  return (
    !!columns &&
    isOp(columns, 'mul') &&
    isOp(columns.args[0], 'iota') &&
    Math.abs(numberOf(columns.args[1]) ?? 0) * Math.min(elementBytes / 4, 1) >= SPREAD
  );
}

/** A choice between two amounts that all lanes share, as a search makes. */
const isStep = (value: Value | Variable): boolean =>
  value.kind === 'operation' &&
  value.op === 'select' &&
  value.args.slice(1).every((one) => one.kind === 'constant' || isOp(one, 'splat'));

/** The vectors that come from a gather. Indices made of them follow links or search, and seldom lie close together. */
export function chasedIn(body: readonly Statement[]): Set<Value | Variable> {
  const chased = new Set<Value | Variable>();
  walk(body, (one) => one.kind === 'load' && one.args[0].lanes > 1 && chased.add(one));
  if (chased.size === 0) return chased;
  const targets = new Map<Value | Variable, (Value | Variable)[]>();
  const flow = (from: Value | Variable, to: Value | Variable): void => {
    if (to.lanes === 1 || (from.type === 'bool' && to.type !== 'bool' && !isStep(to))) return;
    if (!targets.has(from)) targets.set(from, []);
    targets.get(from)!.push(to);
  };
  for (const [parameter, sources] of sourcesOf(body)) for (const source of sources) flow(source, parameter);
  walk(body, (one) => {
    if (one.kind === 'operation') for (const value of one.args) flow(value, one);
    else if (one.kind === 'assign') flow(one.args[0], one.variable);
    else if (one.kind === 'read') flow(one.variable, one);
  });
  for (const value of chased) for (const target of targets.get(value) ?? []) chased.add(target);
  return chased;
}

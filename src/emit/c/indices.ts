/** What can be told of a vector of indices from where it comes. */
import { isOp } from '../../ir/constants.ts';
import type { Statement, Value, Variable } from '../../ir/nodes.ts';
import { is64, isFloat } from '../../ir/types.ts';
import { sourcesOf, walk } from '../../ir/walk.ts';

/** True if the indices of a mask's active lanes follow one another, as the slots that they take from a counter do. */
export function isPacked(index: Value, mask: Value): boolean {
  if (isFloat(index.type) || is64(index.type)) return false;
  if (isOp(index, 'activeBelow')) return index.args[0] === mask;
  if (isOp(index, 'convert')) return isPacked(index.args[0], mask);
  const isUniform = (value: Value): boolean => value.kind === 'constant' || isOp(value, 'splat');
  return (
    isOp(index, 'add') && index.args.some((one, n) => isUniform(one) && isPacked(index.args[1 - n], mask))
  );
}

/** The vectors that come from a gather. Indices made of them follow links, and seldom lie close together. */
export function chasedIn(body: readonly Statement[]): Set<Value | Variable> {
  const chased = new Set<Value | Variable>();
  walk(body, (one) => one.kind === 'load' && one.args[0].lanes > 1 && chased.add(one));
  if (chased.size === 0) return chased;
  const targets = new Map<Value | Variable, (Value | Variable)[]>();
  const flow = (from: Value | Variable, to: Value | Variable): void => {
    if (to.type === 'bool' || to.lanes === 1) return;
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

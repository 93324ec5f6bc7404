/**
 * `all &&= test` and `any ||= test` on a variable that a parallel loop shares. As written they read the variable, which
 * is a race; but if the test changes nothing, they mean `if (!test) all = false` and `if (test) any = true`.
 */
import type { AssignmentExpression, Expression, Identifier } from 'acorn';
import { some } from '../ir/walk.ts';
import type { Context } from './context.ts';
import { attempt, branch } from './control.ts';
import { evaluate } from './expressions.ts';
import type { Scope } from './scope.ts';
import { type Known, literal, type ScalarValue } from './values.ts';

/** The tests of `name && a && b`, or of the same with `||`. */
function testsAfter(name: string, operator: string, node: Expression): Expression[] | undefined {
  if (node.type === 'Identifier' && node.name === name) return [];
  if (node.type !== 'LogicalExpression' || node.operator !== operator) return undefined;
  return testsAfter(name, operator, node.left)?.concat(node.right);
}

const isBoolean = (value: Known): value is ScalarValue =>
  value.kind === 'scalar' && value.value.type === 'bool';

/** Gives false, having done nothing, if the assignment is not of that form. */
export function updateFlag(
  context: Context,
  { name }: Identifier,
  node: AssignmentExpression,
  scope: Scope,
): boolean {
  const { builder, iteration, state } = context;
  const { right } = node;
  const isPlain = node.operator === '=' && right.type === 'LogicalExpression';
  const operator = isPlain ? right.operator : node.operator.slice(0, -1);
  const cell = scope.find(name);
  if (!iteration || !cell || (operator !== '&&' && operator !== '||')) return false;
  // A variable that this iteration has set is its own, and may be guarding the test.
  const isShared = Math.max(cell.birth.time, cell.assigned ?? 0) < iteration.start;
  const tests = isPlain ? testsAfter(name, operator, right) : [right];
  if (!isShared || !tests || scope.owner(name)!.constants.has(name) || !isBoolean(state.read(cell)))
    return false;

  const decided = operator === '||';
  let allBoolean = true;
  const decide = ([first, ...rest]: readonly Expression[]): void => {
    if (!first) return;
    const test = evaluate(context, first, scope);
    if (!isBoolean(test)) allBoolean = false;
    else {
      branch(
        context,
        decided ? test.value : builder.op('not', [test.value]),
        () => state.write(cell, literal(decided)),
        () => decide(rest),
      );
    }
  };
  cell.span = context.span;
  return attempt(
    context,
    () => decide(tests),
    (body, changed) =>
      allBoolean &&
      [...changed].every((one) => one === cell) &&
      !some(body, (one) => one.kind === 'store' || one.kind === 'update' || one.kind === 'log'),
  );
}

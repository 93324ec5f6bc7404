/**
 * `all &&= test` and `any ||= test` on a variable that a parallel loop shares. As written they read the variable, which
 * is a race; but if the test changes nothing, they mean `if (!test) all = false` and `if (test) any = true`.
 */
import type { AssignmentExpression, Expression, Identifier } from 'acorn';
import { constant } from '../ir/constants.ts';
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
  const since = Math.max(cell.birth.time, cell.assigned ?? 0);
  const sharers = [iteration.outer, iteration].find((one) => one && since < one.start);
  const tests = isPlain ? testsAfter(name, operator, right) : [right];
  if (!sharers || !tests || scope.owner(name)!.constants.has(name)) return false;
  const initial = state.read(cell, sharers.start);
  if (!isBoolean(initial)) return false;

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
    // Its value before the loop may be guarding the test too.
    () => branch(context, builder.op('eq', [initial.value, constant(!decided)]), () => decide(tests)),
    (body, changed) =>
      allBoolean &&
      [...changed].every((one) => one === cell) &&
      !some(body, (one) => one.kind === 'store' || one.kind === 'update' || one.kind === 'log'),
  );
}

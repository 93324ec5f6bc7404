/**
 * Expressions whose value matters only as true or false, or not at all. `mask[i] && x < best` is then one boolean,
 * not a value that may be a number.
 */
import type { Expression } from 'acorn';
import type { Value } from '../ir/nodes.ts';
import type { Context } from './context.ts';
import { branch } from './control.ts';
import { evaluate } from './expressions.ts';
import { truthy } from './operators.ts';
import type { Scope } from './scope.ts';
import { type Known, literal, scalar } from './values.ts';

export function evaluateTest(context: Context, node: Expression, scope: Scope): Value {
  if (node.type !== 'LogicalExpression' || node.operator === '??')
    return truthy(context, evaluate(context, node, scope));
  const left = evaluateTest(context, node.left, scope);
  const right = (): Known => scalar(evaluateTest(context, node.right, scope));
  const value =
    node.operator === '&&'
      ? branch(context, left, right, () => literal(false))
      : branch(context, left, () => literal(true), right);
  return truthy(context, value);
}

/** Minifiers write `if` as `&&`, `||` and `?:`. */
export function evaluateEffects(context: Context, node: Expression, scope: Scope): void {
  const effectsOf = (inner: Expression) => (): void => evaluateEffects(context, inner, scope);
  if (node.type === 'SequenceExpression')
    for (const one of node.expressions) evaluateEffects(context, one, scope);
  else if (node.type === 'ConditionalExpression')
    branch(
      context,
      evaluateTest(context, node.test, scope),
      effectsOf(node.consequent),
      effectsOf(node.alternate),
    );
  else if (node.type === 'LogicalExpression' && node.operator !== '??') {
    const left = evaluateTest(context, node.left, scope);
    if (node.operator === '&&') branch(context, left, effectsOf(node.right));
    else branch(context, left, () => {}, effectsOf(node.right));
  } else evaluate(context, node, scope);
}

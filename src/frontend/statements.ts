import type { Statement, SwitchStatement, VariableDeclaration } from 'acorn';
import type { Value } from '../ir/nodes.ts';
import { defineClass } from './classes.ts';
import type { Context, JumpTarget } from './context.ts';
import { block, branch, dispatch, type Exit, leave } from './control.ts';
import { evaluate, makeClosure } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { runLoop } from './loops.ts';
import { concatenate, equals, truthy } from './operators.ts';
import { bindPattern } from './patterns.ts';
import { namesIn, type Scope } from './scope.ts';
import { describe, type Known, text, UNDEFINED } from './values.ts';

/** Makes the variables that a declaration scopes to its block. */
export function declare(context: Context, node: Statement, scope: Scope): void {
  const isVariable = node.type === 'VariableDeclaration';
  const names =
    node.type === 'ClassDeclaration'
      ? [node.id.name]
      : isVariable && node.kind !== 'var'
        ? namesIn(node)
        : [];
  for (const name of names) {
    scope.cells.set(
      name,
      context.state.cell(name, { kind: 'invalid', reason: `\`${name}\` is used before its declaration.` }),
    );
    if (isVariable && node.kind === 'const') scope.constants.add(name);
  }
  if (node.type === 'FunctionDeclaration') {
    scope.cells.set(node.id.name, context.state.cell(node.id.name, makeClosure(context, node, scope)));
  }
}

export function runBody(context: Context, nodes: readonly Statement[], scope: Scope): void {
  for (const node of nodes) declare(context, node, scope);
  for (const node of nodes) run(context, node, scope);
}

/** Runs `inside` as something that `break` or `continue` can end. */
export function targeted(
  context: Context,
  target: Omit<JumpTarget, 'exit' | 'loops'>,
  inside: (exit: Exit) => void,
): void {
  const { targets } = context.frame;
  block(context, (exit) => {
    targets.push({ ...target, exit, loops: context.loops.length });
    try {
      inside(exit);
    } finally {
      targets.pop();
    }
  });
}

function jump(context: Context, kind: JumpTarget['kind'], name: string | undefined, value?: Known): never {
  const target = context.frame.targets.findLast(
    (one) => one.kind === kind && (name ? one.labels.includes(name) : one.bare),
  )!;
  if (!target.exit || target.loops !== context.loops.length) {
    context.refuse(
      `\`${kind}\` cannot leave a parallel loop, whose iterations run in any order.`,
      'Use `continue` to end one iteration. To find the first match, write `first = Math.min(first, i)`.',
    );
  }
  leave(context, target.exit, value);
}

function runDeclaration(context: Context, node: VariableDeclaration, scope: Scope): void {
  if (node.kind.includes('using')) context.refuse('A kernel cannot have a `using` declaration.');
  for (const { id, init } of node.declarations) {
    if (init || node.kind !== 'var')
      bindPattern(context, id, scope, init ? evaluate(context, init, scope) : UNDEFINED, true);
  }
}

/** Each case starts where a block ends; the tests sit inside all of those blocks. */
function runSwitch(context: Context, node: SwitchStatement, outer: Scope): void {
  const value = evaluate(context, node.discriminant, outer);
  const scope = outer.child();
  for (const { consequent } of node.cases) for (const one of consequent) declare(context, one, scope);
  targeted(context, { kind: 'break', labels: [], bare: true }, (end) => {
    const starts: Exit[] = [];
    const upTo = (at: number): void => {
      if (at >= 0) {
        block(context, (start) => ((starts[at] = start), upTo(at - 1)));
        for (const one of node.cases[at].consequent) run(context, one, scope);
        return;
      }
      node.cases.forEach(({ test }, n) => {
        if (test)
          branch(context, equals(context, value, evaluate(context, test, scope)), () =>
            leave(context, starts[n]),
          );
      });
      leave(context, starts[node.cases.findIndex(({ test }) => !test)] ?? end);
    };
    upTo(node.cases.length - 1);
  });
}

function throwValue(context: Context, thrown: Known): never {
  const { parts, holes } = concatenate(thrown);
  const open = holes.findIndex((hole) => hole.kind !== 'scalar');
  if (open < 0) {
    if (holes.length > LIMITS.thrownValues)
      context.refuse(`A message can show at most ${LIMITS.thrownValues} values.`);
    context.fail(
      parts,
      holes.map((hole) => (hole as { value: Value }).value),
    );
  }
  const withHole = (filler: Known): Known =>
    concatenate(
      ...parts.flatMap((part, n) => [
        text(part),
        ...holes.slice(n, n + 1).map((hole) => (n === open ? filler : hole)),
      ]),
    );
  return dispatch(context, holes[open], (one) =>
    throwValue(context, withHole(one.kind === 'scalar' || one.kind === 'text' ? one : text(describe(one)))),
  ) as never;
}

export function run(context: Context, node: Statement, scope: Scope, labels: readonly string[] = []): void {
  context.at(node, scope);
  switch (node.type) {
    case 'ExpressionStatement':
      return void evaluate(context, node.expression, scope);
    case 'VariableDeclaration':
      return runDeclaration(context, node, scope);
    case 'ClassDeclaration':
      return bindPattern(context, node.id, scope, defineClass(context, node, scope), true);
    case 'FunctionDeclaration':
    case 'EmptyStatement':
    case 'DebuggerStatement':
      return;
    case 'BlockStatement':
      return runBody(context, node.body, scope.child());
    case 'IfStatement': {
      const { consequent, alternate } = node;
      const condition = truthy(context, evaluate(context, node.test, scope));
      return void branch(
        context,
        condition,
        () => run(context, consequent, scope),
        () => void (alternate && run(context, alternate, scope)),
      );
    }
    case 'SwitchStatement':
      return runSwitch(context, node, scope);
    case 'LabeledStatement':
      return targeted(context, { kind: 'break', labels: [node.label.name], bare: false }, () =>
        run(context, node.body, scope, [...labels, node.label.name]),
      );
    case 'BreakStatement':
    case 'ContinueStatement':
      return jump(context, node.type === 'BreakStatement' ? 'break' : 'continue', node.label?.name);
    case 'ReturnStatement': {
      const value = node.argument ? evaluate(context, node.argument, scope) : UNDEFINED;
      context.at(node, scope);
      return jump(context, 'return', undefined, value);
    }
    case 'ThrowStatement': {
      const thrown = evaluate(context, node.argument, scope);
      context.at(node, scope);
      return throwValue(context, thrown);
    }
    case 'WhileStatement':
    case 'DoWhileStatement':
    case 'ForStatement':
    case 'ForInStatement':
    case 'ForOfStatement':
      return runLoop(context, node, scope.child(), labels);
    case 'TryStatement':
      return context.refuse(
        'A kernel cannot use `try`: a `throw` ends the whole launch.',
        'Catch the `KernelError` around the call.',
      );
    case 'WithStatement':
      return context.refuse('A kernel cannot use `with`.');
  }
}

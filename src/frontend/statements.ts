import type { Statement, SwitchCase, SwitchStatement, VariableDeclaration } from 'acorn';
import { defineClass } from './classes.ts';
import { evaluateEffects, evaluateTest } from './conditions.ts';
import type { Context, JumpTarget } from './context.ts';
import { block, branch, dispatch, type Exit, leave } from './control.ts';
import { runCounted } from './counted-loops.ts';
import { runEach } from './each-loops.ts';
import { evaluate, makeClosure } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { concatenate, equals } from './operators.ts';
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
function targeted(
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

function breakable(context: Context, inside: (exit: Exit) => void): void {
  targeted(context, { kind: 'break', labels: [], bare: true }, inside);
}

/** Runs the body of a loop once. */
export function runRound(context: Context, body: Statement, scope: Scope, labels: readonly string[]): void {
  targeted(context, { kind: 'continue', labels, bare: true }, () => run(context, body, scope));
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

/** True if control plainly cannot pass the end of these statements. */
function endsAbruptly(nodes: readonly Statement[]): boolean {
  const last = nodes.at(-1);
  if (last?.type === 'BlockStatement') return endsAbruptly(last.body);
  return /^(Break|Continue|Return|Throw)Statement$/.test(last?.type ?? '');
}

/**
 * Cases that fall into one another form a run. Each case of a run starts where a block ends, and its test sits inside
 * those blocks. Runs follow one another, except that the one with `default` holds all the others.
 */
function runSwitch(context: Context, node: SwitchStatement, outer: Scope): void {
  const value = evaluate(context, node.discriminant, outer);
  const scope = outer.child();
  const runs: SwitchCase[][] = [];
  node.cases.forEach((one, n) => {
    if (n === 0 || endsAbruptly(node.cases[n - 1].consequent)) runs.push([]);
    runs.at(-1)!.push(one);
    for (const statement of one.consequent) declare(context, statement, scope);
  });
  const starts = new Map<SwitchCase, Exit>();
  const test = (cases: readonly SwitchCase[]): void => {
    for (const one of cases) {
      if (!one.test) continue;
      const matches = equals(context, value, evaluate(context, one.test, scope));
      branch(context, matches, () => leave(context, starts.get(one)!));
    }
  };
  const enter = (cases: readonly SwitchCase[], choose: () => void): void => {
    if (cases.length === 0) return choose();
    // Empty cases share the start of the next.
    const first = cases.findLastIndex((one, n) => n < cases.length - 1 && one.consequent.length > 0) + 1;
    block(context, (start) => {
      for (const one of cases.slice(first)) starts.set(one, start);
      enter(cases.slice(0, first), choose);
    });
    for (const statement of cases.at(-1)!.consequent) run(context, statement, scope);
  };
  const otherwise = node.cases.find((one) => !one.test);
  const last = runs.find((cases) => otherwise && cases.includes(otherwise)) ?? [];
  breakable(context, (end) =>
    enter(last, () => {
      for (const cases of runs) {
        if (cases === last) test(cases);
        else {
          block(context, (next) => {
            enter(cases, () => {
              test(cases);
              leave(context, next);
            });
            leave(context, end);
          });
        }
      }
      leave(context, otherwise ? starts.get(otherwise)! : end);
    }),
  );
}

function throwValue(context: Context, thrown: Known): void {
  const { parts, holes } = concatenate(thrown);
  const open = holes.findIndex((hole) => hole.kind !== 'scalar');
  if (open < 0) {
    if (holes.length > LIMITS.thrownValues)
      context.refuse(`A message can show at most ${LIMITS.thrownValues} values.`);
    context.fail(
      parts,
      holes.flatMap((hole) => (hole.kind === 'scalar' ? hole.value : [])),
    );
  }
  const withHole = (filler: Known): Known =>
    concatenate(
      ...parts.flatMap((part, n) => [
        text(part),
        ...holes.slice(n, n + 1).map((hole) => (n === open ? filler : hole)),
      ]),
    );
  dispatch(context, holes[open], (one) =>
    throwValue(context, withHole(one.kind === 'scalar' || one.kind === 'text' ? one : text(describe(one)))),
  );
}

export function run(context: Context, node: Statement, scope: Scope, labels: readonly string[] = []): void {
  context.at(node, scope);
  switch (node.type) {
    case 'ExpressionStatement':
      return evaluateEffects(context, node.expression, scope);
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
      const condition = evaluateTest(context, node.test, scope);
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
      return breakable(context, (end) => runCounted(context, node, scope, labels, end));
    case 'ForInStatement':
    case 'ForOfStatement':
      return breakable(context, () => runEach(context, node, scope, labels));
    case 'TryStatement':
      return context.refuse(
        'A kernel cannot use `try`: a `throw` ends the whole launch.',
        'Catch the `KernelError` around the call.',
      );
    case 'WithStatement':
      return context.refuse('A kernel cannot use `with`.');
  }
}

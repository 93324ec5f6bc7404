/** Every kind of loop, the parallel ones too. */
import type {
  DoWhileStatement,
  Expression,
  ForInStatement,
  ForOfStatement,
  ForStatement,
  Node,
  WhileStatement,
} from 'acorn';
import { parameterLike } from '../ir/builder.ts';
import { constant, numberOf } from '../ir/constants.ts';
import { parameter, type Value } from '../ir/nodes.ts';
import { size, some } from '../ir/walk.ts';
import { lengthOf } from './arrays.ts';
import { entriesOf } from './builtins.ts';
import type { Context } from './context.ts';
import { attempt, block, branch, dispatch, type Exit, leave, repeat, rounds } from './control.ts';
import { evaluate, labelOf } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { getMember } from './members.ts';
import { refuseString, toNumber, truthy } from './operators.ts';
import { bindPattern } from './patterns.ts';
import { forkRandom } from './random.ts';
import { namesIn, type Scope, summarise } from './scope.ts';
import { declare, run, targeted } from './statements.ts';
import {
  describe,
  type Known,
  listLength,
  literal,
  type Range,
  scalar,
  type Single,
  text,
} from './values.ts';

type Counted = ForStatement | WhileStatement | DoWhileStatement;
type Each = ForOfStatement | ForInStatement;

/** A loop of up to this many rounds is unrolled, if the copies come to no more than this many statements. */
const UNROLL = { rounds: 9, statements: 300 };

function runRound(context: Context, node: Counted | Each, scope: Scope, labels: readonly string[]): void {
  targeted(context, { kind: 'continue', labels, bare: true }, () => run(context, node.body, scope));
}

/** The counter of `for (let k = a; k < b; k++)` and its like, and how many rounds it makes if that is fixed. */
function countRounds(
  context: Context,
  node: Counted,
  scope: Scope,
): { name: string; count: number } | undefined {
  if (
    node.type !== 'ForStatement' ||
    node.test?.type !== 'BinaryExpression' ||
    node.update?.type !== 'UpdateExpression'
  )
    return undefined;
  const [name] = namesIn(node.update.argument);
  const { left, right, operator } = node.test;
  const isPlain = (one: Node): boolean =>
    /^[\w$.#+*\-\s]+$/.test(labelOf(one, scope)) && summarise(one).assigned.size === 0;
  if (
    left.type !== 'Identifier' ||
    left.name !== name ||
    !isPlain(right) ||
    summarise(node.body).assigned.has(name)
  )
    return undefined;
  let ends: (number | undefined)[] = [];
  const read = (one: Expression): number | undefined => {
    const value = evaluate(context, one, scope);
    return value.kind === 'scalar' ? numberOf(value.value) : undefined;
  };
  attempt(
    context,
    () => (ends = [read(left), read(right)]),
    () => false,
  );
  const [from, to] = ends;
  if (
    from === undefined ||
    to === undefined ||
    !operator.startsWith(node.update.operator === '++' ? '<' : '>')
  )
    return undefined;
  return { name, count: Math.ceil(Math.abs(to - from)) + (operator.endsWith('=') ? 1 : 0) };
}

function runCounted(
  context: Context,
  node: Counted,
  outer: Scope,
  labels: readonly string[],
  end: Exit,
): never {
  let scope = outer;
  const init = node.type === 'ForStatement' ? node.init : undefined;
  if (init?.type === 'VariableDeclaration') {
    declare(context, init, scope);
    run(context, init, scope);
  } else if (init) evaluate(context, init, scope);
  const test = (): void => {
    if (node.test)
      branch(
        context,
        truthy(context, evaluate(context, node.test, scope)),
        () => {},
        () => leave(context, end),
      );
  };
  const round = (beforeUpdate?: () => void): void => {
    if (node.type !== 'DoWhileStatement') test();
    runRound(context, node, scope, labels);
    beforeUpdate?.();
    if (node.type === 'DoWhileStatement') test();
    else if (node.type === 'ForStatement' && node.update) evaluate(context, node.update, scope);
  };
  /** A closure made in one round keeps that round's variables. */
  const copyScope = (): void => {
    const copy = scope.parent!.child();
    for (const [name, cell] of scope.cells)
      copy.cells.set(name, context.state.cell(name, context.state.read(cell)));
    for (const name of scope.constants) copy.constants.add(name);
    scope = copy;
  };

  const fixed = countRounds(context, node, scope);
  const { rolled } = context.frame.path;
  const forced = context.lessons.unrolled.has(node);
  if (
    fixed &&
    (forced ? fixed.count <= LIMITS.listLength : fixed.count <= UNROLL.rounds && !rolled.has(node))
  ) {
    const all = (): void => {
      for (
        let n = 0;
        n < fixed.count && (forced || context.builder.count - start <= 4 * UNROLL.statements);
        n++
      )
        round(copyScope);
      complete = context.builder.count - start <= 4 * UNROLL.statements;
    };
    const start = context.builder.count;
    let complete = true;
    const small = attempt(
      context,
      all,
      (body) =>
        forced ||
        (complete && size(body) <= UNROLL.statements && !some(body, (one) => one.kind === 'parallel')),
    );
    if (!small) [scope] = [outer, rolled.add(node)];
  }
  return repeat(context, node, scope, [], () => {
    const counter =
      fixed && fixed.count <= LIMITS.listLength ? context.state.read(scope.find(fixed.name)!) : undefined;
    const depth = context.counters.length;
    if (counter?.kind === 'scalar') context.counters.push({ node, counter: counter.value });
    try {
      round();
    } finally {
      context.counters.length = depth;
    }
  });
}

function countUp(
  context: Context,
  node: Node,
  scope: Scope,
  from: Value,
  to: Value,
  round: (index: Value) => void,
): void {
  const { builder, state } = context;
  const counter = state.cell('index', scalar(from));
  block(context, (end) =>
    repeat(context, node, scope, [counter], () => {
      const index = toNumber(context, state.read(counter));
      branch(
        context,
        builder.op('lt', [index, to]),
        () => {},
        () => leave(context, end),
      );
      round(index);
      state.write(counter, scalar(builder.math('add', index, 1)));
    }),
  );
}

function runRange(
  context: Context,
  node: Each,
  scope: Scope,
  range: Range,
  visit: (item: Known) => void,
): void {
  const { builder, loops, frame, span } = context;
  const item = (indices: readonly Value[]): Known =>
    indices.length === 1 ? scalar(indices[0]) : context.list(indices.map(scalar));
  const serially = (indices: readonly Value[]): void => {
    const at = indices.length;
    if (at === range.to.length) return visit(item(indices));
    // Each level of the nest needs syntax of its own to remember what it carries by.
    countUp(
      context,
      [node, node.right, node.left][range.to.length - 1 - at],
      scope,
      range.from[at],
      range.to[at],
      (index) => serially([...indices, index]),
    );
  };
  if (range.role === 'serial') return serially([]);

  const nested =
    loops.length > 1 || (loops.length === 1 && (loops[0] !== 'groups' || range.role === 'groups'));
  const iterate = nested ? undefined : forkRandom(context);
  loops.push(nested ? 'serial' : range.role);
  frame.targets.push({ kind: 'break', labels: [], bare: true, exit: undefined, loops: loops.length });
  try {
    if (!iterate) return serially([]);
    const names = namesIn(node.left);
    const indices = range.to.map((_, n) => parameter('number', names[n]));
    const { body, parameters, initial, conclude } = rounds(context, node, scope, [], () =>
      iterate(indices, () => visit(item(indices))),
    );
    const results = parameters.map(parameterLike);
    builder.emit({
      kind: 'parallel',
      role: range.role,
      indices,
      parameters,
      results,
      body,
      args: [...range.from, ...range.to, ...initial],
      span,
    });
    conclude(results);
  } finally {
    loops.pop();
    frame.targets.pop();
  }
}

function runEach(context: Context, node: Each, outer: Scope, labels: readonly string[]): void {
  const visit = (item: Known): void => {
    const scope = outer.child();
    if (node.left.type === 'VariableDeclaration') declare(context, node.left, scope);
    const isDeclared = node.left.type === 'VariableDeclaration';
    bindPattern(
      context,
      node.left.type === 'VariableDeclaration' ? node.left.declarations[0].id : node.left,
      scope,
      item,
      isDeclared,
    );
    runRound(context, node, scope, labels);
  };
  const over = (source: Single): void => {
    if (source.kind === 'text') refuseString(context);
    if (node.type === 'ForInStatement') {
      if (lengthOf(context, source))
        context.refuse('`for...in` gives the indices of an array as strings.', 'Use `for...of`.');
      return entriesOf(context, source).forEach(([name]) => visit(text(name)));
    }
    if (source.kind === 'range') return runRange(context, node, outer, source, visit);
    const at = (index: Known): void => visit(getMember(context, source, index, labelOf(node.right, outer)));
    const [count, length] = [listLength(source), lengthOf(context, source)];
    if (!length)
      context.mistake(`A loop can run over \`parallel(...)\` or an array, but this is ${describe(source)}.`);
    if (count === undefined) countUp(context, node, outer, constant(0), length, (index) => at(scalar(index)));
    else for (let n = 0; n < count; n++) at(literal(n));
  };
  const source = evaluate(context, node.right, outer);
  context.at(node.right, outer);
  dispatch(context, source, over);
}

export function runLoop(
  context: Context,
  node: Counted | Each,
  scope: Scope,
  labels: readonly string[],
): void {
  targeted(context, { kind: 'break', labels: [], bare: true }, (end) =>
    node.type === 'ForOfStatement' || node.type === 'ForInStatement'
      ? runEach(context, node, scope, labels)
      : runCounted(context, node, scope, labels, end),
  );
}

/** `for...of` and `for...in`, the parallel loops too. */
import type { Node } from 'acorn';
import { parameterLike } from '../ir/builder.ts';
import { constant, numberOf } from '../ir/constants.ts';
import { parameter, type Value } from '../ir/nodes.ts';
import { lengthOf, stopIfNoItem } from './arrays.ts';
import type { Context } from './context.ts';
import { block, branch, dispatch, leave } from './control.ts';
import { evaluate, labelOf } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { eachEntry, getMember } from './members.ts';
import { refuseString, toNumber } from './operators.ts';
import { bindPattern, consume } from './patterns.ts';
import { forkRandom } from './random.ts';
import { repeat, rounds } from './rounds.ts';
import { namesIn, type Scope } from './scope.ts';
import { declare, runRound } from './statements.ts';
import { UNROLLING, unroll } from './unrolling.ts';
import {
  describe,
  type Each,
  type Known,
  listLength,
  literal,
  type Range,
  scalar,
  type Single,
  text,
  whyMissing,
} from './values.ts';

function countUp(
  context: Context,
  node: Node,
  scope: Scope,
  from: Value,
  to: () => Value,
  round: (index: Value) => void,
): void {
  const { builder, state } = context;
  const counter = state.cell('index', scalar(from));
  block(context, (end) =>
    repeat(context, node, scope, [counter], () => {
      const index = toNumber(context, state.read(counter));
      branch(
        context,
        builder.op('lt', [index, to()]),
        () => {},
        () => leave(context, end),
      );
      round(index);
      state.write(counter, scalar(builder.math('add', index, 1)));
    }),
  );
}

export function runParallel(
  context: Context,
  node: Each,
  scope: Scope,
  range: Pick<Range, 'from' | 'to'>,
  role: 'parallel' | 'groups',
  visit: (indices: readonly Value[]) => void,
  isHidden = false,
): void {
  const { builder, loops, frame, span, iteration } = context;
  const serially = (indices: readonly Value[]): void => {
    const at = indices.length;
    if (at === range.to.length) return visit(indices);
    // Each level of the nest needs syntax of its own to remember what it carries by.
    countUp(
      context,
      [node, node.right, node.left][range.to.length - 1 - at],
      scope,
      range.from[at],
      () => range.to[at],
      (index) => serially([...indices, index]),
    );
  };
  const nested = loops.length > 1 || (loops.length === 1 && (loops[0] !== 'groups' || role === 'groups'));
  const iterate = nested ? undefined : forkRandom(context);
  loops.push(nested ? 'serial' : role);
  frame.targets.push({ kind: 'break', labels: [], bare: true, exit: undefined, loops: loops.length });
  try {
    if (!iterate) return serially([]);
    const names = namesIn(node.left);
    const indices = range.to.map((_, n) => parameter('number', names[n]));
    context.iteration = { indices, start: context.state.now().time, outer: iteration };
    const { body, parameters, initial, conclude } = rounds(context, node, scope, [], () =>
      iterate(indices, () => visit(indices)),
    );
    const results = parameters.map(parameterLike);
    builder.emit({
      kind: 'parallel',
      role,
      ...(isHidden && { isHidden }),
      indices,
      parameters,
      results,
      body,
      args: [...range.from, ...range.to, ...initial],
      span,
    });
    conclude(results);
  } finally {
    context.iteration = iteration;
    loops.pop();
    frame.targets.pop();
  }
}

function runRange(
  context: Context,
  node: Each,
  scope: Scope,
  range: Range,
  visit: (item: Known) => void,
): void {
  const { loops, chores } = context;
  const depth = loops.length;
  const visitItem = (indices: readonly Value[]): void =>
    visit(indices.length === 1 ? scalar(indices[0]) : context.list(indices.map(scalar)));
  if (range.walk) range.walk(node, scope, visitItem);
  else runParallel(context, node, scope, range, range.role as 'parallel' | 'groups', visitItem);
  if (depth > 0) return;
  for (const chore of chores.afterLoop.values()) chore();
  chores.afterLoop.clear();
}

export function runEach(context: Context, node: Each, outer: Scope, labels: readonly string[]): void {
  const visit = (item: Known): void => {
    const scope = outer.child();
    const { left } = node;
    if (left.type === 'VariableDeclaration') {
      declare(context, left, scope);
      bindPattern(context, left.declarations[0].id, scope, item, true);
    } else bindPattern(context, left, scope, item, false);
    runRound(context, node.body, scope, labels);
  };
  /** A list is unrolled if it can be, because its items are separate values. */
  const walk = (length: () => Value, isList: boolean, itemAt: (index: Known) => Known): void => {
    const count = numberOf(length()) ?? Infinity;
    const round = (n: number): void => visit(itemAt(literal(n)));
    if (isList && count <= LIMITS.listLength && unroll(context, node, count, UNROLLING.needed, round)) return;
    countUp(context, node, outer, constant(0), length, (index) => visit(itemAt(scalar(index))));
  };
  const over = (source: Single): void => {
    if (source.kind === 'text') refuseString(context);
    if (node.type === 'ForInStatement') {
      if (source.kind === 'range' || lengthOf(context, source))
        context.refuse('`for...in` gives the keys of an object, as strings.', 'Use `for...of`.');
      return eachEntry(context, source, (name) => visit(text(name)));
    }
    if (source.kind === 'range') {
      consume(context, source);
      return source.step
        ? walk(() => source.to[0], source.unrolls!, source.step)
        : runRange(context, node, outer, source, visit);
    }
    const length = lengthOf(context, source);
    if (!length) {
      stopIfNoItem(context, source);
      context.mistake(
        `A loop can run over \`parallel(...)\` or an array, but this is ${describe(source)}.`,
        whyMissing(source) ?? 'To count, write `for (const i of parallel(n))`. Keep data in typed arrays.',
      );
    }
    const label = labelOf(node.right, outer);
    // A device list may grow while it is walked.
    walk(
      () => lengthOf(context, source)!,
      listLength(source) !== undefined,
      (index) => getMember(context, source, index, label),
    );
  };
  const source = evaluate(context, node.right, outer);
  context.at(node.right, outer);
  dispatch(context, source, over);
}

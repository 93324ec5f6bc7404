/** `for`, `while` and `do`. */
import type { DoWhileStatement, ForStatement, WhileStatement } from 'acorn';
import { FALSE, TRUE } from '../ir/constants.ts';
import { evaluateTest } from './conditions.ts';
import type { Context } from './context.ts';
import { attempt, branch, type Exit, leave } from './control.ts';
import { evaluate } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { repeat } from './rounds.ts';
import { type Scope, summarise } from './scope.ts';
import { declare, run, runRound } from './statements.ts';
import { UNROLLING, unroll } from './unrolling.ts';

type Counted = ForStatement | WhileStatement | DoWhileStatement;

/** A loop of up to this many rounds is unrolled if it is small. */
const FEW_ROUNDS = 9;

/**
 * Runs the head of a `for` without its body, and forgets that it did. Gives the number of rounds, Infinity if there
 * are more than `most`, or undefined if that is not fixed. This is only a forecast: the body may change the test.
 */
function countRounds(context: Context, node: Counted, scope: Scope, most: number): number | undefined {
  if (node.type !== 'ForStatement' || !node.test || !node.update) return undefined;
  const { test, update, body } = node;
  const counters = [...summarise(update).assigned];
  if (counters.length === 0 || counters.some((name) => summarise(body).assigned.has(name))) return undefined;
  let count: number | undefined;
  const rehearse = (): void => {
    for (let n = 0; n <= most; n++) {
      const goesOn = evaluateTest(context, test, scope);
      if (goesOn === FALSE) count = n;
      if (goesOn !== TRUE) return;
      evaluate(context, update, scope);
    }
    count = Infinity;
  };
  attempt(context, rehearse, () => false);
  return count;
}

/** A closure made in one round keeps that round's variables, so the next round gets its own. */
function renew({ state }: Context, scope: Scope): Scope {
  const copy = scope.parent!.child();
  for (const [name, cell] of scope.cells) copy.cells.set(name, state.cell(name, state.read(cell)));
  for (const name of scope.constants) copy.constants.add(name);
  return copy;
}

export function runCounted(
  context: Context,
  node: Counted,
  outer: Scope,
  labels: readonly string[],
  end: Exit,
): never {
  const { init, update } = node.type === 'ForStatement' ? node : { init: undefined, update: undefined };
  let head = outer.child();
  if (init?.type === 'VariableDeclaration') {
    declare(context, init, head);
    run(context, init, head);
    head = renew(context, head);
  } else if (init) evaluate(context, init, head);

  const test = (scope: Scope): void => {
    if (!node.test) return;
    const goesOn = evaluateTest(context, node.test, scope);
    branch(
      context,
      goesOn,
      () => {},
      () => leave(context, end),
    );
  };
  const site = context.frame.path.site.at(node);
  const count = countRounds(context, node, head, site.unrolled ? LIMITS.listLength : FEW_ROUNDS);
  let scope = head;
  if (count !== undefined && count !== Infinity) {
    const round = (): void => {
      test(scope);
      runRound(context, node.body, scope, labels);
      scope = renew(context, scope);
      evaluate(context, update!, scope);
    };
    if (!unroll(context, node, count, site.unrolled ? UNROLLING.needed : UNROLLING.cheap, round))
      scope = head;
    // If the forecast held, this test leaves. Otherwise the rounds that remain follow as a loop.
    else if (countRounds(context, node, scope, 0) === 0) test(scope);
  }

  const { counters } = context;
  const depth = counters.length;
  return repeat(context, node, scope, [], () => {
    for (const name of count === undefined ? [] : summarise(update!).assigned) {
      const cell = scope.find(name);
      const counter = cell && context.state.read(cell);
      if (counter?.kind === 'scalar') counters.push({ site, counter: counter.value });
    }
    try {
      if (node.type !== 'DoWhileStatement') test(scope);
      runRound(context, node.body, scope, labels);
      if (node.type === 'DoWhileStatement') test(scope);
      if (update) evaluate(context, update, scope);
    } finally {
      counters.length = depth;
    }
  });
}

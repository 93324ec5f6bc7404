import type { Node } from 'acorn';
import { costOf } from '../ir/cost.ts';
import type { Statement } from '../ir/nodes.ts';
import { ELEMENTS } from '../ir/types.ts';
import { some } from '../ir/walk.ts';
import type { Context } from './context.ts';
import { attempt } from './control.ts';

export interface Allowance {
  /** The most statements that all the copies may make, before any is simplified away. */
  readonly statements: number;
  /** Whether the body may hold a parallel loop. */
  readonly parallel: boolean;
}

export const UNROLLING = {
  /** For a loop of a few rounds, where unrolling only saves time. */
  cheap: { statements: 400, parallel: false },
  /** For a loop that picks from a list, where a rolled one must choose among all its items at run time. */
  needed: { statements: 10_000, parallel: true },
} satisfies Record<string, Allowance>;

/**
 * Two kinds of loop gain more, and so may be larger. The rounds of one over a pixel's channels share their loads, and
 * those of one over a cell's neighbours know which tile each is in.
 */
const GAINFUL_STATEMENTS = 2400;

/** Copies of an inner loop cost the C compiler much and save little, so there are no more than this. */
const NESTED_ROUNDS = 4;

const isLoop = ({ kind }: Statement): boolean => kind === 'loop';

function isOverChannels(count: number, round: readonly Statement[]): boolean {
  const readsBytes = some(round, (one) => one.kind === 'load' && ELEMENTS[one.memory.element].bytes === 1);
  return (
    (count === 3 || count === 4) &&
    readsBytes &&
    !some(round, (one) => one.kind === 'loop' || costOf(one) > 12)
  );
}

/** Builds each round of a loop in turn. Gives false, having done nothing, if that takes more than the allowance. */
export function unroll(
  context: Context,
  node: Node,
  count: number,
  allowance: Allowance,
  round: (n: number) => void,
): boolean {
  const { builder } = context;
  const { rolled } = context.frame.path;
  if (rolled.has(node)) return false;
  const [start, { neighbours }] = [builder.count, context];
  let fits = true;
  let { statements } = allowance;
  const all = (): void => {
    for (let n = 0; n < count && fits; n++) {
      round(n);
      if (n === 0 && (context.neighbours > neighbours || isOverChannels(count, builder.body)))
        statements = Math.max(statements, GAINFUL_STATEMENTS);
      if (n === 0 && allowance === UNROLLING.cheap && count > NESTED_ROUNDS && some(builder.body, isLoop))
        statements = 0;
      // The rounds so far foretell the rest.
      fits = n === count - 1 || ((builder.count - start) * count) / (n + 1) <= statements;
    }
  };
  const done = attempt(
    context,
    all,
    (body) => fits && (allowance.parallel || !some(body, (one) => one.kind === 'parallel')),
  );
  if (!done) rolled.add(node);
  return done;
}

import type { Node } from 'acorn';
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
  const start = builder.count;
  let fits = true;
  const all = (): void => {
    for (let n = 0; n < count && fits; n++) {
      round(n);
      // The rounds so far foretell the rest.
      fits = n === count - 1 || ((builder.count - start) * count) / (n + 1) <= allowance.statements;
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

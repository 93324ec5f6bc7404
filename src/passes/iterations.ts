/** Gives each check and each `fail` the indices of the parallel loops around it, so that a fault can name them. In place. */
import type { Program, Statement, Value } from '../ir/nodes.ts';
import { bodiesOf } from '../ir/walk.ts';

function visit(body: readonly Statement[], iteration: readonly Value[]): void {
  for (const statement of body) {
    if (statement.kind === 'index' || statement.kind === 'fail') statement.args.push(...iteration);
    const inside =
      statement.kind === 'parallel' && !statement.isHidden ? [...iteration, ...statement.indices] : iteration;
    for (const inner of bodiesOf(statement)) visit(inner, inside);
  }
}

export function nameIterations(program: Program): Program {
  visit(program.body, []);
  return program;
}

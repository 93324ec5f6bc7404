/**
 * In `out[n++] = v` the sum is made before the index is checked. Moved behind the check, it is known to be no more than
 * the array's length, so that a count which starts anywhere still fits 32 bits. Changes the program in place.
 */
import type { Program, Statement } from '../ir/nodes.ts';
import { bodiesOf, some, walk } from '../ir/walk.ts';

/** The value that is stored lies between the two, and is seldom longer than this. */
const REACH = 32;

function delayIn(body: Statement[]): void {
  for (let at = body.length - 2; at >= 0; at--) {
    const sum = body[at];
    if (sum.kind !== 'operation' || sum.op !== 'add') continue;
    const [count, step] = sum.args;
    if (count.kind !== 'parameter' || step.kind !== 'constant') continue;
    for (let later = at + 1; later < Math.min(body.length, at + REACH); later++) {
      const one = body[later];
      if (some([one], ({ args }) => args.includes(sum))) break;
      if (one.kind !== 'index' || one.args[0] !== count) continue;
      body.splice(later, 0, ...body.splice(at, 1));
      break;
    }
  }
}

export function delayIncrements(program: Program): Program {
  walk(program.body, (statement) => statement.kind !== 'operation' && bodiesOf(statement).forEach(delayIn));
  return program;
}

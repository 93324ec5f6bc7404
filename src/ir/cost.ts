import type { Statement } from './nodes.ts';
import { MATH_FUNCTIONS, type Op } from './ops.ts';
import { is64 } from './types.ts';

const COSTS = new Map<Op, number>([
  ...MATH_FUNCTIONS.map((op): [Op, number] => [op, 30]),
  ['pow', 50],
  // More than any pass runs ahead of its condition, where the sampler may be none.
  ['texel', 100],
  ['rem', 12],
  ['div', 6],
  ['quotient', 8],
  ['sqrt', 8],
  ['rsqrt', 5],
  ['reinterpret', 0],
  ['not', 0],
]);

/** Roughly how many simple instructions a statement is worth, without what it holds. */
export function costOf(statement: Statement): number {
  switch (statement.kind) {
    case 'operation':
      return (COSTS.get(statement.op) ?? 1) * (is64(statement.type) ? 2 : 1);
    case 'call':
      return 100;
    case 'load':
    case 'store':
      return 2;
    case 'update':
      return 5;
    default:
      return 1;
  }
}

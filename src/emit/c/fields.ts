/** Finds the strided loads that read fields of the same records, as of `x`, `y` and `z`, so that they can share registers. */
import { splitIndex } from '../../ir/constants.ts';
import { exitsOf } from '../../ir/counted.ts';
import { type Load, rootOf, type Statement } from '../../ir/nodes.ts';
import { some } from '../../ir/walk.ts';

/** How many statements are searched, which keeps the time for a long body linear. */
const REACH = 200;

/** The load at `at` and the later ones that can be made with it, by rising offset; undefined if there are none. */
export function fieldsAt(
  body: readonly Statement[],
  at: number,
  done: ReadonlySet<Statement>,
): Load[] | undefined {
  const first = body[at];
  if (first.kind !== 'load' || (first.stride ?? 1) === 1) return undefined;
  const { memory, stride, args } = first;
  const offsetOf = (load: Load): number => splitIndex(load.args[0])[1];
  /** True for what may change the array, or be what keeps a later load within it. */
  const isBarrier = (one: Statement): boolean =>
    one.kind === 'index' ||
    one.kind === 'fail' ||
    ('memory' in one && one.kind !== 'load' && rootOf(one.memory) === rootOf(memory));
  const loads = [first];
  for (const one of body.slice(at + 1, at + REACH)) {
    if (one.kind === 'operation') continue;
    if (some([one], isBarrier) || exitsOf([one]).length > 0) break;
    if (one.kind !== 'load' || one.memory !== memory || one.stride !== stride || done.has(one)) continue;
    const isAlike = one.args[1] === args[1] && splitIndex(one.args[0])[0] === splitIndex(args[0])[0];
    if (isAlike && loads.every((other) => Math.abs(offsetOf(other) - offsetOf(one)) < stride!))
      loads.push(one);
  }
  loads.sort((a, b) => offsetOf(a) - offsetOf(b));
  return loads.length > 1 ? loads : undefined;
}

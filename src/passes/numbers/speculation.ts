/**
 * Finds the loads of a small branch that are in range whichever way it goes. Once they are in front of it, the branch
 * only computes, and can become a `select`.
 */
import { isFixed, isOp } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import type { Block, If, Load, Statement, Value } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { some, walk } from '../../ir/walk.ts';
import type { Ranges } from '../ranges/analysis.ts';
import { I32, type Interval } from '../ranges/intervals.ts';

/** A costlier branch would stay one anyway. */
const MOST_COST = 40;
const PLAIN = new Set<Statement['kind']>(['operation', 'index', 'load', 'store', 'if', 'block', 'jump']);

/** A test of the bytes of a text that looks this far past either end can read the byte at that end in their place. */
const REACH = 8;

export interface Speculation {
  readonly load: Load;
  /** The statements of the branch that make the index, short of its check. */
  readonly steps: readonly Statement[];
  /** True if it is in range only once its index is clamped. */
  readonly isClamped: boolean;
}

/** `indices` are those of the open loops. */
export function safeLoads(branch: Block | If, ranges: Ranges, indices: readonly Value[]): Speculation[] {
  const inside = new Set<Statement | Value>();
  let cost = 0;
  if (some([branch], (one) => !inside.add(one) || !PLAIN.has(one.kind) || (cost += costOf(one)) > MOST_COST))
    return [];
  const { math } = ranges;
  /** An interval that owes nothing to any condition. */
  const anywhere = (value: Value, steps: Statement[]): Interval | undefined => {
    if (isFixed(value) || indices.includes(value)) return ranges.of(value);
    if (!isOp(value, 'add', 'sub', 'mul') || steps.length > MOST_COST) return undefined;
    steps.unshift(value);
    const [a, b] = value.args.map((one) => anywhere(one, steps));
    const result =
      a && b && (value.op === 'mul' ? math.mul(a, b) : math.add(a, value.op === 'add' ? b : math.neg(b)));
    return result && ranges.fits(result, I32) ? result : undefined;
  };
  const isTest = branch.kind === 'block' && branch.label.parameters[0]?.type === 'bool';
  const found: Speculation[] = [];
  walk([branch], (load) => {
    const [index] = load.args;
    if (load.kind !== 'load' || index.kind !== 'index' || !isFixed(index.args[1])) return;
    if (
      load.memory.binding === undefined ||
      some([branch], (one) => one.kind === 'store' && one.memory === load.memory)
    )
      return;
    const steps: Statement[] = [];
    const interval = anywhere(index.args[0], steps);
    if (!interval) return;
    const last = math.apply('add', ranges.of(index.args[1]).low, -1);
    const isClamped = !ranges.fits(interval, [0, last]);
    const mayClamp = (): boolean =>
      isTest &&
      ELEMENTS[load.memory.element].bytes === 1 &&
      index.args[1] === load.memory.length &&
      math.host.assume(
        math.apply('le', 0, last),
        ...math.within(interval, [-REACH, math.apply('add', last, REACH)]),
      );
    if (!isClamped || mayClamp())
      found.push({ load, steps: steps.filter((one) => inside.has(one)), isClamped });
  });
  return found;
}

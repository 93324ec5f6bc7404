/**
 * Finds the branches that only spare some arithmetic or a store when no lane needs it. Where lanes need it about as often as not,
 * such a branch is mispredicted and costs more than it saves. So it is also taken for a few vectors after each that needed
 * it: common work then always runs, and rare work is still skipped.
 */
import { isOp } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import type { If, Label, Statement, Value } from '../../ir/nodes.ts';
import { bodiesOf } from '../../ir/walk.ts';

/** A bit for each of the latest vectors that count. */
export const RECENT = 0x3f;

/** About the instructions that fit in the time of a mispredicted branch. */
const MOST_COST = 80;

/** True for cheap work that changes nothing when its mask is empty, as it selects what it assigns or stores by that mask. */
function isHarmless(body: readonly Statement[], end: Label | undefined, lanes: number, mask: Value): boolean {
  let cost = 0;
  for (const one of body) {
    if (one.kind === 'jump') return one.label === end && one.args.length === 0;
    if (one.kind === 'operation') cost += (costOf(one) * one.lanes) / lanes;
    // Only AVX-512's masked stores cost as little as plain ones.
    if (one.kind === 'store' && one.stride === 1 && lanes >= 16 && one.args.at(-1) === mask) continue;
    const isPlain =
      one.kind === 'assign'
        ? one.args.length === 1 && one.variable.lanes > 1
        : one.kind === 'read' ||
          (one.kind === 'operation' && one.op !== 'extract' && one.op !== 'firstActive');
    if (!isPlain || cost > MOST_COST) return false;
  }
  return !end;
}

/** `lanes` is the number in one register. */
export function guardsIn(body: readonly Statement[], lanes: number, found = new Set<If>()): Set<If> {
  body.forEach((one, at) => {
    if (one.kind === 'operation') return;
    for (const inner of bodiesOf(one)) guardsIn(inner, lanes, found);
    if (one.kind !== 'if' || one.usually !== undefined || !isOp(one.args[0], 'any')) return;
    const [[exit], [mask]] = [one.whenFalse, one.args[0].args];
    const isGuard = exit
      ? exit.kind === 'jump' &&
        exit.args.length === 0 &&
        one.whenTrue.length === 0 &&
        isHarmless(body.slice(at + 1), exit.label, lanes, mask)
      : isHarmless(one.whenTrue, undefined, lanes, mask);
    if (isGuard) found.add(one);
  });
  return found;
}

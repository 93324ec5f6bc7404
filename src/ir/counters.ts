/** How a value of a loop follows from its counter. */
import { isOp } from './constants.ts';
import type { Operation, Value } from './nodes.ts';

/** The operations that make a value from the counter and from what is outside, if nothing else goes into it. */
export function stepsTo(
  value: Value,
  counter: Value | undefined,
  inside: ReadonlySet<Value>,
): Operation[] | undefined {
  const needed = new Set([value]);
  for (const one of needed) {
    if (one === counter || !inside.has(one)) continue;
    if (one.kind !== 'operation') return undefined;
    for (const part of one.args) needed.add(part);
  }
  return [...needed]
    .filter((one): one is Operation => one !== counter && inside.has(one))
    .sort((a, b) => a.id - b.id);
}

/** How far an index, made by these steps, moves as the counter goes up by one. NaN unless they only add and subtract it. */
export function slopeOf(index: Value, steps: readonly Operation[], counter: Value): number {
  const slopes = new Map<Value, number>([[counter, 1]]);
  for (const step of steps) {
    const [a, b, c] = step.args.map((one) => slopes.get(one) ?? 0);
    const isLinear = isOp(step, 'add', 'sub') && step.type === 'i32';
    slopes.set(
      step,
      isLinear
        ? a + (step.op === 'add' ? b : -b)
        : [a, b ?? 0, c ?? 0].every((slope) => slope === 0)
          ? 0
          : NaN,
    );
  }
  return slopes.get(index) ?? 0;
}

export const risesByOne = (index: Value, steps: readonly Operation[], counter: Value): boolean =>
  slopeOf(index, steps, counter) === 1;

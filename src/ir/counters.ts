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

/** True if an index, made by these steps, goes up by one as the counter does. */
export function risesByOne(index: Value, steps: readonly Operation[], counter: Value): boolean {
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
  return slopes.get(index) === 1;
}

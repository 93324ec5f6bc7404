/** A live reader for a variable that its script reassigns, made by the debugger in the frame of a caller that can see it. */
import { evaluateInCallers, type Place, readClosure } from './inspector.ts';
import type { Callable } from './locate.ts';
import { attempt } from './positions.ts';

type Accessors = readonly [get: () => unknown, set: (value: unknown) => void];

/** A caller may have another variable of that name, or another activation's. So it is marked, and looked for in the closure. */
function reach(fn: Callable, depth: number, name: string, [get, set]: Accessors): boolean {
  const seen = (): unknown => readClosure(fn)!.scopes[depth].object[name];
  const [value, mark] = [get(), Symbol('mark')];
  if (!Object.is(value, seen())) return false;
  set(mark);
  try {
    return seen() === mark && get() === mark;
  } finally {
    set(value);
  }
}

/** For the variable at this depth of the function's scopes. It takes some 30 ms, and gives undefined if no caller will do. */
export function callerGetter(
  fn: Callable,
  place: Place,
  depth: number,
  name: string,
): (() => unknown) | undefined {
  const found = attempt(() =>
    evaluateInCallers(place.scriptId, `[() => ${name}, ($${name}) => { ${name} = $${name}; }]`),
  );
  return (found as Accessors[] | undefined)?.findLast((one) =>
    attempt(() => reach(fn, depth, name, one)),
  )?.[0];
}

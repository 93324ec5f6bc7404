/** Compiles the maths routines of `std` to machine IR, each when it is first needed. */
import { lowerRoutine } from '../frontend/lower.ts';
import type { Machine } from '../ir/machine.ts';
import { parameter, type Routine } from '../ir/nodes.ts';
import type { Precision } from '../ir/types.ts';
import type { Library } from '../passes/math.ts';
import { lowerNumbers } from '../passes/numbers/lower.ts';
import { simplify } from '../passes/simplify.ts';
import type { Callable } from '../reflect/locate.ts';
import { PORTABLE_ROUTINES, type RoutineName, ROUTINES } from '../std/math/index.ts';
import { SINGLE_ROUTINES } from '../std/math/single.ts';

const libraries = new WeakMap<Machine, Library>();

function makeLibrary(machine: Machine): Library {
  const compiled = new Map<Callable, Routine>();
  const outOfLine = new Map<string, Callable>();
  const routineOf = (fn: Callable, precision: Precision): Routine => {
    if (!compiled.has(fn)) {
      const source = lowerRoutine(fn);
      for (const [name, callee] of source.outOfLine) outOfLine.set(name, callee);
      const parameters = source.parameters.map(() => parameter(precision));
      const free = new Map(source.parameters.map((one, n) => [one, parameters[n]]));
      const program = lowerNumbers(
        simplify({ ...source.program, free: source.parameters }, 'logic'),
        { precision, unchecked: true, machine },
        free,
      );
      compiled.set(fn, { parameters, body: simplify({ ...program, free: parameters }, 'all').body });
    }
    return compiled.get(fn)!;
  };
  const usual = machine.lanes > 1 && !machine.native.has('scale') ? PORTABLE_ROUTINES : ROUTINES;
  const routines = machine.emulatesDoubles
    ? { ...usual, f32: { ...ROUTINES.f32, ...SINGLE_ROUTINES } }
    : usual;
  return {
    inlined: (op, precision) => routineOf(routines[precision][op as RoutineName], precision),
    called: (name) => routineOf(outOfLine.get(name)!, 'f64'),
  };
}

export function libraryFor(machine: Machine): Library {
  if (!libraries.has(machine)) libraries.set(machine, makeLibrary(machine));
  return libraries.get(machine)!;
}

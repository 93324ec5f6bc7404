import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KernelError } from '../../src/diagnostics/errors.ts';
import { openJs } from '../../src/drivers/js/driver.ts';
import { emitJs } from '../../src/emit/js.ts';
import { layOut } from '../../src/emit/layout.ts';
import { constant } from '../../src/ir/constants.ts';
import { HostScope } from '../../src/ir/host.ts';
import { type Memory, newId, type Parallel, parameter, type Statement } from '../../src/ir/nodes.ts';

/** An access to element 0, a new life of the array, or a loop with the steps of each of its iterations. */
type Step = Deed | 'allocate' | { role: Parallel['role']; iterations: Step[][] };
type Deed =
  'load' | 'store 0' | 'store 1' | 'store 257' | 'store 2' | 'add' | 'or' | 'atomic add' | 'atomic read';

const parallel = (...iterations: Step[][]): Step => ({ role: 'parallel', iterations });
const groups = (...iterations: Step[][]): Step => ({ role: 'groups', iterations });

function statementOf(step: Step, memory: Memory, placed: boolean): Statement {
  const value = { id: newId(), type: 'number', lanes: 1 } as const;
  const zero = constant(0);
  if (typeof step === 'object') {
    const index = parameter('number');
    const body = step.iterations.flatMap((steps, n): Statement[] => {
      const chosen: Statement = {
        ...value,
        id: newId(),
        kind: 'operation',
        op: 'eq',
        args: [index, constant(n)],
      };
      const whenTrue = steps.map((inner) => statementOf(inner, memory, placed));
      return [chosen, { kind: 'if', args: [chosen], whenTrue, whenFalse: [] }];
    });
    const args = [zero, constant(step.iterations.length)];
    return { kind: 'parallel', role: step.role, indices: [index], parameters: [], results: [], args, body };
  }
  const span = placed ? { fn: new Function(`'${step}'`) as () => void, start: 25, end: 26 } : undefined;
  if (step === 'allocate') return { kind: 'allocate', memory, args: [] };
  if (step === 'load') return { ...value, kind: 'load', memory, args: [zero], span };
  if (step.startsWith('store'))
    return { kind: 'store', memory, args: [zero, constant(Number(step.slice(6)))], span };
  const op = step.replace('atomic ', '') as 'add' | 'or' | 'read';
  const args = op === 'read' ? [zero] : [zero, constant(1)];
  return { ...value, kind: 'update', memory, op, atomic: op !== step, args, span };
}

function raceOf(steps: Step[], binding: number | undefined, placed = false): KernelError | undefined {
  const memory: Memory = { id: newId(), name: 'a', element: 'u8', length: constant(1), binding };
  const body = steps.map((step) => statementOf(step, memory, placed));
  const program = { body, host: new HostScope(), routines: new Map() };
  const layout = layOut(program);
  try {
    openJs().load(layout.artifact(emitJs(program, layout)), () => {})(
      new Float64Array(32),
      new Uint8Array(1),
    );
    return undefined;
  } catch (error) {
    if (error instanceof KernelError) return error;
    throw error;
  }
}

test('a race names the element, both iterations and both lines', () => {
  const race = raceOf(
    [groups([parallel([], [])], [], [parallel([], ['load'], [])], [], ['store 1'])],
    0,
    true,
  )!;
  expect(race.reason).toBe('Race on `a[0]`: iteration 4 stores it, and iteration 2 reads it.');
  expect(race.message).toMatch(/at .*\n.*store 1[^]*and at .*\n.*load/);
  expect([race.array, race.index, race.iteration]).toEqual(['a', 0, [4]]);
  expect(raceOf([groups([], [parallel([], ['add'], ['or'])])], 0)!.reason).toBe(
    'Race on `a[0]`: iteration (1, 2) updates it, and iteration (1, 1) updates it with a different operator.',
  );
});

test('an array is shared only below where it is made', () => {
  const group: Step[] = ['allocate', parallel(['store 1'], []), parallel(['load'], ['load'])];
  const race = (...last: Step[]) => raceOf([groups([...group, ...last])], undefined);
  expect(race()).toBeUndefined();
  expect(race(parallel(['store 2'], ['load']))).toBeDefined();
  expect(raceOf([groups(group, group.slice(0, 2))], undefined)).toBeUndefined();
});

interface Event {
  readonly deed: Deed;
  readonly changed: boolean;
  readonly value: number;
  /** The loops that may run at once, each with the iteration. */
  readonly path: readonly (readonly [object, number])[];
}

/** The definition of a race, pair by pair. */
function hasRace(program: Step[]): boolean {
  const events: Event[] = [];
  const cell = new Uint8Array(1);
  const run = (steps: Step[], path: Event['path'], serial: boolean): void => {
    for (const step of steps) {
      if (typeof step === 'object') {
        step.iterations.forEach((inner, n) =>
          run(inner, serial ? path : [...path, [step, n]], serial || step.role !== 'groups'),
        );
        continue;
      }
      const before = cell[0];
      if (step.startsWith('store')) cell[0] = Number(step.slice(6));
      else if (step.endsWith('add')) cell[0]++;
      else if (step === 'or') cell[0] |= 1;
      events.push({ deed: step as Deed, changed: cell[0] !== before, value: cell[0], path });
    }
  };
  run(program, [], false);

  const concurrent = (a: Event, b: Event): boolean =>
    a.path.some(([loop, n], depth) => b.path[depth]?.[0] === loop && b.path[depth][1] !== n);
  const stores = ({ deed }: Event): boolean => deed.startsWith('store');
  const reads = ({ deed }: Event): boolean => deed === 'load' || deed === 'atomic read';
  const conflict = (a: Event, b: Event): boolean => {
    if (stores(a) && stores(b)) return a.value !== b.value;
    if (stores(a) && reads(b)) {
      const last = Math.max(events.indexOf(a), events.indexOf(b));
      return events.some(
        (c, n) =>
          n <= last &&
          stores(c) &&
          c.changed &&
          (concurrent(c, b) || (n < last && events[last] === a && concurrent(c, a))),
      );
    }
    if (stores(a)) return true;
    if (reads(a) || stores(b)) return false;
    return b.deed === 'load' || (a.deed === 'add' && b.deed === 'or');
  };
  return events.some((a) => events.some((b) => concurrent(a, b) && conflict(a, b)));
}

test('races are found exactly where the definition has them', () => {
  const deeds: Deed[] = [
    'load',
    'store 0',
    'store 1',
    'store 257',
    'store 2',
    'add',
    'or',
    'atomic add',
    'atomic read',
  ];
  const steps = (allowed: Deed[], depth: number): fc.Arbitrary<Step[]> => {
    const deed = fc.constantFrom(...allowed);
    if (depth === 0) return fc.array(deed, { maxLength: 2 });
    const iterations = fc.array(steps(allowed, depth - 1), { maxLength: 3 });
    return fc.array(fc.oneof(deed, fc.record({ role: fc.constantFrom('parallel', 'groups'), iterations })), {
      maxLength: 3,
    });
  };
  const programs = fc.subarray(deeds, { minLength: 2, maxLength: 3 }).chain((allowed) => steps(allowed, 3));
  fc.assert(
    fc.property(programs, (program) => (raceOf(program, 0) !== undefined) === hasRace(program)),
    { seed: 1, numRuns: 2000 },
  );
});

/** `k.check`: runs a kernel on a device and as JavaScript, and compares the two. */
import { ArrayHandle } from '../data/array.ts';
import { Contents, operandOf } from '../data/contents.ts';
import { type Observation, observers } from '../data/observers.ts';
import { read } from '../data/transfers.ts';
import { hold, rivalsOf } from '../device/claims.ts';
import { type Steps, Task } from '../device/task.ts';
import { type Element, ELEMENTS, isBig } from '../ir/types.ts';
import { constructorOf, elementOf, type TypedArray } from '../ir/views.ts';
import { graphsOf } from './checked-graphs.ts';
import { listsAmong } from './checked-lists.ts';
import { treesOf } from './checked-trees.ts';
import { Mirror, withMirrors } from './mirrors.ts';
import { residentsOf } from './paths.ts';
import { hostArrayOf, type Operand, type Runner } from './runner.ts';
import { Staged } from './staging.ts';
import { Whole } from './twins.ts';
import type { Variants } from './variants.ts';

export interface Difference {
  /** Where it is, such as `y[17]` or `result.total`. */
  readonly at: string;
  /** What JavaScript gives. */
  readonly expected: unknown;
  /** What the device gives. */
  readonly actual: unknown;
}

export interface CheckReport {
  readonly ok: boolean;
  /** The first difference, if there is one. */
  readonly difference: Difference | undefined;
  readonly message: string;
}

/** Floats may differ by this much times `1 + |expected|`. */
export const TOLERANCES = { f32: 1e-4, f64: 1e-10 };

type Items = { [index: number]: unknown; length: number };

function copyOf(array: Items): Items {
  const element = elementOf(array);
  return element ? Reflect.construct(constructorOf(element), [array]) : Array.from(array);
}

function firstDifference(
  at: string,
  expected: unknown,
  actual: unknown,
  tolerance: number,
): Difference | undefined {
  if (expected === actual || Object.is(expected, actual)) return undefined;
  if (typeof expected === 'number' && typeof actual === 'number') {
    return Number.isFinite(expected) && Math.abs(expected - actual) <= tolerance * (1 + Math.abs(expected))
      ? undefined
      : { at, expected, actual };
  }
  if (expected instanceof Whole && actual instanceof Whole)
    return firstDifference(at, expected.value, actual.value, 0);
  if (typeof expected !== 'object' || typeof actual !== 'object' || !expected || !actual)
    return { at, expected, actual };
  const element = elementOf(expected);
  const indexed = element !== undefined || Array.isArray(expected);
  if (indexed && (expected as Items).length !== (actual as Items).length)
    return { at: `${at}.length`, expected: (expected as Items).length, actual: (actual as Items).length };
  const allowed = element && (ELEMENTS[element].range || isBig(element)) ? 0 : tolerance;
  for (const key of indexed ? (expected as unknown[]).keys() : Object.keys(expected)) {
    const [wanted, found] = [Reflect.get(expected, key), Reflect.get(actual, key)];
    const difference =
      wanted !== found && firstDifference(indexed ? `${at}[${key}]` : `${at}.${key}`, wanted, found, allowed);
    if (difference) return difference;
  }
  return undefined;
}

/** The two sides may round a value to neighbouring f16s. */
const toleranceOf = (element: Element): number => (element === 'f16' ? 2 ** -10 : 0);

/** Reads every device array that the launch reaches, in order with the work so far. */
function readResidents(runner: Runner, args: readonly unknown[]): Map<Contents, Snapshot> {
  const snapshots = new Map<Contents, Snapshot>();
  for (const { array } of residentsOf(runner.compiled.signature, args)) {
    if (!(array instanceof ArrayHandle)) continue;
    const contents = ArrayHandle.require(array);
    if (snapshots.has(contents)) continue;
    const bytes = new Uint8Array(array.byteLength);
    snapshots.set(contents, { array, bytes, reading: read(contents, 0, bytes) });
  }
  return snapshots;
}

interface Snapshot {
  readonly array: ArrayHandle;
  readonly bytes: Uint8Array;
  readonly reading: Task<void>;
}

/** The device runs on copies. The function runs on copies of device arrays, and on host arrays that are then put back. */
function* observe(
  runner: Runner,
  operands: readonly Operand[],
  fn: (...args: unknown[]) => unknown,
  args: readonly unknown[],
  rivals: readonly Task[],
): Steps<[actual: Observation[], expected: Observation[]]> {
  const inputs = runner.exchange.slice();
  const snapshots = readResidents(runner, args);
  const graphs = [
    ...graphsOf(runner.compiled.signature, operands, args),
    ...treesOf(runner.compiled.signature, args),
  ];
  for (const { reading } of snapshots.values()) yield* reading.result();
  yield* rivals;
  for (const graph of graphs) yield* graph.prepare();
  const spares = new Map([...snapshots].map(([contents, { bytes }]) => [contents, bytes.slice()]));
  const copies = operands.map((operand) => {
    const standIn = graphs.map((graph) => graph.standInFor(operand)).find(Boolean);
    if (standIn) return standIn;
    if (operand instanceof Contents) return operandOf(operand.engine, operand.codec, spares.get(operand)!);
    if (operand instanceof Staged) operand.refresh();
    return copyOf(hostArrayOf(operand)) as TypedArray;
  });
  const lists = listsAmong(operands);
  let result: unknown;
  try {
    result = yield* runner.start(inputs, copies).result();
    for (const graph of graphs) yield* graph.collect();
  } finally {
    for (const graph of graphs) graph.release();
  }

  const { artifact, signature } = runner.compiled;
  const written = artifact.arrays.flatMap(({ binding, element, written: isWritten }, n) => {
    const { path, part } = signature.bindings[binding];
    const { name, expectation } = path;
    return isWritten && typeof part !== 'number'
      ? {
          name,
          rows: expectation.kind === 'rows',
          tolerance: toleranceOf(element),
          operand: operands[n],
          copy: copies[n],
        }
      : [];
  });
  const arraysOf = (operand: Operand): readonly Items[] =>
    operand instanceof Contents ? [] : operand instanceof Staged ? operand.arrays : [operand];
  const saved = written
    .flatMap(({ operand }) => arraysOf(operand))
    .map((array) => ({ array, before: copyOf(array) }));
  const after = (run: () => unknown, mirrorOf: (contents: Contents) => Mirror): Observation[] => {
    try {
      const value = run();
      const arrays = written.flatMap(({ name, rows, tolerance, operand }): Observation | Observation[] => {
        const decode = operand instanceof Contents && observers.get(snapshots.get(operand)!.array);
        if (decode) return decode(mirrorOf(operand).bytes);
        const held = operand instanceof Contents ? [mirrorOf(operand).stored] : arraysOf(operand).map(copyOf);
        return { name, tolerance, value: rows ? held : held[0] };
      });
      return [...(lists?.observe() ?? []), ...arrays, { name: 'result', value }];
    } finally {
      lists?.undo();
      for (const { array, before } of saved)
        for (let at = 0; at < before.length; at++) array[at] = before[at];
    }
  };
  const pour = (): unknown => {
    lists?.pour(copies);
    for (const { operand, copy } of written) {
      if (operand instanceof Contents) continue;
      (hostArrayOf(operand) as Float64Array).set(copy as Float64Array);
      if (operand instanceof Staged) operand.restore();
    }
    return result;
  };
  const mirrors = new Map<object, Mirror>(
    [...snapshots].map(([contents, { array, bytes }]) => [array, new Mirror(contents, bytes)]),
  );
  const twins = graphs.map((graph) => graph.before());
  const all = new Map<object, Pick<Mirror, 'value'>>([...mirrors, ...twins.flatMap((twin) => twin.mirrors)]);
  const mirrored = args.map((one) => (Array.isArray(one) ? one : (all.get(one as object)?.value ?? one)));
  const actual = after(pour, (contents) => new Mirror(contents, spares.get(contents)!));
  const expected = after(
    () => withMirrors(all, () => fn(...mirrored)),
    (contents) => mirrors.get(snapshots.get(contents)!.array)!,
  );
  return [
    [...graphs.flatMap((graph) => graph.after().observe()), ...actual],
    [...twins.flatMap((twin) => twin.observe()), ...expected],
  ];
}

export async function check(
  variants: Variants,
  fn: (...args: unknown[]) => unknown,
  args: readonly unknown[],
  allowed: number | undefined,
): Promise<CheckReport> {
  const [runner, operands] = variants.launch(args, (...launch) => launch) as [Runner, Operand[]];
  const claims = runner.claimsOf(operands);
  const task = new Task(observe(runner, operands, fn, args, rivalsOf(claims)));
  hold(task, claims);
  const [actual, expected] = await task.promise();
  const tolerance = TOLERANCES[runner.compiled.precision];
  const difference = expected.reduce<Difference | undefined>(
    (first, { name, value, tolerance: least = 0 }, n) =>
      first ?? firstDifference(name, value, actual[n].value, allowed ?? Math.max(tolerance, least)),
    undefined,
  );
  const message = difference
    ? `${difference.at} is ${String(difference.actual)} on the device, but ${String(difference.expected)} in JavaScript.`
    : 'The device and JavaScript agree.';
  return { ok: !difference, difference, message };
}

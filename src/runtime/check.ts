/** `k.check`: runs a kernel on a device and as JavaScript, and compares the two. */
import type { Compiled } from '../compiler/compile.ts';
import type { Path } from '../ir/signature.ts';
import { ELEMENTS, isBig } from '../ir/types.ts';
import { constructorOf, elementOf } from '../ir/views.ts';
import { readCapture } from '../reflect/captures.ts';
import { readPrivateField } from '../reflect/inspector.ts';
import type { Callable } from '../reflect/locate.ts';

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

function follow({ route }: Path, args: readonly unknown[]): unknown {
  switch (route.kind) {
    case 'argument':
      return args[route.position];
    case 'fixed':
      return route.value;
    case 'member':
      return Reflect.get(follow(route.of, args) as object, route.name);
    case 'private':
      return readPrivateField(follow(route.of, args) as object, route.name);
    case 'accessor':
      return Object.getOwnPropertyDescriptor(follow(route.of, args), route.name)?.[route.part];
    case 'capture':
      return readCapture(follow(route.of, args) as Callable, route.spelling);
  }
}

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

/** The arrays that the kernel writes, captured ones too, are put back as they were after each run. */
export function check(
  compiled: Compiled,
  args: readonly unknown[],
  tolerance: number,
  onDevice: () => unknown,
  asJavaScript: () => unknown,
): CheckReport {
  const written = compiled.artifact.arrays
    .filter((one) => one.written)
    .flatMap(({ binding }) => {
      const { path } = compiled.signature.bindings[binding];
      const value = follow(path, args);
      const arrays = path.expectation.kind === 'rows' ? (value as Items[]) : [value as Items];
      return arrays.map((array, n) => ({
        name: array === value ? path.name : `${path.name}[${n}]`,
        array,
        before: copyOf(array),
      }));
    });
  const observe = (run: () => unknown): unknown[] => {
    try {
      const result = run();
      return [...written.map(({ array }) => copyOf(array)), result];
    } finally {
      for (const { array, before } of written)
        for (let at = 0; at < before.length; at++) array[at] = before[at];
    }
  };
  const [actual, expected] = [observe(onDevice), observe(asJavaScript)];
  const difference = expected.reduce<Difference | undefined>(
    (first, wanted, n) =>
      first ?? firstDifference(written[n]?.name ?? 'result', wanted, actual[n], tolerance),
    undefined,
  );
  const message = difference
    ? `${difference.at} is ${String(difference.actual)} on the device, but ${String(difference.expected)} in JavaScript.`
    : 'The device and JavaScript agree.';
  return { ok: !difference, difference, message };
}

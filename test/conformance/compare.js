/** Finds where a device's answer departs from JavaScript's. */

const show = (value) =>
  Object.is(value, -0) ? '-0' : typeof value === 'bigint' ? `${value}n` : String(value);

const holdsFloats = (array) => Array.isArray(array) || array.constructor.name.startsWith('Float');

function matches(actual, expected, { tol = 0, whole = false }) {
  if (Object.is(actual, expected)) return true;
  if (typeof actual !== 'number' || !Number.isFinite(expected)) return false;
  if (tol > 0) return Math.abs(actual - expected) <= tol * (1 + Math.abs(expected));
  return whole && actual === expected;
}

/**
 * Describes the first difference, or gives `undefined` if there is none.
 *
 * Numbers must be the same value, NaN and the sign of zero included, unless the leniency says otherwise:
 * - `tol` allows an error of `tol * (1 + |expected|)`, except in integer arrays;
 * - `whole` lets 0 stand for -0, as whole numbers have no -0.
 */
export function firstDifference(actual, expected, leniency, path) {
  // Each run builds its own arguments, so functions among them are never the same object.
  if (typeof expected === 'function') return undefined;
  if (expected === null || typeof expected !== 'object') {
    return matches(actual, expected, leniency)
      ? undefined
      : `${path} is ${show(actual)}, and JavaScript gives ${show(expected)}`;
  }
  if (actual === null || typeof actual !== 'object')
    return `${path} is ${show(actual)}, and JavaScript gives an object`;
  if (actual.constructor !== expected.constructor) {
    return `${path} has type ${actual.constructor?.name}, and JavaScript gives ${expected.constructor.name}`;
  }
  if (expected instanceof DataView)
    return firstDifference(new Uint8Array(actual.buffer), new Uint8Array(expected.buffer), leniency, path);
  if (ArrayBuffer.isView(expected) || Array.isArray(expected)) {
    if (actual.length !== expected.length)
      return `${path} has ${actual.length} elements, and JavaScript gives ${expected.length}`;
    for (let index = 0; index < expected.length; index++) {
      if (Object.is(actual[index], expected[index])) continue;
      const difference = firstDifference(
        actual[index],
        expected[index],
        holdsFloats(expected) ? leniency : {},
        `${path}[${index}]`,
      );
      if (difference) return difference;
    }
    return undefined;
  }
  for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
    const difference = firstDifference(actual[key], expected[key], leniency, `${path}.${key}`);
    if (difference) return difference;
  }
  return undefined;
}

/** Runs a case as JavaScript and through `launch`, each on fresh arguments, and describes the first difference. */
export async function compare({ fn, args, tol, whole }, launch) {
  const [expectedArguments, actualArguments] = [args(), args()];
  const expected = fn(...expectedArguments);
  const actual = await launch(...actualArguments);
  return (
    firstDifference(actualArguments, expectedArguments, { tol, whole }, 'arguments') ??
    firstDifference(actual, expected, { tol, whole }, 'the result')
  );
}

import type { Argument, Tolerance } from './case.ts';
import type { Outcome } from './contenders/contender.ts';

function difference(expected: Argument, actual: Argument, tolerance: Tolerance): string | undefined {
  const { absolute = 0, relative = 0, outliers = 0 } = tolerance;
  const wanted = typeof expected === 'number' ? Float64Array.of(expected) : expected;
  const found = typeof actual === 'number' ? Float64Array.of(actual) : actual;
  let misses = 0;
  let first = 0;
  for (let i = 0; i < wanted.length; i++) {
    // Written so that a NaN is a miss.
    if (Math.abs(found[i] - wanted[i]) <= absolute + relative * Math.abs(wanted[i])) continue;
    if (misses++ === 0) first = i;
  }
  if (misses <= outliers * wanted.length) return undefined;
  const example = `${found[first]} where JavaScript has ${wanted[first]}`;
  return wanted.length === 1 ? `is ${example}` : `misses in ${misses} places; at ${first} it is ${example}`;
}

/** Throws unless the result and every array, inputs included, agree with plain JavaScript. */
export function assertAgrees(expected: Outcome, actual: Outcome, tolerance: Tolerance): void {
  const check = (label: string, wanted: Argument, found: Argument): void => {
    const problem = difference(wanted, found, tolerance);
    if (problem) throw new Error(`${label} ${problem}.`);
  };
  if (expected.result !== undefined) check('The result', expected.result, actual.result ?? NaN);
  expected.args.forEach((wanted, position) =>
    check(`Argument ${position + 1}`, wanted, actual.args[position]),
  );
}

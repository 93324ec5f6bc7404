import { expect, test } from 'vitest';
import { firstDifference } from './compare.js';

test.each([
  ['NaN and NaN', NaN, NaN, {}],
  ['an error within the tolerance', 100.01, 100, { tol: 1e-4 }],
  ['0 for a whole -0', 0, -0, { whole: true }],
])('accepts %s', (_, actual, expected, leniency) => {
  expect(firstDifference(actual, expected, leniency, 'value')).toBeUndefined();
});

test.each([
  ['0 for a float -0', Float32Array.of(0), Float32Array.of(-0), {}],
  ['an error past the tolerance', 100.02, 100, { tol: 1e-4 }],
  ['NaN under a tolerance', NaN, 1, { tol: 1 }],
  ['a finite number for an infinity', 1e308, Infinity, { tol: 1 }],
  ['any error in an integer array', Int32Array.of(1e9 + 1), Int32Array.of(1e9), { tol: 1e-4 }],
  ['a number for a boolean', 1, true, {}],
  ['an array inside an object', [{ data: [1, 2] }], [{ data: [1, 3] }], {}],
  ['an extra field', { a: 1, b: 2 }, { a: 1 }, {}],
])('reports %s', (_, actual, expected, leniency) => {
  expect(firstDifference(actual, expected, leniency, 'value')).toMatch(/^value/);
});

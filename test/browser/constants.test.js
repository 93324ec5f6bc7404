/** The browser build writes named numbers in place. */
import { expect, test } from 'vitest';
import { withoutConstants } from '../../scripts/browser/constants.ts';

const resultOf = async (code) => (await import(`data:text/javascript,${encodeURIComponent(code)}`)).result;

test.each([
  ['const MOST = 2 ** 3; export const result = [-MOST, MOST ** 2, { MOST }.MOST, ((m) => m)(MOST)];', false],
  ['const [MOST, B] = [3, 1.5]; export const result = MOST * B;', false],
  ['const MOST = { a: 1, b: 2 }; export const result = MOST.a - MOST.b;', false],
  ['const MOST = 3; export const result = ((MOST) => MOST)(4) + MOST;', false],
  ['const MOST = { a: 1 }; export const result = MOST[`a`];', true],
  ['const MOST = { a: 1 }; MOST.a += 1; export const result = MOST.a;', true],
  ['const MOST = { a: 1 }; ++MOST.a; export const result = MOST.a;', true],
  ['const MOST = 3; export { MOST as result };', true],
  ['const MOST = { a: [1] }; export const result = MOST.a;', true],
])('%s', async (code, isKept) => {
  const written = withoutConstants(code);
  expect(await resultOf(written)).toEqual(await resultOf(code));
  expect(/const \[?MOST/.test(written)).toBe(isKept);
});

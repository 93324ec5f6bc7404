import { runInThisContext } from 'node:vm';
import { expect, test } from 'vitest';
import { captureReader, isListed } from '../../src/reflect/captures.ts';
import { type Callable, locate } from '../../src/reflect/locate.ts';
import { parseFunction, textOf } from '../../src/reflect/parse.ts';
import { declareUses, type Uses } from '../../src/reflect/uses.ts';

test.each([
  ['(x) => x // comment', 'ArrowFunctionExpression'],
  ['(function named(x) { with (x) return 010; })', 'FunctionExpression'],
  ['(class A extends Object { #p; m() { return this.#p; } })', 'ClassExpression'],
  ['(function () { return () => new.target; })()', 'ArrowFunctionExpression'],
  ['new (class extends Object { constructor() { return () => super(); } })()', 'ArrowFunctionExpression'],
])('parses %s', (code, type) => {
  const fn: Callable = runInThisContext(code);
  const { node, offset } = parseFunction(fn)!;
  expect([node.type, node.start - offset, node.end - offset]).toEqual([type, 0, textOf(fn).length]);
});

test.each([
  '({ m(x) { with (x) return super.y; } }).m',
  '({ async *["a" + 1](x) { yield await x; } }).a1',
  '({ async(x) {} }).async',
  '({ class(x) {} }).class',
  'Object.getOwnPropertyDescriptor({ get g() { return 1; } }, "g").get',
  'Object.getOwnPropertyDescriptor({ set s(v) {} }, "s").set',
  '(class { static #p; static m() { return #p in this && this.#p; } }).m',
  '(class { static #m() {} static out = this.#m; }).out',
])('parses the method of %s', (code) => {
  const fn: Callable = runInThisContext(code);
  const { node, offset } = parseFunction(fn)!;
  expect(node).toMatchObject({ type: 'FunctionExpression', id: null });
  expect([textOf(fn)[node.start - offset], node.end - offset]).toEqual(['(', textOf(fn).length]);
});

test('native and bound functions have no tree, and still a location', () => {
  for (const fn of [Math.abs, textOf.bind(null), new Proxy(textOf, {})]) {
    expect(parseFunction(fn)).toBeUndefined();
    expect(locate({ fn, start: 0, end: 1e6 })).toMatchObject({ line: 1, column: 1 });
  }
});

test.each([
  '() => ({ G: a, K: ns.K, f: (0, ns.f) })',
  '() => { cov().f[1]++; cov().s[2]++; return { "G": a, K: (cov().b[0]++, ns["K"]), f: ns.f }; }',
  '() => (cov().s[0]++, { G: ns.K, K: ns.K, G: a, f: ns.f })',
  '({ uses() { return { a, K: ns.K, f: ns.f }; } }).uses',
])('reads the spellings of %s', (code) => {
  const counters = { f: [], s: [], b: [] };
  const uses: Uses = new Function('a', 'ns', 'cov', `return ${code}`)(1, { K: 2, f: 3 }, () => counters);
  const fn = (): void => {};
  declareUses(fn, uses);
  expect(captureReader(fn, ['a', 'ns.K', 'ns.f'])()).toEqual([1, 2, 3]);
  expect(['G', 'ns', 'cov'].filter((spelling) => isListed(fn, spelling))).toEqual([]);
});

/** A benchmark as plain JavaScript. */
import { parseExpressionAt } from 'acorn';
import { type Body, type Case, helperText } from './case.ts';
import { withCountedLoops } from './counted-loops.ts';

/** The body of a function that gives it, and its `arrange`. */
export function plainText(benchmark: Case): string {
  const source = String(benchmark.body);
  const rewritten = withCountedLoops(source, parseExpressionAt(source, 0, { ecmaVersion: 'latest' }));
  return `'use strict';\n${helperText(benchmark)}\nreturn { body: ${rewritten}, arrange };`;
}

export const plainVersion = (benchmark: Case): Body =>
  (new Function(plainText(benchmark))() as { body: Body }).body;

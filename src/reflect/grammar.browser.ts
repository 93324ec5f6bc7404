/**
 * Acorn would be a quarter of what a page may download, and most of it finds mistakes. A function's text has none, as the
 * engine has accepted it. This parser gives the same trees for valid text, and may accept text that is not.
 */
import type * as OnNode from './grammar.ts';
import { Statements } from './grammar/statements.ts';

export const parseExpression: typeof OnNode.parseExpression = (text) => new Statements(text).expression();

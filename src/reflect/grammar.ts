/** JavaScript's grammar. A browser build swaps acorn for a parser a tenth of its size. */
import { type Expression, type Options, parseExpressionAt } from 'acorn';

// The engine has accepted the text where it was written, so nothing that depends on that place is checked again.
const options: Options = {
  ecmaVersion: 'latest',
  ranges: true,
  allowImportExportEverywhere: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false,
};

/** The expression that the text starts with. Throws a `SyntaxError` if there is none. */
export const parseExpression = (text: string): Expression => parseExpressionAt(text, 0, options);

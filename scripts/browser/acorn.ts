/**
 * Acorn without the parts that only find mistakes or read a module's top level. A function's text has neither, as the
 * engine has accepted it. Those parts are two fifths of the parser's weight.
 */
import { readFileSync } from 'node:fs';
import { parse } from 'acorn';
import MagicString from 'magic-string';

const FOLDER = new URL('.', import.meta.resolve('acorn/package.json'));

const isCodeIn = (name: string, characters: string): string =>
  `function ${name}(code) { return code >= 0 && /[${characters}]/u.test(String.fromCodePoint(code)); }`;

/** What replaces each top-level statement that starts so. A pattern that finds none fails the build. */
const CUTS: readonly [start: RegExp, replacement: string][] = [
  [/^(pp\S*\.regexp_|BranchID\.|RegExpValidationState\.prototype\.(?!reset)|for \()/, ''],
  [/^var (nonASCIIidentifier|\w+(Properties\w*|Values\w*) =)/, ''],
  [/^(var RegExpValidationState|\S+\.(reset|validateRegExp\w+|declareName)) =/, '$& function () {};'],
  [/^pp\S*\.check(?!ExpressionErrors)\w+ =/, '$& function () {};'],
  [/^pp\S*\.(parseExport\w*|parseImport(?!Meta)\w*|parseWithClause|parseModuleExportName) =/, ''],
  [/^function isIdentifierStart/, isCodeIn('isIdentifierStart', '$_\\p{ID_Start}')],
  [/^function isIdentifierChar/, isCodeIn('isIdentifierChar', '$\\u200c\\u200d\\p{ID_Continue}')],
];

/** No one sees the message of a text that does not parse. */
const MESSAGE = /(?<=\.(?:raise\w*|invalidStringToken)\([\w. +-]+, )"[^"]*"(?=\))/g;

export function trimmedAcorn(): string {
  const code = readFileSync(new URL('dist/acorn.mjs', FOLDER), 'utf8');
  const text = new MagicString(code);
  const { body } = parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
  for (const [pattern, replacement] of CUTS) {
    const found = body.filter(({ start, end }) => pattern.test(code.slice(start, end)));
    if (found.length === 0) throw new Error(`Acorn has nothing that matches ${pattern}.`);
    for (const { start, end } of found)
      text.overwrite(
        start,
        end,
        replacement.replace('$&', () => pattern.exec(code.slice(start, end))![0]),
      );
  }
  return String(text).replace(MESSAGE, '""');
}

export const acornLicence = (): string => readFileSync(new URL('LICENSE', FOLDER), 'utf8');

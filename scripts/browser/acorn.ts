/**
 * Acorn, specialised to its one use in a page: the text of a function that the engine has accepted, with fixed options.
 * What only finds mistakes, serves other options or reads a module's top level is over half of its weight.
 */
import { readFileSync } from 'node:fs';
import { type AnyNode, parse } from 'acorn';
import MagicString from 'magic-string';
import { minifySync } from 'rolldown/utils';
import { PARSER_OPTIONS } from '../../src/reflect/parse.ts';
import { childrenOf } from '../../src/reflect/tree.ts';
import { renamed, shortNames } from './renaming.ts';

const FOLDER = new URL('.', import.meta.resolve('acorn/package.json'));
const read = (file: string): string => readFileSync(new URL(file, FOLDER), 'utf8');

/** Only Node's scope analysis reads `range`. The last two are acorn's defaults. */
const OPTIONS: Record<string, unknown> = {
  ...PARSER_OPTIONS,
  ecmaVersion: 1e8,
  ranges: false,
  allowReserved: false,
  sourceType: 'script',
};

const isCodeIn = (name: string, characters: string): string =>
  `function ${name}(code) { return code >= 0 && /[${characters}]/u.test(String.fromCodePoint(code)); }`;

/** What replaces each top-level statement that starts so. A pattern that finds none fails the build. */
const CUTS: readonly [start: RegExp, replacement: string][] = [
  [/^(for \(|var (nonASCIIidentifier|\w+(Properties\w*|Values\w*) =)|Parser\.acorn =)/, ''],
  [/^(BranchID|RegExpValidationState|Position)\.|^if \(typeof Symbol/, ''],
  [/^pp\S*\.(regexp_|parseExport|parseImport(?!Meta)|raiseRecoverable|check)/, ''],
  [/^Parser\.(prototype\.)?parse =/, ''],
  [/^pp\S*\.raise =/, '$& function () { throw new SyntaxError(); };'],
  [/^pp\S*\.catchStackOverflow =/, '$& function (parse) { return parse(); };'],
  [/^function getOptions/, '$&() {}'],
  [/^function isIdentifierStart/, isCodeIn('isIdentifierStart', '$_\\p{ID_Start}')],
  [/^function isIdentifierChar/, isCodeIn('isIdentifierChar', '$\\u200c\\u200d\\p{ID_Continue}')],
  [/^export \{/, 'export { parseExpressionAt };'],
];

/**
 * Statements that do nothing for a valid text: checks, and the keeping of what only they read.
 * `unexpected` stays, as it is how the wrong setting for a method fails, and so does what ends a loop of the tokenizer.
 */
const CHECK = new RegExp(
  [
    /^this\.(raise\w*|check\w+|declareName|validateRegExp\w+)\((?!.*"(Unterminated|Unexpected (token|char)))/,
    /^(state\.reset|this\.(labels\.\w+|exitClassBody))\(/,
    /^(refDestructuringErrors\.\w+|this\.((yield|await\w*)Pos|strict|labels)) = /,
  ]
    .map(({ source }) => source)
    .join('|'),
  's',
);
const LABELS = /^for \(.*this\.labels/;
const ADVANCES = /\.(eat|next|parse|read|expect|afterTrailing|insertSemi)\w*\(|[^=!<>]=[^=]|\+\+/;

/** What each expression that reads so is known to give: no lines and columns, and nothing for the checks. */
const FACTS: readonly [expression: RegExp, value: string][] = [
  [/^this\.(inModule|strict|\w+Loc|(yield|await\w*)Pos|regexpState)$/, 'undefined'],
  [
    /^this\.(curPosition|enterClassBody|checkExpressionErrors|strictDirective|isSimpleParamList)\(.*\)$/,
    'undefined',
  ],
  [/^this\.labels(\.length)?$/, 'undefined'],
  [/^new (RegExpValidationState\(this\)|DestructuringErrors)$/, 'true'],
];

type Rule = (node: AnyNode, text: string, parent: AnyNode) => string | undefined;

/** Replaces the outermost nodes for which `rule` gives a text. */
function rewrite(code: string, rule: Rule): string {
  const result = new MagicString(code);
  const visit = (parent: AnyNode): void => {
    for (const node of childrenOf(parent)) {
      const replacement = rule(node, code.slice(node.start, node.end), parent);
      if (replacement === undefined) visit(node);
      else result.overwrite(node.start, node.end, replacement);
    }
  };
  visit(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }));
  return String(result);
}

function cut(code: string): string {
  const unused = new Set(CUTS);
  const result = rewrite(code, (_, text) => {
    const found = CUTS.find(([start]) => start.test(text));
    if (!found) return text;
    unused.delete(found);
    return found[1].replace('$&', () => found[0].exec(text)![0]);
  });
  for (const [start] of unused) throw new Error(`Acorn has nothing that matches ${start}.`);
  return result;
}

const isLabel = (call: AnyNode): boolean =>
  'callee' in call && call.callee.type === 'Identifier' && /^(TokenType|binop)$/.test(call.callee.name);

const isTarget = (node: AnyNode, parent: AnyNode): boolean =>
  (parent.type === 'AssignmentExpression' && parent.left === node) || parent.type === 'UpdateExpression';

/** `text` starts at `offset`, and holds the node. */
function isCheck(node: AnyNode, text: string, offset: number): boolean {
  const textOf = ({ start, end }: AnyNode): string => text.slice(start - offset, end - offset);
  if (node.type === 'BlockStatement') return node.body.every((one) => isCheck(one, text, offset));
  if (node.type === 'ExpressionStatement') return CHECK.test(textOf(node));
  if (node.type === 'ForStatement') return LABELS.test(textOf(node));
  if (node.type !== 'IfStatement' || ADVANCES.test(textOf(node.test))) return false;
  const branches = node.alternate ? [node.consequent, node.alternate] : [node.consequent];
  return branches.every((one) => isCheck(one, text, offset));
}

const withoutChecks: Rule = (node, text) =>
  node.type !== 'BlockStatement' && isCheck(node, text, node.start) ? ';' : undefined;

const withFacts: Rule = (node, text, parent) => {
  // A token's label is for messages.
  if (node.type === 'Literal' && isLabel(parent) && text.startsWith('"')) return '0';
  if (isTarget(node, parent) || text.length > 50) return undefined;
  const option = /^(?:\w+\.)?options\.(\w+)$/.exec(text)?.[1];
  if (option) return JSON.stringify(OPTIONS[option]) ?? 'undefined';
  return FACTS.find(([expression]) => expression.test(text))?.[1];
};

const MEMBER = /^(?:this|pp\S*?|Parser|Parser\.prototype|prototypeAccessors)\.(\w+)(?:\.get)?$/;

/** Takes out the parser's methods and fields that nothing reads. */
function withoutUnread(code: string, kept: ReadonlySet<string>): string {
  const names = new Set(kept);
  rewrite(code, (node, text, parent) => {
    if (node.type !== 'MemberExpression' || node.computed) return undefined;
    if (isTarget(node, parent) && MEMBER.test(text)) return text;
    names.add(/\w+$/.exec(text)![0]);
    return undefined;
  });
  return rewrite(code, (node, text) => {
    if (node.type === 'Property' && /^\w+: \{ configurable/.test(text))
      return names.has(/\w+/.exec(text)![0]) ? undefined : '...{}';
    if (node.type !== 'AssignmentExpression') return undefined;
    const name = MEMBER.exec(code.slice(node.left.start, node.left.end))?.[1];
    return !name || names.has(name) ? undefined : `(${code.slice(node.right.start, node.right.end)})`;
  });
}

const folded = (code: string): string =>
  minifySync('acorn.mjs', code, {
    module: true,
    mangle: false,
    compress: { treeshake: { propertyReadSideEffects: false, manualPureFunctions: ['wordsRegexp'] } },
    codegen: { removeWhitespace: false },
  }).code;

const wordsOf = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, word]) => word);

/** The fields of nodes, as acorn declares them. */
const nodeFields = (): string[] =>
  wordsOf(read('dist/acorn.d.mts'), /^export interface (?:Node|\w+ extends [^{]+) \{([^]*?)^\}/gm).flatMap(
    (body) => wordsOf(body, /^\s+(\w+)\??:/gm),
  );

export function trimmedAcorn(): string {
  const kept = new Set(['prototype', 'configurable', ...nodeFields()]);
  let code = rewrite(rewrite(cut(read('dist/acorn.mjs')), withoutChecks), withFacts);
  for (let before = Infinity; code.length < before;) {
    before = code.length;
    code = folded(withoutUnread(code, kept));
  }
  // Its objects, apart from the nodes, meet none of ours, so its short names need not differ from ours.
  const own = new Set(wordsOf(code, /(?:\b(?:this|pp[$\d]*)\.|[{,]\s+)(\w+)(?: =|:) /g));
  const isOwn = (name: string): boolean =>
    own.has(name) && !kept.has(name) && ![String, Array, RegExp, Map].some((one) => name in one.prototype);
  return renamed(code, shortNames({ uses: wordsOf(code, /\.(\w+)/g), mayRename: isOwn }));
}

export const acornLicence = (): string => read('LICENSE');

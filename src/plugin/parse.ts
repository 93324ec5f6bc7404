/** Parses a module as its author wrote it, types and JSX included, and finds its scopes. */
import { tsPlugin } from '@sveltejs/acorn-typescript';
import { type AnyNode, type Node, Parser, type Program } from 'acorn';
import { analyze } from 'eslint-scope';
import type { Scope } from '../reflect/syntax.ts';
import { childrenOf } from '../reflect/tree.ts';

export interface Module {
  readonly program: Program;
  readonly scopes: readonly Scope[];
}

const [TYPESCRIPT, WITH_JSX] = [false, true].map((jsx) => Parser.extend(tsPlugin({ jsx })));

/** `as`, `satisfies`, `!` and the like, which leave only their expression. */
export const isTypeWrapper = (node: Node): boolean =>
  /^TS(As|Satisfies|NonNull|Instantiation)Expression$|^TSTypeAssertion$/.test(node.type);

/** What holds values in a node that is not JavaScript's. Names in types are no references. */
function valueKeys(node: Node): string[] {
  if (isTypeWrapper(node)) return ['expression'];
  if (node.type === 'TSParameterProperty') return ['parameter'];
  if (node.type === 'TSModuleDeclaration') return ['body'];
  return node.type.startsWith('TS') ? [] : Object.keys(node);
}

/** The body of a namespace has a scope, as a block does. */
function openNamespaces(node: AnyNode): void {
  if ((node as Node).type === 'TSModuleBlock') node.type = 'BlockStatement';
  childrenOf(node).forEach(openNamespaces);
}

/** Only TypeScript's parser knows decorators. CommonJS may be sloppy, and may return from its top level. */
function parseEither(parser: typeof Parser, code: string, file: string): Program {
  const options = { ecmaVersion: 'latest', locations: true, ranges: true } as const;
  try {
    return parser.parse(code, { ...options, sourceType: 'module' });
  } catch (error) {
    if (parser === Parser && /^\s*@/m.test(code)) return parseEither(TYPESCRIPT, code, file);
    if (!/\.c?js$/.test(file) || /^(import|export)\b/m.test(code)) throw error;
    return parser.parse(code, { ...options, sourceType: 'script', allowReturnOutsideFunction: true });
  }
}

/** Throws a `SyntaxError`. */
export function parseModule(code: string, file: string): Module {
  // Some projects write JSX in `.js` files, and only `.ts` files have casts that look like it.
  const mayHoldJsx = /\.[jt]sx$/.test(file) || (file.endsWith('.js') && /<\/|\/>/.test(code));
  const parser = mayHoldJsx ? WITH_JSX : /\.[cm]?js$/.test(file) ? Parser : TYPESCRIPT;
  const program = parseEither(parser, code, file);
  openNamespaces(program);
  const settings = { ecmaVersion: 2026, sourceType: 'module', ignoreEval: true, fallback: valueKeys };
  return { program, scopes: analyze(program as never, settings as never).scopes as unknown as Scope[] };
}

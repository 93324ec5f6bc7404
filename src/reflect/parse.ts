/** Turns a function value into its syntax tree. */
import {
  type ArrowFunctionExpression,
  type ClassExpression,
  type Expression,
  type FunctionExpression,
  type MethodDefinition,
  type ObjectExpression,
  type Options,
  parseExpressionAt,
  type Property,
  type ReturnStatement,
} from 'acorn';
import type { Callable } from './locate.ts';
import { Recent } from './recent.ts';

export type FunctionNode = FunctionExpression | ArrowFunctionExpression | ClassExpression;

export interface ParsedFunction {
  /** Shared by all functions with the same text, so never to be changed. A method has no `id`. */
  readonly node: FunctionNode;
  /** `node.start - offset` is an offset into `textOf(fn)`, and likewise for every node below. */
  readonly offset: number;
}

/** Surroundings in which one kind of function text is a valid expression. */
interface Setting {
  readonly before: string;
  readonly after: string;
  readonly extract: (whole: Expression) => Expression;
}

// The engine has accepted the text where it was written, so nothing that depends on that place is checked again.
export const PARSER_OPTIONS: Options = {
  ecmaVersion: 'latest',
  ranges: true,
  allowImportExportEverywhere: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false,
};

const returned = (outer: Expression): Expression =>
  ((outer as FunctionExpression).body.body[0] as ReturnStatement).argument as Expression;
const objectMethod = (object: Expression): Expression =>
  ((object as ObjectExpression).properties[0] as Property).value;
const classMethod = (owner: Expression): Expression =>
  ((owner as ClassExpression).body.body[0] as MethodDefinition).value;

const settings: readonly Setting[] = [
  // Functions, classes and arrows. The outer function gives `new.target` a meaning.
  { before: 'function(){return(', after: '\n)}', extract: returned },
  // Methods and accessors, sloppy ones too.
  { before: 'function(){return{', after: '\n}}', extract: (whole) => objectMethod(returned(whole)) },
  // Private methods, and computed names that hold `await` or `yield`.
  {
    before: 'async function*(){return class{',
    after: '\n}}',
    extract: (whole) => classMethod(returned(whole)),
  },
  // Arrows that call `super(...)`.
  {
    before: 'class extends Object{constructor(){return(',
    after: '\n)}}',
    extract: (whole) => returned(classMethod(whole)),
  },
];

const nativeBody = /\{\s*\[native code\]\s*\}\s*$/;

/** Far more functions than a program's kernels hold, yet a bound for one that generates them. */
const parsed = new Recent<string, ParsedFunction | undefined>(2048);

/** A function's source text, whatever its own `toString` says. */
export const textOf = (fn: Callable): string => Function.prototype.toString.call(fn);

/** Parses a function, method, accessor or class. Native and bound functions have no text, and give `undefined`. */
export function parseFunction(fn: Callable): ParsedFunction | undefined {
  const text = textOf(fn);
  return parsed.obtain(text, () => parseText(text));
}

function parseText(text: string): ParsedFunction | undefined {
  if (nativeBody.test(text)) return undefined;
  for (const { before, after, extract } of settings) {
    try {
      const node = extract(parseExpressionAt(before + text + after, 0, PARSER_OPTIONS)) as FunctionNode;
      return { node, offset: before.length };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      // Acorn reports a full stack as a mistake in the text.
      if (/stack (space|size|overflow)/i.test(error.message)) throw new RangeError('The call stack is full.');
    }
  }
  return undefined;
}

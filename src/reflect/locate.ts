import { locateInScript } from './engine.ts';
import { locator } from './locator.ts';
import { locateInNote } from './noted-place.ts';
import { textOf } from './parse.ts';
import { attempt, inText, type Original } from './positions.ts';

/** Any function or class. */
export type Callable = ((...args: never[]) => unknown) | (abstract new (...args: never[]) => unknown);

/** A stretch of a function's text, as offsets into `Function.prototype.toString.call(fn)`. */
export interface Span {
  readonly fn: Callable;
  readonly start: number;
  readonly end: number;
}

/** A place in the file that the user wrote. Lines and columns count from 1. */
export interface Location {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The whole line. */
  readonly text: string;
  /** How many characters of the line to underline. */
  readonly length: number;
  /** What the variables there were called before a minifier renamed them. */
  readonly names?: ReadonlyMap<string, string>;
}

/** Finds a span in the user's own file, through the plugin's notes or source maps, or else in the function's own text. Never throws. */
export function locate(span: Span): Location {
  const { url, line, column, text, length, names } =
    attempt(() => locateInNote(span)) ?? attempt(() => locateInScript(span)) ?? inOwnText(span);
  return {
    ...(names && { names }),
    file: url,
    line: line + 1,
    column: column + 1,
    text,
    length: Math.max(1, Math.min(length, text.length - column)),
  };
}

locator.locate = locate;

function inOwnText({ fn, start, end }: Span): Original {
  const name = attempt(() => (typeof fn.name === 'string' ? fn.name : '')) || 'kernel';
  return inText(`<${name}>`, attempt(() => textOf(fn)) ?? '', start, end);
}

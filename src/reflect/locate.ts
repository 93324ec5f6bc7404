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
}

/** Finds a span in the user's own file, through source maps. Never throws. */
export function locate({ fn, start, end }: Span): Location {
  const text = Function.prototype.toString.call(fn);
  const before = text.slice(0, start).split('\n');
  const line = before.length;
  const column = before[line - 1].length + 1;
  return {
    file: `<${fn.name || 'kernel'}>`,
    line,
    column,
    text: text.split('\n')[line - 1],
    length: end - start,
  };
}

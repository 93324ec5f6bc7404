/** Converts between offsets, lines and the engine's places. */
import type { Place, Script } from './inspector.ts';

/** Both count from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A stretch of a source file. */
export interface Original extends Position {
  readonly url: string;
  /** The whole line. */
  readonly text: string;
  readonly length: number;
  readonly names?: ReadonlyMap<string, string> | undefined;
}

/** The line terminators of JavaScript. */
export const lineBreak = /\r\n|[\n\r\u2028\u2029]/g;

export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(lineBreak);
  return { line: lines.length - 1, column: lines[lines.length - 1].length };
}

export function inText(url: string, source: string, start: number, end: number): Original {
  const { line, column } = positionAt(source, start);
  return { url, line, column, text: source.split(lineBreak)[line] ?? '', length: end - start };
}

/** An error is already being reported, so a failure to place it must only make the place less exact. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function offsetAt(text: string, { line, column }: Position): number {
  const breaks = new RegExp(lineBreak);
  for (let passed = 0; passed < line; passed++) if (!breaks.test(text)) return -1;
  return breaks.lastIndex + column;
}

/**
 * Where a function's text starts in its script. The engine's place is somewhere inside that text: at the parameters,
 * or at the constructor of a class.
 */
export function textAt(text: string, place: Place, script: Script, source: string): number | undefined {
  const line = place.lineNumber - script.startLine;
  const column = (place.columnNumber ?? 0) - (line === 0 ? script.startColumn : 0);
  const inside = offsetAt(source, { line, column });
  const start = source.lastIndexOf(text, inside);
  return start >= 0 && start <= inside && inside < start + text.length ? start : undefined;
}

/** The same, or else the text's only occurrence: a `sourceURL` comment can make the place and the script disagree. */
export function findText(text: string, place: Place, script: Script, source: string): number | undefined {
  const first = source.indexOf(text);
  return (
    textAt(text, place, script, source) ??
    (first >= 0 && first === source.lastIndexOf(text) ? first : undefined)
  );
}

import { readFileSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { TraceMap } from '@jridgewell/trace-mapping';
import { readClosure, type Script, withScripts } from './inspector.ts';
import { textOf } from './parse.ts';
import { findText, lineBreak, type Position, positionAt } from './positions.ts';
import { Recent } from './recent.ts';
import { type Original, readSourceMap, trace } from './source-map.ts';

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

interface ScriptFile {
  readonly script: Script;
  readonly url: string;
  readonly source: string;
  readonly map: TraceMap | undefined;
}

const files = new Recent<string, ScriptFile | undefined>(8);

/** Finds a span in the user's own file, through source maps, or else in the function's own text. Never throws. */
export function locate(span: Span): Location {
  return attempt(() => inFile(span)) ?? inOwnText(span);
}

/** An error is already being reported, so a failure to place it must only make the place less exact. */
function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function inFile({ fn, start, end }: Span): Location | undefined {
  const place = readClosure(fn)?.place;
  const file = place && files.obtain(place.scriptId, () => readScript(place.scriptId));
  if (!file) return undefined;
  const { script, url, source, map } = file;
  const base = findText(textOf(fn), place, script, source);
  if (base === undefined) return undefined;

  // A script's offset accounts for a wrapper that was added after its map was made.
  const unwrapped = (offset: number): Position => {
    const { line, column } = positionAt(source, base + offset);
    return { line: line + script.startLine, column: column + (line === 0 ? script.startColumn : 0) };
  };
  const generated = source.slice(base + start, base + end);
  const original = map && attempt(() => trace(map, unwrapped(start), unwrapped(end), generated));
  if (original) return present(original);
  if (!url.startsWith('file:')) return undefined;

  const found = inText(url, source, base + start, base + end);
  // Node's type stripping keeps positions, but blanks the types.
  const written = attempt(() => readFileSync(new URL(url), 'utf8').split(lineBreak)[found.line]);
  return present(written?.length === found.text.length ? { ...found, text: written } : found);
}

function readScript(id: string): ScriptFile | undefined {
  return withScripts((scripts) => {
    const script = scripts.all().get(id);
    if (!script) return undefined;
    const url = isAbsolute(script.url) ? pathToFileURL(script.url).href : script.url;
    const mapUrl = scripts.sourceMapUrlOf(script);
    const map = mapUrl ? attempt(() => readSourceMap(mapUrl, url)) : undefined;
    return { script, url, source: scripts.sourceOf(script), map };
  });
}

function inOwnText({ fn, start, end }: Span): Location {
  const name = attempt(() => (typeof fn.name === 'string' ? fn.name : '')) || 'kernel';
  return present(inText(`<${name}>`, attempt(() => textOf(fn)) ?? '', start, end));
}

function inText(url: string, source: string, start: number, end: number): Original {
  const { line, column } = positionAt(source, start);
  return { url, line, column, text: source.split(lineBreak)[line] ?? '', length: end - start };
}

function present({ url, line, column, text, length }: Original): Location {
  return {
    file: attempt(() => shorten(url.startsWith('file:') ? fileURLToPath(url) : url)) ?? url,
    line: line + 1,
    column: column + 1,
    text,
    length: Math.max(1, Math.min(length, text.length - column)),
  };
}

function shorten(path: string): string {
  if (!isAbsolute(path)) return path;
  const below = relative(process.cwd(), path);
  return below.startsWith(`..${sep}`) || isAbsolute(below) ? path : below;
}

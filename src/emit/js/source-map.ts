/** Maps generated lines to the user's file. Finding that file is slow, so it is done only for a debugger. */
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Mapping from '@jridgewell/gen-mapping';
import { load } from '../../reflect/load.ts';
import { locate, type Span } from '../../reflect/locate.ts';

export interface Line {
  readonly text: string;
  readonly span?: Span | undefined;
}

export function isDebugging(): boolean {
  if (process.env.ISOKERNEL_DEBUG === '1') return true;
  try {
    return load('node:inspector').url() !== undefined;
  } catch {
    return false;
  }
}

/** The comment that holds the source map of a script with these lines. */
export function inlineSourceMap(lines: readonly Line[]): string {
  const { addMapping, GenMapping, toEncodedMap }: typeof Mapping = createRequire(import.meta.url)(
    '@jridgewell/gen-mapping',
  );
  const map = new GenMapping();
  lines.forEach(({ text, span }, n) => {
    const generated = { line: n + 1, column: text.length - text.trimStart().length };
    const place = span && locate(span);
    // A name in angle brackets means that the function has no file.
    if (!place || place.file.startsWith('<')) return addMapping(map, { generated });
    const source = URL.canParse(place.file) ? place.file : pathToFileURL(resolve(place.file)).href;
    addMapping(map, { generated, source, original: { line: place.line, column: place.column - 1 } });
  });
  const encoded = Buffer.from(JSON.stringify(toEncodedMap(map))).toString('base64');
  // Tools that scan this file for the comment must not find it here.
  return ['//# sourceMappingURL', `data:application/json;base64,${encoded}`].join('=');
}

/** The files of `src` as a browser build sees them, named by their paths within it. */
import { readFileSync } from 'node:fs';
import { posix, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const SRC = fileURLToPath(new URL('../../src/', import.meta.url));

export const pathOf = (file: string): string => fileURLToPath(new URL(`../../src/${file}`, import.meta.url));
export const fileAt = (path: string): string => relative(SRC, path).replaceAll('\\', '/');
export const textOf = (file: string): string => readFileSync(pathOf(file), 'utf8');

const swaps: Record<string, string> = JSON.parse(textOf('package.json')).browser;

export function resolveFrom(importer: string, specifier: string): string {
  const file = posix.join(posix.dirname(importer), specifier);
  return swaps[`./${file}`]?.slice(2) ?? file;
}

export interface Import {
  readonly file: string;
  /** The values that it takes by name. */
  readonly names: readonly string[];
  readonly isDynamic: boolean;
}

const IMPORT =
  /^(?:import|export) (?!type\b)(?:(?:\{([^}]*)\}|\*[\w ]*) from )?'(\.[^']*)';|(?<!typeof )\bimport\('(\.[^']*)'\)/gm;
const known = new Map<string, Import[]>();

export function importsOf(importer: string): readonly Import[] {
  if (!known.has(importer)) {
    const imports = [...textOf(importer).matchAll(IMPORT)].map(([, list = '', fixed, dynamic]) => ({
      file: resolveFrom(importer, fixed ?? dynamic),
      names: list.split(',').flatMap((item) => /^\s*(?!type )(\w+)/.exec(item)?.[1] ?? []),
      isDynamic: !fixed,
    }));
    known.set(importer, imports);
  }
  return known.get(importer)!;
}

/** `starts`, and all that the imports which pass `follows` lead to. */
export function reach(
  starts: readonly string[],
  follows: (importer: string, one: Import) => boolean,
): Set<string> {
  const files = new Set(starts);
  for (const file of files) for (const one of importsOf(file)) if (follows(file, one)) files.add(one.file);
  return files;
}

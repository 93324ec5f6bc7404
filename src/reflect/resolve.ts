/** Finds the script that an `import` loaded. Node does not say, so resolution is repeated against what is loaded. */
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Script } from './inspector.ts';

/** What TypeScript loaders try for a relative specifier. */
const suffixes = ['', '/index'].flatMap((stem) =>
  ['.ts', '.tsx', '.js', '.jsx', '.mts', '.mjs'].map((extension) => stem + extension),
);

const plainUrl = (url: string): string =>
  isAbsolute(url) ? pathToFileURL(url).href : url.replace(/[?#].*/, '');

/** Gives `undefined` unless exactly one loaded script fits. */
export function resolveImport(
  specifier: string,
  importer: Script,
  loaded: Iterable<Script>,
): Script | undefined {
  const imported = /^(\.{0,2}\/|file:)/.test(specifier)
    ? pathUrls(specifier, importer)
    : packageUrls(specifier, importer);
  const candidates = new Set(
    imported ?? [plainUrl(createRequire(plainUrl(importer.url)).resolve(specifier))],
  );
  // `require` may find the CommonJS half of a dual package, which says nothing about the half that was imported.
  const matches = [...loaded].filter(
    ({ url, isModule }) => (isModule || imported) && candidates.has(plainUrl(url)),
  );
  const modules = matches.filter(({ isModule }) => isModule);
  const best = modules.length > 0 ? modules : matches;
  return best.length === 1 ? best[0] : undefined;
}

function pathUrls(specifier: string, importer: Script): string[] {
  const url = plainUrl(new URL(specifier, plainUrl(importer.url)).href).replace(/\/$/, '');
  return [url, url.replace(/\.([cm]?)js(x?)$/, '.$1ts$2'), ...suffixes.map((suffix) => url + suffix)];
}

function packageUrls(specifier: string, importer: Script): string[] | undefined {
  const { resolve } = createRequire(plainUrl(importer.url));
  const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
  const folder = resolve
    .paths(specifier)
    ?.map((parent) => join(parent, name))
    .find(existsSync);
  try {
    // This follows the `import` conditions, but from this file, so it counts only if it finds the importer's copy.
    const url = import.meta.resolve(specifier);
    if (folder && url.startsWith(`${pathToFileURL(realpathSync(folder)).href}/`)) return [url];
  } catch {
    // The package is visible only from the importer.
  }
  return undefined;
}

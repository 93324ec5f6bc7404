/** What a user's bundler makes of the built package: bytes, minified and gzipped, a file at a time. */
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build as esbuild } from 'esbuild';
import { build as vite, type Rolldown } from 'vite';

interface Chunk {
  readonly name: string;
  readonly code: string;
  /** The chunks that load with it, and those that it can fetch later. */
  readonly imports: readonly string[];
  readonly later: readonly string[];
}

async function withEsbuild(page: string, splitting: boolean): Promise<Chunk[]> {
  const { outputFiles, metafile } = await esbuild({
    entryPoints: [page],
    outdir: `${page}.out`,
    bundle: true,
    minify: true,
    format: 'esm',
    splitting,
    write: false,
    metafile: true,
  });
  return Object.entries(metafile.outputs).map(([path, { imports }]) => {
    const named = (kind: string): string[] =>
      imports.flatMap((one) => (one.kind === kind ? basename(one.path) : []));
    const { text } = outputFiles.find((file) => basename(file.path) === basename(path))!;
    return {
      name: basename(path),
      code: text,
      imports: named('import-statement'),
      later: named('dynamic-import'),
    };
  });
}

async function withVite(page: string): Promise<Chunk[]> {
  const rollupOptions = { input: page, output: { entryFileNames: 'page.js', chunkFileNames: '[name].js' } };
  const built = await vite({ configFile: false, logLevel: 'error', build: { write: false, rollupOptions } });
  return (built as Rolldown.RolldownOutput).output.flatMap((one) =>
    one.type === 'chunk'
      ? { name: one.fileName, code: one.code, imports: one.imports, later: one.dynamicImports }
      : [],
  );
}

export const BUNDLERS = {
  Vite: withVite,
  'esbuild --splitting': (page: string) => withEsbuild(page, true),
  esbuild: (page: string) => withEsbuild(page, false),
};

export interface Sizes {
  /** What loads with the page. */
  readonly first: number;
  /** What each chunk that the page can fetch adds to that. */
  readonly later: Record<string, number>;
}

/** Bundles a page that keeps these imports, in a folder from which `isokernel` can be imported. */
export async function sizesOf(
  folder: string,
  bundler: keyof typeof BUNDLERS,
  names: string,
  before = '',
  entry = 'isokernel',
): Promise<Sizes> {
  const page = join(folder, 'page.js');
  writeFileSync(page, `${before}\nimport { ${names} } from '${entry}';\nglobalThis.kept = { ${names} };`);
  const chunks = new Map((await BUNDLERS[bundler](page)).map((chunk) => [chunk.name, chunk]));
  const loadedBy = (name: string): Chunk[] => {
    const loaded = new Set([chunks.get(name)!]);
    for (const { imports } of loaded) for (const other of imports) loaded.add(chunks.get(other)!);
    return [...loaded];
  };
  const total = (some: Chunk[]): number => some.reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  const first = loadedBy('page.js');
  const later = first
    .flatMap((chunk) => chunk.later)
    .map((name) => [
      name.replace(/^fetched-|(-[A-Z\d]{8})?\.js$/g, ''),
      total(loadedBy(name).filter((chunk) => !first.includes(chunk))),
    ]);
  return { first: total(first), later: Object.fromEntries(later) };
}

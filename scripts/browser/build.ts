/** The build for the `browser` condition. */
import { fileURLToPath } from 'node:url';
import type { BuildOptions, Plugin } from 'rolldown';
import { minifySync } from 'rolldown/utils';
import { callerSource, workerSource } from '../../src/drivers/wasm/pool-source.ts';
import { acornLicence, trimmedAcorn } from './acorn.ts';
import { fileAt, pathOf } from './sources.ts';
import { chunksFor, splitting } from './split.ts';

/** Each entry's file in `dist`, and in `src`. */
const ENTRIES = {
  browser: 'index.ts',
  'browser/data': 'modules/data.ts',
  'browser/runtime': 'modules/index.ts',
  'browser/targets': 'targets.ts',
};

/** Names are kept, so that gzip finds what the two texts share. */
const squeezed = (script: string): string =>
  minifySync('pool.js', script, { compress: false, mangle: false }).code;

/** What no user's bundler could shrink: the parser, and the thread pool, which is text. */
const trimming: Plugin = {
  name: 'trimming',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'browser/parts/acorn.LICENSE', source: acornLicence() });
  },
  load(id) {
    if (id.endsWith('acorn.mjs')) return trimmedAcorn();
    if (fileAt(id) !== 'drivers/wasm/pool-source.ts') return undefined;
    const caller = squeezed(`function body(){${callerSource()}}`).slice('function body(){'.length, -1);
    return `export const callerSource = () => ${JSON.stringify(caller)};
      export const workerSource = () => ${JSON.stringify(squeezed(workerSource()))};`;
  },
};

/** No chunk is needed for its effects alone. A user's bundler would drop such an import too, some with a warning. */
const noBareImports: Plugin = {
  name: 'imports',
  renderChunk: (code) => code.replace(/^import "[^"]*";\n/gm, ''),
};

export const browserBuild = (dir: string): BuildOptions => ({
  cwd: fileURLToPath(new URL('../..', import.meta.url)),
  platform: 'browser',
  input: Object.fromEntries(Object.entries(ENTRIES).map(([name, file]) => [name, pathOf(file)])),
  plugins: [splitting, trimming, noBareImports],
  preserveEntrySignatures: 'allow-extension',
  // The library's own kernel code is compiled from this text, so it stays as it was written.
  optimization: { inlineConst: false },
  output: {
    dir,
    minify: false,
    comments: { jsdoc: false },
    chunkFileNames: 'browser/parts/[name].js',
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: [{ debugName: 'parts', name: chunksFor(Object.values(ENTRIES)) }],
    },
  },
});

/** The build for the `browser` condition. */
import { fileURLToPath } from 'node:url';
import type { BuildOptions, Plugin } from 'rolldown';
import { minifySync, transformSync } from 'rolldown/utils';
import { poolSource } from '../../src/drivers/wasm/pool-source.ts';
import { acornLicence, trimmedAcorn } from './acorn.ts';
import { withArrows } from './arrows.ts';
import { remembered } from './cache.ts';
import { withoutConstants } from './constants.ts';
import { findInternals } from './internals.ts';
import { renamed, shortNames } from './renaming.ts';
import { fileAt, pathOf, reach, textOf } from './sources.ts';
import { chunksFor, splitting } from './split.ts';

/** Each entry's file in `dist`, and in `src`. */
const ENTRIES = {
  browser: 'index.ts',
  'browser/data': 'modules/data.ts',
  'browser/runtime': 'modules/index.ts',
  'browser/targets': 'targets.ts',
};

/** Text that no user's bundler could shrink: the parser, the thread pool, and the keys of some thunks. */
const trimming: Plugin = {
  name: 'trimming',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'browser/parts/acorn.LICENSE', source: acornLicence() });
  },
  load(id) {
    const file = fileAt(id);
    if (file.endsWith('acorn.mjs')) return remembered('acorn', trimmedAcorn);
    if (file === 'drivers/wasm/pool-source.ts')
      return `export const poolSource = () => ${JSON.stringify(minifySync('pool.js', poolSource(), { module: false }).code)};`;
    // A thunk's keys serve only to tell its entries apart.
    if (/^std\/(math\/|buffers)/.test(file))
      return textOf(file).replace(/(?<=^library\(\(\) => \()\{([\w\s,]+)\}/m, '[$1]');
    return undefined;
  },
};

/**
 * No one lists the fields of these folders' classes, so one that starts as `undefined` need not be declared. Nor does anyone
 * construct their functions, or read their text, so they may be rewritten.
 */
const UNLISTED = /^(compiler|frontend|ir|passes|emit|device|runtime|modules|drivers)\//;

function renaming(): Plugin {
  const files = reach(Object.values(ENTRIES), () => true);
  const names = new Map(remembered('names', () => [...shortNames(findInternals(files))]));
  return {
    name: 'renaming',
    transform(source, id) {
      if (!files.has(fileAt(id))) return undefined;
      const isUnlisted = UNLISTED.test(fileAt(id));
      const { code, errors } = transformSync(id, source, {
        tsconfig: false,
        assumptions: { setPublicClassFields: isUnlisted },
        typescript: { onlyRemoveTypeImports: true, removeClassFieldsWithoutInitializer: isUnlisted },
      });
      if (errors.length > 0) throw errors[0];
      return {
        code: renamed(isUnlisted ? withArrows(withoutConstants(code)) : code, names),
        moduleType: 'js',
      };
    },
  };
}

/** No chunk is needed for its effects alone. A user's bundler would drop such an import too, some with a warning. */
const noBareImports: Plugin = {
  name: 'imports',
  renderChunk: (code) => code.replace(/^import "[^"]*";\n/gm, ''),
};

export const browserBuild = (dir: string): BuildOptions => ({
  cwd: fileURLToPath(new URL('../..', import.meta.url)),
  platform: 'browser',
  input: Object.fromEntries(Object.entries(ENTRIES).map(([name, file]) => [name, pathOf(file)])),
  plugins: [splitting, trimming, noBareImports, renaming()],
  checks: { bundlerTimings: false },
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

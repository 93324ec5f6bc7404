/**
 * `npm run build [folder]`: the types, and each entry as a few files, which Node loads several times faster than
 * hundreds of modules.
 */
import { rmSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'rolldown';
import { browserBuild } from './browser/build.ts';
import { run } from './conda.ts';
import { LOADER, nodeChunks } from './node-chunks.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const dir = resolve(process.argv[2] ?? join(root, 'dist'));

const entries = (...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, `./src/${name}.ts`]));

const common: BuildOptions = {
  cwd: root,
  external: (specifier) => !specifier.startsWith('.') && !isAbsolute(specifier),
  // The library's own kernel code is compiled from this text, so it stays as it was written.
  optimization: { inlineConst: false },
  output: { dir, minify: false, chunkFileNames: 'shared/[name].js' },
};

const tsc = join(root, 'node_modules/typescript/bin/tsc');
if (!process.argv[2]) rmSync(dir, { recursive: true, force: true });
await build([
  {
    ...common,
    platform: 'node',
    plugins: [nodeChunks],
    input: entries('index', 'targets', 'aot/index', 'modules/index', 'modules/data', 'cli/main', LOADER),
  },
  { ...common, platform: 'node', input: entries('plugin/index', 'plugin/preload', 'plugin/transform') },
  { ...common, platform: 'neutral', input: entries('ops/index') },
  browserBuild(dir),
]);
run(process.execPath, [tsc, '-p', join(root, 'tsconfig.build.json'), '--outDir', dir]);

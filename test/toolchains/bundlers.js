/** Ways to build the application, each as its user would configure it. It runs in the project: `node bundlers.js NAME`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import isokernel from 'isokernel/plugin';

const ENTRY = './app/main.ts';
const name = process.argv[2];
const outfile = resolve(`out/${name}.js`);

async function esbuild(options) {
  const { build } = await import('esbuild');
  await build({ entryPoints: [ENTRY], bundle: true, format: 'esm', outfile, logLevel: 'error', ...options });
}

/** Minifies the application, and leaves the library to Node. */
async function minified(minify) {
  await esbuild({ external: ['isokernel'], platform: 'browser', plugins: [isokernel.esbuild()] });
  writeFileSync(outfile, (await minify(readFileSync(outfile, 'utf8'))).code);
}

const BUILDS = {
  'esbuild-node': () => esbuild({ platform: 'node', packages: 'external', minify: true, sourcemap: true }),
  esbuild: () => esbuild({ platform: 'browser', minify: true, plugins: [isokernel.esbuild()] }),
  'esbuild-alone': () => esbuild({ platform: 'browser' }),
  terser: () =>
    minified(async (code) =>
      (await import('terser')).minify(code, { module: true, compress: { passes: 3 } }),
    ),
  swc: () =>
    minified(async (code) =>
      (await import('@swc/core')).default.minify(code, {
        module: true,
        compress: { passes: 3 },
        mangle: true,
      }),
    ),
  async vite() {
    const { build } = await import('vite');
    const rollupOptions = { input: ENTRY, output: { entryFileNames: 'vite.js' } };
    await build({
      plugins: [isokernel.vite()],
      logLevel: 'error',
      // Node runs it, and has no `document` to put preloading links in.
      build: { outDir: 'out', emptyOutDir: false, modulePreload: false, rollupOptions },
    });
  },
  async rollup() {
    const [{ rollup }, { transform }] = [await import('rollup'), await import('esbuild')];
    const typescript = {
      name: 'typescript',
      transform: (code) => transform(code, { loader: 'ts', sourcemap: true }),
    };
    const bundle = await rollup({
      input: ENTRY,
      external: ['isokernel'],
      plugins: [isokernel.rollup(), typescript],
    });
    await bundle.write({ file: outfile });
  },
  async webpack() {
    const { default: webpack } = await import('webpack');
    const jsc = { parser: { syntax: 'typescript' }, target: 'es2022' };
    const stats = await promisify(webpack)({
      mode: 'production',
      entry: ENTRY,
      // Node runs it, and can load chunks only as modules.
      output: { path: resolve('out'), filename: 'webpack.js', module: true },
      experiments: { outputModule: true },
      // The other builds minify the library. It would take terser a quarter of a minute.
      optimization: { minimize: false },
      performance: false,
      module: { rules: [{ test: /\.ts$/, loader: 'swc-loader', options: { jsc } }] },
      plugins: [isokernel.webpack()],
    });
    if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString('errors-warnings'));
  },
};

await BUILDS[name]();

import { build } from 'esbuild';
import { expect, test } from 'vitest';
import isokernel from '../../src/plugin/index.ts';
import { makeProject } from '../toolchains/project.js';

const { path, write } = makeProject();

write({
  'main.js': `export * from 'helpers'; export * from './own.ts'; export * from './broken.cjs';`,
  'own.ts': 'export const own = (x: number) => x;',
  'broken.cjs': 'exports.pattern = () => /(/;',
  'node_modules/helpers/index.js': 'export const helper = (x) => x;',
});

/** The names of the files that have notes in a bundle, and the warnings. */
async function noted(options) {
  const settings = { entryPoints: [path('main.js')], bundle: true, write: false, logLevel: 'silent' };
  const { outputFiles, warnings } = await build({ ...settings, plugins: [isokernel.esbuild(options)] });
  const files = [...outputFiles[0].text.matchAll(/"@isokernel .*?(\w+\.[jt]s)"/g)].map(([, file]) => file);
  return { files, warnings: warnings.map(({ text }) => text) };
}

test('node_modules is left alone unless it is asked for', async () => {
  expect((await noted()).files).toEqual(['own.ts']);
  expect((await noted({ exclude: [] })).files).toEqual(['index.js', 'own.ts']);
  expect((await noted({ exclude: [], include: /helpers/ })).files).toEqual(['index.js']);
});

test('a file that does not parse is a warning, and an unknown option an error', async () => {
  expect((await noted()).warnings).toEqual([expect.stringMatching(/left \S*broken\.cjs alone/)]);
  expect(() => isokernel.esbuild({ source: false })).toThrow('has no option `source`');
});

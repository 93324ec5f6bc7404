import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import * as isokernel from 'isokernel';
import { describe, expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';
import { args, idioms } from '../conformance/programs/idioms.js';

// The esbuild that tsx runs.
const { buildSync } = createRequire(createRequire(import.meta.url).resolve('tsx'))('esbuild');
const js = await isokernel.openDevice('js');

function built(options) {
  const [{ text }] = buildSync({
    entryPoints: [fileURLToPath(new URL('../conformance/programs/idioms.js', import.meta.url))],
    bundle: true,
    external: ['isokernel'],
    format: 'cjs',
    write: false,
    ...options,
  }).outputFiles;
  const module = {};
  new Function('module', 'require', text)(module, () => isokernel);
  return module.exports.idioms;
}

describe.each([
  ['as Vitest loads them', idioms],
  ['minified', built({ minify: true })],
  ['with names kept, as tsx does', built({ keepNames: true })],
])('%s', (_, all) => {
  test.each(Object.entries(all))('%s', async (_, fn) => {
    expect(await compare({ fn, args, whole: true }, isokernel.kernel(fn).on(js))).toBeUndefined();
  });
});

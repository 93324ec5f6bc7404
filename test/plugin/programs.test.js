/** Programs built with the plugin and minified, then run on the browser build, which has no inspector. */
import { pathToFileURL } from 'node:url';
import { build as esbuild } from 'esbuild';
import { build as rolldown } from 'rolldown';
import { describe, expect, test } from 'vitest';
import isokernel from '../../src/plugin/index.ts';
import { BROWSER_ENTRY } from '../browser/published.js';
import { makeProject } from '../toolchains/project.js';
import { IN_A_PACKAGE, PROGRAMS } from './programs.js';

const { node, path, write } = makeProject();
const library = pathToFileURL(BROWSER_ENTRY).href;

const BUNDLERS = {
  esbuild: (input, outfile) =>
    esbuild({
      entryPoints: [input],
      outfile,
      bundle: true,
      minify: true,
      format: 'esm',
      alias: { isokernel: library },
      external: [library],
      plugins: [isokernel.esbuild()],
    }),
  rolldown: (input, file) =>
    rolldown({
      input,
      external: ['isokernel'],
      logLevel: 'silent',
      plugins: [isokernel.rolldown()],
      output: { file, minify: true, paths: { isokernel: library } },
    }),
};

/** For each program, the kernel's result or error, and JavaScript's result. */
async function outcomes(bundler, programs) {
  const built = programs.map(async (files, n) => {
    const folder = `${bundler}/${n}`;
    write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text])));
    const main = Object.keys(files).find((name) => name.startsWith('main'));
    await BUNDLERS[bundler](path(folder, main), path(folder, 'out.mjs'));
    return pathToFileURL(path(folder, 'out.mjs'));
  });
  const script = `const [x, all] = [Float64Array.of(1, 2, 3, 4), []];
    for (const url of ${JSON.stringify(await Promise.all(built))})
      all.push(await import(url).then(async ({ k }) => [await k(x), k.fn(x)]).catch((error) => [String(error)]));
    console.log(JSON.stringify(all));`;
  return JSON.parse(await node('--input-type=module', '--eval', script));
}

describe.each(Object.keys(BUNDLERS))('%s', async (bundler) => {
  const found = await outcomes(bundler, [...Object.values(PROGRAMS), IN_A_PACKAGE]);

  test.each(Object.keys(PROGRAMS).map((name, n) => [name, found[n]]))('%s', (_, [compiled, plain]) => {
    expect(compiled).toBe(plain);
  });

  test('a helper that the plugin has skipped gets advice on that', () => {
    expect(found.at(-1)[0]).toMatch(/has not recorded it[^]*`exclude: \[\]`/);
  });
});

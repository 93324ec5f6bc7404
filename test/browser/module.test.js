/** `isokernel/runtime` as it is published for browsers: its size, and modules in Chromium. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { buildModule } from 'isokernel/aot';
import { build as vite } from 'vite';
import { describe, expect, test } from 'vitest';
import { sizesOf } from '../../scripts/browser/sizes.ts';
import { readFixture } from '../modules/fixture.js';
import { GRAPHS, SAMPLES } from '../modules/kernels.js';
import { visit, withChromium } from './chromium.js';
import { BROWSER_ENTRY } from './published.js';

const root = dirname(dirname(BROWSER_ENTRY));
const project = join(root, 'project');
mkdirSync(join(project, 'node_modules'), { recursive: true });
symlinkSync(root, join(project, 'node_modules/isokernel'), 'junction');

async function bundled(contents, options) {
  const stdin = { contents, resolveDir: project };
  const { outputFiles, metafile } = await build({
    stdin,
    bundle: true,
    write: false,
    format: 'esm',
    metafile: true,
    ...options,
  });
  return { text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

test.each(['Vite', 'esbuild --splitting'])('the entry is under 30 kB gzipped with %s', async (bundler) => {
  writeFileSync(join(project, 'all.js'), "export * as all from 'isokernel/runtime';");
  const { first, later } = await sizesOf(project, bundler, 'all', '', './all.js');
  expect(first).toBeLessThan(30_000);
  for (const device of ['wasm', 'webgpu']) expect(later[`modules-parts-${device}`]).toBeLessThan(16_000);
});

test('nothing that it can fetch has the parser or the compiler', async () => {
  const sources = async (entry) => {
    const { inputs } = await bundled(`export * from '${entry}';`);
    return inputs
      .filter((path) => path !== '<stdin>')
      .map((path) => readFileSync(path, 'utf8'))
      .join('');
  };
  const compiler = /^\/\/ (src\/(frontend|passes|emit|compiler)\/|.*\/acorn\/)/m;
  expect(await sources('isokernel')).toMatch(compiler);
  expect(compiler.exec(await sources('isokernel/runtime'))?.[0]).toBeUndefined();
});

const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const version1 = base64(readFixture(1));

test("Vite's chunks bring what a module with fields needs, though the page imports none of it", async () => {
  const [entry, outDir] = [join(project, 'fields.js'), join(project, 'out')];
  writeFileSync(
    entry,
    `import { loadModule, openDevice } from 'isokernel/runtime';
    void (async () => {
    const device = await openDevice('wasm');
    const { kernels, layouts } = await loadModule(process.getBuiltinModule('fs').readFileSync(process.argv[2]), device);
    const { mass, total } = device.fields(layouts.grid);
    await kernels.deposit(Int32Array.of(3, 3, 1023), mass, total);
    console.log(String(await total.read()), device.list(mass.type, 3).capacity);
    })();`,
  );
  await vite({
    configFile: false,
    logLevel: 'error',
    build: { outDir, lib: { entry, formats: ['es'], fileName: () => 'page.js' } },
  });
  const file = join(project, 'version-1.isok');
  writeFileSync(file, readFixture(1));
  expect(execFileSync(process.execPath, [join(outDir, 'page.js'), file], { encoding: 'utf8' })).toBe(
    '37 3\n',
  );
});

await withChromium(async (browser) => {
  const plain = base64(
    await buildModule({
      targets: ['wasm', 'webgpu', 'js'],
      kernels: { saxpy: SAMPLES.saxpy },
      graphs: GRAPHS,
    }),
  );
  const { text } = await bundled(readFileSync(new URL('module-page.js', import.meta.url), 'utf8'), {
    minify: true,
  });

  describe.each(['wasm', 'webgpu', 'js'])('on %s', (name) => {
    test('a page runs a module, and then one with structs and fields', async () => {
      const call = await visit(browser, text);
      expect(await call('plain', name, plain)).toEqual({
        last: 42,
        width: 3,
        fault: expect.stringMatching(/^KernelError: Index.*\n +at test\/modules\/kernels.js:\d+/),
        misfit: expect.stringMatching(/^TypeError.*`y` must be a Float32Array/),
        list: expect.stringMatching(/^DeviceError.*isokernel\/runtime\/data/s),
      });
      expect(await call('compound', name, version1)).toEqual([37, 6]);
    });
  });

  test("a module runs on a device from the main entry, and that entry's kernels on the other's", async () => {
    const both = `import * as main from 'isokernel';
      import { loadModule, openDevice } from 'isokernel/runtime';
      const { parallel } = main;
      const double = main.kernel((x) => { for (const i of parallel(x.length)) x[i] *= 2; }, { uses: () => ({ parallel }) });
      export async function run(bytes) {
        const results = [];
        for (const device of [await main.openDevice('wasm'), await openDevice('wasm')]) {
          const { kernels } = await loadModule(Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0)), device);
          const x = device.from([3], { type: main.f32 });
          await kernels.saxpy(1, x, x);
          await double(x);
          results.push((await x.read())[0]);
        }
        return results;
      }`;
    expect(await (await visit(browser, (await bundled(both)).text))('run', plain)).toEqual([12, 12]);
  });
});

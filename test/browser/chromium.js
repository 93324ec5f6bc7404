/** Runs scripts in pages of the Chromium that `CHROMIUM` names, or else of the one on the `PATH`. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { afterAll, test } from 'vitest';

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

const FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  // WebGPU on SwiftShader. Its canvases are blank unless the compositor is on Vulkan too.
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-webgpu-adapter=swiftshader',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
];

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Await it at the top level of a test file. `body` declares the tests, and the browser lasts as long as they do. */
export async function withChromium(body) {
  if (!executablePath) {
    const reason = 'Chromium is not installed. Put `chromium` on the PATH, or name it in CHROMIUM.';
    return test('needs Chromium', ({ skip }) => {
      if (process.env.CI) throw new Error(reason);
      skip(reason);
    });
  }
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  afterAll(() => browser.close(), 60_000);
  await body(browser);
}

/** A module, bundled for a page with the package as it is published. `options` are esbuild's. */
export async function bundle(url, options = {}) {
  const { BROWSER_ENTRY } = await import('./published.js');
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(url)],
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'browser',
    ...options,
    alias: { isokernel: BROWSER_ENTRY, ...options.alias },
  });
  return outputFiles[0].text;
}

/**
 * Opens a page that has imported `script`, and gives a function that calls its exports by name. The page says that it
 * has two cores, whatever the machine has.
 */
export async function visit(browser, script, headers = ISOLATION) {
  const server = createServer(({ url }, response) => {
    const isScript = url === '/page.js';
    response.writeHead(200, { ...headers, 'Content-Type': isScript ? 'text/javascript' : 'text/html' });
    response.end(isScript ? script : '<!doctype html>');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const page = await browser.newPage();
  page.on('close', () => server.close());
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  // As text, since Vitest rewrites the `import` in a function.
  const exports = await page.evaluateHandle(
    `Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 }), import('/page.js')`,
  );
  return (name, ...args) => exports.evaluate((all, call) => all[call.name](...call.args), { name, args });
}

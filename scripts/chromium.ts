/** Runs scripts in pages of the Chromium that `CHROMIUM` names, or else of the one on the `PATH`. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

export const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

export const MISSING = 'Chromium is not installed. Put `chromium` on the PATH, or name it in CHROMIUM.';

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

export function launch(): Promise<Browser> {
  if (!executablePath) throw new Error(MISSING);
  return chromium.launch({ executablePath, args: FLAGS });
}

/**
 * Opens a page that has imported `script`, and gives a function that calls its exports by name. The page says that it
 * has two cores, whatever the machine has.
 */
export async function visit(
  browser: Browser,
  script: string,
  headers: Record<string, string> = ISOLATION,
): Promise<(name: string, ...args: unknown[]) => Promise<unknown>> {
  const server = createServer(({ url }, response) => {
    const isScript = url === '/page.js';
    response.writeHead(200, { ...headers, 'Content-Type': isScript ? 'text/javascript' : 'text/html' });
    response.end(isScript ? script : '<!doctype html>');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const page = await browser.newPage();
  page.on('close', () => server.close());
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  // As text, since Vitest rewrites the `import` in a function.
  const exports = await page.evaluateHandle<Record<string, (...args: unknown[]) => unknown>>(
    `Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 }), import('/page.js')`,
  );
  return (name, ...args) => exports.evaluate((all, call) => all[call.name](...call.args), { name, args });
}

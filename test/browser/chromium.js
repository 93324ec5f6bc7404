/** Tests in Chromium. */
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, test } from 'vitest';
import { executablePath, launch, MISSING } from '../../scripts/chromium.ts';

export { ISOLATION, visit } from '../../scripts/chromium.ts';

/** Await it at the top level of a test file. `body` declares the tests, and the browser lasts as long as they do. */
export async function withChromium(body) {
  if (!executablePath) {
    return test('needs Chromium', ({ skip }) => {
      if (process.env.CI) throw new Error(MISSING);
      skip(MISSING);
    });
  }
  const browser = await launch();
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

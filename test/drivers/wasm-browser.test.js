/** The `wasm` device on the main thread of a page in Chromium, isolated and not. */
import { expect, test } from 'vitest';
import { bundle, ISOLATION, visit, withChromium } from '../browser/chromium.js';

await withChromium(async (browser) => {
  const script = await bundle(new URL('wasm-page.js', import.meta.url), { minify: true });

  test.for([
    ['an isolated page has threads, and hands long launches over', ISOLATION, true],
    ['any other page has one thread', {}, false],
  ])('%s', { timeout: 120_000 }, async ([, headers, isThreaded]) => {
    const call = await visit(browser, script, headers);
    expect(await call('examine')).toEqual({
      default: 3,
      isThreaded,
      smallAtOnce: true,
      takenBack: true,
      longAtOnce: !isThreaded,
      sameSum: true,
      inOrder: true,
      bins: [60_000],
      fault: ['KernelError', 100, [777_777]],
      meet: [isThreaded, isThreaded],
    });
  });

  test('a long first launch ends, whether or not the page can fetch the thread pool', async () => {
    const without = await bundle(new URL('wasm-page.js', import.meta.url), { external: ['*pool-source.js'] });
    expect(without).toMatch(/import\(".*pool-source\.js"\)/);
    for (const one of [script, without]) expect(await (await visit(browser, one))('startLong')).toBe(true);
  });
});

/**
 * The conformance suite on the main thread of a page, built through the plugin. `wasm` runs all of it, as the default
 * device. SwiftShader is slow to compile, so `webgpu` runs a seeded sample, or all with
 * `ISOKERNEL_BROWSER_SAMPLE=all`.
 */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { sample, shuffledSubarray } from 'fast-check';
import { describe, expect, test } from 'vitest';
import isokernel from '../../src/plugin/index.ts';
import { bundle, visit, withChromium } from './chromium.js';
import { BROWSER_ENTRY } from './published.js';

const SAMPLE = 30;
const SEED = 1;

/** A page cannot read the size of its process. */
const NEEDS_NODE = 'memory does not grow in a step loop';

const pathOf = (file) => fileURLToPath(new URL(file, import.meta.url));

const texts = Object.fromEntries(
  ['faults.js', 'refusals.js'].map((file) => [file, readFileSync(pathOf(`../conformance/${file}`), 'utf8')]),
);

function chosenOf(names, device) {
  if (device === 'wasm' || process.env.ISOKERNEL_BROWSER_SAMPLE === 'all') return names;
  return sample(shuffledSubarray(names, { minLength: SAMPLE, maxLength: SAMPLE }), {
    seed: SEED,
    numRuns: 1,
  })[0];
}

await withChromium(async (browser) => {
  const alias = { vitest: pathOf('page-vitest.js'), 'node:fs': pathOf('page-node.js') };
  const onDefault = { isokernel: pathOf('page-default.js'), 'isokernel-itself': BROWSER_ENTRY };

  for (const device of ['wasm', 'webgpu']) {
    const script = await bundle(new URL('conformance-page.js', import.meta.url), {
      alias: { ...alias, ...(device === 'wasm' && onDefault) },
      inject: [pathOf('page-node.js')],
      plugins: [isokernel.esbuild({ exclude: [/node_modules/, /isokernel-browser-/] })],
    });
    const call = await visit(browser, script);
    const names = (await call('prepare', device, texts)).filter((name) => name !== NEEDS_NODE);

    describe(`${device} in Chromium`, { timeout: 300_000 }, () => {
      test('finds the suite', () => expect(names.length).toBeGreaterThan(300));

      for (const name of chosenOf(names, device)) {
        test(name, async ({ skip }) => {
          const reason = await call('run', name);
          if (reason) skip(reason);
        });
      }
    });
  }
});

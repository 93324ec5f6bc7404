/**
 * `npm run test:browser-build`: the suites of the devices that a page has, in Node, on the browser build in `dist`. That
 * build renames properties and binds its parts late, which the sources do not.
 */
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { toolVariables } from '../../scripts/tools.ts';
import isokernel from '../../src/plugin/index.ts';

const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

export default defineConfig({
  root: pathOf(''),
  plugins: [isokernel.vite({ include: /\/test\/.*\.js$/ })],
  resolve: {
    alias: [
      { find: /^isokernel$/, replacement: pathOf('dist/browser.js') },
      { find: /^isokernel\/ops$/, replacement: pathOf('src/ops/index.ts') },
    ],
  },
  test: {
    include: ['test/{images,layouts,memory,objects,ops}/{js,wasm,webgpu}.test.js'],
    // Those tests spy on the sources' own objects.
    testNamePattern: /^(?!.*a small transfer moves little)/,
    setupFiles: ['dist/browser/targets.js'],
    testTimeout: 300_000,
    env: toolVariables(),
  },
});

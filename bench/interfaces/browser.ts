/** The benchmark in an isolated page of Chromium, bundled with the plugin and the package as it was last built. */
import { join } from 'node:path';
import { build } from 'esbuild';
import { isokernel } from 'isokernel/plugin';
import { launch, visit } from '../../scripts/chromium.ts';
import { BENCH_DIRECTORY } from '../paths.ts';
import type { cell } from './page.ts';

export async function openPage(): Promise<{ cell: typeof cell; close(): Promise<void> }> {
  const { outputFiles } = await build({
    entryPoints: [join(BENCH_DIRECTORY, 'interfaces/page.ts')],
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'browser',
    // Without the paths of `tsconfig.json`, the package's name leads to `dist`.
    tsconfigRaw: {},
    plugins: [isokernel.esbuild({ include: /interfaces/ })],
  });
  const browser = await launch();
  const call = await visit(browser, outputFiles[0].text);
  return {
    cell: (...args) => call('cell', ...args) as ReturnType<typeof cell>,
    close: () => browser.close(),
  };
}

/** `npm run size`: what pages download, in kB, minified and gzipped. */
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { browserBuild } from './build.ts';
import { BUNDLERS, sizesOf } from './sizes.ts';

const PAGES = [
  ['kernel, parallel'],
  ['kernel, parallel, openDevice, f32'],
  ['kernel, parallel', "import 'isokernel/targets';"],
  ['loadModule, openDevice, f32', '', 'isokernel/runtime'],
];

const folder = mkdtempSync(join(tmpdir(), 'isokernel-size-'));
cpSync(new URL('../../package.json', import.meta.url), join(folder, 'node_modules/isokernel/package.json'));
await build(browserBuild(join(folder, 'node_modules/isokernel/dist')));
const kB = (bytes: number): string => (bytes / 1000).toFixed(1);
for (const [names, before = '', entry = 'isokernel'] of PAGES) {
  console.log(`import { ${names} } from '${entry}'; ${before}`);
  for (const bundler of Object.keys(BUNDLERS) as (keyof typeof BUNDLERS)[]) {
    const { first, later } = await sizesOf(folder, bundler, names, before, entry);
    const fetched = Object.entries(later).map(([name, bytes]) => `  ${name} +${kB(bytes)}`);
    console.log(`  ${bundler.padEnd(20)}${kB(first)}${fetched.join('')}`);
  }
}
rmSync(folder, { recursive: true });

import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { afterAll } from 'vitest';
import { browserBuild } from '../../scripts/browser/build.ts';

const folder = mkdtempSync(join(tmpdir(), 'isokernel-browser-'));
afterAll(() => rmSync(folder, { recursive: true }));
cpSync(new URL('../../package.json', import.meta.url), join(folder, 'package.json'));
await build(browserBuild(join(folder, 'dist')));

/** The path of the package's entry for browsers, newly built. It lasts as long as the test file. */
export const BROWSER_ENTRY = join(folder, 'dist/browser.js');

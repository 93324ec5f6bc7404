/** The built package keeps V8's code for itself, which must change nothing but the time. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { afterAll, expect, test } from 'vitest';

const folder = mkdtempSync(join(tmpdir(), 'isokernel-scripts-'));
afterAll(() => rmSync(folder, { recursive: true }));

const program = join(folder, 'program.mjs');
writeFileSync(
  program,
  `import { kernel, parallel, vec2 } from ${JSON.stringify(fileURLToPath(new URL('../../dist/index.js', import.meta.url)))};
  const x = new Float64Array(2);
  kernel(() => { for (const i of parallel(2)) x[i] = vec2(3 * i, 4).length(); }, { uses: () => ({ parallel, vec2, x }) }).sync();
  console.log(x.join());`,
);

/** Under any other flags V8 refuses the package's own bytecode. */
const run = (file, cache, more, flags = ['--max-old-space-size=4000']) =>
  execFileSync(process.execPath, [...flags, file], {
    env: { ...process.env, ISOKERNEL_CACHE_DIR: join(folder, cache), ...more },
    encoding: 'utf8',
  });

test('the Node that built the package runs its bytecode, and so keeps none', () => {
  expect(run(program, 'built', {}, [])).toBe('4,5\n');
  expect(readdirSync(join(folder, 'built/code'))).not.toContain('scripts');
});

test('the code is kept once, and made again if it is damaged', () => {
  const scripts = join(folder, 'cache/code/scripts');
  const stamps = () => readdirSync(scripts).map((name) => statSync(join(scripts, name)).mtimeMs);
  expect(run(program, 'cache')).toBe('4,5\n');
  const first = stamps();
  expect(run(program, 'cache')).toBe('4,5\n');
  expect(stamps()).toEqual(first);

  const file = join(scripts, readdirSync(scripts)[0]);
  const damaged = readFileSync(file).fill(255, 4000, 8000);
  writeFileSync(file, damaged);
  for (let n = 0; n < 20; n++) writeFileSync(join(scripts, `kernel-v${n}.0.0-x64`), '');
  expect(run(program, 'cache')).toBe('4,5\n');
  expect(readFileSync(file).equals(damaged)).toBe(false);
  expect(readdirSync(scripts)).toHaveLength(12);
});

test('a process that compiles for wasm keeps it too', () => {
  const runOnWasm = () => run(program, 'wasm', { ISOKERNEL_DEVICE: 'wasm' });
  expect(runOnWasm()).toBe('4,5\n');
  expect(readdirSync(join(folder, 'wasm/code/scripts'))).not.toEqual([]);
  expect(runOnWasm()).toBe('4,5\n');
});

test('the package still runs from a minified bundle, and keeps nothing for a device with no disk cache', () => {
  const outfile = join(folder, 'bundle.cjs');
  buildSync({
    entryPoints: [program],
    outfile,
    bundle: true,
    minify: true,
    platform: 'node',
    logLevel: 'error',
  });
  expect(run(outfile, 'unused', { ISOKERNEL_DEVICE: 'js' })).toBe('4,5\n');
  expect(existsSync(join(folder, 'unused'))).toBe(false);
});

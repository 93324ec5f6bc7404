import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PNG } from 'pngjs';
import { afterAll, expect, test } from 'vitest';
import { ELL, TETRAHEDRON } from './meshes.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const directory = mkdtempSync(join(tmpdir(), 'isokernel-examples-'));
writeFileSync(join(directory, 'ell.obj'), ELL);
writeFileSync(join(directory, 'open.obj'), TETRAHEDRON.replace('f 2 3 4\n', ''));
afterAll(() => rmSync(directory, { recursive: true }));

const run = (name: string, options: string): SpawnSyncReturns<string> =>
  spawnSync('npm', ['--prefix', ROOT, '--silent', 'run', name, '--', ...options.split(' ')], {
    cwd: directory,
    encoding: 'utf8',
  });

test.each([
  ['physarum', '--mesh ell.obj --edge 30 --steps 50 --sensor-distance 5 --size 64', 'step 50 of 50'],
  ['mpm', '--cells 32 --seconds 0.1 --size 64', 'step 400 of 400'],
  ['frames', '--frames 9 --width 64 --height 40', 'Filtered 9 frames'],
  ['path-tracer', '--samples 2 --width 64 --height 40', 'sample 2 of 2'],
])('npm run %s shows its progress, and draws in the folder where it was run', (name, options, progress) => {
  const { status, stdout, stderr } = run(name, `${options} --device cpu`);
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(progress);
  const { width, data } = PNG.sync.read(readFileSync(join(directory, `${name}.png`)));
  expect(width).toBe(64);
  expect(new Set(data).size).toBeGreaterThan(100);
});

test('npm run encoder shows the shape of its result', () => {
  const { status, stdout, stderr } = run('encoder', '--heads 1 --sequences 2 --length 3 --device js');
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/shape \[2, 3, 64\], and starts( -?\d\.\d+){4}/);
});

test.each([
  ['--mesh open.obj', /open\.obj\. Line 5: the edge from vertex 3 to vertex 2/],
  ['--mesh absent.obj', /Cannot read .*absent\.obj: no such file/],
  ['--mesh ell.obj --out ell.obj', /would overwrite the input/],
  ['--death-window 4', /--death-window takes an odd number/],
  ['--device abacus', /abacus/],
])('npm run physarum refuses %s in one line', (options, message) => {
  const { status, stderr } = run('physarum', `--device cpu ${options}`);
  expect([status, stderr.trim().split('\n').length]).toEqual([1, 1]);
  expect(stderr).toMatch(message);
});

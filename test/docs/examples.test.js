/** Every TypeScript example of the manual passes the type checker, and runs. */
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { withDevice } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { pages } from './pages.js';

const folder = fileURLToPath(new URL('programs/', import.meta.url));
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const { name, program } of pages) writeFileSync(`${folder}${name}.ts`, program);

test('the examples pass the type checker', () => {
  const tsc = fileURLToPath(new URL('../../node_modules/.bin/tsc', import.meta.url));
  const { stdout, status } = spawnSync(tsc, ['-p', fileURLToPath(new URL('.', import.meta.url))]);
  expect([String(stdout), status]).toEqual(['', 0]);
});

for (const { file, name } of pages) {
  const run = () =>
    test(`the examples of ${file} run`, () => expect(import(`${folder}${name}.ts`)).resolves.toBeDefined());
  if (name === 'cuda') withDouble(name, run);
  else if (['opengl', 'sycl', 'webgpu'].includes(name)) await withDevice(name, run);
  else run();
}

/** The package as a user gets it: installed by npm outside the checkout, running the README's example. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { makeProject, ROOT, STRICT, TSC } from './project.js';

const { path, run, write } = makeProject();
const QUIETLY = ['--no-audit', '--no-fund', '--prefer-offline'];

const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
const REPORT = `const device = await (await import('isokernel')).openDevice();
console.log(y.join(), device.name);
await device.close();`;

let tarball;

/** Gives the path of the tarball. Packing builds, so it is done in a copy, where no other test is reading `dist`. */
export async function pack() {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of execFileSync('git', listing, { cwd: ROOT, encoding: 'utf8' }).split('\0'))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), path('repository', file));
  const identity = [
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const step of [['init'], ['add', '.'], [...identity, 'commit', '--message', 'Copy']])
    await run('git', step, { cwd: 'repository' });
  symlinkSync(join(ROOT, 'node_modules'), path('repository/node_modules'), 'junction');
  const printed = await run('npm', ['pack', '--silent'], { cwd: 'repository' });
  return (tarball = path('repository', printed.split('\n').at(-1)));
}

/** Installs the package, then checks the example's types and runs it. Gives a function that runs Node there. */
async function install(cwd, ...source) {
  write({ [`${cwd}/package.json`]: '{ "type": "module" }', [`${cwd}/example.ts`]: example + REPORT });
  await run('npm', ['install', ...QUIETLY, ...source], { cwd });
  const node = (args, env) => run(process.execPath, args, { cwd, env });
  await node([TSC, ...STRICT, 'example.ts']);
  expect(await node(['example.js'])).toMatch(/^2,4,6 (?!wasm|js)/);
  expect(await run(path(cwd, 'node_modules/.bin/isokernel'), ['--version'], { cwd })).toMatch(/^\d+\.\d+/);
  return node;
}

/** Declares the tests. They need `pack` to have run. */
export function installs() {
  test('from a tarball', () => install('tarball', tarball));

  test('from git', () => install('git', `git+${pathToFileURL(path('repository'))}`));

  test('from a tarball with no scripts, and then with no C compiler', async () => {
    const node = await install('no-scripts', tarball, '--ignore-scripts');
    expect(await node(['example.js'], { PATH: '', CC: '', ISOKERNEL_CC: '' })).toBe('2,4,6 wasm');
    const plugin = `const { isokernel } = require('isokernel/plugin'); console.log(isokernel.vite().name)`;
    expect(await node(['--input-type=commonjs', '--eval', plugin])).toBe('isokernel');
  });

  test('the operators type-check, and run with no inspector', async () => {
    const cwd = 'operators';
    const program = readFileSync(new URL('operators.ts', import.meta.url), 'utf8');
    write({ [`${cwd}/package.json`]: '{ "type": "module" }', [`${cwd}/main.ts`]: program });
    await run('npm', ['install', ...QUIETLY, tarball, '--ignore-scripts'], { cwd });
    await run(process.execPath, [TSC, ...STRICT, 'main.ts'], { cwd });
    const flag = process.allowedNodeEnvironmentFlags.has('--permission')
      ? '--permission'
      : '--experimental-permission';
    const env = { ISOKERNEL_DEVICE: 'wasm', ISOKERNEL_THREADS: '1' };
    expect(
      await run(process.execPath, [flag, '--allow-fs-read=*', '--no-warnings', 'main.js'], { cwd, env }),
    ).toBe('7 2 2,1.5 1,3,2,0 0,3,4,6 3,2 6 3 2,2 4,3 1,2,3 3,2,1,1 11,4,8,3 1,1,2,3 2');
  });
}

import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Cache, CONTENT, keyOf } from '../../src/drivers/cache/cache.ts';
import { awkwardFolder, inProcess } from './native.ts';

const ANSWER = 'console.log(openCpu().load(constant(42), () => {})(new Float64Array(1)));';

let root: string;
const at = (...path: string[]): string => join(root, 'cache', 'code', ...path);
const entries = (): string[] => readdirSync(at()).filter((name) => name.length === 64);

beforeEach(() => {
  root = awkwardFolder();
  vi.stubEnv('ISOKERNEL_CACHE_DIR', join(root, 'cache'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(root, { recursive: true });
});

/** Sets a compiler that runs a shell command and then the real one. */
function wrapCompiler(command: string): void {
  writeFileSync(join(root, 'wrapper'), `#!/bin/sh\n${command}\nexec cc "$@"\n`, { mode: 0o700 });
  vi.stubEnv('ISOKERNEL_CC', join(root, 'wrapper'));
}

test('a warm start runs no compiler, and a changed compiler starts cold', async () => {
  const runs = (): number => readFileSync(join(root, 'wrapper.runs')).length;
  wrapCompiler('echo >> "$0.runs"');
  expect([await inProcess(ANSWER), runs()]).toEqual(['42', 3]);
  expect([await inProcess(ANSWER), runs()]).toEqual(['42', 3]);
  wrapCompiler('echo >> "$0.runs" # Version 2.');
  expect([await inProcess(ANSWER), runs()]).toEqual(['42', 6]);
  expect([at(), at('..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700]);
});

test('eight processes share a cold cache', async () => {
  const answers = await Promise.all(Array.from({ length: 8 }, () => inProcess(ANSWER)));
  expect(answers).toEqual(Array(8).fill('42'));
  expect([entries().length, readdirSync(at('drafts'))]).toEqual([3, []]);
});

test('a device that is opened and never used leaves no draft', async () => {
  await inProcess('openCpu();');
  expect([entries().length, readdirSync(at('drafts'))]).toEqual([2, []]);
});

test('damaged entries are rebuilt', async () => {
  await inProcess(ANSWER);
  const damages = [
    (path: string) => truncateSync(path, statSync(path).size >> 1),
    (path: string) => writeFileSync(path, readFileSync(path).fill(0xcc, 100)),
    (path: string) => rmSync(path),
  ];
  for (const damage of damages) {
    for (const key of entries()) damage(at(key, CONTENT));
    expect(await inProcess(ANSWER)).toBe('42');
    expect(entries().every((key) => new Cache().find(key))).toBe(true);
  }
});

test('a kill during a compile leaves only drafts, which the next compile removes', async () => {
  wrapCompiler(
    'if [ -n "$DIE" ] && [ "$1" != --version ]; then echo half > "$TMPDIR/content"; kill -9 $PPID; exit 1; fi',
  );
  await expect(inProcess(ANSWER, { DIE: 'yes' })).rejects.toMatchObject({ signal: 'SIGKILL' });
  expect(readdirSync(at('drafts'))).not.toEqual([]);
  expect(await inProcess(ANSWER)).toBe('42');
  expect(readdirSync(at('drafts'))).toEqual([]);
});

test('the draft of a living process, or of another machine, stays until it is stale', () => {
  const drafts = [new Cache().draft(), at('drafts', `elsewhere-${2 ** 30}-draft`)];
  mkdirSync(drafts[1]);
  new Cache().remember(keyOf('one'), () => 'text');
  expect(drafts.map(existsSync)).toEqual([true, true]);
  for (const draft of drafts) utimesSync(draft, 0, 0);
  new Cache().remember(keyOf('another'), () => 'text');
  expect(readdirSync(at('drafts'))).toEqual([]);
});

test('the least recently used entries go, and nothing else', () => {
  vi.stubEnv('ISOKERNEL_CACHE_MB', '1');
  const cache = new Cache();
  writeFileSync(at('notes.txt'), '');
  for (let n = 0; n < 40; n++) {
    cache.remember(keyOf(n), () => 'x'.repeat(50_000));
    utimesSync(at(keyOf(n), CONTENT), n, n);
    cache.find(keyOf(0));
    expect(entries().length * 50_000).toBeLessThan(2 ** 20);
  }
  expect([0, 1, 20, 30, 39].map((n) => existsSync(at(keyOf(n))))).toEqual([true, false, false, true, true]);
  expect(existsSync(at('notes.txt'))).toBe(true);
});

test('with no usable home, a temporary folder serves until exit', async () => {
  const temporary = join(root, 'temporary');
  mkdirSync(temporary);
  writeFileSync(join(root, 'file'), '');
  const env = { ISOKERNEL_CACHE_DIR: '', XDG_CACHE_HOME: '', HOME: join(root, 'file'), TMPDIR: temporary };
  expect(await inProcess(ANSWER, env)).toBe('42');
  expect(readdirSync(temporary).filter((name) => name.startsWith('isokernel'))).toEqual([]);
});

function expectRefused(change: () => void): void {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  new Cache().remember(keyOf('kept'), () => 'text');
  expect(new Cache().find(keyOf('kept'))).toBeDefined();
  change();
  expect(new Cache().find(keyOf('kept'))).toBeUndefined();
  expect(warn).toHaveBeenCalledOnce();
}

test.each(['.', '..', '../..'])('nothing is read when others can write to %s', (path) => {
  expectRefused(() => chmodSync(at(path), 0o777));
});

test.runIf(process.geteuid!() === 0)("nothing is read from another user's folder", () => {
  expectRefused(() => chownSync(at(), 65534, 65534));
});

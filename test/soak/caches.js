/**
 * `caches.js DEVICE ROUNDS`: in each round, eight processes start on one cold cache, and half of them are killed as soon
 * as they compile. The rest must get the answer, and after one more compile the cache must hold nothing but sound entries.
 */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Cache } from '../../src/drivers/cache/cache.ts';

const [device = 'cpu', rounds = '5'] = process.argv.slice(2);

/** It runs the built package. */
const scriptOf = (step) => `import { kernel, parallel } from 'isokernel';
  const x = new Int32Array(9);
  await kernel((y) => { for (const i of parallel(y.length)) y[i] = i * ${step}; })(x);
  process.exitCode = x[8] === 8 * ${step} ? 0 : 1;`;

const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);

let killed = 0;
for (let round = 0; round < Number(rounds); round++) {
  const root = mkdtempSync(join(tmpdir(), 'isokernel-caches-'));
  const [code, temporary] = [join(root, 'code'), join(root, 'temporary')];
  mkdirSync(temporary);
  process.env.ISOKERNEL_CACHE_DIR = root;
  const env = { ...process.env, ISOKERNEL_DEVICE: device, TMPDIR: temporary };

  async function run(step, isVictim) {
    const child = spawn(process.execPath, ['--input-type=module', '-e', scriptOf(step)], {
      env,
      stdio: 'inherit',
    });
    const isCompiling = () => namesIn(join(code, 'drafts')).some((name) => name.includes(`-${child.pid}-`));
    const watch = isVictim && setInterval(() => isCompiling() && child.kill('SIGKILL'), 5 + 10 * round);
    const [status, signal] = await once(child, 'exit');
    clearInterval(watch);
    if (isVictim && signal === 'SIGKILL') killed++;
    else assert.equal(status, 0);
  }

  await Promise.all(Array.from({ length: 8 }, (_, n) => run(3, n % 2)));
  await run(5);
  const entries = namesIn(code).filter((name) => name !== 'drafts' && name !== 'ledger');
  const unsound = entries.filter((key) => !new Cache().find(key));
  assert.deepEqual([unsound, namesIn(join(code, 'drafts')), namesIn(temporary)], [[], [], []]);
  rmSync(root, { recursive: true });
}
console.log(
  `${rounds} rounds of 8 processes on ${device}, ${killed} killed in a compile: the cache is sound.`,
);

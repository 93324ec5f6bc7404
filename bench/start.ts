/** `npm run bench:start`: what a process adds to Node's start if it imports the built package and runs a cached kernel. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { buildPackage } from './first-compile.ts';
import { ROOT_DIRECTORY } from './paths.ts';
import { figure, labelled } from './report.ts';

const TARGET_MILLISECONDS = 100;

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '21' }, 'no-build': { type: 'boolean' } },
});

const IMPORT = `import { kernel, parallel } from ${JSON.stringify(pathToFileURL(join(ROOT_DIRECTORY, 'dist/index.js')))};`;

const launching = (declarations: string, value: string, expected: number): string => `${IMPORT}
${declarations}
const [x, y] = [new Float32Array(10_000).fill(3), new Float32Array(10_000)];
await kernel((a, x, y) => { for (const i of parallel(x.length)) y[i] += ${value}; })(2, x, y);
if (y[9999] !== ${expected}) throw new Error('The answer is wrong.');`;

const SCRIPTS = {
  'Node alone': '',
  'the import': IMPORT,
  saxpy: launching('', 'a * x[i]', 6),
  'with captures': launching('const GAIN = 4, square = (v) => v * v;', 'a * GAIN * square(x[i])', 72),
};

if (!values['no-build']) buildPackage();
const folder = mkdtempSync(join(tmpdir(), 'isokernel-start-'));
try {
  const env = { ...process.env, ISOKERNEL_CACHE_DIR: join(folder, 'cache') };
  const all = Object.entries(SCRIPTS).map(([name, text], n) => {
    const file = join(folder, `${n}.mjs`);
    writeFileSync(file, text);
    return { name, file, times: [] as number[] };
  });
  // The first round fills the cache.
  for (let round = 0; round <= Number(values.runs); round++) {
    for (const { file, times } of all) {
      const start = performance.now();
      execFileSync(process.execPath, [file], { env, stdio: 'inherit' });
      if (round > 0) times.push(performance.now() - start);
    }
  }
  const medians = all.map(({ times }) => times.sort((a, b) => a - b)[times.length >> 1]);
  console.log(
    `Milliseconds from a process's start to its end, the median of ${values.runs} in turn. The target is to add under ${TARGET_MILLISECONDS}.`,
  );
  all.forEach(({ name }, n) =>
    console.log(labelled(name, n === 0 ? figure(medians[0]) : `+${figure(medians[n] - medians[0])}`)),
  );
} finally {
  rmSync(folder, { recursive: true });
}

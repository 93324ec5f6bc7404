/** What a user waits for on the very first call: a fresh process, an empty cache, the built package, no loader. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';
import { type Argument, type Case, helperText, smallSize } from './case.ts';
import { ROOT_DIRECTORY } from './paths.ts';

export const COMPILE_RUNS = 3;

export function buildPackage(): void {
  const { status, stdout } = spawnSync('npm run build', {
    cwd: ROOT_DIRECTORY,
    shell: true,
    encoding: 'utf8',
  });
  if (status !== 0)
    throw new Error(`The package does not build, so its compile times cannot be measured.\n${stdout}`);
}

/** Arrays come from files: as literals they would make the script far longer than any that a person writes. */
function sourceOf(input: Argument, file: string): string {
  if (typeof input === 'number') return String(input);
  writeFileSync(file, input);
  return `new ${input.constructor.name}(new Uint8Array(readFileSync(${JSON.stringify(file)})).buffer)`;
}

const ENTRY = JSON.stringify(pathToFileURL(join(ROOT_DIRECTORY, 'dist', 'index.js')));

const OPENER = 'kernel((x) => { for (const i of parallel(x.length)) x[i] = i; }).sync(new Float32Array(64));';

const program = (benchmark: Case, directory: string, isSecond: boolean): string => `
import { readFileSync } from 'node:fs';
import { kernel, parallel } from ${ENTRY};
${helperText(benchmark)}
const body = ${benchmark.body};
const inputs = arrange(${benchmark
  .inputs(smallSize)
  .map((input, n) => sourceOf(input, join(directory, `${n}.bin`)))
  .join(', ')});
${isSecond ? OPENER : ''}
const start = performance.now();
kernel(body, ${JSON.stringify({ precision: benchmark.precision })}).sync(...inputs);
console.log(performance.now() - start);
`;

/** The first kernel of a process, the one after a kernel that fills an array, or the first where the package has no bytecode. */
export type Start = 'first' | 'second' | 'text';

/** V8 refuses bytecode under any other flags, as another version of Node does. This one changes no time. */
const OTHER_FLAGS = ['--max-old-space-size=4000'];

/** The least that a script prints, in several processes that each start with a cache of their own. */
function bestOf(script: (directory: string) => string, device: string, start: Start): number {
  const directory = mkdtempSync(join(tmpdir(), 'isokernel-compile-'));
  const run = (text: string, cache: string): number => {
    const file = join(directory, 'main.mjs');
    writeFileSync(file, text);
    const env = { ...process.env, ISOKERNEL_DEVICE: device, ISOKERNEL_CACHE_DIR: cache };
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [...(start === 'text' ? OTHER_FLAGS : []), file],
      { env, encoding: 'utf8' },
    );
    if (status !== 0) throw new Error(stderr.trim() || 'The process died.');
    return Number(stdout);
  };
  try {
    const text = script(directory);
    const times = Array.from({ length: COMPILE_RUNS }, () =>
      run(text, mkdtempSync(join(directory, 'cache-'))),
    );
    return Math.min(...times);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** Milliseconds from `kernel()` to the first result, on small inputs. */
export const firstCompileTime = (benchmark: Case, device: string, start: Start): number =>
  bestOf((directory) => program(benchmark, directory, start === 'second'), device, start);

const IMPORT = `const start = performance.now(); await import(${ENTRY}); console.log(performance.now() - start);`;

/** Milliseconds to import the package, which a first compile does not count. */
export const importTime = (device: string, start: Start): number => bestOf(() => IMPORT, device, start);

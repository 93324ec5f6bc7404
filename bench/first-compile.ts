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

const OPENER = 'kernel((x) => { for (const i of parallel(x.length)) x[i] = i; }).sync(new Float32Array(64));';

const program = (benchmark: Case, directory: string, isSecond: boolean): string => `
import { readFileSync } from 'node:fs';
import { kernel, parallel } from ${JSON.stringify(pathToFileURL(join(ROOT_DIRECTORY, 'dist', 'index.js')))};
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

/**
 * Milliseconds from `kernel()` to the first result, on small inputs, in the best of several processes. With `isSecond`,
 * each has already run a kernel that fills an array.
 */
export function firstCompileTime(benchmark: Case, device: string, isSecond = false): number {
  const directory = mkdtempSync(join(tmpdir(), 'isokernel-compile-'));
  try {
    const file = join(directory, `${benchmark.name}.mjs`);
    writeFileSync(file, program(benchmark, directory, isSecond));
    const times = Array.from({ length: COMPILE_RUNS }, () => {
      const env = {
        ...process.env,
        ISOKERNEL_DEVICE: device,
        ISOKERNEL_CACHE_DIR: mkdtempSync(join(directory, 'cache-')),
      };
      const { status, stdout, stderr } = spawnSync(process.execPath, [file], { env, encoding: 'utf8' });
      if (status !== 0) throw new Error(stderr.trim() || 'The process died.');
      return Number(stdout);
    });
    return Math.min(...times);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

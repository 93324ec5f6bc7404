/** Finds a oneAPI installation, and runs its compiler. No shell is involved, so paths stay text. */
import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { DeviceError } from '../../diagnostics/errors.ts';
import { attempt } from '../cache/cache.ts';

export interface OneApi {
  /** Holds `bin`, `include` and `lib`. */
  readonly root: string;
  /** Changes when the compiler is replaced, and is known without running it. */
  readonly identity: string;
}

export const INSTALL =
  "Install Intel's oneAPI DPC++ compiler, 2025.3 or later, and run its setvars.sh; or activate a conda environment with conda-forge's `dpcpp_impl_linux-64`. See docs/sycl.md.";

const COMPILER = 'bin/icpx';
const RUNTIME = 'lib/libsycl.so';

function candidates(): string[] {
  const { CMPLR_ROOT, ONEAPI_ROOT, CONDA_PREFIX, PATH = '' } = process.env;
  const compilerOf = (toolkit: string): string => join(toolkit, 'compiler/latest');
  const onPath = PATH.split(delimiter).flatMap(
    (folder) => (folder && attempt(() => dirname(dirname(realpathSync(join(folder, 'icpx')))))) || [],
  );
  const activated = [CMPLR_ROOT, ONEAPI_ROOT && compilerOf(ONEAPI_ROOT), CONDA_PREFIX, ...onPath];
  const usual = ['/opt/intel/oneapi', join(homedir(), 'intel/oneapi')].map(compilerOf);
  return [...activated, ...usual].filter((root): root is string => Boolean(root));
}

export function findOneApi(): OneApi {
  if (process.platform !== 'linux') throw new DeviceError('The sycl device works only on Linux.');
  const found = candidates().find((root) =>
    [COMPILER, RUNTIME].every((file) => existsSync(join(root, file))),
  );
  if (!found) throw new DeviceError(`The sycl device finds no oneAPI compiler.\n  ${INSTALL}`);
  const root = realpathSync(found);
  const { size, mtimeMs } = statSync(join(root, RUNTIME));
  return { root, identity: JSON.stringify([root, size, mtimeMs]) };
}

/** Works in `folder`, which also takes the temporary files. Gives the compiler's messages if it failed. */
export function runCompiler(
  { root }: OneApi,
  source: string,
  flags: readonly string[],
  folder: string,
): string | undefined {
  writeFileSync(join(folder, 'source.cpp'), source);
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stderr, error } = spawnSync(join(root, COMPILER), ['source.cpp', ...flags], {
    cwd: folder,
    env: { ...process.env, TMPDIR: folder },
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status === 0) return undefined;
  return (stderr || error?.message || 'The compiler was stopped.').trim().slice(0, 2000);
}

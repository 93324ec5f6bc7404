/** Finds or creates the Python environment that holds the peers. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BENCH_DIRECTORY, CACHE_DIRECTORY } from './paths.ts';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

export function findPython(): string {
  if (process.env.ISOKERNEL_BENCH_PYTHON) return process.env.ISOKERNEL_BENCH_PYTHON;

  const file = join(BENCH_DIRECTORY, 'environment.yml');
  const wanted = readFileSync(file, 'utf8');
  const prefix = join(CACHE_DIRECTORY, 'environment');
  const python = join(prefix, process.platform === 'win32' ? 'python.exe' : 'bin/python');
  // Written last, so that an interrupted or outdated environment is made again.
  const receipt = join(prefix, 'environment.yml');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === wanted) return python;

  const installer = INSTALLERS.find((name) => spawnSync(name, ['--version']).status === 0);
  const alternatives =
    'set ISOKERNEL_BENCH_PYTHON to a Python that has the packages in bench/environment.yml, or pass `--peers js`.';
  if (!installer)
    throw new Error(`Numba and Warp come from conda-forge. Install micromamba, ${alternatives}`);

  console.error(`Installing Numba and Warp from conda-forge with ${installer}. This happens once.`);
  rmSync(prefix, { recursive: true, force: true });
  const { status } = spawnSync(
    installer,
    ['env', 'create', '--yes', '--quiet', '--prefix', prefix, '--file', file],
    {
      stdio: ['ignore', process.stderr, process.stderr],
    },
  );
  if (status !== 0) throw new Error(`${installer} could not install the peers. Try again, ${alternatives}`);
  writeFileSync(receipt, wanted);
  return python;
}

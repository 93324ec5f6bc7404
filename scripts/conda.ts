/** Development tools that are installed once for each user, and kept between checkouts. */
import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

export const TOOLS_DIRECTORY = resolve(
  process.env.ISOKERNEL_TOOLS_DIR ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'isokernel-tools'),
);

const receiptOf = (folder: string): string => join(folder, 'isokernel-receipt');

/** Whether `install` has finished with the same `contents`. */
export function isInstalled(folder: string, contents: string): boolean {
  return existsSync(receiptOf(folder)) && readFileSync(receiptOf(folder), 'utf8') === contents;
}

/** Has `make` create the folder afresh, unless it already holds what `contents` describes. */
export function install(folder: string, contents: string, make: () => void): void {
  if (isInstalled(folder, contents)) return;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(dirname(folder), { recursive: true });
  make();
  // Written last, so that an interrupted installation is made again.
  writeFileSync(receiptOf(folder), contents);
}

/** Runs a program with its output on the standard error, and throws if it fails. */
export function run(command: string, args: readonly string[], cwd?: string): void {
  const { status, error } = spawnSync(command, args, { cwd, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`\`${[command, ...args].join(' ')}\` failed.`, { cause: error });
}

/** Creates an environment with packages from conda-forge alone. */
export function createEnvironment(prefix: string, packages: readonly string[]): void {
  const installer = INSTALLERS.find((name) => spawnSync(name, ['--version']).status === 0);
  if (!installer) throw new Error('The packages come from conda-forge. Install micromamba, mamba or conda.');
  console.error(`Installing ${packages.join(', ')} in ${prefix}. This happens once.`);
  const channels = ['--override-channels', '--channel', 'conda-forge'];
  run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, ...channels, ...packages]);
}

/** The mirror from which the system gets Debian's own packages. */
function debianMirror(): string {
  const args = ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian'];
  const [mirror] = (spawnSync('apt-get', args, { encoding: 'utf8' }).stdout ?? '').split('\n');
  if (!mirror) throw new Error("It needs Debian's own packages among apt's sources, and `apt-get update`.");
  return mirror;
}

/** Fetches the lists of a Debian release into a folder, and gives the options that make apt use them alone. */
function listsOf(release: string, folder: string): string[] {
  const [sources, lists] = [join(folder, 'sources.list'), join(folder, 'lists')];
  mkdirSync(lists);
  const keys = '/usr/share/keyrings/debian-archive-keyring.gpg';
  writeFileSync(sources, `deb [signed-by=${keys}] ${debianMirror()} ${release} main\n`);
  const options = [
    `Etc::sourcelist=${sources}`,
    'Etc::sourceparts=/dev/null',
    `State::lists=${lists}`,
    `Cache=${folder}`,
  ].map((one) => `-oDir::${one}`);
  // By default, a list that cannot be fetched is only a warning.
  run('apt-get', ['update', '-qq', '--error-on=any', '-oAcquire::Retries=3', ...options]);
  return options;
}

/** Makes a folder with the files of some Debian packages, and installs nothing. `release` is one other than the system's. */
export function unpackDebian(prefix: string, packages: readonly string[], release?: string): void {
  mkdirSync(prefix);
  const state = mkdtempSync(join(tmpdir(), 'isokernel-apt-'));
  try {
    run('apt-get', ['download', '-qq', ...(release ? listsOf(release, state) : []), ...packages], prefix);
  } finally {
    rmSync(state, { recursive: true });
  }
  for (const archive of readdirSync(prefix)) {
    run('dpkg-deb', ['--extract', archive, '.'], prefix);
    rmSync(join(prefix, archive));
  }
}

/** Makes a folder with some packages of npm in its `node_modules`. */
export function installFromNpm(prefix: string, packages: readonly string[]): void {
  mkdirSync(prefix);
  run('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...packages]);
}

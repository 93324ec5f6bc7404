/** Where compiled code may be kept. Whoever can write there can run code in this process. */
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { DeviceError } from '../../diagnostics/errors.ts';

function chosenFolder(): string {
  const { ISOKERNEL_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (ISOKERNEL_CACHE_DIR) return ISOKERNEL_CACHE_DIR;
  if (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, 'isokernel');
  const home = homedir();
  if (!isAbsolute(home)) throw new Error('there is no home folder');
  return join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache', 'isokernel');
}

/** Throws if another user could replace what is in this folder, by way of any folder above it too. */
function checkAncestry(folder: string): void {
  const user = process.geteuid!();
  for (let path = folder; ; path = dirname(path)) {
    const { uid, gid, mode } = statSync(path);
    // Many systems give each user a group of their own, with the same number, and let it write.
    const writers = gid === user && process.getegid!() === user ? 0o002 : 0o022;
    const sticky = mode & 0o1000;
    if (uid !== user && uid !== 0) throw new Error(`another user owns ${path}`);
    if (mode & writers && !sticky) throw new Error(`other users can write to ${path}`);
    if (path === dirname(path)) return;
  }
}

/** The real path of the folder for code in this one. Throws if it is missing or not safe. */
function checked(parent: string): string {
  const folder = realpathSync(join(parent, 'code'));
  checkAncestry(dirname(folder));
  const { uid, mode } = statSync(folder);
  if (uid !== process.geteuid!()) throw new Error(`another user owns ${folder}`);
  if (mode & 0o022) throw new Error(`other users can write to ${folder}`);
  if (mode & 0o077) chmodSync(folder, mode & 0o700);
  return folder;
}

/** As `lastingFolder`, but it makes nothing and says nothing. */
export function existingFolder(): string | undefined {
  try {
    checkAncestry(realpathSync(chosenFolder()));
    return checked(chosenFolder());
  } catch {
    return undefined;
  }
}

/** The real path of the user's cache folder, made if need be; nothing if there is none that is safe. */
export function lastingFolder(): string | undefined {
  try {
    const parent = chosenFolder();
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    checkAncestry(realpathSync(parent));
    mkdirSync(join(parent, 'code'), { recursive: true, mode: 0o700 });
    return checked(parent);
  } catch (error) {
    if (process.env.ISOKERNEL_CACHE_DIR) {
      process.emitWarning(`ISOKERNEL_CACHE_DIR is not used: ${(error as Error).message}.`);
    }
    return undefined;
  }
}

let temporary: string | undefined;

/** A private folder that is removed at exit. */
export function temporaryFolder(): string {
  if (temporary) return temporary;
  try {
    const folder = mkdtempSync(join(tmpdir(), 'isokernel-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    return (temporary = realpathSync(folder));
  } catch (cause) {
    throw new DeviceError(
      'There is nowhere to put compiled code. Set ISOKERNEL_CACHE_DIR or TMPDIR to a folder that you can write to.',
      { cause },
    );
  }
}

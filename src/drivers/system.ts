/** The few functions of the C library that Node does not offer. */
import { constants } from 'node:fs';
import { koffi, type LibraryHandle } from './koffi.ts';

let library: LibraryHandle | undefined;
export const libc = (): LibraryHandle => (library ??= koffi.load(null));

export const isMainThread = (): boolean => process.getBuiltinModule('node:worker_threads').isMainThread;

type Loader = Record<'open' | 'close' | 'find', (...args: unknown[]) => unknown>;
let functions: Loader | undefined;
const loader = (): Loader =>
  (functions ??= {
    open: libc().func('void *dlopen(const char *, int)'),
    close: libc().func('int dlclose(void *)'),
    find: libc().func('void *dlsym(void *, const char *)'),
  });

const RTLD_NOW = 2;

/** Keeps a library mapped until `unpin` gets what this gives. koffi unloads at exit, even under running threads. */
export const pin = (path: string): unknown => loader().open(path, RTLD_NOW);

export const unpin = (pinned: unknown): void => void loader().close(pinned);

/** The address of a symbol in a library that is loaded. */
export function addressIn(path: string, symbol: string): unknown {
  const pinned = pin(path);
  const address = loader().find(pinned, symbol);
  unpin(pinned);
  return address;
}

/**
 * Starts a program that reads one file and prints to another, and gives its process id, or nothing if it cannot start. Node's own `spawn`
 * forks, which takes milliseconds, more in a large process, and then slows this one's first write to every page.
 */
export function startProgram(
  path: string,
  args: readonly string[],
  environment: NodeJS.ProcessEnv,
  input: string,
  output: string,
): number | undefined {
  if (process.permission?.has('child') === false) return undefined;
  const call = (name: string, parameters: string, ...values: unknown[]): number =>
    libc().func(`int posix_spawn${name}(${parameters})`)(...values);
  // Room for a `posix_spawn_file_actions_t` of any C library.
  const [actions, pid] = [Buffer.alloc(256), new Int32Array(1)];
  const open = (descriptor: number, file: string, flags: number): number =>
    call(
      '_file_actions_addopen',
      'void *, int, const char *, int, int',
      actions,
      descriptor,
      file,
      flags,
      0o600,
    );
  const settings = Object.entries(environment).map(([name, value]) => `${name}=${value}`);
  if (call('_file_actions_init', 'void *', actions)) return undefined;
  const error =
    open(0, input, constants.O_RDONLY) ||
    open(1, output, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC) ||
    call('_file_actions_adddup2', 'void *, int, int', actions, 1, 2) ||
    call(
      '',
      'void *, const char *, void *, void *, const char **, const char **',
      pid,
      path,
      actions,
      null,
      [path, ...args, null],
      [...settings, null],
    );
  call('_file_actions_destroy', 'void *', actions);
  return error ? undefined : pid[0];
}

/** Blocks until such a program has ended, and gives its exit code, or null if it was killed. Call it once. */
export function waitFor(pid: number): number | null {
  const waitpid = libc().func('int waitpid(int, void *, int)');
  const status = new Int32Array(1);
  while (waitpid(pid, status, 0) < 0) if (koffi.errno() !== koffi.os.errno.EINTR) return null;
  return status[0] & 0x7f ? null : (status[0] >> 8) & 0xff;
}

/** macOS: whether an integer `sysctl` exists and is not zero. */
export function isSwitchedOn(name: string): boolean {
  const sysctl = libc().func('int sysctlbyname(const char *, void *, void *, void *, size_t)');
  const value = new Int32Array(1);
  return sysctl(name, value, BigUint64Array.of(4n), null, 0) === 0 && value[0] !== 0;
}

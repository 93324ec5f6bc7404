/** Loads libraries that were built ahead of time, from their bytes. */
import { closeSync, writeFileSync } from 'node:fs';
import { DeviceError } from '../../diagnostics/errors.ts';
import { attempt, Cache, keyOf } from '../cache/cache.ts';
import { koffi } from '../koffi.ts';
import { libc } from '../system.ts';
import type { Library } from './build.ts';

const MFD_CLOEXEC = 1;
const RTLD_LAZY_NOLOAD = globalThis.process?.platform === 'darwin' ? 0x11 : 0x5;

let createInMemory: ((name: string, flags: number) => number) | undefined;

/** The loader knows a library by its path, and descriptors' numbers come round again. So no two paths are spelled alike. */
const pathTo = (descriptor: number): string =>
  `/proc/self/fd/${Array.from({ length: 64 }, () => (Math.random() < 0.5 ? './' : '/')).join('')}${descriptor}`;

/** Needs no folder that can be written to, or that lets programs run. */
function fromMemory(bytes: Uint8Array): Library {
  createInMemory ??= libc().func('int memfd_create(const char *, uint)');
  const descriptor = createInMemory('isokernel', MFD_CLOEXEC);
  try {
    writeFileSync(descriptor, bytes);
    const path = pathTo(descriptor);
    return { path, handle: koffi.load(path) };
  } finally {
    closeSync(descriptor);
  }
}

function fromDisk(bytes: Uint8Array): Library {
  const [cache, content] = [new Cache(), Buffer.from(bytes)];
  const key = keyOf(content.toString('base64'));
  cache.remember(key, () => content);
  try {
    const path = cache.find(key)!;
    return { path, handle: koffi.load(path) };
  } catch (cause) {
    throw new DeviceError(`The module's native code does not load here: ${(cause as Error).message}`, {
      cause,
    });
  }
}

export const loadBinary = (bytes: Uint8Array): Library =>
  (process.platform === 'linux' && attempt(() => fromMemory(bytes))) || fromDisk(bytes);

/** Modules, compiled kernels and worker threads share a pool of one source, so that their threads do not compete. */
export function findLoaded(name: string): Library | undefined {
  const isLoaded = libc().func('void *dlopen(const char *, int)')(name, RTLD_LAZY_NOLOAD);
  return isLoaded ? { path: name, handle: koffi.load(name) } : undefined;
}

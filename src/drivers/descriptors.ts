/** File descriptors that users lend, which stay theirs. */
import { type BigIntStats, fstatSync } from 'node:fs';
import { DeviceError } from '../diagnostics/errors.ts';
import { koffi } from './koffi.ts';
import { libc } from './system.ts';

/** The name of the error that the latest call of the C library left. */
export function lastError(): string {
  const code = koffi.errno();
  return Object.entries(koffi.os.errno).find(([, value]) => value === code)?.[0] ?? `error ${code}`;
}

export function statusOf(fd: number): BigIntStats {
  try {
    return fstatSync(fd, { bigint: true });
  } catch (cause) {
    throw new DeviceError(`${fd} is not an open file descriptor.`, { cause });
  }
}

/** The same for every descriptor of one file. */
export const identityOf = ({ dev, ino }: BigIntStats): string => `file ${dev} ${ino}`;

export const fcntl = (fd: number, command: number, value: number): number =>
  libc().func('int fcntl(int, int, ...)')(fd, command, 'int', value);

export function duplicate(fd: number): number {
  const F_DUPFD_CLOEXEC = process.platform === 'darwin' ? 67 : 1030;
  const copy = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  if (copy >= 0) return copy;
  throw new DeviceError(`The descriptor ${fd} could not be duplicated (${lastError()}).`);
}

/** Not Node's `closeSync`, which in a worker warns of a descriptor that Node did not open. */
export const close = (fd: number): void => void libc().func('int close(int)')(fd);

/**
 * Gives a duplicate to a graphics driver. Unless `isTaken`, or if `take` throws, it is closed afterwards, where the
 * driver has not done that: Mesa closes one that it refuses, and NVIDIA's driver does not.
 */
export function handOver<Result>(fd: number, isTaken: boolean, take: (copy: number) => Result): Result {
  const identity = identityOf(statusOf(fd));
  const copy = duplicate(fd);
  let isOurs = true;
  try {
    const result = take(copy);
    isOurs = !isTaken;
    return result;
  } finally {
    if (isOurs && isOpenOn(copy, identity)) close(copy);
  }
}

function isOpenOn(fd: number, identity: string): boolean {
  try {
    return identityOf(statusOf(fd)) === identity;
  } catch {
    return false;
  }
}

/**
 * What Vulkan exports is a file, a dma-buf, or a handle on the driver's device. The first two have a size and an inode
 * of their own.
 */
export function describeOpaque(fd: number): { space: unknown; most: number } {
  const status = statusOf(fd);
  if (status.isDirectory() || status.isFIFO() || status.isSocket())
    throw new DeviceError(`The descriptor ${fd} is a folder, a pipe or a socket, and not memory.`);
  return status.isFile() || status.size > 0n
    ? { space: identityOf(status), most: Number(status.size) }
    : { space: {}, most: Infinity };
}

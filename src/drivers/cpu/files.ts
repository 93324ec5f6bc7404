/** Files and shared memory, mapped into the process. */
import { fstatSync, ftruncateSync, statfsSync } from 'node:fs';
import { detach } from '../../device/pool.ts';
import { fitting, type Foreign, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { showBytes } from '../../diagnostics/sizes.ts';
import { attempt } from '../cache/cache.ts';
import { close, duplicate, fcntl, identityOf, lastError, statusOf } from '../descriptors.ts';
import { koffi } from '../koffi.ts';
import { libc } from '../system.ts';

const [PROT_READ, PROT_WRITE, MAP_SHARED, MAP_FAILED] = [1, 2, 1, 2n ** 64n - 1n];
const [F_ADD_SEALS, F_GET_SEALS, F_SEAL_SHRINK, F_SEAL_GROW] = [1033, 1034, 2, 4];

/** Writable if the descriptor and the file's seals allow that. */
function mapFile(fd: number, bytes: number): { address: bigint; readOnly: boolean } {
  const mmap = libc().func('void *mmap(void *, size_t, int, int, int, int64_t)');
  let problem = '';
  for (const readOnly of [false, true]) {
    const address: bigint = mmap(
      null,
      bytes,
      readOnly ? PROT_READ : PROT_READ | PROT_WRITE,
      MAP_SHARED,
      fd,
      0,
    );
    if (address !== MAP_FAILED) return { address, readOnly };
    problem = lastError();
    if (problem !== 'EACCES' && problem !== 'EPERM') break;
  }
  const advice = problem === 'EACCES' ? "\n  It must allow reading: open the file with 'r' or 'r+'." : '';
  throw new DeviceError(
    `${showBytes(bytes)} of the descriptor ${fd} could not be mapped (${problem}).${advice}`,
  );
}

/** Shared memory gets its pages when they are first touched, and kills the process if there are none left. */
function requireRoom(fd: number, missing: number): void {
  const TMPFS = 0x01021994;
  const system = missing > 0 ? attempt(() => statfsSync(`/proc/self/fd/${fd}`)) : undefined;
  // That of a memfd has no limit, and no blocks.
  if (system?.type !== TMPFS || system.blocks === 0 || missing <= system.bavail * system.bsize) return;
  throw new DeviceError(
    `This shared memory needs ${showBytes(missing)} more, and its file system has ${showBytes(system.bavail * system.bsize)} free.\n` +
      '  Use a memfd, or give a container a larger `--shm-size`.',
  );
}

export function importFile(source: Source): Foreign {
  const lent = source.handle as number;
  const status = statusOf(lent);
  if (status.isDirectory() || status.isFIFO() || status.isSocket() || status.isCharacterDevice())
    throw new DeviceError(`The descriptor ${lent} is not that of a file, a memfd or shared memory.`);
  const bytes = fitting(source, Number(status.size), 'the file');
  if (bytes === 0) throw new DeviceError('The file is empty. Give it a size first, with `ftruncate`.');
  requireRoom(lent, bytes - 512 * Number(status.blocks));
  const { address, readOnly } = mapFile(lent, bytes);
  const unmapAll = (): void => void libc().func('int munmap(void *, size_t)')(address, bytes);
  let fd: number;
  try {
    fd = duplicate(lent);
  } catch (error) {
    unmapAll();
    throw error;
  }
  const seals = process.platform === 'linux' ? fcntl(fd, F_GET_SEALS, 0) : -1;
  const canShrink = seals < 0 || (seals & F_SEAL_SHRINK) === 0;
  /** True if a view may live on that cannot be emptied, as its buffer was transferred. The pages must then stay. */
  let hasEscaped = false;
  return {
    space: identityOf(status),
    origin: 0n,
    bytes,
    alignment: 1,
    readOnly,
    map(offset, size) {
      const native = address + BigInt(offset);
      return { bytes: size, native, view: new Uint8Array(size > 0 ? koffi.view(native, size) : []) };
    },
    unmap({ view, bytes: size }) {
      if (view!.length !== size || !detach(view!)) hasEscaped = true;
    },
    // A page past the end of the file kills the process that touches it.
    check({ view, bytes: size }, end) {
      if (view!.length !== size) throw new DeviceError("This mapping's buffer has been transferred.");
      const now = canShrink ? fstatSync(fd).size : end;
      if (now < end)
        throw new DeviceError(
          `The file has shrunk to ${showBytes(now)}, and this mapping needs ${showBytes(end)}.`,
        );
    },
    export: () => duplicate(fd),
    release() {
      if (!hasEscaped) unmapAll();
      close(fd);
    },
  };
}

/** A memfd whose size nobody can change. */
export function createFile(bytes: number): Foreign {
  const [MFD_CLOEXEC, MFD_ALLOW_SEALING] = [1, 2];
  const create = libc().func('int memfd_create(const char *, uint)');
  const fd: number = create('isokernel', MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0) throw new DeviceError(`Shared memory could not be made (${lastError()}).`);
  try {
    ftruncateSync(fd, bytes);
    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
    return importFile({ type: 'fd', handle: fd });
  } finally {
    close(fd);
  }
}

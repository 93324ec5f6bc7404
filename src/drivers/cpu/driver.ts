/** The `cpu` device: C compiled by the system's compiler, run in place on a pool of threads. */
import { constants } from 'node:buffer';
import { totalmem } from 'node:os';
import { koffi } from '../koffi.ts';
import type { HostDriver } from '../../device/driver.ts';
import { hostMemory } from '../../device/host-memory.ts';
import { createBuffer, importBuffer, sharedBufferTypes } from '../../device/shared-buffers.ts';
import type { ExternalMemoryType } from '../../device/sharing.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { type Library, startBuild, versionOf, type Workshop } from './build.ts';
import { Cache } from '../cache/cache.ts';
import { compilerError, familyOf, findCompiler } from './compiler.ts';
import { connect, sourceOf } from './entry.ts';
import { createFile, importFile } from './files.ts';
import { kernelFlags, poolFlags } from './flags.ts';
import { POOL_SOURCE, POOL_SYMBOL } from './pool-source.ts';
import { chooseLevel, detectProcessor } from './processor.ts';
import { pin } from '../system.ts';
import { threadCount } from './threads.ts';

/** How much of a failed compile's output an error shows. */
const MESSAGE_LENGTH = 4000;

/** Smaller requests are not worth the time that it takes to ask how much memory is in use. */
const LARGE_BYTES = 2 ** 24;

/** The system grants more than it has, and kills the process that then uses it. */
function hasRoom(bytes: number): boolean {
  if (bytes < LARGE_BYTES) return true;
  const total = Math.min(totalmem(), process.constrainedMemory?.() || Infinity);
  return process.memoryUsage().arrayBuffers + bytes <= total;
}

function runnerOf({ path, handle }: Library, threads: number): bigint {
  pin(path);
  return handle.func(POOL_SYMBOL, 'void *', ['int'])(threads);
}

/**
 * Opens the device, or throws a `DeviceError`. With a cold cache the pool compiles in the background from here until
 * `prove` or the first `load`, which is therefore where a compiler that runs but cannot build a library is reported.
 */
export function openCpu(): HostDriver {
  const processor = detectProcessor();
  const { address } = koffi;
  const level = chooseLevel(processor);
  const threads = threadCount();
  const compiler = findCompiler();
  const { features } = processor;
  const workshop: Workshop = { cache: new Cache(), compiler, features };

  const version = versionOf(workshop);
  const flags = kernelFlags(familyOf(version), level, features);
  const finishPool = startBuild(workshop, {
    source: POOL_SOURCE,
    flags: poolFlags(features),
    failure: (messages) => compilerError(`The C compiler ${compiler.path} cannot build a library.`, messages),
  });
  let runner: bigint | undefined;
  const pool = (): bigint => (runner ??= runnerOf(finishPool(), threads));

  const failure = (messages: string): Error => {
    // If the pool does not build either, the compiler is at fault, and that error is thrown.
    pool();
    return new InternalError(
      `The generated C did not build.\n${messages.slice(0, MESSAGE_LENGTH).trimEnd()}`,
    );
  };

  const memory = hostMemory({ addressOf: address, longest: constants.MAX_LENGTH, hasRoom });
  const typesIf = (hasFiles: boolean): ExternalMemoryType[] => [
    ...(hasFiles ? ['fd' as const] : []),
    ...sharedBufferTypes(),
  ];
  return {
    ...memory,
    capabilities: {
      ...memory.capabilities,
      externalMemory: typesIf(process.platform !== 'win32'),
      exportedMemory: typesIf(process.platform === 'linux'),
    },
    importMemory: (source) => (source.type === 'fd' ? importFile(source) : importBuffer(source, address)),
    allocateExportable: (type, bytes) => (type === 'fd' ? createFile(bytes) : createBuffer(bytes, address)),
    target: { language: 'c', level },
    description: `${processor.name} (${level}), ${version.split('\n')[0]}, ${threads} thread${threads === 1 ? '' : 's'}`,
    threads,
    prove: pool,
    load(artifact, onLog, meanwhile) {
      const finish = startBuild(workshop, { source: sourceOf(artifact), flags, failure });
      meanwhile?.();
      return connect(finish().handle, artifact, pool(), onLog);
    },
  };
}

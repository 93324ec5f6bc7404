/** The `cpu` device: C compiled by the system's compiler, run in place on a pool of threads. */
import { constants } from 'node:buffer';
import { totalmem } from 'node:os';
import { koffi } from '../koffi.ts';
import type { HostDriver } from '../../device/driver.ts';
import { hostMemory } from '../../device/host-memory.ts';
import { createBuffer, importBuffer, sharedBufferTypes } from '../../device/shared-buffers.ts';
import type { ExternalMemoryType } from '../../device/sharing.ts';
import { findLoaded, loadBinary } from './binary.ts';
import type { Library } from './build.ts';
import { connect } from './entry.ts';
import { Pool } from './pool.ts';
import { architectureOf, chooseLevel, detectProcessor, levelsOf } from './processor.ts';
import { createFile, importFile } from './files.ts';
import { threadCount } from './threads.ts';
import { Toolchain } from './toolchain.ts';

/** Smaller requests are not worth the time that it takes to ask how much memory is in use. */
const LARGE_BYTES = 2 ** 24;

/** The system grants more than it has, and kills the process that then uses it. */
function hasRoom(bytes: number): boolean {
  if (bytes < LARGE_BYTES) return true;
  const total = Math.min(totalmem(), process.constrainedMemory?.() || Infinity);
  return process.memoryUsage().arrayBuffers + bytes <= total;
}

/** Opens the device, or throws a `DeviceError`. */
export function openCpu(bare = false): HostDriver {
  const processor = detectProcessor();
  const { address } = koffi;
  const level = chooseLevel(processor);
  const threads = threadCount();
  const levels = levelsOf(processor);
  let toolchain = bare ? undefined : new Toolchain(processor.features);
  const compiler = toolchain ? `${toolchain.version.split('\n')[0]}, ` : '';
  const pools = new Map<string, Pool>();
  const pool = (name: string, load: () => Library): Pool => {
    if (!pools.has(name)) pools.set(name, new Pool(findLoaded(name) ?? load(), threads));
    return pools.get(name)!;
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
    description: `${processor.name} (${level}), ${compiler}${threads} thread${threads === 1 ? '' : 's'}`,
    threads,
    prove: () => toolchain && pool(toolchain.poolName, toolchain.finishPool),
    architectures: levels.slice(levels.indexOf(level)).map(architectureOf),
    load(artifact, onLog, meanwhile) {
      if (artifact.binary) {
        const { name, bytes } = artifact.binary.pool!;
        return connect(
          loadBinary(artifact.binary.bytes),
          artifact,
          pool(name, () => loadBinary(bytes)),
          onLog,
        );
      }
      toolchain ??= new Toolchain(processor.features);
      const finish = toolchain.start(artifact, level);
      meanwhile?.();
      return connect(finish(), artifact, pool(toolchain.poolName, toolchain.finishPool), onLog);
    },
  };
}

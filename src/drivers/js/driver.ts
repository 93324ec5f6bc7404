/** The `js` device: generated JavaScript, run in order on the calling thread, with races reported. */
import type { Artifact, Entry, LogListener } from '../../device/artifact.ts';
import type { HostDriver } from '../../device/driver.ts';
import { halfView } from '../../device/half.ts';
import { hostMemory } from '../../device/host-memory.ts';
import type { GeneratedKernel, Launch } from '../../device/js-abi.ts';
import { createBuffer, importBuffer, sharedBufferTypes } from '../../device/shared-buffers.ts';
import { DeviceError, InternalError } from '../../diagnostics/errors.ts';
import type { Scalar } from '../../ir/nodes.ts';
import { RaceFinder } from './races.ts';
import { Timeline } from './timeline.ts';

/** For a kernel's own arrays of f16, in an engine that has none. */
function Halves(length: number): Uint16Array {
  return halfView(new Uint16Array(length));
}

function compile(code: string): GeneratedKernel {
  const lacksHalves = !('Float16Array' in globalThis) && code.includes('new Float16Array(');
  try {
    // Unlike `new Function`, an indirect `eval` adds no lines in front, which would shift the source map.
    // oxlint-disable-next-line no-eval
    const value = (0, eval)(lacksHalves ? `(Float16Array) => ${code}` : code);
    return lacksHalves ? value(Halves) : value;
  } catch (error) {
    if (!(error instanceof EvalError))
      throw new InternalError(`The generated JavaScript did not load: ${error}`);
    throw new DeviceError('The js device needs `eval`, which is switched off here.', { cause: error });
  }
}

function load({ code, outputs, accesses = [] }: Artifact, onLog: LogListener): Entry {
  const kernel = compile(code);

  function entry(exchange: Float64Array, ...arrays: ArrayBufferView[]): number {
    const end = (site: number, values: readonly Scalar[]): number => {
      entry.values = values;
      values.forEach((value, n) => {
        if (typeof value !== 'bigint') exchange[outputs + n] = Number(value);
        else new BigInt64Array(exchange.buffer, exchange.byteOffset, exchange.length)[outputs + n] = value;
      });
      return site;
    };
    const timeline = new Timeline();
    const launch: Launch = {
      end,
      log: (site, values) => onLog(end(site, values)),
      watch: (array, name, rows) => new RaceFinder(array, name, timeline, accesses, rows),
      enter: (from, to) => timeline.enter(from, to),
      iterate: () => timeline.iterate(),
      leave: () => timeline.leave(),
    };
    return kernel(launch, exchange, ...arrays);
  }
  entry.values = [] as readonly Scalar[];
  return entry;
}

export function openJs(): HostDriver {
  const [memory, types] = [hostMemory(), sharedBufferTypes()];
  return {
    ...memory,
    capabilities: { ...memory.capabilities, externalMemory: types, exportedMemory: types },
    importMemory: (source) => importBuffer(source),
    allocateExportable: (_, bytes) => createBuffer(bytes),
    target: { language: 'js' },
    description: 'JavaScript on one thread, checked for races',
    threads: 1,
    load,
  };
}

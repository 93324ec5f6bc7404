/** The `wasm` device: WebAssembly with SIMD, on a memory of its own, with workers where threads can share that. */
import type { HostDriver } from '../../device/driver.ts';
import { hostMemory } from '../../device/host-memory.ts';
import type { Block } from '../../device/queue.ts';
import { wasmTarget } from './engine.ts';
import { connect, type Home } from './entry.ts';
import { Frames } from './frame.ts';
import { type Extent, Heap } from './heap.ts';
import { bulkQueue } from './queue.ts';
import { Team } from './team.ts';
import { countCores, findSpawn } from './workers.ts';

/** Large blocks of one size are this much further apart, so that they do not compete for the cache's sets. */
const STAGGER = { from: 2 ** 14, bytes: 256 };

/** What the largest array leaves for a launch. */
const HEADROOM = 2 ** 21;

/** Workers hold the memory, so those of a device that was dropped without `close` are stopped. */
const abandoned = /* @__PURE__ */ new FinalizationRegistry<Team>((team) => team.close());

/** Opens the device, or throws a `DeviceError`. It starts no thread until there is work for one. */
export function openWasm(cores = countCores()): HostDriver {
  const heap = new Heap();
  const target = wasmTarget();
  const spawn = cores > 1 && heap.isShared && findSpawn();
  const team = spawn ? new Team(heap, cores, spawn) : undefined;
  const threads = team?.threads ?? 1;
  const frames = new Frames(heap);
  const home: Home = { heap, frames, team, records: new FinalizationRegistry((record) => heap.free(record)) };
  const extents = new WeakMap<Block, Extent>();
  const { capabilities, openQueue } = hostMemory();
  const queue = bulkQueue(heap, openQueue());
  if (team) abandoned.register(home, team, team);

  return {
    target,
    threads,
    architectures: target.relaxed ? ['relaxed', 'simd'] : ['simd'],
    description: `WebAssembly with ${target.relaxed ? 'relaxed ' : ''}SIMD, ${threads} thread${threads === 1 ? '' : 's'}`,
    // A view of the heap could not be emptied when its array is freed, so `map` copies.
    capabilities: { ...capabilities, hostMemory: false, arrayBytes: heap.capacity - HEADROOM },
    allocate(bytes) {
      const extent = heap.allocate(bytes + (bytes >= STAGGER.from ? STAGGER.bytes : 0));
      if (!extent) return undefined;
      const view = heap.bytes.subarray(extent.start, extent.start + bytes);
      const block = { bytes, view, native: view };
      extents.set(block, extent);
      return block;
    },
    release: (block) => heap.free(extents.get(block)!),
    whenShort: (reclaim) => void (frames.reclaim = reclaim),
    openQueue: () => queue,
    load: (artifact, onLog) => connect(home, artifact, onLog),
    close() {
      // The registry would keep the memory until the event loop turns, and a page has addresses for about a hundred.
      if (team) abandoned.unregister(team);
      team?.close();
    },
  };
}

/** What only NVIDIA's driver shares on Linux: Vulkan's semaphores, and memory of its own as a descriptor. */
import type { LibraryHandle } from 'koffi';
import { showBytes } from '../../diagnostics/sizes.ts';
import type { Queue } from '../../device/queue.ts';
import type { ExternalSemaphoreType, Foreign, Semaphore } from '../../device/sharing.ts';
import { handOver } from '../descriptors.ts';
import type { Card } from './card.ts';
import { foreignAt } from './external.ts';
import type { StreamQueue } from './queue.ts';
import { bind, type Bound, signature } from './signatures.ts';
import { pack, struct } from './structs.ts';
import type { VendorApi } from './vendor.ts';

const WORD = 'uint64_t';
const OUT = 'uint64_t *';

export const SHARING_FUNCTIONS = {
  importSemaphore: signature('cuImportExternalSemaphore', OUT, 'void *'),
  wait: signature('cuWaitExternalSemaphoresAsync', OUT, 'void *', 'uint', WORD),
  signal: signature('cuSignalExternalSemaphoresAsync', OUT, 'void *', 'uint', WORD),
  destroySemaphore: signature('cuDestroyExternalSemaphore', WORD),

  granularity: signature('cuMemGetAllocationGranularity', OUT, 'void *', 'int'),
  create: signature('cuMemCreate', OUT, WORD, 'void *', WORD),
  destroy: signature('cuMemRelease', WORD),
  reserve: signature('cuMemAddressReserve', OUT, WORD, WORD, WORD, WORD),
  unreserve: signature('cuMemAddressFree', WORD, WORD),
  map: signature('cuMemMap', WORD, WORD, WORD, WORD, WORD),
  unmap: signature('cuMemUnmap', WORD, WORD),
  allow: signature('cuMemSetAccess', WORD, WORD, 'void *', WORD),
  export: signature('cuMemExportToShareableHandle', 'void *', WORD, 'int', WORD),
};

type Api = Bound<typeof SHARING_FUNCTIONS>;

export const SHARING = {
  'opaque-fd': 1,
  'timeline-fd': 9,
  pinned: 1,
  descriptor: 1,
  onDevice: 1,
  readWrite: 3,
  leastGranularity: 0,
} as const;

export const SEMAPHORE_HANDLE = struct(96, { type: [0, 4], 'handle.fd': [8, 4] });
/** For a wait and for a signal. */
export const SEMAPHORE_VALUE = struct(144, { 'params.fence.value': [0, 8] });
export const ALLOCATION = struct(32, {
  type: [0, 4],
  requestedHandleTypes: [4, 4],
  'location.type': [8, 4],
  'location.id': [12, 4],
});
export const ACCESS = struct(12, { 'location.type': [0, 4], 'location.id': [4, 4], flags: [8, 4] });

function importSemaphore(api: Api, card: Card, type: ExternalSemaphoreType, fd: number): Semaphore {
  const handle = handOver(fd, true, (copy) =>
    card.create(`import the descriptor ${fd} as a semaphore`, (_, out) =>
      api.importSemaphore(out, pack(SEMAPHORE_HANDLE, { type: SHARING[type], 'handle.fd': copy })),
    ),
  );
  const queue = (action: 'wait' | 'signal') => (on: Queue, value: bigint) =>
    (on as StreamQueue).now((stream) => {
      card.enter();
      const parameters = pack(SEMAPHORE_VALUE, { 'params.fence.value': value });
      card.check(api[action](BigUint64Array.of(handle), parameters, 1, stream), 'use a semaphore');
    });
  return {
    wait: queue('wait'),
    signal: queue('signal'),
    release: () => void (card.enter(), api.destroySemaphore(handle)),
  };
}

function allocateExportable(api: Api, card: Card, least: number): Foreign {
  const action = `allocate ${showBytes(least)} to export`;
  const location = { 'location.type': SHARING.onDevice, 'location.id': card.index };
  const properties = pack(ALLOCATION, {
    type: SHARING.pinned,
    requestedHandleTypes: SHARING.descriptor,
    ...location,
  });
  const grain = Number(
    card.create(action, (_, out) => api.granularity(out, properties, SHARING.leastGranularity)),
  );
  const bytes = Math.ceil(least / grain) * grain;
  const undoing: (() => unknown)[] = [];
  const release = (): void => {
    card.enter();
    for (const undo of undoing.reverse()) undo();
  };
  try {
    const memory = card.create(action, (_, out) => api.create(out, bytes, properties, 0));
    undoing.push(() => api.destroy(memory));
    const address = card.create(action, (_, out) => api.reserve(out, bytes, 0, 0, 0));
    undoing.push(() => api.unreserve(address, bytes));
    card.check(api.map(address, bytes, 0, memory, 0), action);
    undoing.push(() => api.unmap(address, bytes));
    card.check(api.allow(address, bytes, pack(ACCESS, { ...location, flags: SHARING.readWrite }), 1), action);
    const exportIt = (): number => {
      const fd = new Int32Array(1);
      card.enter();
      card.check(api.export(fd, memory, SHARING.descriptor, 0), 'export memory');
      return fd[0];
    };
    return { ...foreignAt(address, bytes), export: exportIt, release };
  } catch (error) {
    release();
    throw error;
  }
}

export function bindSharing(library: LibraryHandle): NonNullable<VendorApi['sharing']> {
  const api = bind(library, SHARING_FUNCTIONS);
  return (card) => ({
    importSemaphore: (type, fd) => importSemaphore(api, card, type, fd),
    allocateExportable: (_, bytes) => allocateExportable(api, card, bytes),
  });
}

/** Memory that Vulkan has exported, and other libraries' pointers, for both vendors. */
import { atAddress, fitting, type Foreign, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { describeOpaque, handOver } from '../descriptors.ts';
import type { Card } from './card.ts';
import { SHARED } from './functions.ts';
import { blockAt } from './memory.ts';
import type { Handle } from './signatures.ts';
import { pack, struct } from './structs.ts';

export const MEMORY_HANDLE = struct(104, {
  type: [0, 4],
  'handle.fd': [8, 4],
  size: [24, 8],
  flags: [32, 4],
});
export const MEMORY_BUFFER = struct(88, { size: [8, 8] });

/** Kernels access up to this many bytes at once. */
const ALIGNMENT = 16;

export const foreignAt = (address: Handle, bytes: number): Foreign =>
  atAddress(address, bytes, ALIGNMENT, blockAt);

function importPointer(card: Card, source: Source): Foreign {
  const pointer = source.handle as Handle;
  const api = card.enter();
  const [base, size, ordinal] = [new BigUint64Array(1), new BigUint64Array(1), new Int32Array(1)];
  const name = `0x${pointer.toString(16)}`;
  if (api.addressRange(base, size, pointer) || api.pointerAttribute(ordinal, SHARED.deviceOrdinal, pointer)) {
    card.dismiss();
    throw new DeviceError(`${name} is not in memory that the ${card.vendor.name} driver has allocated.`);
  }
  if (ordinal[0] !== card.index)
    throw new DeviceError(
      `${name} is on ${card.vendor.name}:${ordinal[0]}, and this is ${card.vendor.name}:${card.index}.`,
    );
  return foreignAt(
    pointer,
    fitting(source, Number(base[0] + size[0] - pointer), 'the allocation from that pointer on'),
  );
}

function importOpaque(card: Card, source: Source): Foreign {
  const fd = source.handle as number;
  const { space, most } = describeOpaque(fd);
  const size = fitting(source, most, 'the exported memory');
  const action = `import ${size} bytes from the descriptor ${fd}, which must be of Vulkan's on this card`;
  const flags = source.dedicated ? SHARED.dedicatedMemory : 0;
  const take = (copy: number): Handle => {
    const handle = pack(MEMORY_HANDLE, { type: SHARED.opaqueMemory, 'handle.fd': copy, size, flags });
    return card.create(action, (api, out) => api.importMemory(out, handle));
  };
  const mapWhole = (memory: Handle): Foreign => {
    let address: Handle;
    try {
      address = card.create(action, (api, out) => api.mapMemory(out, memory, pack(MEMORY_BUFFER, { size })));
    } catch (error) {
      card.enter().destroyMemory(memory);
      throw error;
    }
    const { bytes, alignment, map } = foreignAt(address, size);
    const release = (): void => {
      card.enter().free(address);
      card.enter().destroyMemory(memory);
    };
    return { space, origin: 0n, bytes, alignment, map, release };
  };
  // CUDA owns the descriptor once the import succeeds, even if the mapping fails. HIP needs it until the memory is mapped.
  return card.vendor.name === 'cuda'
    ? mapWhole(handOver(fd, true, take))
    : handOver(fd, false, (copy) => mapWhole(take(copy)));
}

export const importMemory = (card: Card, source: Source): Foreign =>
  (source.type === 'opaque-fd' ? importOpaque : importPointer)(card, source);

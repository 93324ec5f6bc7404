/** Device memory, and pinned host memory. With unified addressing, the card knows the latter by the host's address. */
import { constants } from 'node:buffer';
import { koffi } from '../koffi.ts';
import type { Block, Place } from '../../device/queue.ts';
import type { Card } from './card.ts';
import { SHARED } from './functions.ts';
import type { Handle } from './signatures.ts';

export interface CardBlock extends Block {
  readonly native: Handle;
  /** The halves of the address, so that a dispatch does no arithmetic on bigints. */
  readonly low: number;
  readonly high: number;
}

/** The system's refusal to pin more pages comes back as any of these. */
const NO_HOST_MEMORY: readonly number[] = [SHARED.outOfMemory, SHARED.invalidValue, SHARED.operatingSystem];

export const addressOf = (block: Block, offset: number): Handle =>
  (block as CardBlock).native + BigInt(offset);

export function blockAt(native: Handle, bytes: number, view?: Uint8Array): CardBlock {
  const [low, high] = new Int32Array(BigUint64Array.of(native).buffer);
  return { bytes, view, native, low, high };
}

/** Kernels never touch `staging` memory. Undefined if there is not enough. */
export function allocate(card: Card, bytes: number, place: Place | 'staging'): CardBlock | undefined {
  const onHost = place !== 'device';
  if (onHost && bytes > constants.MAX_LENGTH) return undefined;
  const out = new BigUint64Array(1);
  const flags = SHARED.portableHostMemory + SHARED.mappedHostMemory;
  // Neither vendor gives an address for no bytes.
  const size = Math.max(bytes, 1);
  const status = onHost
    ? card.enter().allocateHost(out, size, flags + (place === 'host' ? card.vendor.hostFlags : 0))
    : card.enter().allocate(out, size);
  if (onHost ? NO_HOST_MEMORY.includes(status) : status === SHARED.outOfMemory) return void card.dismiss();
  card.check(status, `allocate ${bytes} bytes`);
  const view = onHost ? new Uint8Array(koffi.view(out[0], size), 0, bytes) : undefined;
  return blockAt(out[0], bytes, view);
}

/** Like every release, this ignores the status: it fails only on a card whose failure the next wait reports. */
export function free(card: Card, block: Block): void {
  if (block.view) card.enter().freeHost(addressOf(block, 0));
  else card.enter().free(addressOf(block, 0));
}

/** Queues a fill with a pattern of 1, 2, 4 or 8 bytes. */
export function fill(card: Card, stream: Handle, to: Handle, bytes: number, pattern: Uint8Array): void {
  const api = card.enter();
  const check = (status: number): void => card.check(status, 'fill memory');
  const view = new DataView(pattern.buffer, pattern.byteOffset, pattern.length);
  if (pattern.length === 1) return check(api.fill8(to, pattern[0], bytes, stream));
  if (pattern.length === 2) return check(api.fill16(to, view.getUint16(0, true), bytes / 2, stream));
  const [low, high] = [view.getInt32(0, true), view.getInt32(pattern.length - 4, true)];
  if (low === high) return check(api.fill32(to, low, bytes / 4, stream));
  // There is no 64-bit fill, so the first element is set and then doubled.
  check(api.fill32(to, low, 1, stream) || api.fill32(to + 4n, high, 1, stream));
  for (let done = 8; done < bytes; done *= 2)
    check(api.copy(to + BigInt(done), to, Math.min(done, bytes - done), stream));
}

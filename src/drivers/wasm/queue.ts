/** The host's queue, but with its own large fills and copies, as typed arrays do them slowly on shared memory. */
import type { Block, Queue } from '../../device/queue.ts';
import { assemble } from './assemble.ts';
import { instantiate } from './engine.ts';
import { copy as copyBytes } from './frame.ts';
import type { Heap } from './heap.ts';

const LARGE_BYTES = 2 ** 14;

const BULK = `(module (import "host" "memory" (memory 1 65536 shared))${['fill', 'copy']
  .map(
    (name) => ` (func (export "${name}") (param $to i32) (param $from i32) (param $bytes i32)
      (memory.${name} (local.get $to) (local.get $from) (local.get $bytes)))`,
  )
  .join('')})`;

/** `fill` takes a byte where `copy` takes an address. */
type Bulk = Record<'fill' | 'copy', (to: number, from: number, bytes: number) => void>;

const addressOf = ({ view }: Block, offset: number): number => view!.byteOffset + offset;

export function bulkQueue(heap: Heap, plain: Queue): Queue {
  let exports: Bulk | undefined;
  const bulk = (): Bulk =>
    (exports ??= instantiate<Bulk>(assemble(BULK, heap.isShared), { memory: heap.memory }));
  return {
    ...plain,
    write: ({ view }, offset, bytes) => copyBytes(bytes, view!, offset),
    read: ({ view }, offset, into) => copyBytes(view!.subarray(offset, offset + into.length), into, 0),
    copy(to, toOffset, from, fromOffset, bytes) {
      if (bytes < LARGE_BYTES) plain.copy(to, toOffset, from, fromOffset, bytes);
      else bulk().copy(addressOf(to, toOffset), addressOf(from, fromOffset), bytes);
    },
    fill(to, offset, bytes, pattern) {
      const start = addressOf(to, offset);
      if (bytes > LARGE_BYTES && pattern.every((byte) => byte === pattern[0]))
        return bulk().fill(start, pattern[0], bytes);
      plain.fill(to, offset, Math.min(bytes, LARGE_BYTES), pattern);
      for (let done = LARGE_BYTES; done < bytes; done += LARGE_BYTES)
        bulk().copy(start + done, start, Math.min(LARGE_BYTES, bytes - done));
    },
  };
}

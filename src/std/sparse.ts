/**
 * How the blocks of a `pointer` are handed out and given back, in kernels and on the host.
 *
 * A pool has a table of owners. Its entry for a block is 0 if that is free, else the id of the slot that has it, which
 * is negated once the slot has let go. Entry 0 counts the blocks that are not free. No entry returns to 0 during a
 * parallel loop: the sweep that follows the loop zeroes each released block and frees it.
 */
import { library } from './library.ts';

/**
 * Gives a slot a block, or leaves it empty if the pool is full. All who activate one slot search the table in one order,
 * and so stop at one block. None waits for another, and none takes a block that it would have to give back.
 */
export function claimBlock(
  slots: Int32Array,
  slot: number,
  id: number,
  owners: Int32Array,
  step: number,
): void {
  const capacity = owners.length - 1;
  let block = ((id - 1) & 0x7fffffff) % capacity;
  for (let tries = 0; tries < capacity && Atomics.load(owners, 0) < capacity; tries++) {
    const owner = Atomics.compareExchange(owners, block + 1, 0, id);
    if (owner === 0 || owner === id) {
      Atomics.store(slots, slot, block + 1);
      if (owner === 0) Atomics.add(owners, 0, 1);
      return;
    }
    block = ((block + step) & 0x7fffffff) % capacity;
  }
  // Another may have taken the last block for this very slot. A plain load that follows an update sees that.
  Atomics.or(slots, slot, 0);
}

export function releaseBlock(slots: Int32Array, slot: number, owners: Int32Array): void {
  const block = Atomics.exchange(slots, slot, 0);
  if (block !== 0) Atomics.store(owners, block, -Math.abs(Atomics.load(owners, block)));
}

/** For a released block that has been zeroed. */
export function freeBlock(owners: Int32Array, block: number): void {
  Atomics.store(owners, block, 0);
  Atomics.sub(owners, 0, 1);
}

/** `append`, as a method. */
export function appendItem(this: unknown[], item: unknown): number {
  return this.push(item) - 1;
}

export function isInside(items: ArrayLike<unknown>, index: number, ...inner: number[]): boolean {
  if (!(index >= 0 && index < items.length && Number.isInteger(index))) return false;
  return inner.length === 0 || isInside(items[index] as ArrayLike<unknown>, ...(inner as [number]));
}

library(() => ({ claimBlock, releaseBlock, freeBlock, appendItem, isInside }));

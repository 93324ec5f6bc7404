/**
 * Blocks are handed out all over a pool, so a processor that goes through them misses its caches at each. Once a pool
 * has kept its blocks for a while, they are put in the order of their slots, end to end in each thread's share of it.
 */
import type { TreeImage } from './image.ts';
import { type Level, pathTo, WORD } from './plan.ts';

/** Packing takes about as long as so many light loops over the blocks do on one thread. */
const LAUNCHES = 12;

/** Blocks of fewer bytes in all stay in a cache wherever they are. */
const LEAST_BYTES = 2 ** 16;

/** The byte of the slot that an owner's id stands for. */
function slotOf({ arrangement }: TreeImage, path: readonly Level[], id: number): number {
  let [at, rest] = [0, id - 1];
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const level = path[depth];
    if (level.kind === 'pointer' && depth < path.length - 1)
      return at + arrangement.poolFor(level).blocks + rest * level.cellBytes;
    at += level.offset + (rest % level.cells) * level.stride;
    rest = Math.floor(rest / level.cells);
  }
  return at;
}

function pack(image: TreeImage, pointer: Level, threads: number): void {
  const { arrangement, bytes, words } = image;
  const [pool, path, size] = [arrangement.poolFor(pointer), pathTo(pointer), pointer.cellBytes];
  const owners = words.subarray(pool.owners / WORD + 1, pool.owners / WORD + 1 + pool.capacity);
  const ids = owners.filter(Boolean).sort();
  // A fault has left some released and not yet zeroed.
  if (ids[0] < 0) return;
  const packed = new Uint8Array(ids.length * size);
  const slots = ids.map((id) => slotOf(image, path, id) / WORD);
  slots.forEach((slot, n) => {
    const at = pool.blocks + words[slot] * size;
    packed.set(bytes.subarray(at, at + size), n * size);
    bytes.fill(0, at, at + size);
  });
  owners.fill(0);
  for (let share = 0; share < threads; share++) {
    const [from, to] = [share, share + 1].map((one) => Math.floor((ids.length * one) / threads));
    const first = from + Math.floor(((pool.capacity - ids.length) * share) / threads);
    owners.set(ids.subarray(from, to), first);
    bytes.set(packed.subarray(from * size, to * size), pool.blocks + (first + 1) * size);
    for (let n = from; n < to; n++) words[slots[n]] = first + 1 + n - from;
  }
}

/** Watches one pool that the host can reach. */
export class Packer {
  private readonly pointer: Level;
  private used = 0;
  /** How many launches in a row have found as many blocks, and how many have come or gone since it was packed. */
  private steady = 0;
  private changed = 0;

  constructor(pointer: Level) {
    this.pointer = pointer;
  }

  /** Before a launch that uses the pool's table. The ids in a pool below depend on this one's blocks, so those must stay. */
  tend(image: TreeImage, threads: number): void {
    const { pointer } = this;
    const { arrangement, words } = image;
    const used = words[arrangement.poolFor(pointer).owners / WORD];
    this.steady = used === this.used ? this.steady + 1 : 0;
    this.changed += Math.abs(used - this.used);
    this.used = used;
    if (this.steady < LAUNCHES * threads || 4 * this.changed < used || used * pointer.cellBytes < LEAST_BYTES)
      return;
    this.changed = 0;
    if (!arrangement.plan.pointers.some(({ parent }) => pathTo(parent).includes(pointer)))
      pack(image, pointer, threads);
  }
}
